"""What all backends share. Each backend only says how to launch a command."""

import errno
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from dataclasses import replace
from pathlib import Path

import psutil

from tether_tui.core.files import Tree
from tether_tui.core.settings import Settings
from tether_tui.core.threads import to_the_end
from tether_tui.sandbox.base import Command, Completed, OnOutput
from tether_tui.sandbox.output import Output
from tether_tui.sandbox.process_tree import ProcessTree
from tether_tui.sandbox.profile import Limits
from tether_tui.sandbox.scratch import scratch_folder
from tether_tui.sandbox.supervise import Launch, Supervised

_CHUNK = 64 * 1024
_CANNOT_RUN = 126


class Backend(ABC):
    name: str
    isolated = True

    def __init__(self, settings: Settings, limits: Limits) -> None:
        self._settings = settings
        self._limits = limits

    @abstractmethod
    def _launch(self, command: Command, processes: ProcessTree, interactive: bool) -> Launch:
        """Runs in a thread. `interactive` says whether the command has a stdin."""

    def inside(self, tree: Tree) -> Path:
        return tree.project

    @asynccontextmanager
    async def start(self, command: Command, *, interactive: bool = True) -> AsyncIterator[Supervised]:
        if command.network is None:
            command = replace(command, network=self._settings.network)
        stack = ExitStack()
        try:
            processes = ProcessTree(
                stack.enter_context(scratch_folder("run", "home", "tmp", "shm")), psutil.pids()
            )
            launch = await to_the_end(lambda: self._launch(command, processes, interactive))
            set_leader = stack.enter_context(processes.guarded(launch.cleanup))
            process = Supervised(command, launch, processes, self._limits)
            async with process.running(set_leader, interactive):
                yield process
        finally:
            await to_the_end(stack.close)

    async def run(self, command: Command, on_output: OnOutput | None = None) -> Completed:
        output = Output(on_output)
        try:
            async with self.start(command, interactive=False) as process:
                began = time.monotonic()
                while chunk := await process.stdout.read(_CHUNK):
                    output.add(chunk)
                    if output.size > self._limits.output:
                        process.kill_for("output")
                code, limit = await process.wait()
                return Completed(code, output.text(), time.monotonic() - began, limit)
        except OSError as error:
            reason = "it is too long" if error.errno == errno.E2BIG else f"{error.strerror}: {error.filename}"
            return Completed(_CANNOT_RUN, f"The command could not be started: {reason}\n", 0.0)
