"""`tether check`: find the change in a project, and its settings, and have the gate judge it."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tether_tui.config.resolve import resolve_settings
from tether_tui.core.errors import TetherError
from tether_tui.core.files import Changes
from tether_tui.core.settings import Settings
from tether_tui.judge.change import CheckedChange, check_change
from tether_tui.judge.gate import Gate
from tether_tui.judge.runners.guess import guess_gate
from tether_tui.sandbox.choose import choose_sandbox
from tether_tui.workspace.revision import staged_changes
from tether_tui.workspace.workspace import Workspace

__all__ = ["CheckedChange", "check_change", "check_project", "judge_change", "settings_at_base"]


async def check_project(
    project: Path, folder: Path, base: str, flags: Mapping[str, Any], *, staged: bool = False
) -> CheckedChange:
    """Judge what differs from the revision `base`. `folder` is for the private copy."""
    workspace = Workspace.create(project, folder, revision=base)
    changes = staged_changes(workspace.project, base) if staged else workspace.changes()
    return await judge_change(workspace, settings_at_base(workspace, flags), changes)


async def judge_change(
    workspace: Workspace,
    settings: Settings,
    changes: Changes,
    *,
    baseline_file: Path | None = None,
    known_failures: bool = False,
) -> CheckedChange:
    """`baseline_file` and `known_failures` are as for `Gate`."""
    sandbox = choose_sandbox(settings)
    gate = Gate(workspace, sandbox, settings, baseline_file=baseline_file, known_failures=known_failures)
    return await check_change(gate, changes)


def settings_at_base(workspace: Workspace, flags: Mapping[str, Any]) -> Settings:
    """The change being checked does not get to choose its own gate, or to lift a protection."""
    with tempfile.TemporaryDirectory() as folder:
        if pyproject := workspace.original("pyproject.toml"):
            Path(folder, "pyproject.toml").write_bytes(pyproject.data)
        try:
            settings = resolve_settings(flags, Path(folder))
        except TetherError as error:
            raise TetherError(error.cause.replace(f"{folder}/", "the base's "), error.remedy) from error
    if not settings.verify:
        example = guess_gate(workspace.project) or "CMD"
        raise TetherError(
            "There is no gate to judge the change by.", f'Name one, as in: --verify "{example}"'
        )
    return settings
