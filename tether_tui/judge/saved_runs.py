"""Whole runs of the gate, kept on disk so that another process with the same files need not repeat them.

The files are Tether's own, and out of every sandbox's reach. They only save time, so one that cannot be
written or read is no error.
"""

import asyncio
import fcntl
import hashlib
import os
import pickle
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tether_tui import __version__
from tether_tui.config.files import write_atomically
from tether_tui.core.files import Changes, File
from tether_tui.core.settings import Settings
from tether_tui.core.threads import to_the_end
from tether_tui.judge.run.command import CommandResult
from tether_tui.judge.run.execute import Executor, GateRun, RunOptions
from tether_tui.judge.sources import Sources
from tether_tui.workspace.originals import digest
from tether_tui.workspace.workspace import Workspace

_KEPT_SECONDS = 24 * 3600
_LOCK_POLL_SECONDS = 0.05


@dataclass(frozen=True)
class _Saved:
    owner: str
    keep_going: bool
    results: tuple[CommandResult, ...]
    overwritten: frozenset[str]
    test_output: dict[str, list[str]]
    """What the tests write, which a workspace otherwise learns from its own run."""


@dataclass
class SavedRuns:
    """`trusts` says whose runs are still good. Files alone cannot: a service may have been started since."""

    folder: Path
    workspace: Workspace
    settings: Settings
    owner: str = ""
    trusts: Callable[[str], bool] = lambda owner: True

    async def load_or_run(self, executor: Executor, options: RunOptions) -> GateRun:
        """The run on the base. Of several processes that want it at once, one runs it and the rest wait."""
        path = await asyncio.to_thread(self._path, {}, options)
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        async with _locked(path.with_suffix(".lock")):
            if run := await to_the_end(lambda: self._load(path, options)):
                return run
            run = await executor.run({}, options)
            await self.save(run)
            return run

    async def save(self, run: GateRun) -> None:
        """A run in which no test passed may be the sandbox's fault, and the user may mend that."""
        if run.exited_zero or run.report.passes:
            await to_the_end(lambda: self._save(run))

    def _load(self, path: Path, options: RunOptions) -> GateRun | None:
        try:
            saved: _Saved = pickle.loads(path.read_bytes())
        except Exception:
            return None

        run = GateRun(Sources(self.workspace, {}), options, saved.results, saved.overwritten, is_saved=True)
        ran_alike = saved.keep_going == options.keep_going or run.exited_zero
        if not (ran_alike and self.trusts(saved.owner)):
            return None

        writers = self.workspace.writers
        writers.tests = saved.test_output | writers.tests
        writers.save(self.workspace.folder)
        return run

    def _save(self, run: GateRun) -> None:
        self.workspace.learn_test_output()
        output = self.workspace.writers.tests
        saved = _Saved(self.owner, run.options.keep_going, tuple(run.results), run.overwritten, output)
        with suppress(OSError, pickle.PicklingError, AttributeError, TypeError):
            write_atomically(self._path(run.sources.changes, run.options), pickle.dumps(saved))
        remove_old_runs(self.folder, _KEPT_SECONDS)

    def _path(self, changes: Changes, options: RunOptions) -> Path:
        tree = self._base_sum
        for path, file in changes.items():
            tree ^= _number(path, self.workspace.originals.read(path)) ^ _number(path, file)

        settings = self.settings
        reach = (settings.sandbox, settings.image, settings.network, settings.allow_port, settings.allow_path)
        gate = (tuple(options.commands), options.timeout, settings.env, os.environ.get("PATH"))
        libraries = (self._libraries, self.workspace.layers.find(changes))
        key = repr((__version__, str(self.workspace.project), tree, libraries, reach, gate))
        return self.folder / hashlib.sha256(key.encode(errors="replace")).hexdigest()[:32]

    @cached_property
    def _base_sum(self) -> int:
        """A base plus a patch has the same sum as the project once that patch has landed."""
        originals = self.workspace.originals
        total = 0
        for path in originals.sources:
            total ^= _number(path, originals.read(path))
        return total

    @cached_property
    def _libraries(self) -> list[int]:
        """Installing or removing a library changes the time of the folder that holds it."""
        project = self.workspace.project
        folders = [project / path for path in sorted(self.workspace.originals.borrowed)]
        holders = [folder for folder in folders if folder.name == "node_modules"]
        for folder in (*folders, Path(os.environ.get("VIRTUAL_ENV", project))):
            holders += sorted(folder.glob("lib/python*/site-packages"))
        return [folder.stat().st_mtime_ns for folder in holders if folder.exists()]


def remove_old_runs(folder: Path, seconds: float) -> None:
    with suppress(OSError):
        for file in folder.iterdir():
            if time.time() - file.stat().st_mtime >= seconds:
                file.unlink(missing_ok=True)


def _number(path: str, file: File | None) -> int:
    if file is None:
        return 0
    return int.from_bytes(hashlib.sha256(os.fsencode(path) + digest(file).encode()).digest())


@asynccontextmanager
async def _locked(path: Path) -> AsyncIterator[None]:
    """The kernel drops the lock of a process that dies."""
    handle = os.open(path, os.O_WRONLY | os.O_CREAT, 0o600)
    try:
        while not _take_lock(handle):
            await asyncio.sleep(_LOCK_POLL_SECONDS)
        yield
    finally:
        os.close(handle)


def _take_lock(handle: int) -> bool:
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
