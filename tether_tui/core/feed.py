"""The seam between a session and whatever shows it."""

from collections.abc import Callable, Sequence
from typing import Protocol

from tether_tui.core.events import Emit, Event
from tether_tui.core.steering import Steer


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
