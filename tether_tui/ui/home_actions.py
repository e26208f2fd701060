"""What can be done on the home screen, and when. Its box has the focus, so the keys are not letters."""

from collections.abc import Sequence

from textual.binding import Binding

from tether_tui.core.result import Result
from tether_tui.core.settings import JobKind
from tether_tui.session.board import Thread
from tether_tui.ui.follow_ups import follow_up_words, takes_follow_up
from tether_tui.ui.keys import HELP, NEXT_JOB, PAGE_KEYS, REPLAY_SESSION, bind, bind_hidden, hidden

MOST_MARKED = 4
_HINTS: dict[JobKind, str] = {
    "change": "say what to change…",
    "fix": "say what is wrong…",
    "ask": "ask about the code…",
}

BINDINGS = [
    bind("send", "enter", "Send", "Start a job with what you typed, or send it to the chosen session"),
    bind("decide", "enter", "Decide", "Allow or refuse a call, judge a test, or deal with a stall"),
    bind("keep_matches", "enter", "Choose", "Keep the matches of the search, and act on one"),
    bind("open_session", "enter,right", "Open", "Open the session; a running one can be steered"),
    bind(
        "next_waiting",
        "tab",
        "Needs you",
        "Go to the next session that needs you, or else is ready to review",
    ),
    bind("apply_session", "f5", "Apply", "Put its patch on its project"),
    bind("undo_session", "f9", "Undo", "Take its patch off its project"),
    bind("clear_filter", "escape", "New job", "Clear the search and the marks, and go to the new job"),
    bind("review_session", "ctrl+d", "Review", "Go through its patch hunk by hunk"),
    bind("resume_session", "ctrl+r", "Resume", "Go on with a session that stopped or is paused"),
    NEXT_JOB,
    bind("compare", "f3", "Compare", "Put the marked sessions, or a fork and its parent, side by side"),
    bind("commit_session", "f7", "Commit", "Commit its applied patch"),
    bind(
        "filter", "slash", "Search", "Search goals, transcripts and changed paths, or a status, model or id"
    ),
    bind("new_run", "ctrl+n", "Options", "Choose the project, gate and worker of a new job"),
    bind("abort_session", "ctrl+x", "Abort", "End the session, after asking"),
    bind("delete_session", "ctrl+x", "Delete", "Delete the session, after asking"),
    bind_hidden("mark", "space", "Mark", "Mark the session for a comparison"),
    hidden(REPLAY_SESSION),
    bind_hidden("stats", "ctrl+s", "Stats", "Results and friction, by model"),
    bind_hidden(
        "agent_logs", "f2", "Agents' logs", "List the logs that other agents have kept of this project"
    ),
    bind_hidden("preview_up", "shift+up", "Preview up", "Scroll the preview up", action="scroll_preview(-1)"),
    bind_hidden(
        "preview_down", "shift+down", "Preview down", "Scroll the preview down", action="scroll_preview(1)"
    ),
    Binding("up", "move(-1)", show=False),
    Binding("down", "move(1)", show=False),
    Binding("home", "jump(0)", show=False),
    Binding("end", "jump(1)", show=False),
    *PAGE_KEYS,
    HELP,
    bind("leave_home", "ctrl+q", "Quit", "Quit; the sessions go on", action="app.quit", priority=True),
]


def available_actions(thread: Thread | None, marked: Sequence[str], *, typed: bool) -> dict[str, bool]:
    """With no `thread`, the row for a new job is chosen."""
    session = thread.result if thread else None
    work = thread.work.result if thread and not thread.result.active else None
    waits_for = session.waiting.kind if session and session.waiting else None
    # Text that is sent as a nudge would not settle these, and "yes" must not be taken for a reason to refuse.
    needs_dialog = waits_for in ("approval", "review") or (waits_for == "stall" and not typed)
    stopped = bool(session and not session.active and not takes_follow_up(session))
    uncommitted = bool(thread and thread.uncommitted)

    return {
        "send": typed and not needs_dialog,
        "decide": needs_dialog,
        "open_session": session is not None and not typed,
        "replay_session": session is not None,
        "mark": session is not None,
        "next_job": session is None or takes_follow_up(session),
        "compare": bool(to_compare(session, marked)),
        "resume_session": stopped or waits_for == "pause",
        "apply_session": bool(work and work.can_apply),
        "review_session": bool(work and work.changed and work.reason) and not typed,
        "commit_session": uncommitted,
        "undo_session": uncommitted,
        "abort_session": bool(session and session.active),
        "delete_session": bool(session and not session.active),
    }


def box_words(session: Result | None, job: JobKind) -> tuple[str, str]:
    """What Enter does with the box's text, and what the empty box says."""
    if session is None:
        return "Start", _HINTS[job]

    waits_for = session.waiting.kind if session.waiting else None
    if waits_for == "question" or (session.reason == "needs_answer" and not session.applied):
        return "Answer", "answer the question…"
    if waits_for in ("approval", "review"):
        return "Decide", "press Enter to see it in full, and to say yes or no"
    if session.active:
        return "Nudge", f"tell the {'agent' if session.agent else 'model'} something…"
    if takes_follow_up(session):
        return follow_up_words(job)
    return "Resume", "to go on, say what to do…"


def to_compare(session: Result | None, marked: Sequence[str]) -> list[str]:
    """The marked sessions; else the one marked and the chosen one; else a fork's parent and the fork."""
    if len(marked) > 1:
        return list(marked)
    other = marked[0] if marked else session.parent if session else None
    return [other, session.id] if session and other and other != session.id else []
