"""Opening a session from a screen that lists it."""

from textual.dom import DOMNode

from tether_tui.core.errors import TetherError
from tether_tui.sessions.follow import Attachment
from tether_tui.sessions.store import log_path
from tether_tui.ui.app import app_of


def open_session(node: DOMNode, id: str) -> None:
    """Show the session as it stands, running or not. Leaving comes back here, and does not end it."""
    from tether_tui.ui.screens.live import LiveScreen

    if not log_path(id).exists():
        app_of(node).say(f"Session {id} has been deleted.")
        return
    try:
        node.app.push_screen(LiveScreen(Attachment(id), owned=False))
    except TetherError as error:
        app_of(node).complain(error)
