"""An exception as plain data: its kind, its frames in the project, and the values that were compared."""

from __future__ import annotations

import re
from contextlib import suppress
from types import FrameType
from typing import Any

from . import channel

_VALUE_LIMIT = 2000
_FRAME_LIMIT = 60
_OPERANDS = (("first", "second"), ("seq1", "seq2"), ("expr1", "expr2"))
_EQUALITIES = re.compile(r"assert(Almost|Count|Dict|List|MultiLine|Sequence|Set|Tuple)?Equals?$|assertIs$")
_PLAIN = (bool, int, float, str, bytes, list, tuple, dict, set, frozenset, type(None))

_compared: list[Any] = []


def note_comparison(left: object, right: object, frame: FrameType | None) -> None:
    """Keep the sides of an `assert left == right` that has just come out false in `frame`."""
    _compared[:] = [id(frame), frame and frame.f_lineno, [show(left), show(right)]]


def show(value: object, render: Any = repr) -> str:
    try:
        text: str = render(value)
    except Exception:
        return f"<{type(value).__name__}>"
    return text if len(text) <= _VALUE_LIMIT else text[:_VALUE_LIMIT] + "…"


def describe(error: BaseException) -> dict[str, Any]:
    # pytest wraps whatever stops a module from loading.
    while type(error).__name__ in ("CollectError", "ConftestImportFailure") and error.__context__:
        error = error.__context__
    stack = _stack(error)
    own = [(frame, line) for frame, line in stack if channel.project_path(frame.f_code.co_filename)]
    frames = [[channel.project_path(f.f_code.co_filename), line, f.f_code.co_name] for f, line in own]
    if len(frames) > _FRAME_LIMIT:
        del frames[_FRAME_LIMIT // 2 : -_FRAME_LIMIT // 2]
    crashed = own[-1][0] if own and not _is_test_side(own[-1][0]) else None
    message = show(error, str)
    if isinstance(error, SyntaxError) and channel.project_path(error.filename or "<>"):
        frames.append([channel.project_path(error.filename or ""), error.lineno or 1, ""])
        message, crashed = str(error.msg), None
    in_tests = [frame for frame, _ in own if _is_test_side(frame)]
    return {
        "kind": type(error).__name__,
        "message": message,
        "frames": frames,
        "sides": _sides(stack) if isinstance(error, AssertionError) else [],
        "names": _plain_locals(in_tests[-1]) if in_tests else {},
        "innermost": _variables(crashed) if crashed else {},
    }


def _is_test_side(frame: FrameType) -> bool:
    return channel.project_path(frame.f_code.co_filename) in channel.orders["tests"]


def _stack(error: BaseException) -> list[tuple[FrameType, int]]:
    stack, trace = [], error.__traceback__
    while trace is not None:
        stack.append((trace.tb_frame, trace.tb_lineno or 0))
        trace = trace.tb_next
    return stack


def _sides(stack: list[tuple[FrameType, int]]) -> list[str]:
    for frame, _ in stack:
        if "__unittest" in frame.f_globals and _EQUALITIES.match(frame.f_code.co_name):
            for left, right in _OPERANDS:
                if left in frame.f_locals and right in frame.f_locals:
                    return [show(frame.f_locals[left]), show(frame.f_locals[right])]
    if stack and _compared[:2] == [id(stack[-1][0]), stack[-1][1]]:
        return list(_compared[2])
    return []


def _plain_locals(frame: FrameType) -> dict[str, str]:
    items = [item for item in frame.f_locals.items() if type(item[1]) in _PLAIN and item[0][0] not in "_@"]
    return {name: show(value)[:200] for name, value in items[:30]}


def _variables(frame: FrameType) -> dict[str, str]:
    """Those of a function and of its `self`. An object is only named: its own `repr` may be the bug."""
    if frame.f_locals is frame.f_globals:
        return {}
    found = dict(frame.f_locals)
    with suppress(AttributeError, KeyError):
        own = object.__getattribute__(found.pop("self"), "__dict__")
        found.update((f"self.{name}", value) for name, value in own.items())
    return {
        name: show(value)[:200] if type(value) in _PLAIN else f"<{type(value).__name__}>"
        for name, value in list(found.items())[:100]
    }
