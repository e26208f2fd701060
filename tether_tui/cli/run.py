"""`tether run`."""

from pathlib import Path
from typing import Any

import click

from tether_tui.cli.options import display_options, given, settings_options
from tether_tui.cli.present import Display
from tether_tui.core.errors import TetherError

DEFAULT_GOAL = "The tests fail. Find the bug and fix it."


@click.command("run")
@click.argument("goal", required=False)
@click.option(
    "--issue", type=click.Path(path_type=Path), metavar="FILE", help="A bug report. Implies --write-test."
)
@settings_options()
@display_options
def command(goal: str | None, issue: Path | None, **options: Any) -> int:
    """Work on the project in the current folder until the gate is green, then apply the patch.

    \b
    tether run --verify "python3 -m unittest -q" "The tax is wrong. Fix prices.py."
    """
    from tether_tui.config.files import read_text
    from tether_tui.config.resolve import override, resolve_settings
    from tether_tui.core.settings import Job
    from tether_tui.runner.launch import start

    display, flags, project = Display.take(options), given(options), Path.cwd()
    if issue:
        goal = "\n\n".join(filter(None, (goal, read_text(issue).strip())))
        flags.setdefault("write_test", "frozen_check" not in flags)
    if goal is None:
        raise TetherError("There is no goal.", f'Say what is wrong, as in: tether run "{DEFAULT_GOAL}"')
    settings = resolve_settings(flags, project)
    if not settings.verify:
        settings = override(settings, {"verify": _ask_for_gate(project, display)})
    return display.show(start(Job(goal, str(project)), settings, attended=display.live))


def _ask_for_gate(project: Path, display: Display) -> str:
    from tether_tui.gates.guess import guess_gate

    guess = guess_gate(project)
    if display.live:
        return str(click.prompt("Which command runs the tests?", default=guess))
    example = f'This project appears to use: --verify "{guess}"' if guess else 'Name one with --verify "CMD".'
    raise TetherError("There is no gate to decide when the work is done.", example)
