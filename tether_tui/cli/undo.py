"""`tether undo`."""

import click

from tether_tui.cli.apply import change_project
from tether_tui.cli.arguments import session_argument


@click.command("undo")
@session_argument()
def command(session: str) -> int:
    """Take exactly a session's patch off its project. Refuses if that would lose your later edits."""
    from tether_tui.cli.choose import session_to_change
    from tether_tui.cli.present import logged_state, say
    from tether_tui.session.landing.land import undo_session

    id = session_to_change(session)
    commit = logged_state(id).commit
    code = change_project(undo_session(id), "Undone")
    if commit and code == 0:
        say([f"The commit {commit} stays. Git shows the undoing as a change that is not committed."])
    return code
