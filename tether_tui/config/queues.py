"""First come, first served queues that every process of one state folder shares.

A place in a queue is a numbered file that its holder keeps locked. The kernel drops that lock however the
holder dies, so a killed process holds up nobody, and no daemon is needed.
"""

import asyncio
import fcntl
import os
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing
from pathlib import Path
from secrets import token_hex

from tether_tui.config.folders import private_folder, state_folder
from tether_tui.core.errors import TetherError

POLL_SECONDS = 0.2
_QUEUES = "queues"

OnWait = Callable[[list[str]], None]
"""Is told who has the turn, each time that changes."""


class Ticket:
    """A place in the queue called `name`, until it is closed. `holder` is what those behind it are told."""

    def __init__(self, name: str, holder: str = "") -> None:
        try:
            self._folder = private_folder(_QUEUES, name)
            self._path, self._lock = _join(self._folder, holder)
        except OSError as error:
            raise TetherError(
                f"Cannot write to {state_folder()}: {error.strerror}.",
                "Free some space (`tether clean` can), or correct the permissions.",
            ) from error

    async def wait(self, limit: int, on_wait: OnWait | None = None) -> None:
        """Return once fewer than `limit` are ahead."""
        told: list[str] = []
        while len(ahead := _holders(self._folder, limit, before=self._path.name)) == limit:
            if on_wait and ahead != told:
                told = ahead
                on_wait(ahead)
            await asyncio.sleep(POLL_SECONDS)

    def close(self) -> None:
        self._path.unlink(missing_ok=True)
        os.close(self._lock)


@asynccontextmanager
async def turn(name: str, limit: int, holder: str = "", on_wait: OnWait | None = None) -> AsyncIterator[None]:
    """At most `limit` are inside the block at once."""
    with closing(Ticket(name, holder)) as ticket:
        await ticket.wait(limit, on_wait)
        yield


def is_full(name: str, limit: int) -> bool:
    return len(_holders(state_folder() / _QUEUES / name, limit)) == limit


def _join(folder: Path, holder: str) -> tuple[Path, int]:
    with (folder / ".counter").open("wb") as counter:
        fcntl.flock(counter, fcntl.LOCK_EX)
        last = max((int(name.partition("-")[0]) for name in _tickets(folder)), default=0)
        path = folder / f"{last + 1:012}-{token_hex(4)}-{holder}"

        # It gets its name only once it is locked, or another process could clear it away as dead.
        unnamed = folder / ".new"
        lock = os.open(unnamed, os.O_WRONLY | os.O_CREAT, 0o600)
        fcntl.flock(lock, fcntl.LOCK_EX)
        unnamed.rename(path)
    return path, lock


def _tickets(folder: Path) -> list[str]:
    try:
        return sorted(name for name in os.listdir(folder) if name[0].isdigit())
    except FileNotFoundError:
        return []


def _holders(folder: Path, limit: int, before: str | None = None) -> list[str]:
    """The first `limit` living holders."""
    holders: list[str] = []
    for name in _tickets(folder):
        if len(holders) == limit or (before and name >= before):
            break
        if _is_held(f"{folder}/{name}"):
            holders.append(name.split("-", 2)[2])
        else:
            (folder / name).unlink(missing_ok=True)
    return holders


def _is_held(path: str) -> bool:
    try:
        with open(path, "rb", buffering=0) as ticket:
            fcntl.flock(ticket, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False
