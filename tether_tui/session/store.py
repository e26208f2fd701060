"""Where sessions are kept, and which of them are running.

A session is running exactly while a process holds the lock in its folder. The kernel drops that lock
however the process dies, so there is no stale marker to clear and no process id to be mistaken.
"""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tether_tui.config.folders import private_folder, state_folder
from tether_tui.core.errors import TetherError

LOG_NAME = "events.jsonl"
_LOCK_NAME = "lock"
# No 0, 1, i, l or o: ids are read off a screen and typed. Without an l, none can begin "last".
_ID_LETTERS = "23456789abcdefghjkmnpqrstuvwxyz"
_ID_LENGTH = 6


def sessions_folder() -> Path:
    return state_folder() / "sessions"


def session_folder(id: str) -> Path:
    return sessions_folder() / id


def log_path(id: str) -> Path:
    return session_folder(id) / LOG_NAME


def workspace_folder(id: str) -> Path:
    return session_folder(id) / "workspace"


def inbox_folder(id: str) -> Path:
    return session_folder(id) / "inbox"


def errors_path(id: str) -> Path:
    """What a detached process, or the user's `notify` command, wrote to standard error."""
    return session_folder(id) / "errors.log"


def create_session() -> str:
    """A new id, and its folder, which only its owner can enter."""
    parent = private_folder("sessions")
    while True:
        id = "".join(_ID_LETTERS[byte % len(_ID_LETTERS)] for byte in os.urandom(_ID_LENGTH))
        with suppress(FileExistsError):
            (parent / id).mkdir(mode=0o700)
            return id


def session_ids() -> list[str]:
    """Every session's folder, in no order, even one that died before its log began."""
    try:
        with os.scandir(sessions_folder()) as entries:
            return [entry.name for entry in entries if entry.is_dir() and not entry.name.startswith(".")]
    except FileNotFoundError:
        return []


def is_running(id: str) -> bool:
    try:
        lock = os.open(session_folder(id) / _LOCK_NAME, os.O_RDONLY)
    except FileNotFoundError:
        return False
    try:
        return not _try_lock(lock, fcntl.LOCK_SH)
    finally:
        os.close(lock)


class SessionBusy(TetherError):
    def __init__(self, id: str) -> None:
        super().__init__(
            f"Session {id} is still running.",
            f"Follow it with `tether watch {id}`, or end it with `tether abort {id}`.",
        )


@contextmanager
def locked(id: str) -> Iterator[int]:
    """Hold the session's lock, and give its descriptor. Only the holder may change the session."""
    try:
        lock = os.open(session_folder(id) / _LOCK_NAME, os.O_RDWR | os.O_CREAT, 0o600)
    except FileNotFoundError:
        raise TetherError(f"There is no session {id!r}.", "`tether list` shows them all.") from None
    try:
        while not _try_lock(lock, fcntl.LOCK_EX):
            # `is_running` holds a shared lock for an instant. If a shared lock fails too, a writer has it.
            if not _try_lock(lock, fcntl.LOCK_SH):
                raise SessionBusy(id)
            fcntl.flock(lock, fcntl.LOCK_UN)
        yield lock
    finally:
        os.close(lock)


def _try_lock(lock: int, kind: int) -> bool:
    try:
        fcntl.flock(lock, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def delete_session(id: str) -> None:
    """The log goes first, so a deletion that is cut short leaves no half of a session in the list."""
    from tether_tui.workspace.nofollow import remove  # It copes with whatever a command left inside.

    with locked(id):
        log_path(id).unlink(missing_ok=True)
        remove(sessions_folder(), id)
