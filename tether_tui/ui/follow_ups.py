"""What the next thing that a person types to a finished session will be: a change or a question."""

from tether_tui.core.result import Result
from tether_tui.core.settings import JobKind
from tether_tui.core.state import State


def takes_follow_up(session: Result | State) -> bool:
    """Any other session that has ended is resumed, with the job that it had."""
    return session.status == "completed" or (session.applied and session.status not in ("running", "queued"))


def other_job(job: JobKind) -> JobKind:
    return "change" if job == "ask" else "ask"


def follow_up_job(earlier: JobKind, *, turned: bool) -> JobKind:
    """A question follows a question, and a change follows anything else, unless the user has `turned` it."""
    usual: JobKind = "ask" if earlier == "ask" else "change"
    return other_job(usual) if turned else usual


def follow_up_words(job: JobKind) -> tuple[str, str]:
    """What Enter does in the box, and what the empty box says."""
    if job == "ask":
        return "Ask", "ask about the code… nothing is changed"
    return "Follow up", "what next? @ attaches a file"
