"""Complete a failure from the source: the assertion, each frame's code, and which side was expected."""

import re
from collections.abc import Callable

from msgspec.structs import replace
from tree_sitter import Node

from tether_tui.core.gate import Failure, Frame
from tether_tui.core.text import clip, printable
from tether_tui.gates.sources import Sources
from tether_tui.languages.code import first_line, last_line, names_in, text_of, walk

_FRAMES = 8
_EXPECTED_NAME = re.compile(r"expect|want|golden", re.IGNORECASE)


def complete(failure: Failure, sources: Sources, is_test: Callable[[str], bool]) -> Failure:
    # Recursion repeats frames by the hundred.
    frames = list(dict.fromkeys(reversed(failure.frames)))[::-1]
    in_tests = [frame for frame in frames if is_test(frame.path) or frame.path.endswith(".rs")]
    assertion = sources.line(in_tests[-1].path, in_tests[-1].line) if in_tests else ""
    if statement := _statement(in_tests[-1], sources) if in_tests else None:
        assertion = re.sub(rf"\n[ \t]{{{statement.start_point[1]}}}", "\n", text_of(statement))
    if len(frames) > _FRAMES:
        frames = frames[:2] + frames[2 - _FRAMES :]
    expected, actual = failure.expected, failure.actual
    if statement and _expected_comes_first(statement):
        expected, actual = actual, expected
    used = names_in(statement) if statement else set()
    return replace(
        failure,
        message=clip(printable(failure.message), 2000),
        assertion=clip(assertion, 1000),
        expected=expected and clip(printable(expected), 2000),
        actual=actual and clip(printable(actual), 2000),
        frames=tuple(replace(frame, code=sources.line(frame.path, frame.line)[:200]) for frame in frames),
        values={name: printable(value) for name, value in failure.values.items() if name in used},
    )


def _statement(frame: Frame, sources: Sources) -> Node | None:
    """None for one with a body, such as a loop. But `with assertRaises(...)` means little without its own."""
    code = sources.code(frame.path)
    nodes = (node for node in (walk(code.root) if code else ()) if node.type.endswith("_statement"))
    *_, node = None, *(node for node in nodes if first_line(node) <= frame.line <= last_line(node))
    has_body = node and node.type != "with_statement" and any("block" in inner.type for inner in walk(node))
    return None if has_body else node


def _expected_comes_first(statement: Node) -> bool:
    """Most people write `actual == expected`, but not all."""
    claim = next(iter(statement.named_children), statement)
    sides = claim if claim.type == "comparison_operator" else claim.child_by_field_name("arguments")
    looks = [
        all(map(_EXPECTED_NAME.search, names_in(side))) for side in (sides.named_children if sides else ())
    ]
    return looks[:2] == [True, False] and "assert" in text_of(statement).partition("(")[0]
