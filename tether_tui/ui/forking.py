"""Forking from a screen: ask how, start the fork, and show it."""

from typing import Any

from textual.screen import Screen

from tether_tui.core.errors import TetherError
from tether_tui.core.timeline import Timeline
from tether_tui.sessions.store import session_ids
from tether_tui.ui.app import app_of
from tether_tui.ui.dialogs.fork import Fork, ForkDialog
from tether_tui.ui.keys import bind

FORK = bind("fork", "f,ctrl+f", "Fork", "Branch from this step, with another nudge or model")


def ask_fork(screen: Screen[Any], timeline: Timeline, step: int) -> None:
    state = timeline.state_at(timeline.end_of(step))
    if state.imported_from or state.id not in session_ids():
        cause = f"The files of session {state.id} are not on this machine, so it cannot be forked."
        app_of(screen).complain(TetherError(cause, "Start the job anew with `tether run`."))
        return

    def show(fork: Fork | None) -> None:
        """Its screen goes on top, so that leaving it comes back to the parent."""
        if fork and (live := start_fork(screen, state.id, fork)):
            screen.app.push_screen(live)

    screen.app.push_screen(ForkDialog(step, state.settings.model), show)


def start_fork(screen: Screen[Any], parent: str, fork: Fork) -> Screen[None] | None:
    """The fork's live screen; or None, and the person has been told why."""
    from tether_tui.harness import launch
    from tether_tui.ui.screens.live import LiveScreen

    overrides = {"model": fork.model} if fork.model else {}
    try:
        return LiveScreen(launch.fork(parent, fork.step, overrides, nudge=fork.nudge or None, attended=True))
    except (TetherError, OSError) as error:
        app_of(screen).complain(error)
        return None
