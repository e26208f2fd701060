"""Steering a session from another process.

Each request is a file in the session's inbox. The folder's permissions decide who may steer, and a
request that is sent while the session is busy starting up simply waits there.
"""

import asyncio
import operator
import os
import time
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from functools import reduce
from pathlib import Path

import msgspec

from tether_tui.config.files import write_atomically
from tether_tui.core.errors import TetherError
from tether_tui.core.steering import STEER_TYPES, Steer
from tether_tui.session import store
from tether_tui.session.codec import LineDecoder, encode_line

# Looking into an empty folder is cheaper than a watcher's thread, of which an eval would need one a run.
_POLL_SECONDS = 0.05
_IDLE_POLL_SECONDS = 0.25


def send(id: str, request: Steer) -> None:
    if store.session_folder(id).stat().st_uid != os.geteuid():
        raise TetherError(f"Session {id} belongs to another user.", "Only they can steer it.")
    if not store.is_running(id):
        raise TetherError(
            f"Session {id} is not running.",
            f"Go on with `tether resume {id}`, or read it with `tether read {id}`.",
        )
    inbox = store.inbox_folder(id)
    inbox.mkdir(mode=0o700, exist_ok=True)
    write_atomically(inbox / f"{time.time_ns():020}-{os.urandom(4).hex()}.json", encode_line(request))


async def receive(id: str, is_idle: Callable[[], bool] = lambda: False) -> AsyncIterator[Steer]:
    """The requests for a session that this process runs, in the order in which they were sent.

    A session can be idle for hours, so it then looks less often.
    """
    decoder = LineDecoder[Steer](reduce(operator.or_, STEER_TYPES))
    inbox = store.inbox_folder(id)
    while True:
        for path in _waiting(inbox):
            if request := _take(path, decoder):
                yield request
        await asyncio.sleep(_IDLE_POLL_SECONDS if is_idle() else _POLL_SECONDS)


def discard_requests(id: str) -> None:
    """An abort that came too late for one run must not end the next."""
    for path in _waiting(store.inbox_folder(id)):
        path.unlink(missing_ok=True)


def _waiting(inbox: Path) -> list[Path]:
    try:
        return [inbox / name for name in sorted(os.listdir(inbox)) if not name.startswith(".")]
    except FileNotFoundError:
        return []


def _take(path: Path, decoder: LineDecoder[Steer]) -> Steer | None:
    """None for what is not a request from this user, which must not be the end of the session."""
    with suppress(OSError, ValueError, msgspec.ValidationError):
        owner, data = path.stat().st_uid, path.read_bytes()
        path.unlink()
        if owner == os.geteuid():
            return decoder.decode(data)
    return None
