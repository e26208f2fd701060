"""Applying and undoing from a screen."""

from textual.dom import DOMNode

from tether_tui.core.errors import TetherError
from tether_tui.core.timeline import Timeline
from tether_tui.harness.landing import apply_session, undo_session
from tether_tui.sessions.log import read_log
from tether_tui.sessions.store import log_path
from tether_tui.ui.app import app_of


async def land(node: DOMNode, id: str, timeline: Timeline | None = None, *, undo: bool) -> None:
    """The person is told how it went. `timeline` catches up from the log, as a finished feed says no more."""
    app = app_of(node)
    for player in app.players:
        if player.feed.id == id:
            await player.wait()
    try:
        paths = await (undo_session if undo else apply_session)(id)
        if timeline is not None:
            timeline.events += read_log(log_path(id))[len(timeline) :]
    except (TetherError, OSError) as error:
        app.complain(error)
    else:
        app.say(f"{'Undid' if undo else 'Applied'} the patch of {id}: {', '.join(paths)}")
