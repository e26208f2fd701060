"""A cursor that moves over a timeline, by hand or at the recorded pace."""

from abc import ABC, abstractmethod

from tether_tui.core.timeline import Timeline

SPEEDS = (1, 2, 4, 8, 16, 64)


class Cursor(ABC):
    playing = False
    speed = SPEEDS[0]

    @property
    @abstractmethod
    def at_end(self) -> bool: ...

    @abstractmethod
    def go_to(self, place: int, /) -> None: ...

    @abstractmethod
    def move(self, direction: int) -> None:
        """Go one step on or back."""

    @abstractmethod
    def advance(self, seconds: float) -> None:
        """Play for `seconds` of real time, and stop playing at the end."""

    def toggle(self) -> None:
        self.playing = not self.playing

    def change_speed(self, direction: int) -> None:
        self.speed = SPEEDS[min(max(SPEEDS.index(self.speed) + direction, 0), len(SPEEDS) - 1)]


class Playback(Cursor):
    """A trace that holds no times plays at a step a second."""

    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        self.timed = timeline.seconds > 0
        self.position = 0
        self._clock = 0.0
        self.go_to(0)

    @property
    def now(self) -> float:
        return self._clock if self.timed else 0.0

    @property
    def at_end(self) -> bool:
        return self.position == len(self.timeline)

    def go_to(self, position: int) -> None:
        """The first event says what session this is, so the cursor never goes before it."""
        self.position = min(max(position, 1), len(self.timeline))
        if self.position:
            event = self.timeline.events[self.position - 1]
            self._clock = event.at if self.timed else event.step

    def move(self, direction: int) -> None:
        """Go to the end of the next step or of the one before. From within a step, its own end is next."""
        timeline = self.timeline
        if direction < 0:
            self.go_to(timeline.start_of(timeline.events[self.position - 1].step) if self.position else 0)
        elif not self.at_end:
            self.go_to(timeline.end_of(timeline.events[self.position].step))

    def advance(self, seconds: float) -> None:
        self._clock += seconds * self.speed
        timeline = self.timeline
        reached = timeline.position_at(self._clock) if self.timed else timeline.end_of(int(self._clock))
        self.position = max(self.position, reached)
        if self.at_end:
            self.playing = False
            self.go_to(self.position)
