"""`tether check`: find the change in a project, and its settings, and have it judged."""

import tempfile
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any

from tether_tui.config.resolve import resolve_settings
from tether_tui.core.errors import TetherError
from tether_tui.core.files import Changes
from tether_tui.core.settings import Settings
from tether_tui.judge.base import Base
from tether_tui.judge.judge import judge
from tether_tui.judge.judgement import Judgement
from tether_tui.judge.rules import Rules, for_check
from tether_tui.judge.runners.guess import guess_gate
from tether_tui.workspace.revision import staged_changes
from tether_tui.workspace.workspace import Workspace


async def judge_revision(
    project: Path,
    folder: Path,
    revision: str,
    flags: Mapping[str, Any],
    *,
    staged: bool = False,
    judge: Callable[[Base, Changes, Rules], Awaitable[Judgement]] = judge,
) -> Judgement:
    """Judge what differs from `revision`. `folder` is for the private copy."""
    workspace = Workspace.create(project, folder, revision=revision)
    changes = staged_changes(workspace.project, revision) if staged else workspace.changes()
    settings = settings_at_base(workspace, flags)
    return await judge(Base(workspace, settings), changes, for_check(settings))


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
