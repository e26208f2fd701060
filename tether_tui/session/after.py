"""`--after`: a session that starts once the patches of others have landed."""

import asyncio
import time
from pathlib import Path

from msgspec.structs import replace

from tether_tui.config.queues import POLL_SECONDS
from tether_tui.core import events as ev
from tether_tui.core.errors import TetherError
from tether_tui.core.outcome import Verdict
from tether_tui.core.settings import Settings
from tether_tui.core.state import State, fold_all
from tether_tui.session.index import find_session, list_sessions
from tether_tui.session.journal import Journal
from tether_tui.session.log import read_log
from tether_tui.session.store import is_running, log_path
from tether_tui.workspace.git import git

LOOK_AGAIN_SECONDS = 15.0
"""A follow-up writes nothing to the log that is watched, and finding one takes a list of all sessions."""


def resolve_after(settings: Settings, own_id: str = "") -> Settings:
    """The settings with whole ids in `after`. An unknown id and a cycle are refused."""
    ids = tuple(dict.fromkeys(find_session(name) for name in settings.after))
    for id in ids:
        if cycle := _chain_to(own_id, [id]):
            raise TetherError(
                f"These sessions would wait for each other: {' after '.join([own_id, *cycle])}.",
                "Name another session in --after.",
            )
    return replace(settings, after=ids)


def _chain_to(target: str, chain: list[str]) -> list[str]:
    """`chain`, lengthened along what its last session waits for until it reaches `target`. Empty if never."""
    if chain[-1] == target:
        return chain

    state = stored_state(chain[-1]) if target else None
    if state is None or state.landed:
        return []
    for id in state.settings.after:
        if id not in chain and (found := _chain_to(target, [*chain, id])):
            return found
    return []


def stored_state(id: str) -> State | None:
    """None for a session that has been deleted, or whose log is damaged."""
    try:
        return fold_all(read_log(log_path(id)))
    except TetherError:
        return None


def until_landed(id: str) -> str:
    return f"until session {id} has landed"


async def wait_for_earlier_sessions(journal: Journal, *, attended: bool) -> Verdict | None:
    """The verdict, if one of them will not land."""
    for id in journal.state.settings.after:
        if problem := await _wait_for(journal, id, attended):
            return Verdict(
                "never_started",
                f"This session was to start after {id}, which {problem}.",
                f"If that patch lands after all, `tether resume {journal.id}` starts this one.",
            )
        if branch := await asyncio.to_thread(_unmerged_branch, journal.state, id):
            resume = f"tether resume {journal.id}"
            return Verdict(
                "never_started",
                f"This session was to start after {id}, whose work is only on the branch {branch}.",
                f"Merge that branch and run `{resume}`, or build on it with `{resume} --branch NAME`.",
            )
    return None


def _unmerged_branch(state: State, id: str) -> str:
    """The branch on which session `id` landed, if this session would start without that work."""
    earlier = stored_state(id)
    if state.settings.branch or not (earlier and earlier.branch and earlier.job.project == state.job.project):
        return ""

    # Unlike an ancestor's test, this also finds a commit that was rebased or picked.
    commits = git(Path(state.job.project), "cherry", "HEAD", earlier.commit, f"{earlier.commit}^") or b""
    return earlier.branch if commits.startswith(b"+") else ""


async def _wait_for(journal: Journal, id: str, attended: bool) -> str:
    """What keeps the session's patch from landing, or nothing once it has."""

    def queue(why: str) -> None:
        if journal.state.queued != why:
            journal.emit(ev.Queued(why))

    while True:
        while is_running(id):
            queue(until_landed(id))
            await asyncio.sleep(POLL_SECONDS)

        size = _log_size(id)
        state = await asyncio.to_thread(stored_state, id)
        if state and state.landed:
            return ""
        if is_running(id):
            continue  # It was resumed meanwhile.
        if state and state.can_apply and (later := await asyncio.to_thread(_follow_up_of, id, journal.id)):
            return await _wait_for(journal, later, attended)
        if not (attended and state and state.can_apply and state.status != "failed"):
            return _why_not_landed(state)

        queue(f"until you apply the patch of session {id}")
        look_again = time.monotonic() + LOOK_AGAIN_SECONDS
        while _log_size(id) == size and time.monotonic() < look_again:
            await asyncio.sleep(POLL_SECONDS)


def _follow_up_of(id: str, own_id: str) -> str:
    """A follow-up takes over a patch that has not landed."""
    later = (result for result in list_sessions() if result.follows == id and result.id != own_id)
    return next((result.id for result in later if result.changed), "")


def _log_size(id: str) -> int:
    try:
        return log_path(id).stat().st_size
    except OSError:
        return 0


def _why_not_landed(state: State | None) -> str:
    if state is None:
        return "has been deleted"
    if state.verdict is None:
        return "was interrupted"
    if state.status == "aborted":
        return "was aborted"
    if state.status == "failed":
        return f"failed ({state.verdict.reason})"
    if state.can_apply:
        return "has a patch that you have not applied"
    return "ended with no patch to land"
