"""The seams on either side of a session's events: what records them, and what shows them."""

import time
from collections.abc import Callable, Sequence
from typing import Protocol

from msgspec.structs import replace

from tether_tui.core.events import FORMAT, Emit, Event, SessionStarted, StepStarted
from tether_tui.core.settings import Job, Settings
from tether_tui.core.state import State, fold
from tether_tui.core.steering import Steer


class Recorder(Protocol):
    """All that the agent knows of where its events go."""

    @property
    def events(self) -> Sequence[Event]: ...

    @property
    def state(self) -> State: ...

    def emit(self, event: Event) -> None: ...

    def subscribe(self, listener: Emit) -> Callable[[], None]: ...


class MemoryLog:
    """A `Recorder` that stores nothing."""

    def __init__(self, id: str, job: Job, settings: Settings) -> None:
        self.events: list[Event] = []
        self.state = State()
        self._listeners: list[Emit] = []
        self._began = time.monotonic()
        self.emit(SessionStarted(FORMAT, id, job, settings))

    def emit(self, event: Event) -> None:
        is_new_step = isinstance(event, StepStarted) and not event.again
        at = round(time.monotonic() - self._began, 3)
        event = replace(event, at=at, step=self.state.step + is_new_step)

        self.events.append(event)
        self.state = fold(self.state, event)
        for listener in list(self._listeners):
            listener(event)

    def subscribe(self, listener: Emit) -> Callable[[], None]:
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)


class Feed(Protocol):
    """A session at work, in this process or in another."""

    @property
    def id(self) -> str: ...

    @property
    def events(self) -> Sequence[Event]:
        """Everything so far."""

    def subscribe(self, listener: Emit) -> Callable[[], None]:
        """Call `listener` on the event loop with each further event. Returns the way to stop."""

    def steer(self, request: Steer) -> None: ...

    async def play(self) -> object:
        """Produce events until the session ends."""
