"""Lists and finds sessions without reading their logs.

The index is only a cache. A row is valid while its log has the size and time that the row recorded. So any
process may append to the file or replace it: a lost, partial or stale row only means reading one log again.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import reduce
from pathlib import Path

import msgspec
from msgspec.structs import replace

from tether_tui.core.errors import TetherError
from tether_tui.core.result import Result
from tether_tui.core.state import State, fold, fold_all
from tether_tui.core.text import name_some, one_line
from tether_tui.session import store
from tether_tui.session.codec import LineDecoder, encode_line
from tether_tui.session.last import last_session
from tether_tui.session.listing import Listing
from tether_tui.session.log import LogReader, read_bytes, whole_lines
from tether_tui.session.tail import LogTail

_Stamp = tuple[int, int, int]


class _Row(msgspec.Struct, array_like=True):
    stamp: _Stamp
    listing: Listing


class Index:
    """Asked again, it reads only what has changed, and of a running session's log only the new part."""

    def __init__(self) -> None:
        self._rows = _load()
        self._running: dict[str, tuple[LogTail, State]] = {}

    def listings(self) -> list[Listing]:
        """Newest first. One whose process died, or whose log cannot be read, is `interrupted`."""
        folder = str(store.sessions_folder())
        rows = {}
        for id in store.session_ids():
            log = f"{folder}/{id}/{store.LOG_NAME}"
            if row := self._current(id, log):
                rows[log] = row

        if _at_rest(rows) != _at_rest(self._rows):
            _save(_at_rest(rows).values())
        self._rows = rows

        listings = [row.listing for row in rows.values()]
        return sorted(listings, key=lambda each: (each.result.started, each.result.id), reverse=True)

    def _current(self, id: str, log: str) -> _Row | None:
        row = self._rows.get(log)
        try:
            stamp = _stamp(log)
            unchanged = row is not None and row.stamp == stamp
            if row and unchanged and not row.listing.result.active:
                return row
            # Asked first: a session that ends in between then has its verdict in what is read.
            running = store.is_running(id)
            if running and unchanged:
                return row
            state = self._read(log, running=running)
        except OSError:
            return None
        except TetherError as error:
            listing = _row(id, stamp, State(started=stamp[1] / 1e9), running=running).listing
            result = replace(listing.result, model="", message=error.cause, remedy=error.remedy)
            return _Row(stamp, replace(listing, result=result))
        return _row(id, stamp, state, running=running) if state.id else None

    def _read(self, log: str, *, running: bool) -> State:
        tail, state = self._running.pop(log, (LogTail(Path(log)), State()))
        if not running:
            return fold_all(LogReader(log).feed(whole_lines(read_bytes(Path(log)))))

        state = reduce(fold, tail.read(), state)
        self._running[log] = (tail, state)
        return state


def list_sessions() -> list[Result]:
    """Newest first."""
    return [listing.result for listing in Index().listings()]


def find_session(name: str) -> str:
    """The id that `name` stands for: any unique prefix, or `last`."""
    prefix = name.strip().lower()
    if prefix == "last":
        return last_session(list_sessions(), Path.cwd()).id

    ids = store.session_ids() if prefix else []
    matches = sorted(id for id in ids if id.startswith(prefix) and store.log_path(id).exists())
    if not matches:
        raise TetherError(f"There is no session {one_line(name)!r}.", "`tether list` shows them all.")
    if len(matches) > 1 and prefix not in matches:
        raise TetherError(f"{prefix!r} matches sessions {name_some(matches, 5)}.", "Give more of the id.")
    return matches[0]


def remember(id: str, state: State) -> None:
    """Cache a session's state when its log is closed, so that the next list need not read the log."""
    with suppress(OSError):
        log = str(store.log_path(id))
        row = _row(id, _stamp(log), state, running=False)
        file = os.open(_path(), os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            os.write(file, encode_line(row))
        finally:
            os.close(file)


def result_of(state: State, log: str, *, running: bool) -> Result:
    result = Result.of(state, log)
    if state.verdict or running:
        return result
    return replace(result, status="interrupted", message="", waiting=None)


def _path() -> Path:
    return store.sessions_folder() / "index.jsonl"


def _stamp(log: str) -> _Stamp:
    """The count of fields is part of it, since a row from an earlier release lacks the newer ones."""
    status = os.stat(log)
    return status.st_size, status.st_mtime_ns, len(Result.__struct_fields__)


def _row(id: str, stamp: _Stamp, state: State, *, running: bool) -> _Row:
    result = replace(result_of(state, str(store.log_path(id)), running=running), id=id)
    return _Row(stamp, Listing.of(result, state, updated=stamp[1] / 1e9))


def _at_rest(rows: dict[str, _Row]) -> dict[str, _Row]:
    return {log: row for log, row in rows.items() if not row.listing.result.active}


def _load() -> dict[str, _Row]:
    """The rows by the path of their log, so that moving the state folder invalidates them."""
    try:
        lines = _path().read_bytes().splitlines()
    except OSError:
        return {}
    decoder, rows = LineDecoder[_Row](_Row), {}
    for line in lines:
        with suppress(ValueError, msgspec.ValidationError):
            row = decoder.decode(line)
            rows[row.listing.result.log] = row
    return rows


def _save(rows: Iterable[_Row]) -> None:
    from tether_tui.config.files import write_atomically  # Slow to import, and seldom needed.

    with suppress(OSError):
        write_atomically(_path(), b"".join(map(encode_line, rows)))
