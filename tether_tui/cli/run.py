"""`tether run`."""

from pathlib import Path
from typing import Any

import click

from tether_tui.cli.options import detach_option, display_options, given, settings_options
from tether_tui.cli.present import Display
from tether_tui.core.errors import TetherError
from tether_tui.core.settings import Job, Settings


@click.command("run")
@click.argument("goal", required=False)
@click.option(
    "--issue", type=click.Path(path_type=Path), metavar="FILE", help="A bug report. Implies --write-test."
)
@settings_options()
@detach_option
@display_options
def command(goal: str | None, issue: Path | None, **options: Any) -> int:
    """Work on the project in the current folder until the gate is green, then apply the patch.

    \b
    tether run --verify "python3 -m unittest -q" "The tax is wrong. Fix prices.py."
    tether run --job change --verify "npm test" "Add a discount option."
    tether run --job ask "Where is the tax rounded?"
    """
    from tether_tui.session.launch import start

    display = Display.take(options)
    job, settings = project_job(goal, issue, given(options), display)
    return display.show(start(job, settings, attended=display.attended))


def project_job(
    goal: str | None, issue: Path | None, flags: dict[str, Any], display: Display
) -> tuple[Job, Settings]:
    """The job in the current folder."""
    from tether_tui.config.files import read_text
    from tether_tui.config.resolve import override, resolve_settings

    project = Path.cwd()
    if issue:
        goal = "\n\n".join(filter(None, (goal, read_text(issue).strip())))
        flags = {"write_test": "frozen_check" not in flags} | flags
    elif not goal:
        raise TetherError("There is no goal.", 'Say what is wrong, such as "The tests fail. Fix the code."')
    settings = resolve_settings(flags, project)
    if not settings.verify and settings.job == "fix":
        settings = override(settings, {"verify": _ask_for_gate(project, display)})
    elif not settings.verify and settings.job == "change" and display.live:
        settings = override(settings, {"verify": _offer_gate(project)})
    return Job(goal or "", str(project)), settings


def _ask_for_gate(project: Path, display: Display) -> str:
    from tether_tui.judge.runners.guess import guess_gate

    guess = guess_gate(project)
    if display.live:
        return str(click.prompt("Which command runs the tests?", default=guess))
    example = f'This project appears to use: --verify "{guess}"' if guess else 'Name one with --verify "CMD".'
    raise TetherError("There is no gate to decide when the work is done.", example)


def _offer_gate(project: Path) -> tuple[str, ...]:
    from tether_tui.judge.runners.guess import guess_gate

    guess = guess_gate(project)
    if guess and click.confirm(f"Test the change with `{guess}`?", default=True):
        return (guess,)
    return ()
