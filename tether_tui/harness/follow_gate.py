"""The gate beside a followed log: what `tether check` does, again whenever the project's files change."""

import asyncio
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from tether_tui.core import events as ev
from tether_tui.core.errors import TetherError
from tether_tui.core.files import FileDiff
from tether_tui.harness.check import judge_change, settings_at_base
from tether_tui.workspace.diff import diff_file
from tether_tui.workspace.git import git_line, git_records
from tether_tui.workspace.workspace import Workspace

POLL_SECONDS = 0.5
_IDLE_SHARE = 20
"""Looking at a large project's files takes at most one part in this many of the time."""


class LiveGate:
    def __init__(self, project: Path, folder: Path, base: str, flags: Mapping[str, Any]) -> None:
        """`folder` is for the private copy. Raises `TetherError` where `tether check` would."""
        self.project, self._folder = project.resolve(), folder
        self.settings = settings_at_base(self._copy(base), flags)
        # The base is pinned, so that a commit by the agent hides nothing.
        self._base = git_line(project, "rev-parse", "--verify", "--end-of-options", f"{base}^{{commit}}")
        self._patch: dict[str, FileDiff] = {}
        self._seen: object = None
        self._runs = 0

    def expect_change(self) -> None:
        """The log reports an edit. The files may have changed just before, and the panel then needs a run."""
        self._seen = None

    async def run(self, emit: ev.Emit) -> None:
        while True:
            started = time.monotonic()
            files = await asyncio.to_thread(self._file_states)
            pause = max(POLL_SECONDS, (time.monotonic() - started) * _IDLE_SHARE)
            if files != self._seen:
                self._seen = files
                try:
                    await self._judge(emit)
                except TetherError as error:  # Such as a file that went away while it was being copied.
                    emit(ev.Noted(f"The gate did not run: {error}", True))
            await asyncio.sleep(pause)

    async def _judge(self, emit: ev.Emit) -> None:
        workspace = await asyncio.to_thread(self._copy, self._base)
        changes = await asyncio.to_thread(workspace.changes)
        patch = {path: diff_file(path, workspace.original(path), file) for path, file in changes.items()}
        differing = {path: FileDiff(path, "unchanged") for path in self._patch} | patch
        self._patch, self._runs = patch, self._runs + 1
        emit(ev.FilesChanged(f"run-{self._runs}" if patch else "", (), tuple(differing.values())))
        emit(ev.GateStarted("step"))
        emit(ev.ActivityChanged("gate"))
        try:
            baseline_file = self._folder / "baseline"
            checked = await judge_change(workspace, self.settings, changes, baseline_file=baseline_file)
        finally:
            emit(ev.ActivityChanged("waiting"))
        emit(ev.GateFinished("step", checked.gate))
        if checked.verdict.reason not in ("verified", "red"):
            emit(ev.Noted(f"{checked.verdict.reason.replace('_', ' ')}: {checked.verdict.message}", True))

    def _copy(self, base: str) -> Workspace:
        return Workspace.create(self.project, self._folder / "workspace", revision=base)

    def _file_states(self) -> dict[str, tuple[int, int]]:
        states = {}
        for path in git_records(self.project, "ls-files", "-z", "--cached", "--others", "--exclude-standard"):
            with suppress(OSError):
                status = os.lstat(self.project / path)
                states[path] = (status.st_size, status.st_ctime_ns)
        return states
