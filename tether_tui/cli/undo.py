"""`tether undo`."""

import click

from tether_tui.cli.apply import change_project
from tether_tui.cli.arguments import session_argument


@click.command("undo")
@session_argument()
def command(session: str) -> int:
    """Take exactly a session's patch off its project. Refuses if that would lose your later edits."""
    from tether_tui.harness.landing import undo_session
    from tether_tui.sessions.index import find_session

    return change_project(undo_session(find_session(session)), "Undone")
