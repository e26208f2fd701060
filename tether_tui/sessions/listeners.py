"""Tells those who follow a session of its events."""

from collections import deque
from collections.abc import Callable

from tether_tui.core.events import Emit, Event


class Listeners:
    """Each hears the events in the log's order, even if one of them answers an event with another."""

    def __init__(self) -> None:
        self._listeners: dict[object, Emit] = {}
        self._untold: deque[Event] = deque()
        self._telling = False

    def subscribe(self, listener: Emit) -> Callable[[], None]:
        key = object()
        self._listeners[key] = listener

        def unsubscribe() -> None:
            self._listeners.pop(key, None)

        return unsubscribe

    def tell(self, event: Event) -> None:
        self._untold.append(event)
        if self._telling:
            return
        self._telling = True
        try:
            while self._untold:
                event = self._untold.popleft()
                for listener in list(self._listeners.values()):
                    listener(event)
        finally:
            self._telling = False
