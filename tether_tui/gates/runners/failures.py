"""Complete a failure from the source: the assertion, each frame's code, and which side was expected."""

import ast
import re
import textwrap
from collections.abc import Callable

from msgspec.structs import replace

from tether_tui.core.gate import Failure, Frame
from tether_tui.core.text import clip, printable
from tether_tui.gates.sources import Sources, parse
from tether_tui.languages.table import is_python

_FRAMES = 8
_EXPECTED_NAME = re.compile(r"expect|want|golden", re.IGNORECASE)


def complete(failure: Failure, sources: Sources, is_test: Callable[[str], bool]) -> Failure:
    # Recursion repeats frames by the hundred.
    frames = list(dict.fromkeys(reversed(failure.frames)))[::-1]
    in_tests = [frame for frame in frames if is_test(frame.path) or frame.path.endswith(".rs")]
    assertion, statement = _statement(in_tests[-1], sources) if in_tests else ("", None)
    if len(frames) > _FRAMES:
        frames = frames[:2] + frames[2 - _FRAMES :]
    expected, actual = failure.expected, failure.actual
    if statement and _expected_comes_first(statement):
        expected, actual = actual, expected
    used = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)} if statement else set()
    return replace(
        failure,
        message=clip(printable(failure.message), 2000),
        assertion=clip(assertion, 1000),
        expected=expected and clip(printable(expected), 2000),
        actual=actual and clip(printable(actual), 2000),
        frames=tuple(replace(frame, code=sources.line(frame.path, frame.line)[:200]) for frame in frames),
        values={name: printable(value) for name, value in failure.values.items() if name in used},
    )


def _statement(frame: Frame, sources: Sources) -> tuple[str, ast.stmt | None]:
    text = sources.text(frame.path)
    around = [
        node
        for node in (ast.walk(parse(text)) if is_python(frame.path) else ())
        if isinstance(node, ast.stmt) and node.lineno <= frame.line <= (node.end_lineno or 0)
    ]
    if not around:
        return sources.line(frame.path, frame.line), None
    node = around[-1]
    # `with assertRaises(...)` means little without its body; a loop or a definition is its first line.
    if hasattr(node, "body") and not isinstance(node, ast.With):
        return sources.line(frame.path, frame.line), None
    return textwrap.dedent("\n".join(text.split("\n")[node.lineno - 1 : node.end_lineno])).strip(), node


def _expected_comes_first(statement: ast.stmt) -> bool:
    """Most people write `actual == expected`, but not all."""
    match statement:
        case ast.Assert(test=ast.Compare(left=left, comparators=[right])):
            return _looks_expected(left) and not _looks_expected(right)
        case ast.Expr(value=ast.Call(args=[left, right, *_])):
            return _looks_expected(left) and not _looks_expected(right)
    return False


def _looks_expected(side: ast.expr) -> bool:
    names = [node.id for node in ast.walk(side) if isinstance(node, ast.Name)]
    return all(_EXPECTED_NAME.search(name) for name in names)
