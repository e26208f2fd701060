"""A session that runs in another process, followed through its log."""

from collections.abc import Callable
from contextlib import aclosing, suppress

import aiofiles

from tether_tui.core.errors import TetherError
from tether_tui.core.events import Emit, Event
from tether_tui.core.steering import Steer
from tether_tui.session import control, store
from tether_tui.session.listeners import Listeners
from tether_tui.session.log import LogReader, read_bytes

# A process that is killed changes no file, so the lock is also checked at this interval.
_LIVENESS_MS = 250


class SessionFollower:
    """A `Feed`. It only reads the log, so closing it leaves the session alone."""

    def __init__(self, id: str) -> None:
        self.id = id
        self.events: list[Event] = []
        self._path = store.log_path(id)
        self._reader = LogReader(str(self._path))
        self._listeners = Listeners()
        self._offset = 0
        self._take(read_bytes(self._path))

    def subscribe(self, listener: Emit) -> Callable[[], None]:
        return self._listeners.subscribe(listener)

    def steer(self, request: Steer) -> None:
        # Like a run in this process, one that has just ended has no use for the request.
        with suppress(TetherError, FileNotFoundError):
            control.send(self.id, request)

    async def play(self) -> None:
        """Pass on each further event, until the session ends or its process dies."""
        if not await self._catch_up():
            return
        from watchfiles import awatch

        changes = awatch(
            self._path.parent,
            watch_filter=None,
            recursive=False,
            debounce=30,
            step=10,
            rust_timeout=_LIVENESS_MS,
            yield_on_timeout=True,
        )
        async with aclosing(changes):
            async for _ in changes:
                if not await self._catch_up():
                    return

    async def _catch_up(self) -> bool:
        """Read what is new. False if there will be no more."""
        # Asked first, so that the last events of a session that ends meanwhile are not missed.
        running = store.is_running(self.id)
        try:
            async with aiofiles.open(self._path, "rb") as file:
                await file.seek(self._offset)
                data = await file.read()
        except FileNotFoundError:
            return False
        self._take(data)
        return running

    def _take(self, data: bytes) -> None:
        """An unfinished line is read again next time, as a resume may have cut it off by then."""
        whole = data[: data.rfind(b"\n") + 1]
        self._offset += len(whole)
        for event in self._reader.feed(whole):
            self.events.append(event)
            self._listeners.tell(event)
