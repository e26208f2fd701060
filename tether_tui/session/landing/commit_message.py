"""Which sessions go into a commit, and its message."""

import asyncio
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from tether_tui.core import events as ev
from tether_tui.core.errors import TetherError
from tether_tui.core.secrets import mask_secrets
from tether_tui.core.state import State, fold_all
from tether_tui.core.text import one_line, printable
from tether_tui.patch.commit import commit
from tether_tui.session.journal import Journal
from tether_tui.session.log import read_log
from tether_tui.session.store import log_path, workspace_folder
from tether_tui.session.variables import secret_values
from tether_tui.workspace.git import is_in_head
from tether_tui.workspace.receipts import Receipt, applied_forks
from tether_tui.workspace.workspace import Workspace

_SUBJECT_WIDTH = 72
_LONGEST_SUMMARY = 1000
"""A longer one is more likely a program's output than an account of the work."""


async def commit_patches(journal: Journal, message: str) -> None:
    state = journal.state
    if state.commit:
        raise TetherError(
            f"The patch is already committed, as {state.commit}.", "There is nothing to commit."
        )
    if not Receipt.load(workspace_folder(state.id)):
        raise TetherError("This session's patch is not applied.", f"Use `tether apply {state.id} --commit`.")
    sessions = await asyncio.to_thread(_uncommitted, state)
    receipts = [receipt for session in sessions if (receipt := Receipt.load(workspace_folder(session.id)))]
    text = message_for(sessions, message)
    event = ev.PatchCommitted(await asyncio.to_thread(commit, Path(state.job.project), receipts, text))
    journal.emit(event)
    for earlier in sessions[:-1]:
        with suppress(TetherError), closing(Journal(earlier.id)) as other:
            other.emit(event)


def message_for(sessions: Sequence[State], given: str) -> str:
    return f"{printable(given).strip() or _message(sessions)}\n"


def commit_message(id: str) -> str:
    """The message that a commit gets if the user gives none."""
    state = fold_all(read_log(log_path(id)))
    return _message([*(earlier for earlier in _uncommitted(state) if earlier.id != id), state])


def _uncommitted(state: State) -> list[State]:
    """The session, after the applied ones beneath it: forks that it replaced, and those that it follows."""
    folder = workspace_folder(state.id).resolve()
    forks = applied_forks(folder)
    beneath = forks[forks.index(folder) + 1 :] if folder in forks else []
    found = [state] if folder in forks else []
    if earlier := (beneath[0].parent.name if beneath else state.follows):
        with suppress(TetherError):  # That session has been deleted.
            before = fold_all(read_log(log_path(earlier)))
            if not (before.commit or (not beneath and _was_committed_by_hand(before, state))):
                return _uncommitted(before) + found
    return found


def _was_committed_by_hand(earlier: State, later: State) -> bool:
    """Whether the files of the earlier patch were, when the later session began, as `HEAD` has them."""
    workspace = Workspace.open(workspace_folder(later.id))
    is_same = (is_in_head(workspace.project, path, workspace.original(path)) for path in earlier.patch)
    return earlier.applied and bool(earlier.patch) and all(is_same)


def _message(sessions: Sequence[State]) -> str:
    """The first goal is the subject. The body has the later goals, and what the worker said of its work."""
    texts = []
    for state in sessions:
        texts.append(state.job.goal)
        if len(state.summary) <= _LONGEST_SUMMARY:
            texts.append(state.summary)

    # Masking comes first, since a key that was cut short would not be recognised.
    known = [value for state in sessions for value in secret_values(state.id)]
    texts = [mask_secrets(printable(text), known).strip() for text in texts]
    subject = one_line(texts[0].partition("\n")[0], _SUBJECT_WIDTH)
    return "\n\n".join(dict.fromkeys(filter(None, [subject, *texts])))
