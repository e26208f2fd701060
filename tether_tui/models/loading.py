"""Waiting for a server that is loading its model."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from tether_tui.core.events import ActivityChanged, Emit
from tether_tui.models.faults import StillLoading

T = TypeVar("T")

PATIENCE = 300.0
POLL = 0.5
COLD_START = 3.0
"""Seconds without a response after which a server that has never answered is taken to be loading."""


class LoadingWait:
    """Shows, times and limits the wait. The silence timeout does not run while "loading" is shown."""

    def __init__(self, name: str, emit: Emit) -> None:
        self.seconds = 0.0
        self._name = name
        self._emit = emit
        self._since: float | None = None

    async def outlast(self, act: Callable[[], Awaitable[T]]) -> T:
        """Call `act` again for as long as the server says that it is loading."""
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                return await act()
            except StillLoading:
                if time.monotonic() > deadline:
                    raise
            self._begin()
            await asyncio.sleep(POLL)

    @contextmanager
    def until_answered(self, *, cold: bool) -> Iterator[Callable[[], None]]:
        """Wraps one request. Yields the function to call when the response begins."""
        loop = asyncio.get_running_loop()
        timers = [loop.call_later(PATIENCE, self._end)]
        if cold:
            timers.append(loop.call_later(COLD_START, self._begin))

        def cancel() -> None:
            for timer in timers:
                timer.cancel()

        def answered() -> None:
            cancel()
            self._end()

        try:
            yield answered
        finally:
            cancel()

    def _begin(self) -> None:
        if self._since is None:
            self._since = time.monotonic()
            self._emit(ActivityChanged("loading", self._name))

    def _end(self) -> None:
        if self._since is not None:
            self.seconds += time.monotonic() - self._since
            self._since = None
            self._emit(ActivityChanged("reading"))
