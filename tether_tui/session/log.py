"""Reading and writing the log's format: one event a line, the first of which names the format."""

import gc
import operator
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache, reduce
from pathlib import Path
from typing import Any

import msgspec

from tether_tui.core.errors import TetherError
from tether_tui.core.events import EVENT_TYPES, FORMAT, Event, SessionStarted
from tether_tui.core.text import one_line
from tether_tui.session.codec import LineDecoder, encode_line

_ANY_JSON = LineDecoder[Any](Any)


def encode_log(events: Iterable[Event]) -> bytes:
    return b"".join(map(encode_line, events))


def read_log(path: Path) -> list[Event]:
    return parse_log(read_bytes(path), str(path))


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise TetherError(f"Cannot read {path}: {error.strerror}.", "Check the path.") from error


def parse_log(data: bytes, source: str) -> list[Event]:
    """The events of a whole log. `source` names it in errors."""
    events = LogReader(source).feed(whole_lines(data))
    if not events:
        raise TetherError(f"{source} holds no events.", "Its session ended before it began; start another.")
    return events


def whole_lines(data: bytes) -> bytes:
    """`data` without a last line that was only partly written, and ending in a newline."""
    start = data.rfind(b"\n", 0, len(data.rstrip())) + 1
    last = data[start:]
    try:
        _ANY_JSON.decode(last)
    except (ValueError, msgspec.ValidationError):
        # An editor may have ended the partial line. A line that is not the start of JSON is an error.
        return data[:start] if not last.endswith(b"\n") or _is_cut_short(last) else data
    return data if data.endswith(b"\n") else data + b"\n"


def _is_cut_short(line: bytes) -> bool:
    try:
        msgspec.json.decode(line.rstrip())
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        return line.startswith(b"{") and "truncated" in str(error)
    return False


class LogReader:
    """Turns a log's bytes into events, in pieces of any size."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._number = 0
        self._begun = False
        self._unfinished = b""

    def feed(self, data: bytes) -> list[Event]:
        """The events on the lines that `data` completes."""
        *lines, self._unfinished = (self._unfinished + data).split(b"\n")
        events = []
        decode = _decoder().decode
        with collector_paused():
            for line in lines:
                self._number += 1
                if not line or line.isspace():
                    continue
                try:
                    events.append(decode(line) if self._begun else self._begin(line))
                except (msgspec.ValidationError, ValueError) as error:
                    raise self._bad_line(error) from error
        return events

    def _begin(self, line: bytes) -> Event:
        # The format number is read first, because a newer format may have changed the other fields.
        header = LineDecoder[dict[str, Any]](dict).decode(line)
        format = header.get("format")
        if isinstance(format, int | float) and format > FORMAT:
            writer = f" by Tether {one_line(str(header['version']), 20)}" if header.get("version") else ""
            raise TetherError(
                f"{self._source} was written{writer} in log format {format}; this one reads format {FORMAT}.",
                "Upgrade Tether to open it.",
            )
        event = _decoder().decode(line)
        if not isinstance(event, SessionStarted):
            raise msgspec.ValidationError("a log begins with SessionStarted")
        self._begun = True
        return event

    def _bad_line(self, error: Exception) -> TetherError:
        problem = one_line(str(error), 120) if isinstance(error, msgspec.ValidationError) else "not JSON"
        remedy = "Correct or delete that line."
        if problem.endswith("`$.type`"):
            remedy = "If a newer Tether wrote it, upgrade Tether; otherwise delete that line."
        return TetherError(f"{self._source}, line {self._number}, is not an event ({problem}).", remedy)


@cache
def _decoder() -> LineDecoder[Event]:
    return LineDecoder(reduce(operator.or_, EVENT_TYPES))


@contextmanager
def collector_paused() -> Iterator[None]:
    """Events hold no reference cycles, and the garbage collector would cost more than the decoding."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
