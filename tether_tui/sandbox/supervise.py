"""One running process: its streams, its time limit and the watch on what it uses."""

import asyncio
import signal
import time
from asyncio.subprocess import DEVNULL, PIPE, STDOUT, SubprocessStreamProtocol
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from tether_tui.core.threads import to_the_end, uncancelled
from tether_tui.sandbox.base import Command, Exit, Limit
from tether_tui.sandbox.caches import Cache
from tether_tui.sandbox.git_folder import GitFolder
from tether_tui.sandbox.process_tree import ProcessTree
from tether_tui.sandbox.profile import MB, Limits
from tether_tui.sandbox.usage import disk_limit

_LONGEST_LINE = 64 * MB
_POLL_SECONDS = 0.1
_FILE_TOO_LARGE = 128 + signal.SIGXFSZ


@dataclass(frozen=True)
class Setup:
    """What a backend needs in order to launch one command."""

    command: Command
    processes: ProcessTree
    interactive: bool
    """Whether the command has a stdin."""
    cache: Cache | None
    git: GitFolder | None

    @property
    def scratch(self) -> Path:
        return self.processes.scratch


@dataclass(frozen=True)
class Launch:
    """How a backend starts and controls one command. The functions may block."""

    argv: Sequence[str]
    env: Mapping[str, str]
    terminate: Callable[[], object]
    exceeded: Callable[[], Limit]
    cleanup: Sequence[str] = ()
    """A host command that ends what would survive the killing of the process tree."""
    ports: Sequence[int] = ()
    """The ports that `argv` asks to have forwarded."""


class Supervised(SubprocessStreamProtocol):
    """Not asyncio's own Process, whose `wait` also waits for background children to close the pipes."""

    stdin: asyncio.StreamWriter
    stdout: asyncio.StreamReader
    stderr: asyncio.StreamReader

    def __init__(self, setup: Setup, launch: Launch, limits: Limits) -> None:
        loop = asyncio.get_running_loop()
        super().__init__(_LONGEST_LINE, loop)
        self._setup, self._launch, self._limits = setup, launch, limits
        self._exited, self._drained, self._must_die = (loop.create_future() for _ in range(3))
        self._open_outputs = {1, 2} if setup.interactive else {1}
        self._exceeded: Limit = ""
        self._since = time.time()

    def process_exited(self) -> None:
        super().process_exited()
        self._exited.set_result(None)

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        super().pipe_connection_lost(fd, exc)
        self._open_outputs.discard(fd)
        if not self._open_outputs and not self._drained.done():
            self._drained.set_result(None)

    @asynccontextmanager
    async def running(self, set_leader: Callable[[int], None]) -> AsyncIterator[None]:
        interactive = self._setup.interactive
        transport, _ = await asyncio.get_running_loop().subprocess_exec(
            lambda: self,
            *self._launch.argv,
            env=self._launch.env,
            cwd=self._setup.command.tree.root,
            stdin=PIPE if interactive else DEVNULL,
            stderr=PIPE if interactive else STDOUT,
            start_new_session=True,
        )
        self._setup.processes.leader = transport.get_pid()
        set_leader(transport.get_pid())
        self._result = asyncio.create_task(self._supervise(transport))
        try:
            yield
        finally:
            self.kill_for("")
            await uncancelled(self._result)

    async def wait(self) -> Exit:
        return await asyncio.shield(self._result)

    async def stop(self) -> Exit:
        await self._terminate()
        self.kill_for("")
        return await self.wait()

    def kill_for(self, limit: Limit) -> None:
        self._exceeded = self._exceeded or limit
        if not self._must_die.done():
            self._must_die.set_result(None)

    async def _supervise(self, transport: asyncio.SubprocessTransport) -> Exit:
        watches = [asyncio.create_task(self._watch(m)) for m in (self._launch.exceeded, self._disk_limit)]
        try:
            if not await self._ends_within(self._setup.command.timeout):
                self._exceeded = "time"
                await self._terminate()
        finally:
            for watch in watches:
                watch.cancel()
            cleanup = () if self._exited.done() else self._launch.cleanup
            await to_the_end(lambda: self._setup.processes.kill(cleanup))
            await self._exited
            # Without isolation, a process that left the tree can hold a pipe open for ever.
            await asyncio.wait([self._drained], timeout=1)
            transport.close()
        code = transport.get_returncode() or 0
        code = code if code >= 0 else 128 - code
        if code and not self._exceeded:
            self._exceeded = "files" if code == _FILE_TOO_LARGE else self._launch.exceeded()
        return Exit(None if self._exceeded else code, self._exceeded)

    async def _ends_within(self, seconds: float) -> bool:
        either = [self._exited, self._must_die]
        done, _ = await asyncio.wait(either, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        return bool(done)

    async def _terminate(self) -> None:
        if not self._exited.done():
            await asyncio.to_thread(self._launch.terminate)
            await self._ends_within(self._limits.grace)

    async def _watch(self, measure: Callable[[], Limit]) -> None:
        """Measures less often when measuring is slow, so that it takes a small share of one core."""
        limit: Limit = ""
        cost = 0.0
        while not limit:
            await asyncio.sleep(max(_POLL_SECONDS, 20 * cost))
            limit, cost = await asyncio.to_thread(_with_cost, measure)
        self.kill_for(limit)

    def _disk_limit(self) -> Limit:
        command, cache, git = self._setup.command, self._setup.cache, self._setup.git
        folders = {command.tree.root, self._setup.scratch, command.home, command.tmp, *command.shared}
        folders |= {cache.tools.parent} if cache and cache.keep_writes else set()
        folders |= {git.path} if git and command.role == "worker" else set()
        return disk_limit(filter(None, folders), self._since, self._limits)


def _with_cost(measure: Callable[[], Limit]) -> tuple[Limit, float]:
    began = time.thread_time()
    return measure(), time.thread_time() - began
