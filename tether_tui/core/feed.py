"""The seams on either side of a session's events: what records them, and what shows them."""

from collections.abc import Callable, Sequence
from typing import Protocol

from tether_tui.core.events import Emit, Event
from tether_tui.core.state import State
from tether_tui.core.steering import Steer


class Recorder(Protocol):
    """All that the agent knows of where its events go."""

    @property
    def events(self) -> Sequence[Event]: ...

    @property
    def state(self) -> State: ...

    def emit(self, event: Event) -> None: ...

    def subscribe(self, listener: Emit) -> Callable[[], None]: ...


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
