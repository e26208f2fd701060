"""Running one process to its end: its output, its time limit and the watch on what it uses."""

import asyncio
import errno
import os
import signal
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from tether_tui.core.threads import to_the_end
from tether_tui.sandbox.base import Completed, Limit, OnOutput
from tether_tui.sandbox.output import Output
from tether_tui.sandbox.profile import Limits
from tether_tui.sandbox.usage import disk_limit

_CHUNK = 64 * 1024
_MAX_BUFFERED_CHUNKS = 32
_POLL_SECONDS = 0.1
_FILE_TOO_LARGE = 128 + signal.SIGXFSZ
_CANNOT_RUN = 126


class Control(Protocol):
    """How a backend reaches everything that a command started. These calls may block."""

    def started(self, pid: int) -> None: ...

    def exceeded(self) -> Limit: ...

    def terminate(self) -> None: ...

    def kill(self) -> None: ...


@dataclass(frozen=True)
class Launch:
    argv: Sequence[str]
    env: Mapping[str, str]
    folders: Sequence[Path]
    """Where it can write. It starts in the first."""
    timeout: float
    stdin: int = asyncio.subprocess.DEVNULL


async def supervise(
    launch: Launch, control: Control, limits: Limits, on_output: OnOutput | None
) -> Completed:
    began = time.monotonic()
    try:
        with _Run(launch, control, limits, Output(on_output)) as run:
            code, limit = await run.finish()
    except OSError as error:
        reason = "it is too long" if error.errno == errno.E2BIG else f"{error.strerror}: {error.filename}"
        return Completed(_CANNOT_RUN, f"The command could not be started: {reason}\n", 0.0)
    return Completed(None if limit else code, run.output.text(), time.monotonic() - began, limit)


class _Run:
    """The pipe is ours, not asyncio's, which would wait for a background child to close it."""

    def __init__(self, launch: Launch, control: Control, limits: Limits, output: Output) -> None:
        self.output = output
        self._launch = launch
        self._control = control
        self._limits = limits
        self._loop = asyncio.get_running_loop()
        self._limit: asyncio.Future[Limit] = self._loop.create_future()
        self._since = time.time()

    def __enter__(self) -> "_Run":
        self._reader, self._writer = os.pipe()
        os.set_blocking(self._reader, False)
        self._loop.add_reader(self._reader, self._read)
        return self

    def __exit__(self, *_: object) -> None:
        self._loop.remove_reader(self._reader)
        os.close(self._reader)
        os.close(self._writer)

    async def finish(self) -> tuple[int, Limit]:
        process = await asyncio.create_subprocess_exec(
            *self._launch.argv,
            env=self._launch.env,
            cwd=self._launch.folders[0],
            stdin=self._launch.stdin,
            stdout=self._writer,
            stderr=self._writer,
            start_new_session=True,
        )
        self._control.started(process.pid)
        ended = asyncio.ensure_future(process.wait())
        try:
            limit = await self._wait(ended)
        finally:
            await to_the_end(self._control.kill)
            await ended
        for _ in range(_MAX_BUFFERED_CHUNKS):
            if not self._read():
                break
        code = ended.result() if ended.result() >= 0 else 128 - ended.result()
        return code, limit or ("files" if code == _FILE_TOO_LARGE else "")

    async def _wait(self, ended: asyncio.Future[int]) -> Limit:
        watches = [
            asyncio.create_task(self._watch(self._control.exceeded)),
            asyncio.create_task(self._watch(self._disk_limit)),
        ]
        try:
            either: list[asyncio.Future[int] | asyncio.Future[Limit]] = [ended, self._limit]
            await asyncio.wait(either, timeout=self._launch.timeout, return_when=asyncio.FIRST_COMPLETED)
            if self._limit.done():
                return self._limit.result()
            if ended.done():
                return ""
            await asyncio.to_thread(self._control.terminate)
            await asyncio.wait(either, timeout=self._limits.grace, return_when=asyncio.FIRST_COMPLETED)
            return "time"
        finally:
            for watch in watches:
                watch.cancel()

    async def _watch(self, measure: Callable[[], Limit]) -> None:
        """Measures less often when measuring is dear, so that it takes a small share of one core."""
        cost = 0.0
        while not self._limit.done():
            await asyncio.sleep(max(_POLL_SECONDS, 20 * cost))
            limit, cost = await asyncio.to_thread(_with_cost, measure)
            self._stop_for(limit)

    def _disk_limit(self) -> Limit:
        return disk_limit(self._launch.folders, self._since, self._limits)

    def _stop_for(self, limit: Limit) -> None:
        if limit and not self._limit.done():
            self._limit.set_result(limit)

    def _read(self) -> bool:
        with suppress(BlockingIOError):
            self.output.add(os.read(self._reader, _CHUNK))
            if self.output.size > self._limits.output:
                self._stop_for("output")
            return True
        return False


def _with_cost(measure: Callable[[], Limit]) -> tuple[Limit, float]:
    began = time.thread_time()
    return measure(), time.thread_time() - began
