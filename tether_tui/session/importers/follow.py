"""Follows another agent's log as it grows. Neither the log nor the agent is touched."""

import asyncio
import io
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from tether_tui.core import events as ev
from tether_tui.core.errors import TetherError
from tether_tui.core.files import FileDiff
from tether_tui.core.steering import Steer
from tether_tui.session.importers.lines import LineLog
from tether_tui.session.listeners import Listeners
from tether_tui.session.traces import read_file, read_trace
from tether_tui.workers.stall import StallWatch
from tether_tui.workers.step_records import StepRecords

if TYPE_CHECKING:
    from tether_tui.session.importers.follow_gate import LiveGate

POLL_SECONDS = 0.2
_STEPS_JUDGED = 200
"""Of those that are already in the log. A stall that ended long ago is of no interest."""
_EDITS_COMPARED = 20_000
"""Characters of each file's latest edits."""


class AgentLogFollower:
    """A `Feed`. It has no end of its own, since an agent's log does not say when the user has left."""

    def __init__(self, path: Path, gate: "LiveGate | None" = None) -> None:
        self.id = path.stem
        self.events: list[ev.Event] = []
        self._path, self._gate = path, gate
        self._reader = LineLog(path.stem)
        self._stalls = _StallWarnings()
        self._listeners = Listeners()
        self._gate_task: asyncio.Task[None] | None = None
        self._offset = 0
        if not path.is_file():
            raise TetherError(f"{path} is not a plain file, so it cannot be followed.", "Use `tether read`.")
        self._take(read_file(path))
        if self._reader.log is None and path.stat().st_size:
            self._refuse_other_files()

    def subscribe(self, listener: ev.Emit) -> Callable[[], None]:
        return self._listeners.subscribe(listener)

    def steer(self, request: Steer) -> None:
        """The agent is not Tether's to steer."""

    async def play(self) -> None:
        try:
            while (data := await asyncio.to_thread(self._read_more)) is not None:
                self._take(data)
                if self._gate and self.events and self._gate_task is None:
                    self._check_project(self._gate.project)
                    self._gate_task = asyncio.create_task(self._gate.run(self._add))
                if self._gate_task and self._gate_task.done():
                    self._gate_task.result()
                await asyncio.sleep(POLL_SECONDS)
            self._add(ev.Noted(f"{self._path} was removed or cut short, so it is no longer followed.", True))
        finally:
            if self._gate_task:
                self._gate_task.cancel()
                await asyncio.wait([self._gate_task])

    def _read_more(self) -> bytes | None:
        try:
            with self._path.open("rb") as file:
                if file.seek(0, io.SEEK_END) < self._offset:
                    return None
                file.seek(self._offset)
                return file.read()
        except OSError:
            return None

    def _take(self, data: bytes) -> None:
        self._offset += self._reader.feed_whole_lines(data)
        log = self._reader.log
        # The first event names the goal, so it waits for the first prompt.
        if data and log and log.trace.begun:
            for event in self._stalls.added_to(log.take()):
                self._publish(event)

    def _refuse_other_files(self) -> None:
        """A log that has only just begun may hold nothing yet that tells whose it is."""
        try:
            read_trace(self._path)
        except TetherError:
            if self._reader.may_be_a_start:
                return
            raise
        raise TetherError(
            f"{self._path} is not a log that an agent adds to line by line, so it cannot be followed.",
            "Open it with `tether replay` or `tether read`.",
        )

    def _publish(self, event: ev.Event) -> None:
        if isinstance(event, ev.FilesChanged) and self._gate:
            # The gate reports the real patch, and every change from its first run on.
            if self._gate_task:
                return
            event = replace(event, patch=())
        if isinstance(event, ev.SessionStarted):
            self.id = event.id
            verify = self._gate.settings.verify if self._gate else ()
            event = replace(event, settings=replace(event.settings, verify=verify))
        self.events.append(event)
        self._listeners.tell(event)

    def _check_project(self, project: Path) -> None:
        """A log is untrusted, so it never chooses where the gate runs."""
        log = self._reader.log
        if log and log.project and not (log.began_in(project) or project.is_relative_to(log.project)):
            self._add(ev.Noted(f"The gate runs in {project}, but the agent works in {log.project}.", True))

    def _add(self, event: ev.Event) -> None:
        last = self.events[-1] if self.events else event
        self.events.append(replace(event, at=last.at, step=last.step))
        self._listeners.tell(self.events[-1])


class _StallWarnings:
    """The stall rules of Tether's own loop, applied to each step as its last result arrives."""

    def __init__(self) -> None:
        self._records, self._rules = StepRecords(), StallWatch(None)
        self._edits: dict[str, str] = {}
        self._awaited = self._judged = 0
        self._warned = False

    def added_to(self, events: list[ev.Event]) -> Iterator[ev.Event]:
        first = events[-1].step - _STEPS_JUDGED if events else 0
        for event in events:
            yield event
            if event.step > first and (warning := self._see(event)):
                yield replace(warning, at=event.at, step=event.step)

    def _see(self, event: ev.Event) -> ev.Event | None:
        if isinstance(event, ev.FilesChanged):
            event = replace(event, patch=self._patch(event.diffs))
        self._records.add(event)
        match event:
            case ev.StepStarted():
                self._awaited = 0
            case ev.ReplyFinished():
                self._awaited += len(event.reply.calls)
            case ev.NudgeDelivered():
                return self._changed_to(None)
            case ev.CallFinished() if self._records.steps:
                self._awaited -= 1
                if not self._awaited and event.step > self._judged:
                    self._judged = event.step
                    level, stall = self._rules.see(self._records.steps[-1])
                    return self._changed_to(None if level == "fine" else stall)
        return None

    def _patch(self, edits: Sequence[FileDiff]) -> tuple[FileDiff, ...]:
        for edit in edits:
            self._edits[edit.path] = self._edits.get(edit.path, "")[-_EDITS_COMPARED:] + edit.hunks
        return tuple(replace(edit, hunks=self._edits[edit.path]) for edit in edits)

    def _changed_to(self, stall: ev.Stall | None) -> ev.Event | None:
        was_warned, self._warned = self._warned, stall is not None
        return ev.StallWarned(stall) if stall else ev.StallCleared() if was_warned else None
