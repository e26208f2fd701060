"""What can be done on the home screen, and when. The list has the focus, so each has a letter."""

from collections.abc import Sequence

from tether_tui.core.result import Result
from tether_tui.ui.keys import HELP, bind, bind_hidden

MOST_MARKED = 4

REPLAY_SESSION = bind("replay_session", "p,f4", "Replay", "Play the session back")
BINDINGS = [
    bind("new_run", "n", "New", "Start a run"),
    bind("open_session", "enter", "Open", "Open the session; a running one can be steered"),
    REPLAY_SESSION,
    bind("resume_session", "r", "Resume", "Go on with a session that stopped"),
    bind("apply_session", "a", "Apply", "Put its patch on its project"),
    bind("commit_session", "f7", "Commit", "Commit its applied patch", show=False),
    bind("undo_session", "u", "Undo", "Take its patch off its project"),
    bind("delete_session", "d,delete", "Delete", "Delete the session, after asking"),
    bind_hidden("compare", "c", "Compare", "Put the marked sessions, or a fork and its parent, side by side"),
    bind("mark", "space", "Mark", "Mark the session for a comparison"),
    bind_hidden("stats", "s", "Stats", "Results and friction, by model"),
    bind("agent_logs", "l", "Agents' logs", "List the logs that other agents have kept of this project"),
    bind_hidden("filter", "slash", "Filter", "Filter by any words: status, model, goal, project or id"),
    bind_hidden("clear_filter", "escape", "Clear", "Clear the filter and the marks"),
    HELP,
    bind("leave_home", "q", "Quit", "Quit, after asking if that would abort a session"),
]
BUTTONS = [
    "new_run",
    *(f"{verb}_session" for verb in ("open", "replay", "resume", "apply", "commit", "undo", "delete")),
]


def available_actions(session: Result | None, marked: Sequence[str]) -> dict[str, bool]:
    status = session.status if session else None
    return {
        **dict.fromkeys(("open_session", "replay_session", "mark", "stats"), session is not None),
        "new_run": True,
        "compare": bool(to_compare(session, marked)),
        "resume_session": bool(session and status not in ("running", "completed") and not session.applied),
        "apply_session": bool(session and session.can_apply),
        **dict.fromkeys(
            ("commit_session", "undo_session"), bool(session and session.applied and not session.commit)
        ),
        "delete_session": status not in (None, "running"),
    }


def to_compare(session: Result | None, marked: Sequence[str]) -> list[str]:
    """The marked sessions; else the one marked and the chosen one; else a fork's parent and the fork."""
    if len(marked) > 1:
        return list(marked)
    other = marked[0] if marked else session.parent if session else None
    return [other, session.id] if session and other and other != session.id else []
