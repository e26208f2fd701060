"""Limits how often streams are drawn, to leave the processor to the model and keep keys responsive."""

import asyncio
from collections.abc import Callable
from time import monotonic, thread_time
from weakref import WeakKeyDictionary

from textual.widget import Widget

FRAME = 1 / 20
"""The least time between two frames of a stream, in seconds."""
SLOWEST_FRAME = 1 / 4
_BUDGET = 0.15
"""The share of a core above which frames come less often."""
_BETWEEN_PARTS = FRAME / 5

Draw = Callable[[], None]


class Pacer:
    """Gathers the requests of every follower into one frame, and draws its heavy parts one at a time."""

    def __init__(self) -> None:
        self._wanted: dict[Draw, None] = {}
        self._parts: list[Draw] = []
        self._drawing = self._waiting = False
        self._drawn = self._due = self._held = 0.0
        self._spent = thread_time()

    def request(self, draw: Draw) -> None:
        self._wanted[draw] = None
        self._wait()

    def cancel(self, draw: Draw) -> None:
        self._wanted.pop(draw, None)

    def part(self, draw: Draw) -> None:
        """During a frame, queue `draw` so that keys are handled between the parts. Otherwise call it now."""
        if self._drawing:
            self._parts.append(draw)
        else:
            draw()

    def give_way(self) -> None:
        """Delay streams after a key press. A key that is held down slows them but cannot stop them."""
        self._held = min(monotonic() + FRAME, self._drawn + 2 * SLOWEST_FRAME)

    def _wait(self, least: float = 0.0) -> None:
        if not self._waiting and (self._wanted or self._parts):
            self._waiting = True
            asyncio.get_running_loop().call_later(max(self._delay, least), self._wake)

    @property
    def _delay(self) -> float:
        return max(self._held, 0.0 if self._parts else self._due) - monotonic()

    def _wake(self) -> None:
        self._waiting = False
        if self._delay <= 0:
            if not self._parts:
                self._frame()
            if self._parts:
                _draw(self._parts.pop(0))
        self._wait(_BETWEEN_PARTS)

    def _frame(self) -> None:
        before, self._spent = self._spent, thread_time()
        self._drawn = monotonic()
        self._due = self._drawn + min(max((self._spent - before) / _BUDGET, FRAME), SLOWEST_FRAME)
        wanted, self._wanted, self._drawing = self._wanted, {}, True
        try:
            for draw in wanted:
                _draw(draw)
        finally:
            self._drawing = False


def _draw(draw: Draw) -> None:
    """A frame may fall between the app's exit and the unmounting that would have cancelled it."""
    owner = getattr(draw, "__self__", None)
    if not isinstance(owner, Widget) or owner.is_attached:
        draw()


_PACERS: WeakKeyDictionary[asyncio.AbstractEventLoop, Pacer] = WeakKeyDictionary()


def pacer() -> Pacer:
    """The one of the running event loop."""
    loop = asyncio.get_running_loop()
    if loop not in _PACERS:
        _PACERS[loop] = Pacer()
    return _PACERS[loop]
