"""The lines of the project that each test runs. Only a run that asks for them pays for it."""

from __future__ import annotations

import atexit
import sys
from time import monotonic
from types import FrameType
from typing import Any

from . import channel

_LINES_BETWEEN_CLOCK_READS = 2000


class Stuck(BaseException):
    """Ends a test that has run too long, so that the tests after it still run."""


class _Tracer:
    def __init__(self) -> None:
        self.test = ""
        self.lines: set[tuple[str, int]] = set()
        self.since = monotonic()
        self.count = 0

    def on_call(self, frame: FrameType, event: str, argument: object) -> Any:
        return self.on_line if channel.project_path(frame.f_code.co_filename) else None

    def on_line(self, frame: FrameType, event: str, argument: object) -> Any:
        if event == "line":
            self.lines.add((frame.f_code.co_filename, frame.f_lineno))
            self.count += 1
            if self.count % _LINES_BETWEEN_CLOCK_READS == 0:
                self.check_clock()
        return self.on_line

    def check_clock(self) -> None:
        patience = channel.orders["patience"]
        if patience and monotonic() - self.since > patience:
            self.flush()
            raise Stuck

    def flush(self) -> None:
        by_path: dict[str, list[int]] = {}
        lines, self.lines = self.lines, set()
        for filename, line in list(lines):
            by_path.setdefault(channel.project_path(filename), []).append(line or 0)
        if by_path:
            channel.send("covered_lines", test=self.test, lines=by_path)


_tracer = _Tracer()


def start() -> None:
    atexit.register(_tracer.flush)
    enter("")


def enter(test: str) -> None:
    """Lines from now on belong to `test`; "" is the time outside any test."""
    import threading

    _tracer.flush()
    _tracer.test, _tracer.since = test, monotonic()
    # Set each time: Python drops a tracer that raises, and coverage tools install their own.
    threading.settrace(_tracer.on_call)
    sys.settrace(_tracer.on_call)
