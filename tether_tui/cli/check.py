"""`tether check`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tether_tui.cli.options import given, json_option, settings_options

if TYPE_CHECKING:
    from tether_tui.core.settings import Settings
    from tether_tui.harness.check import CheckedChange
    from tether_tui.workspace.workspace import Workspace

_SHOWN = 12
_OPTIONS = (
    "verify",
    "gate_timeout",
    "protect",
    "allow_test_edits",
    "min_patch_coverage",
    "seed",
    "sandbox",
    "image",
    "network",
)


@click.command("check")
@click.option("--base", default="HEAD", metavar="REV", help="The git revision before the change.  [HEAD]")
@settings_options(only=_OPTIONS)
@json_option
def command(base: str, as_json: bool, **options: Any) -> int:
    """Is the change since REV, untracked files included, honestly green? Uses no model and changes nothing.

    \b
    tether check --verify "python3 -m pytest -q" --base main

    Exits 0 if it is, 1 if the gate is red, 3 if the gate cannot run, 6 if a person should look,
    and 7 if it is green only because the tests or their runner changed.
    """
    from tether_tui.harness.signals import run_until_signalled
    from tether_tui.sandbox.scratch import scratch_folder

    with scratch_folder("check") as folder:
        checked = run_until_signalled(_check(Path.cwd(), folder, base, given(options)))
    if checked is None:
        return 130
    click.echo(json.dumps(_as_json(checked)) if as_json else "\n".join(_lines(checked)))
    return checked.verdict.exit_code


async def _check(project: Path, folder: Path, base: str, flags: dict[str, Any]) -> "CheckedChange":
    from tether_tui.gates.gate import Gate
    from tether_tui.harness.check import check_change
    from tether_tui.sandbox.choose import choose_sandbox
    from tether_tui.workspace.workspace import Workspace

    workspace = Workspace.create(project, folder / "workspace", revision=base)
    settings = _settings_at_base(workspace, folder, flags)
    return await check_change(Gate(workspace, choose_sandbox(settings), settings), workspace.changes())


def _settings_at_base(workspace: "Workspace", folder: Path, flags: dict[str, Any]) -> "Settings":
    """The change being checked does not get to choose its own gate, or to lift a protection."""
    from tether_tui.config.resolve import resolve_settings
    from tether_tui.core.errors import TetherError
    from tether_tui.gates.runners.guess import guess_gate

    if pyproject := workspace.original("pyproject.toml"):
        (folder / "pyproject.toml").write_bytes(pyproject.data)
    try:
        settings = resolve_settings(flags, folder)
    except TetherError as error:
        raise TetherError(error.cause.replace(f"{folder}/", "the base's "), error.remedy) from error
    if not settings.verify:
        example = guess_gate(workspace.project) or "CMD"
        raise TetherError(
            "There is no gate to judge the change by.", f'Name one, as in: --verify "{example}"'
        )
    return settings


def _as_json(checked: "CheckedChange") -> dict[str, Any]:
    from msgspec.structs import asdict

    verdict, gate = checked.verdict, checked.gate
    return {
        "status": verdict.status,
        "reason": verdict.reason,
        "message": verdict.message,
        "remedy": verdict.remedy,
        "changed": checked.changed,
        "findings": list(map(asdict, gate.findings)),
        "checks": list(map(asdict, gate.checks)),
        "passed": gate.passed,
        "total": gate.total,
        "failing": sorted(gate.failing),
        "uncovered": gate.uncovered,
    }


def _lines(checked: "CheckedChange") -> Iterator[str]:
    from tether_tui.core.text import one_line, printable

    yield printable(f"{checked.verdict.reason}: {checked.verdict.message}")
    for label, values in _rows(checked):
        for index, value in enumerate(values):
            indent = value[: len(value) - len(value.lstrip(" "))]
            yield f"  {'' if index else label:<9} {indent}{one_line(value, 500)}"


def _rows(checked: "CheckedChange") -> Iterator[tuple[str, list[str]]]:
    from tether_tui.core.text import name_some
    from tether_tui.gates.feedback import describe_runs, trimmed_log
    from tether_tui.render.session.plain import gate_outcome

    gate = checked.gate
    yield "changed", [name_some(checked.changed, _SHOWN) or "nothing"]
    places = [(f"{found.path}:{found.line}" if found.line else found.path, found) for found in gate.findings]
    yield (
        "findings",
        [f"{place} {found.kind}: {found.detail.removeprefix(place + ' ')}" for place, found in places],
    )
    if gate.status == "broken":
        yield "output", [line for run in gate.runs for line in trimmed_log(run.output).splitlines()]
    else:
        aside = " with the original verifier" if checked.verdict.reason == "tampered" else ""
        yield "gate", [gate_outcome(gate) + aside, *"\n".join(describe_runs(gate.runs)[:_SHOWN]).splitlines()]
    shown = [check for check in gate.checks if gate.green or check.state == "failed"]
    yield "checks", [f"{check.state.replace('_', ' ')}: {check.name}. {check.detail}" for check in shown]
    untested = ((path, name_some(list(map(str, lines)), _SHOWN)) for path, lines in gate.uncovered.items())
    yield "untested", [f"{path}: {lines}" for path, lines in untested]
    yield "next", checked.verdict.remedy.splitlines()
