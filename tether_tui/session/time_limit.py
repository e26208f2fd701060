"""The session's time limit."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from tether_tui.core import events as ev
from tether_tui.core.feed import Recorder


@asynccontextmanager
async def time_limit(log: Recorder, seconds: float | None) -> AsyncIterator[asyncio.Timeout]:
    """Like `asyncio.timeout`, but the clock stops while the session waits for a person or for its turn."""
    now = asyncio.get_running_loop().time
    left = seconds

    def follow(event: ev.Event) -> None:
        nonlocal left
        if left is None or limit.expired() or not isinstance(event, ev.ActivityChanged | ev.Queued):
            return
        deadline = limit.when()
        if isinstance(event, ev.ActivityChanged) and event.activity not in ("waiting", "queued"):
            limit.reschedule(deadline or now() + left)
        elif deadline is not None:
            left = deadline - now()
            limit.reschedule(None)

    async with asyncio.timeout(seconds) as limit:
        stop = log.subscribe(follow)
        try:
            yield limit
        finally:
            stop()
