"""When streams are drawn. The model needs the same processor, and a key must never wait behind them."""

import asyncio
from collections.abc import Callable
from time import monotonic, thread_time
from weakref import WeakKeyDictionary

FRAME = 1 / 20
"""The least time between two frames of a stream, in seconds."""
SLOWEST_FRAME = 1 / 4
_BUDGET = 0.15
"""The share of a core above which frames come less often."""


class Pacer:
    """Gathers the requests of every follower into one frame."""

    def __init__(self) -> None:
        self._wanted: dict[Callable[[], None], None] = {}
        self._drawn = self._due = 0.0
        self._spent = thread_time()
        self._waiting = False

    def request(self, draw: Callable[[], None]) -> None:
        self._wanted[draw] = None
        if not self._waiting:
            self._wait()

    def cancel(self, draw: Callable[[], None]) -> None:
        self._wanted.pop(draw, None)

    def give_way(self) -> None:
        """A key has come: its frame goes first. One that is held down slows streams but cannot stop them."""
        self._due = min(max(self._due, monotonic() + FRAME), self._drawn + 2 * SLOWEST_FRAME)

    def _wait(self) -> None:
        self._waiting = True
        asyncio.get_running_loop().call_later(max(self._due - monotonic(), 0), self._frame)

    def _frame(self) -> None:
        if monotonic() < self._due:
            self._wait()
            return
        before, self._spent = self._spent, thread_time()
        self._drawn = monotonic()
        self._due = self._drawn + min(max((self._spent - before) / _BUDGET, FRAME), SLOWEST_FRAME)
        wanted, self._wanted, self._waiting = self._wanted, {}, False
        for draw in wanted:
            draw()


_PACERS: WeakKeyDictionary[asyncio.AbstractEventLoop, Pacer] = WeakKeyDictionary()


def pacer() -> Pacer:
    """The one of the running event loop."""
    loop = asyncio.get_running_loop()
    if loop not in _PACERS:
        _PACERS[loop] = Pacer()
    return _PACERS[loop]
