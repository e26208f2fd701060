"""What several screens do with a stored session: open it, fork it, or go on from it."""

from contextlib import suppress

from msgspec import structs
from textual.dom import DOMNode

from tether_tui.config.resolve import override
from tether_tui.core.errors import TetherError
from tether_tui.core.feed import Feed
from tether_tui.core.state import State
from tether_tui.core.timeline import Timeline
from tether_tui.session.log import read_log
from tether_tui.session.store import log_path, session_ids
from tether_tui.session.variables import with_values
from tether_tui.ui.dialogs.baseline import Retry
from tether_tui.ui.dialogs.forms import Fork, ForkDialog
from tether_tui.ui.host import OpenSession, app_of


def open_session(node: DOMNode, id: str) -> None:
    """Show the session as it stands, running or not. Leaving comes back here, and does not end it."""
    from tether_tui.session.follow import SessionFollower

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
    from tether_tui.session import launch

    overrides = {"model": fork.model} if fork.model else {}
    with app_of(node).showing_errors():
        run = launch.fork(parent, fork.step, overrides, nudge=fork.nudge or None, attended=True)
        return node.post_message(OpenSession(run, replace=replace))
    return False


def next_run(state: State, text: str, retry: Retry | None = None) -> Feed:
    """The run that goes on from a session that has ended."""
    from tether_tui.session import launch

    if retry and retry.goal:
        settings = override(with_values(state.id, state.settings), retry.overrides)
        return launch.start(structs.replace(state.job, goal=retry.goal), settings, attended=True)
    return launch.resume(state.id, retry.overrides if retry else None, nudge=text or None, attended=True)


def earlier_sessions(state: State) -> list[Timeline]:
    """The sessions that this one is a follow-up to, oldest first, as far back as they can be read."""
    earlier: dict[str, Timeline] = {}
    stored = session_ids() if state.follows else ()
    with suppress(TetherError):
        while state.follows and state.follows in stored and state.follows not in earlier:
            timeline = earlier[state.follows] = Timeline(read_log(log_path(state.follows)))
            state = timeline.state
    return list(earlier.values())[::-1]
