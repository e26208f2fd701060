"""A session's events, with the state after any number of them."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from functools import reduce

from tether_tui.core.events import Event
from tether_tui.core.state import State, fold

STRIDE = 16
"""Events between two checkpoints, and so the most that a seek has to fold."""


class Timeline:
    """A position is a count of events: 0 is before the first, and `len(timeline)` is after the last."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.events = list(events)
        self._checkpoints = [State()]

    def __len__(self) -> int:
        return len(self.events)

    def append(self, event: Event) -> None:
        self.events.append(event)

    @property
    def state(self) -> State:
        return self.state_at(len(self))

    @property
    def last_step(self) -> int:
        return self.events[-1].step if self.events else 0

    @property
    def seconds(self) -> float:
        return self.events[-1].at if self.events else 0.0

    def state_at(self, position: int) -> State:
        """Checkpoints are made on demand, so opening a long log costs nothing here."""
        wanted = position // STRIDE
        while len(self._checkpoints) <= wanted:
            start = (len(self._checkpoints) - 1) * STRIDE
            self._checkpoints.append(reduce(fold, self.events[start : start + STRIDE], self._checkpoints[-1]))
        return reduce(fold, self.events[wanted * STRIDE : position], self._checkpoints[wanted])

    def start_of(self, step: int) -> int:
        return bisect_left(self.events, step, key=lambda event: event.step)

    def end_of(self, step: int) -> int:
        return self.start_of(step + 1)

    def events_of(self, step: int) -> list[Event]:
        return self.events[self.start_of(step) : self.end_of(step)]

    def position_at(self, seconds: float) -> int:
        return bisect_right(self.events, seconds, key=lambda event: event.at)
