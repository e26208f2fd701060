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
from tether_tui.core.files import Changes
from tether_tui.judge.base import Base
from tether_tui.judge.judge import judge
from tether_tui.judge.revision import settings_at_base
from tether_tui.judge.rules import for_check
from tether_tui.judge.saved_runs import SavedRuns
from tether_tui.patch.diff import diff_file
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
        self._judged: Changes | None = None
        self._runs = 0

    async def run(self, emit: ev.Emit) -> None:
        seen = None
        while True:
            started = time.monotonic()
            files = await asyncio.to_thread(self._file_states)
            pause = max(POLL_SECONDS, (time.monotonic() - started) * _IDLE_SHARE)
            if files != seen:
                seen = files
                try:
                    await self._judge(emit)
                except TetherError as error:  # Such as a file that went away while it was being copied.
                    emit(ev.Noted(f"The gate did not run: {error}", True))
            await asyncio.sleep(pause)

    async def _judge(self, emit: ev.Emit) -> None:
        workspace = await asyncio.to_thread(self._copy, self._base)
        changes = await asyncio.to_thread(workspace.changes)
        if changes == self._judged:
            return
        emit(await asyncio.to_thread(self._files_changed, workspace, changes))
        emit(ev.ActivityChanged("gate"))
        try:
            saved = SavedRuns(self._folder / "runs", workspace, self.settings)
            checked = await judge(
                Base(workspace, self.settings, saved=saved), changes, for_check(self.settings)
            )
        finally:
            emit(ev.ActivityChanged("waiting"))
        emit(ev.GateFinished("step", checked.result))
        if checked.verdict.reason not in ("verified", "red"):
            emit(ev.Noted(f"{checked.verdict.reason.replace('_', ' ')}: {checked.verdict.message}", True))

    def _files_changed(self, workspace: Workspace, changes: Changes) -> ev.FilesChanged:
        earlier, self._judged, self._runs = self._judged, changes, self._runs + 1
        diffs, patch = [], []
        for path in sorted({*changes, *(earlier or {})}):
            original = workspace.original(path)
            before, now = (earlier or {}).get(path, original), changes.get(path, original)
            if before != now:
                patch.append(diff_file(path, original, now))
                diffs += [] if earlier is None else [diff_file(path, before, now)]
        return ev.FilesChanged(f"run-{self._runs}" if changes else "", tuple(diffs), tuple(patch))

    def _copy(self, base: str) -> Workspace:
        return Workspace.create(self.project, self._folder / "workspace", revision=base)

    def _file_states(self) -> dict[str, tuple[int, int]]:
        states = {}
        for path in git_records(self.project, "ls-files", "-z", "--cached", "--others", "--exclude-standard"):
            with suppress(OSError):
                status = os.lstat(self.project / path)
                states[path] = (status.st_size, status.st_ctime_ns)
        return states
