"""What can be done on the live screen, and when. Its input has the focus, so the keys are not letters."""

from dataclasses import replace

from tether_tui.core.state import State
from tether_tui.render.session.status import is_resting
from tether_tui.ui.app import ABORT, HELP, LEAVE, QUIT
from tether_tui.ui.forking import FORK
from tether_tui.ui.keys import bind
from tether_tui.ui.widgets.session import NEXT_PANE, SPLIT_DIFF

TRACE = bind("trace", "t,ctrl+t", "Trace", "Open the selected or the latest step in the trace viewer")

_CONDITIONAL = [
    bind("nudge_now", "ctrl+n", "Now", "Interrupt the turn and deliver the nudge now"),
    bind("withdraw_nudge", "ctrl+z", "Take back", "Take a queued nudge back", show=False),
    bind("interrupt", "escape", "Interrupt", "Cut the turn short and pause; the session goes on"),
    bind("answer", "ctrl+o", "Answer", "Open the question that the session waits on"),
    bind("pause", "ctrl+s", "Pause", "Pause before the next step"),
    bind("unpause", "ctrl+r", "Resume", "Go on after a pause"),
    bind("single_step", "ctrl+g", "One step", "Take one step, and pause again"),
    bind(
        "approvals",
        "ctrl+y",
        "Approval mode",
        "Ask, or stop asking, before each command and edit",
        show=False,
    ),
    bind("apply", "ctrl+a", "Apply", "Put the patch on the project, even a suspect one"),
    bind("undo", "ctrl+u", "Undo", "Take the patch off the project"),
    bind("replay", "f4", "Replay", "Play the session back, once it is over"),
    ABORT,
    replace(LEAVE, action="leave", tooltip="Leave this screen; a running session goes on"),
]
LIVE_IDS = frozenset(str(binding.id) for binding in _CONDITIONAL)
BINDINGS = [*_CONDITIONAL, TRACE, replace(FORK, show=False), NEXT_PANE, SPLIT_DIFF, HELP, QUIT]


def available_actions(state: State, running: bool, *, owned: bool, nested: bool) -> frozenset[str]:
    """`nested` says that there is a screen to go back to."""
    asking = bool(state.stall or state.approval or state.review)
    if running:
        offered = {
            "nudge": True,
            "nudge_now": True,
            "withdraw_nudge": bool(state.nudges),
            "interrupt": not (state.stall or state.review or is_resting(state)),
            "answer": asking,
            "pause": not state.paused and not asking,
            "unpause": state.paused,
            "single_step": state.paused,
            "approvals": True,
            "abort": True,
            "leave": nested or not owned,
        }
    else:
        offered = {
            "nudge": state.status not in ("completed", "review"),
            "apply": state.can_apply,
            "undo": state.applied,
            "replay": True,
            "leave": True,
        }
    return frozenset({"trace", *(action for action, on in offered.items() if on)})
