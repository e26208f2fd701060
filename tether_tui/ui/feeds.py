"""Playing a feed in a worker, and following its events at a steady frame rate."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from time import monotonic

from textual.dom import DOMNode
from textual.worker import Worker

from tether_tui.core.errors import TetherError
from tether_tui.core.events import Event, SessionEnded
from tether_tui.core.feed import Feed
from tether_tui.core.steering import Abort
from tether_tui.core.timeline import Timeline
from tether_tui.ui.pacer import SLOWEST_FRAME, pacer

_GRACE = 5.0


class Player:
    """Runs `feed.play()`. An `owned` feed is this process's own session, and stopping it aborts it."""

    def __init__(
        self, node: DOMNode, feed: Feed, owned: bool, on_error: Callable[[TetherError], None]
    ) -> None:
        self.feed = feed
        self.owned = owned
        self.error: TetherError | None = None
        self._on_error = on_error
        self._idle = asyncio.Event()
        self._idle.set()
        self._worker: Worker[None] = node.run_worker(self._play, group="feeds")

    async def _play(self) -> None:
        self._idle.clear()
        try:
            await self.feed.play()
        except TetherError as error:
            self.error = error
            self._on_error(error)
        finally:
            self._idle.set()

    @property
    def ended(self) -> bool:
        return self._worker.is_finished

    @property
    def has_verdict(self) -> bool:
        return any(isinstance(event, SessionEnded) for event in self.feed.events[-1:])

    async def wait(self) -> None:
        """A session holds its lock for a moment after its verdict."""
        await self._idle.wait()

    async def stop(self) -> None:
        """Returns once the session has written its end and its processes are gone."""
        if self.owned and not self._idle.is_set():
            self.feed.steer(Abort())
            with suppress(TimeoutError):
                await asyncio.wait_for(self._idle.wait(), _GRACE)
        if not self._worker.is_cancelled:
            self._worker.cancel()
        await self._idle.wait()


class Follower:
    """Keeps a feed's timeline. Between `start` and `stop`, calls `on_change` for each frame that has new
    events, and often enough besides to move a clock. Followers that share one call it once a frame."""

    def __init__(self, feed: Feed, on_change: Callable[[], None]) -> None:
        self.feed = feed
        self.timeline = Timeline(feed.events)
        self._on_change = on_change
        self._heard = monotonic()
        self._ticker: asyncio.TimerHandle | None = None
        self._unsubscribe: Callable[[], None] = lambda: None

    @property
    def now(self) -> float:
        """The session's clock, which goes on between events."""
        return self.timeline.seconds + monotonic() - self._heard

    def start(self) -> None:
        self.timeline.events += self.feed.events[len(self.timeline) :]
        self._unsubscribe = self.feed.subscribe(self._hear)
        self._tick()

    def stop(self) -> None:
        self._unsubscribe()
        pacer().cancel(self._on_change)
        if self._ticker:
            self._ticker.cancel()

    def _hear(self, event: Event) -> None:
        self.timeline.append(event)
        self._heard = monotonic()
        pacer().request(self._on_change)

    def _tick(self) -> None:
        pacer().request(self._on_change)
        self._ticker = asyncio.get_running_loop().call_later(SLOWEST_FRAME, self._tick)
