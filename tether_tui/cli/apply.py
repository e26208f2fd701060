"""`tether apply`."""

from collections.abc import Coroutine
from typing import Any

import click

from tether_tui.cli.arguments import session_argument


@click.command("apply")
@session_argument()
@click.option("--force", is_flag=True, help="Apply it even though the gate has not passed it.")
def command(session: str, force: bool) -> int:
    """Put a session's patch on its project: all of it, or none.

    If you have edited the project since, the patch is merged and the gate runs on the result first.
    """
    from tether_tui.harness.landing import apply_session
    from tether_tui.sessions.index import find_session

    return change_project(apply_session(find_session(session), force=force), "Applied")


def change_project(change: Coroutine[Any, Any, tuple[str, ...]], verb: str) -> int:
    from tether_tui.core.outcome import EXIT_CODES
    from tether_tui.core.text import printable
    from tether_tui.harness.landing import NotLanded
    from tether_tui.harness.signals import run_until_signalled

    try:
        paths = run_until_signalled(change)
    except NotLanded as conflict:
        click.echo(f"tether: {printable(str(conflict))}", err=True)
        return EXIT_CODES["apply_conflict"]
    if paths is None:
        return EXIT_CODES["aborted"]
    click.echo(f"{verb}: {printable(', '.join(paths))}")
    return 0
