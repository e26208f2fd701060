"""What several screens do with a stored session: open it, fork it, and apply or undo its patch."""

from textual.dom import DOMNode

from tether_tui.core.errors import TetherError
from tether_tui.core.timeline import Timeline
from tether_tui.sessions.log import read_log
from tether_tui.sessions.store import log_path, session_ids
from tether_tui.ui.dialogs.forms import Fork, ForkDialog
from tether_tui.ui.host import OpenSession, app_of


def open_session(node: DOMNode, id: str) -> None:
    """Show the session as it stands, running or not. Leaving comes back here, and does not end it."""
    from tether_tui.sessions.follow import SessionFollower

    if not log_path(id).exists():
        app_of(node).say(f"Session {id} has been deleted.")
        return
    with app_of(node).showing_errors():
        node.post_message(OpenSession(SessionFollower(id), owned=False))


def ask_fork(node: DOMNode, timeline: Timeline, step: int) -> None:
    state = timeline.state_at(timeline.end_of(step))
    if state.imported_from or state.id not in session_ids():
        cause = f"The files of session {state.id} are not on this machine, so it cannot be forked."
        app_of(node).complain(TetherError(cause, "Start the job anew with `tether run`."))
        return
    ForkDialog(step, state.settings.model).ask(lambda fork: start_fork(node, state.id, fork))


def start_fork(node: DOMNode, parent: str, fork: Fork, *, replace: bool = False) -> bool:
    """False if it could not start. The user has then been told why."""
    from tether_tui.harness import launch

    overrides = {"model": fork.model} if fork.model else {}
    with app_of(node).showing_errors():
        run = launch.fork(parent, fork.step, overrides, nudge=fork.nudge or None, attended=True)
        return node.post_message(OpenSession(run, replace=replace))
    return False


async def land(node: DOMNode, id: str, timeline: Timeline | None = None, *, undo: bool) -> None:
    """Apply or undo. A finished feed sends no more events, so `timeline` gets the new ones from the log."""
    from tether_tui.harness.landing import apply_session, undo_session

    app = app_of(node)
    for player in app.players:
        if player.feed.id == id:
            await player.wait()
    with app.showing_errors():
        paths = await (undo_session if undo else apply_session)(id)
        if timeline is not None:
            timeline.events += read_log(log_path(id))[len(timeline) :]
        app.say(f"{'Undid' if undo else 'Applied'} the patch of {id}: {', '.join(paths)}")
