"""What all backends share. Each backend only says how to launch a command."""

import errno
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path

import psutil

from tether_tui.core.files import Tree
from tether_tui.core.settings import Settings
from tether_tui.core.threads import to_the_end
from tether_tui.sandbox.base import Command, Completed, OnOutput
from tether_tui.sandbox.caches import BuildCaches
from tether_tui.sandbox.git_folder import git_folder
from tether_tui.sandbox.output import Output
from tether_tui.sandbox.ports import forwarded
from tether_tui.sandbox.process_tree import ProcessTree
from tether_tui.sandbox.profile import Limits
from tether_tui.sandbox.scratch import preparing, scratch_folder
from tether_tui.sandbox.supervise import Launch, Setup, Supervised

_CHUNK = 64 * 1024
_CANNOT_RUN = 126


class Backend(ABC):
    name: str
    isolated = True
    fallback_reason = ""
    caveat = ""
    _scratch_parent: Path | None = None

    def __init__(self, settings: Settings, limits: Limits) -> None:
        self._settings = settings
        self._limits = limits
        self._caches = BuildCaches(f"{self.name} {settings.image}")

    @abstractmethod
    def _launch(self, setup: Setup) -> Launch:
        """Runs in a thread."""

    def _has_network(self, command: Command) -> bool:
        return self._settings.network if command.network is None else command.network

    def _ports(self, command: Command) -> list[int]:
        return sorted({*self._settings.allow_port, *command.ports})

    def inside(self, tree: Tree) -> Path:
        return tree.project

    @asynccontextmanager
    async def start(self, command: Command, *, interactive: bool = True) -> AsyncIterator[Supervised]:
        async with self._caches.open(command.tree, command.role) as cache:
            stack = ExitStack()

            def prepare() -> tuple[Setup, Launch]:
                folder = scratch_folder("run", "home", "tmp", "shm", "run", parent=self._scratch_parent)
                processes = ProcessTree(stack.enter_context(folder), psutil.pids())
                with preparing():
                    git = git_folder(command, processes.scratch, interactive)
                    setup = Setup(command, processes, interactive, cache, git)
                    return setup, self._launch(setup)

            try:
                setup, launch = await to_the_end(prepare)
                set_leader = stack.enter_context(setup.processes.guarded(launch.cleanup))
                process = Supervised(setup, launch, self._limits)
                async with forwarded(launch.ports, setup.scratch / "run"), process.running(set_leader):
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
