"""Applying and undoing from a screen that shows several sessions."""

from textual.dom import DOMNode

from tether_tui.core.errors import TetherError
from tether_tui.ui.app import app_of


async def land(node: DOMNode, name: str, *, undo: bool) -> str | None:
    """The session's id, if it worked. Either way the person is told."""
    from tether_tui.runner.landing import apply_session, undo_session
    from tether_tui.sessions.store import find_session

    app = app_of(node)
    try:
        # A log from elsewhere can hold any id, so it is looked up and never used as a path.
        id = find_session(name)
        for player in app.players:
            if player.feed.id == id:
                await player.wait()
        paths = await (undo_session if undo else apply_session)(id)
    except (TetherError, OSError) as error:
        app.complain(error)
        return None
    app.say(f"{'Undid' if undo else 'Applied'} the patch of {id}: {', '.join(paths)}")
    return id
