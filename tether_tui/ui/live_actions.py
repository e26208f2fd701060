"""What can be done on the live screen, and when. Its input has the focus, so the keys are not letters."""

from dataclasses import replace

from tether_tui.core.state import State
from tether_tui.render.session.status import is_resting
from tether_tui.ui.keys import (
    ABORT,
    APPLY,
    FORK,
    HELP,
    LEAVE,
    NEXT_PANE,
    NUDGE_NOW,
    PAGE_KEYS,
    QUIT,
    REPLAY,
    SPLIT_DIFF,
    TRACE,
    UNDO,
    bind,
    bind_hidden,
    hidden,
)

BINDINGS = [
    NUDGE_NOW,
    bind_hidden("withdraw_nudge", "ctrl+z", "Take back", "Take a queued nudge back"),
    bind("interrupt", "escape", "Interrupt", "Cut the turn short and pause; the session goes on"),
    bind("answer", "ctrl+o", "Answer", "Open the question that the session waits on"),
    bind("pause", "ctrl+s", "Pause", "Pause before the next step"),
    bind("unpause", "ctrl+r", "Resume", "Go on after a pause"),
    bind("single_step", "ctrl+g", "One step", "Take one step, and pause again"),
    bind_hidden("approvals", "ctrl+y", "Approval mode", "Ask, or stop asking, before each command and edit"),
    *(APPLY, UNDO, REPLAY, ABORT),
    replace(LEAVE, tooltip="Leave this screen; a running session goes on"),
    *(TRACE, hidden(FORK), NEXT_PANE, SPLIT_DIFF, HELP, QUIT, *PAGE_KEYS),
]
BUTTONS = "nudge answer pause unpause apply undo trace replay abort"


def available_actions(state: State, running: bool, *, can_leave: bool) -> dict[str, bool]:
    """`can_leave` says that leaving the screen would not abort the session."""
    asking = bool(state.stall or state.approval or state.review)
    while_running = {
        **dict.fromkeys(("nudge_now", "approvals", "abort"), True),
        **dict.fromkeys(("unpause", "single_step"), state.paused),
        "withdraw_nudge": bool(state.nudges),
        "interrupt": not (state.stall or state.review or is_resting(state)),
        "answer": asking,
        "pause": not state.paused and not asking,
    }
    afterwards = {"apply": state.can_apply, "undo": state.applied, "replay": True}
    return {
        **{action: on and running for action, on in while_running.items()},
        **{action: on and not running for action, on in afterwards.items()},
        "nudge": running or state.status not in ("completed", "review"),
        "leave": can_leave or not running,
        "trace": True,
    }
