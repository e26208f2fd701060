"""What can be done on the live screen, and when. Its input has the focus, so the keys are not letters."""

from dataclasses import replace

from tether_tui.core.events import Ability
from tether_tui.core.settings import JobKind
from tether_tui.core.state import State
from tether_tui.report.session.status import is_resting
from tether_tui.ui.dialogs.targets import red_at_start
from tether_tui.ui.follow_ups import follow_up_words, takes_follow_up
from tether_tui.ui.keys import (
    ABORT,
    APPLY,
    COMMIT,
    EXPORT,
    FORK,
    HELP,
    LEAVE,
    NEXT_JOB,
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
from tether_tui.ui.questions import question_of
from tether_tui.ui.widgets.transcript import CHECKS

BINDINGS = [
    NUDGE_NOW,
    bind_hidden("withdraw_nudge", "ctrl+z", "Take back", "Take a queued nudge back"),
    bind("interrupt", "escape", "Interrupt", "Cut the turn short and pause; the session goes on"),
    bind("answer", "ctrl+o", "Answer", "Open the question that the session waits on"),
    bind(
        "targets", "ctrl+o", "Red tests", "Choose which of the tests that were red at the start are the job"
    ),
    CHECKS,
    bind("pause", "ctrl+s", "Pause", "Pause before the next step"),
    bind("unpause", "ctrl+r", "Resume", "Go on after a pause"),
    bind("single_step", "ctrl+g", "One step", "Take one step, and pause again"),
    bind_hidden("approvals", "ctrl+y", "Approval mode", "Ask, or stop asking, before each command and edit"),
    bind("drop_unneeded", "f6", "Drop ×", "Drop the changes marked ×, which the tests do not need"),
    bind("skip_critic", "f8", "Skip critic", "Give the verdict without waiting for the critic"),
    bind("keep_test", "f8", "Keep test", "Add the critic's test to the project"),
    bind("review", "ctrl+d", "Review", "Go through the patch hunk by hunk: keep, drop or comment"),
    *(APPLY, NEXT_JOB, UNDO, COMMIT, EXPORT, REPLAY, ABORT),
    replace(LEAVE, tooltip="Leave this screen; a running session goes on"),
    *(TRACE, hidden(FORK), NEXT_PANE, SPLIT_DIFF, HELP, QUIT, *PAGE_KEYS),
]
BUTTONS = "nudge answer pause unpause review apply commit export trace abort"
SENT_BACK = "The critic is right. Change the code so that its test passes."
_NEEDS: dict[str, Ability] = {
    "nudge": "nudge",
    "nudge_now": "interrupt",
    "interrupt": "interrupt",
    "pause": "pause",
    "approvals": "approve",
}


def available_actions(
    state: State, *, running: bool, can_leave: bool, busy: bool, uncommitted: bool, unneeded: bool
) -> dict[str, bool]:
    """`can_leave` says that leaving would not abort the session, and `busy` that its patch is landing.

    `uncommitted` says that it, or a session that it follows, has an applied patch that is not committed.
    `unneeded` says that parts of the patch are marked as not needed.
    """
    asking, ours = bool(question_of(state, running=running)), not state.imported_from
    while_running = {
        **dict.fromkeys(("approvals", "abort"), True),
        "nudge_now": not state.question,
        **dict.fromkeys(("unpause", "single_step"), state.paused),
        "skip_critic": state.critic.is_working,
        "withdraw_nudge": bool(state.nudges),
        "interrupt": not (state.stall or state.review or state.question or is_resting(state)),
        "pause": not (state.paused or asking or state.question),
    }
    afterwards = {
        "review": bool(state.patch or state.left_out),
        "apply": state.can_apply,
        "drop_unneeded": unneeded,
        "keep_test": bool(state.critic.objections) and not state.job.task_id,
        "commit": uncommitted,
        "next_job": takes_follow_up(state),
        "undo": state.applied and not state.commit,
    }
    return {
        **{action: on and ours and running for action, on in while_running.items()},
        **{action: on and ours and not (running or busy) for action, on in afterwards.items()},
        **dict.fromkeys(("replay", "export"), not (running and ours)),
        "nudge": ours and not busy,
        "answer": asking and not busy,
        "checks": state.verdict is not None,
        "targets": bool(red_at_start(state)) and not (asking or busy),
        "fork": ours,
        "leave": can_leave or not (running and ours),
        "trace": True,
    }


def refusals(state: State) -> dict[str, str]:
    """The controls that a hosted agent does not allow, each with its reason."""
    cannot = state.agent.cannot if state.agent and not state.verdict else {}
    return {action: cannot[ability] for action, ability in _NEEDS.items() if ability in cannot}


def box_words(state: State, next_job: JobKind, *, running: bool) -> tuple[str, str]:
    """What Enter does in the box, and what the empty box says."""
    needs_answer = state.verdict and state.verdict.reason == "needs_answer" and not state.applied
    if (running and state.question) or needs_answer:
        return "Answer", "answer the question…"
    if running:
        return "Nudge", refusals(state).get(
            "nudge"
        ) or f"tell the {'agent' if state.settings.agent else 'model'} something…"
    if takes_follow_up(state):
        return follow_up_words(next_job)
    if is_refuted(state):
        return "Send back", "Enter sends it back; add words if you like…"
    return "Resume", "to go on, say what to do…"


def is_refuted(state: State) -> bool:
    """It ended with a counterexample that still stands."""
    return state.passed and state.gate is not None and bool(state.gate.counterexamples)
