"""Lists and finds sessions without reading their logs.

The index is only a cache. A row is valid while its log has the size and time that the row recorded. So any
process may append to the file or replace it: a lost, partial or stale row only means reading one log again.
"""

import os
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from tether_tui.core.errors import TetherError
from tether_tui.core.result import Result
from tether_tui.core.state import State, fold_all
from tether_tui.core.text import name_some, one_line
from tether_tui.session import store
from tether_tui.session.codec import LineDecoder, encode_line
from tether_tui.session.log import LogReader, read_bytes, whole_lines

_Stamp = tuple[int, int, int]


class _Row(msgspec.Struct, array_like=True):
    stamp: _Stamp
    result: Result


def list_sessions() -> list[Result]:
    """Newest first. One whose process died, or whose log cannot be read, is `interrupted`."""
    known = _load()
    folder = str(store.sessions_folder())
    rows, results = [], []
    for id in store.session_ids():
        log = f"{folder}/{id}/{store.LOG_NAME}"
        row = _current(id, log, known.get(log))
        if row is None:
            continue
        results.append(row.result)
        if not row.result.active:
            rows.append(row)
    if len(rows) != len(known) or any(known.get(row.result.log) is not row for row in rows):
        _save(rows)
    return sorted(results, key=lambda result: (result.started, result.id), reverse=True)


def find_session(name: str) -> str:
    """The id that `name` stands for: any unique prefix, or `last`."""
    prefix = name.strip().lower()
    if prefix == "last":
        if sessions := list_sessions():
            return sessions[0].id
        raise TetherError("There are no sessions yet.", "Start one with `tether run`, or try `tether demo`.")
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
        row = _Row(_stamp(log), _result(id, state, running=False))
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


def _current(id: str, log: str, row: _Row | None) -> _Row | None:
    try:
        stamp = _stamp(log)
        if row and row.stamp == stamp:
            return row
        # Asked first: a session that ends in between then has its verdict in what is read.
        running = store.is_running(id)
    except OSError:
        return None
    try:
        events = LogReader(log).feed(whole_lines(read_bytes(Path(log))))
    except TetherError as error:
        result = _result(id, State(started=stamp[1] / 1e9), running=running)
        return _Row(stamp, replace(result, model="", message=error.cause, remedy=error.remedy))
    return _Row(stamp, _result(id, fold_all(events), running=running)) if events else None


def _result(id: str, state: State, *, running: bool) -> Result:
    return replace(result_of(state, str(store.log_path(id)), running=running), id=id)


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
            rows[row.result.log] = row
    return rows


def _save(rows: list[_Row]) -> None:
    from tether_tui.config.files import write_atomically  # Slow to import, and seldom needed.

    with suppress(OSError):
        write_atomically(_path(), b"".join(map(encode_line, rows)))
