"""Forking from a screen: ask how, start the fork, and show it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from textual.screen import Screen

from tether_tui.core.errors import TetherError
from tether_tui.core.timeline import Timeline
from tether_tui.ui.app import app_of
from tether_tui.ui.keys import bind

if TYPE_CHECKING:
    from tether_tui.ui.dialogs.fork import Fork

FORK = bind("fork", "f,ctrl+f", "Fork", "Branch from this step, with another nudge or model")


def ask_fork(screen: Screen[Any], timeline: Timeline, step: int) -> None:
    from tether_tui.ui.dialogs.fork import ForkDialog

    state = timeline.state_at(timeline.end_of(step))
    if state.imported_from:
        error = TetherError("Another agent's trace holds no files, so it cannot be forked.")
        app_of(screen).complain(error)
        return
    dialog = ForkDialog(step, state.settings.model)
    screen.app.push_screen(dialog, lambda fork: fork and open_fork(screen, state.id, fork) and None)


def open_fork(screen: Screen[Any], parent: str, fork: Fork) -> bool:
    """Whether it started. Its screen goes on top, so leaving that comes back to the parent."""
    from tether_tui.ui.screens.live import LiveScreen

    try:
        screen.app.push_screen(LiveScreen(fork.start(parent)))
    except (TetherError, OSError) as error:
        app_of(screen).complain(error)
        return False
    return True
