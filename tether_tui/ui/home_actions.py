"""What can be done on the home screen, and when. The list has the focus, so each has a letter."""

from collections.abc import Sequence

from tether_tui.core.result import Result
from tether_tui.ui.app import HELP
from tether_tui.ui.keys import bind

MOST_MARKED = 4

_ON_A_SESSION = [
    bind("open_session", "enter", "Open", "Open the session; a running one can be steered"),
    bind("replay_session", "p,f4", "Replay", "Play the session back"),
    bind("resume_session", "r", "Resume", "Go on with a session that stopped"),
    bind("apply_session", "a,ctrl+a", "Apply", "Put its patch on its project"),
    bind("undo_session", "u,ctrl+u", "Undo", "Take its patch off its project"),
    bind("delete_session", "d,delete", "Delete", "Delete the session, after asking"),
    bind(
        "compare",
        "c",
        "Compare",
        "Put the marked sessions, or a fork and its parent, side by side",
        show=False,
    ),
    bind("mark", "space", "Mark", "Mark the session for a comparison"),
    bind("stats", "s", "Stats", "Results and friction, by model", show=False),
]
CONDITIONAL = frozenset(str(binding.id) for binding in _ON_A_SESSION)
BINDINGS = [
    bind("new_run", "n", "New", "Start a run"),
    *_ON_A_SESSION,
    bind("filter", "slash", "Filter", "Filter by any words: status, model, goal, project or id", show=False),
    bind("clear_filter", "escape", "Clear", "Clear the filter and the marks", show=False),
    HELP,
    bind("leave_home", "q", "Quit", "Quit, after asking if that would abort a session"),
]
BUTTONS = {
    "new_run": "New run",
    "open_session": "Open",
    "replay_session": "Replay",
    "resume_session": "Resume",
    "apply_session": "Apply",
    "undo_session": "Undo",
    "delete_session": "Delete",
}


def available_actions(session: Result | None, marked: Sequence[str]) -> frozenset[str]:
    offered = {"new_run": True, "compare": bool(to_compare(session, marked))}
    if session:
        offered |= dict.fromkeys(("open_session", "replay_session", "mark", "stats"), True)
        offered |= {
            "resume_session": session.status not in ("running", "completed") and not session.applied,
            "apply_session": session.can_apply,
            "undo_session": session.applied,
            "delete_session": session.status != "running",
        }
    return frozenset(action for action, on in offered.items() if on)


def to_compare(session: Result | None, marked: Sequence[str]) -> list[str]:
    """The marked sessions; else the one marked and the chosen one; else a fork's parent and the fork."""
    if len(marked) > 1:
        return list(marked)
    other = marked[0] if marked else session.parent if session else None
    return [other, session.id] if session and other and other != session.id else []
