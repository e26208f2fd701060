"""Add marks to a few modules as they are imported. Unlike a tracer, this slows no other code.

A changed module reports which of its changed statements ran, and has its results examined. A test
module keeps the two sides of a plain `assert a == b`. Line numbers stay, and no bytecode is written.
"""

from __future__ import annotations

import builtins
import sys
from _thread import get_ident
from importlib.machinery import SourceFileLoader
from types import CodeType, FrameType
from typing import Any

from . import channel
from .wildcards import find_wildcard

_EXAMINED_RESULTS = 200
_TESTS_FOR_A_LINE = 30


class Marks:
    """What the added code calls, as the builtin `__tether__`."""

    def __init__(self) -> None:
        self.waiting = {(path, line) for path, lines in channel.orders["changed"].items() for line in lines}
        self.examined: dict[tuple[str, int], int] = {}
        self.examiners: set[int] = set()
        self.test = ""
        self.reached: dict[tuple[str, int], int] = {}

    def enter(self, test: str) -> None:
        """Wait for each statement again, until enough tests are known to reach it."""
        self.test = test
        self.waiting.update(place for place, count in self.reached.items() if count < _TESTS_FOR_A_LINE)

    def reach(self, path: str, line: int) -> None:
        # Examining a result may run its `__eq__`, which is not a test running it.
        if (path, line) in self.waiting and get_ident() not in self.examiners:
            self.waiting.discard((path, line))
            self.reached[path, line] = self.reached.get((path, line), 0) + 1
            channel.send("ran", path=path, line=line, test=self.test)

    def result(self, path: str, line: int, value: Any) -> Any:
        if get_ident() in self.examiners:
            return value
        self.examiners.add(get_ident())
        try:
            name = find_wildcard(value)
        finally:
            self.examiners.discard(get_ident())
        if name:
            channel.send("wildcard", path=path, line=line, name=name)
        self.examined[path, line] = count = self.examined.get((path, line), 0) + 1
        if name or count >= _EXAMINED_RESULTS:
            self.waiting.discard((path, -line))
        return value

    def equal(self, left: Any, right: Any) -> bool:
        if left == right:
            return True
        from .describe import note_comparison

        note_comparison(left, right, sys._getframe(1))
        return False


installed: list[Marks] = []


def install() -> None:
    if not channel.orders["rewrite"]:
        return
    marks = Marks()
    installed.append(marks)
    builtins.__tether__ = marks  # type: ignore[attr-defined]
    get_code, source_to_code = SourceFileLoader.get_code, SourceFileLoader.source_to_code

    def marked_get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
        path = channel.project_path(loader.path)
        if path in channel.orders["changed"] or path in channel.orders["tests"]:
            source = loader.get_data(loader.path)
            if path in channel.orders["changed"] or b"assert " in source:
                return loader.source_to_code(source, loader.path)
        return get_code(loader, name)

    def marked_source_to_code(loader: Any, source: Any, filename: Any, *args: Any, **options: Any) -> Any:
        # Bytecode that is compiled to be stored (py_compile, a build) must not depend on the probe.
        if "_optimize" not in options:
            source = _marked(source, str(filename), marks)
        return source_to_code(loader, source, filename, *args, **options)

    SourceFileLoader.get_code = marked_get_code  # type: ignore[method-assign,assignment]
    SourceFileLoader.source_to_code = marked_source_to_code  # type: ignore[method-assign,assignment]
    if channel.is_changed(sys.argv[0] or "<>"):
        _trace_script(marks)


def _marked(source: Any, filename: str, marks: Marks) -> Any:
    path = channel.project_path(filename)
    if path in channel.orders["changed"]:
        from .marks import mark_source

        return mark_source(source, filename, path, marks.waiting)
    if path in channel.orders["tests"] and isinstance(source, bytes) and b"assert " in source:
        from .marks import mark_assertions

        return mark_assertions(source, filename)
    return source


def _trace_script(marks: Marks) -> None:
    """A changed file that is run as a script never meets a loader, so it alone is traced."""
    script = channel.project_path(sys.argv[0])

    def on_line(frame: FrameType, event: str, argument: object) -> Any:
        marks.reach(script, frame.f_lineno)
        return on_line

    sys.settrace(
        lambda frame, *_: on_line if channel.project_path(frame.f_code.co_filename) == script else None
    )
