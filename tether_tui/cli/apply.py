"""`tether apply`."""

import re
from collections.abc import Coroutine
from typing import Any

import click

from tether_tui.cli.arguments import session_argument


@click.command("apply")
@session_argument()
@click.option("--only", multiple=True, metavar="GLOB", help="Keep only these files of the patch. Repeats.")
@click.option(
    "--drop", multiple=True, metavar="PATH:N", help="Leave out a file's Nth hunk, counted from 1. Repeats."
)
@click.option("--take", multiple=True, metavar="GLOB", help="Add changes that were left out. Repeats.")
@click.option("--commit", is_flag=True, help="Commit exactly the patch, and none of your other work.")
@click.option("-m", "--message", default="", metavar="TEXT", help="The commit's message. Implies --commit.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask about what the patch may lose.")
@click.option("--force", is_flag=True, help="Apply it even though the gate has not passed it.")
def command(
    session: str,
    only: tuple[str, ...],
    drop: tuple[str, ...],
    take: tuple[str, ...],
    commit: bool,
    message: str,
    yes: bool,
    force: bool,
) -> int:
    """Put a session's patch on its project. Either every file changes, or none does.

    The gate runs again first if you have edited the project since, or if you choose a part of the patch.
    A part replaces the patch if that is already applied.
    """
    from tether_tui.cli.choose import session_to_change
    from tether_tui.cli.options import on_terminal
    from tether_tui.cli.present import logged_state, say
    from tether_tui.core.outcome import EXIT_CODES
    from tether_tui.core.text import printable
    from tether_tui.session.landing.land import NeedsConfirmation, Selection, apply_session

    id, commit = session_to_change(session), commit or bool(message)
    selection = Selection(only, take, _hunks(drop)) if only or take or drop else None

    branch = logged_state(id).settings.branch

    def attempt(confirmed: bool | None) -> int:
        change = apply_session(
            id, force=force, selection=selection, confirmed=confirmed, commit=commit, message=message
        )
        return change_project(change, f"Put on the new branch {branch}" if branch else "Applied")

    try:
        code = attempt(yes or None)
    except NeedsConfirmation as waiting:
        say([f"tether: {printable(waiting.cause if on_terminal() else str(waiting))}"], err=True)
        if not (on_terminal() and click.confirm("Apply it?", err=True)):
            return EXIT_CODES["needs_confirmation"]
        code = attempt(True)
    if (commit or branch) and code == 0:
        say([f"Committed: {logged_state(id).commit}"])
    return code


def _hunks(drops: tuple[str, ...]) -> dict[str, set[int]]:
    hunks: dict[str, set[int]] = {}
    for drop in drops:
        if not (match := re.fullmatch(r"(.+):([0-9]{1,9})", drop)):
            raise click.BadParameter(f"{drop!r} is not like src/app.py:2.", param_hint="--drop")
        hunks.setdefault(match[1], set()).add(int(match[2]) - 1)
    return hunks


def change_project(change: Coroutine[Any, Any, tuple[str, ...]], verb: str) -> int:
    """The exit code is 0 exactly if the project has changed as asked, even when nothing can be printed."""
    from tether_tui.cli.present import say
    from tether_tui.cli.signals import run_until_signalled
    from tether_tui.core.outcome import EXIT_CODES
    from tether_tui.core.text import printable
    from tether_tui.session.landing.land import NotLanded

    try:
        paths = run_until_signalled(change, last=True)
    except NotLanded as conflict:
        say([f"tether: {printable(str(conflict))}"], err=True)
        return EXIT_CODES["apply_conflict"]
    if paths is None:
        say(["tether: Interrupted. Your files were left as they are."], err=True)
        return EXIT_CODES["aborted"]
    say([f"{verb}: {printable(', '.join(paths))}"])
    return 0
