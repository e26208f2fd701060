"""The one writer of a session's log.

An event is written before any listener gets it, so whatever was shown survives
`kill -9`. Each event is one short append, and the deltas of a stream are joined first.
"""

import asyncio
import os
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from typing import Self

from msgspec.structs import replace

from tether_tui.core import events as ev
from tether_tui.core.errors import TetherError
from tether_tui.core.state import fold, fold_all
from tether_tui.session import control, index, store
from tether_tui.session.codec import encode_line
from tether_tui.session.deltas import DeltaJoiner
from tether_tui.session.listeners import Listeners
from tether_tui.session.log import LogReader, encode_log, whole_lines

LOG_LIMIT = 512 * 2**20


class Journal:
    def __init__(self, id: str, lock: int | None = None) -> None:
        """`lock` is the session's lock, if the process that began the session has handed it over."""
        self.id = id
        self.path = store.log_path(id)
        with ExitStack() as held:
            if lock is None:
                self.lock = held.enter_context(store.locked(id))
                control.discard_requests(id)
            else:
                self.lock = lock
                held.callback(os.close, lock)
            self._file = os.open(self.path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
            held.callback(os.close, self._file)
            self.events = self._load()
            self._held: ExitStack | None = held.pop_all()
        self.state = fold_all(self.events)
        if self.state.rebases:
            self._use_logged_base()
        self._size = os.fstat(self._file).st_size
        self._unwritten = bytearray()
        self._fault: OSError | None = None
        self._listeners = Listeners()
        self._deltas = DeltaJoiner(self._stamp)
        self._set_clock()

    def _load(self) -> list[ev.Event]:
        """Read the log, and repair a partial last line so that the next event starts on a new line."""
        data = self.path.read_bytes()
        whole = whole_lines(data)
        events = LogReader(str(self.path)).feed(whole)
        if len(whole) < len(data):
            os.ftruncate(self._file, len(whole))
        elif len(whole) > len(data):
            os.write(self._file, b"\n")
        return events

    def _use_logged_base(self) -> None:
        """A process that died in a rebase may have left the workspace with other originals than the log."""
        from tether_tui.workspace.bases import use_base  # Slow to import, and seldom needed.

        use_base(store.workspace_folder(self.id), self.state.base)

    def emit(self, event: ev.Event) -> None:
        """Stamp `event`, log it and tell the listeners. If the disk refuses it, `flush` says so."""
        if isinstance(event, ev.TextStreamed | ev.OutputStreamed):
            self._deltas.add(event)
        else:
            self._deltas.end_stream()
            self._stamp(event)

    def inherit(self, events: Iterable[ev.Event]) -> None:
        """Append another session's events with their stamps, and go on from the last of them."""
        inherited = list(events)
        self._write(encode_log(inherited))
        for event in inherited:
            self._publish(event)
        self._set_clock()

    def subscribe(self, listener: ev.Emit) -> Callable[[], None]:
        return self._listeners.subscribe(listener)

    async def flush(self) -> None:
        """Make sure that every event so far is in the log, and that the log has room for more."""
        self._catch_up()
        if self._size > LOG_LIMIT:
            raise TetherError(
                f"The log of session {self.id} has passed its limit of {LOG_LIMIT // 2**20} MiB.",
                f"Go on from an earlier step with `tether fork {self.id} --step N`.",
            )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            self._catch_up()
            with suppress(OSError):  # Not every file system can protect the log from a power cut.
                await asyncio.to_thread(os.fsync, self._file)
        except TetherError:
            if kind is None:
                raise
        finally:
            self.close()

    def close(self) -> None:
        """Release the session's lock. Leaving `async with` does this too."""
        if self._held is None:
            return
        with self._held:
            self._deltas.release()
            self._held = None
            if self.events and not self._unwritten:
                index.remember(self.id, self.state)

    def hand_over(self) -> None:
        """Write no more. Another process has inherited the lock, and goes on with the session."""
        if self._held:
            self._held.close()
            self._held = None

    def _catch_up(self) -> None:
        self._deltas.release()
        self._write(b"")
        if self._fault:
            raise TetherError(
                f"Cannot write {self.path}: {self._fault.strerror}.",
                f"Free some space (`tether clean` can), then go on with `tether resume {self.id}`.",
            )

    def _set_clock(self) -> None:
        self._origin = time.monotonic() - self.state.at

    def _stamp(self, event: ev.Event) -> None:
        new_step = isinstance(event, ev.StepStarted) and not event.again
        at = max(round(time.monotonic() - self._origin, 3), self.state.at)
        event = replace(event, at=at, step=self.state.step + new_step)
        self._write(encode_line(event))
        self._publish(event)

    def _publish(self, event: ev.Event) -> None:
        self.events.append(event)
        self.state = fold(self.state, event)
        self._listeners.tell(event)

    def _write(self, data: bytes) -> None:
        """Bytes that cannot be written are tried again with the next event, so the log never has a gap."""
        if self._held is None:
            return  # The session may be another process's by now.
        self._unwritten += data
        self._fault = None
        try:
            while self._unwritten:
                written = os.write(self._file, self._unwritten)
                self._size += written
                del self._unwritten[:written]
        except OSError as error:
            self._fault = error
