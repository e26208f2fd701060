"""Sends a session's events to its listeners."""

from collections import deque
from collections.abc import Callable

from tether_tui.core.events import Emit, Event


class Listeners:
    """Each gets the events in the log's order, even if one of them emits an event while handling another."""

    def __init__(self) -> None:
        self._listeners: dict[object, Emit] = {}
        self._pending: deque[Event] = deque()
        self._sending = False

    def subscribe(self, listener: Emit) -> Callable[[], None]:
        key = object()
        self._listeners[key] = listener

        def unsubscribe() -> None:
            self._listeners.pop(key, None)

        return unsubscribe

    def tell(self, event: Event) -> None:
        self._pending.append(event)
        if self._sending:
            return
        self._sending = True
        try:
            while self._pending:
                event = self._pending.popleft()
                for listener in list(self._listeners.values()):
                    listener(event)
        finally:
            self._sending = False
