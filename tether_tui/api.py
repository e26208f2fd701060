"""Tether from Python: start a session, follow its events, steer it, and give the model tools of your own."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Sequence
from pathlib import Path
from typing import Any, Self

from tether_tui.config.resolve import resolve_settings
from tether_tui.core import events
from tether_tui.core.errors import TetherError
from tether_tui.core.result import Result
from tether_tui.core.settings import Job
from tether_tui.core.steering import Abort, Nudge
from tether_tui.session import launch
from tether_tui.session.run import Run
from tether_tui.workers.tools.custom import tool_from

__all__ = ["Result", "Session", "TetherError", "events", "start"]


def start(
    goal: str,
    *,
    verify: str | Sequence[str] = (),
    project: str | os.PathLike[str] = ".",
    extra_tools: Sequence[Callable[..., Any]] = (),
    **options: Any,
) -> "Session":
    """Start a session on the running event loop.

    `options` are those of `tether run`, spelt as in the config file: `model`, `max_steps`, `apply` and so
    on. Each of `extra_tools` is a function that the model may call. Bad input raises `TetherError`.
    """
    asyncio.get_running_loop()  # Fails before a session is created that nothing could run.
    folder = Path(project).expanduser().resolve()
    settings = resolve_settings(options | ({"verify": verify} if verify else {}), folder)
    return Session(launch.start(Job(goal, str(folder)), settings, tools=[*map(tool_from, extra_tools)]))


class Session:
    """A session at work. Iterate it for its events. Leaving an `async with` block aborts it, if need be."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._playing = asyncio.create_task(run.play())

    @property
    def id(self) -> str:
        return self._run.id

    def nudge(self, text: str, *, now: bool = False) -> None:
        """Tell the model something at its next step, or with `now` interrupt the present one."""
        self._run.steer(Nudge(text, now))

    def abort(self) -> None:
        self._run.steer(Abort())

    async def result(self) -> Result:
        """Wait for the end."""
        return await asyncio.shield(self._playing)

    async def __aiter__(self) -> AsyncIterator[events.Event]:
        """Every event, from the first to the last."""
        news, seen = asyncio.Event(), 0
        stop = self._run.subscribe(lambda _: news.set())
        self._playing.add_done_callback(lambda _: news.set())
        try:
            while seen < len(self._run.events) or not self._playing.done():
                if seen < len(self._run.events):
                    seen += 1
                    yield self._run.events[seen - 1]
                else:
                    news.clear()
                    await news.wait()
        finally:
            stop()
        await self.result()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        self.abort()
        await self.result()
