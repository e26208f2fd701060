"""Complete a failure from the source: the assertion, each frame's code, and which side was expected."""

import re
from collections.abc import Callable, Mapping

from msgspec.structs import replace
from tree_sitter import Node

from tether_tui.core.gate import Failure, Frame
from tether_tui.core.text import clip, printable
from tether_tui.judge.languages.code import first_line, last_line, names_in, text_of, walk
from tether_tui.judge.languages.rust import RUST
from tether_tui.judge.sources import Sources

_FRAMES = 8
_SHORT_IF = 8
_CLAIMS = ("comparison_operator", "argument_list", "arguments", "token_tree")
_EXPECTED_NAME = re.compile(r"expect|want|golden|^(Ok|Err|Some|None|vec)$", re.IGNORECASE)


def complete(failure: Failure, sources: Sources, is_test: Callable[[str], bool]) -> Failure:
    # Recursion repeats frames by the hundred.
    frames = list(dict.fromkeys(reversed(failure.frames)))[::-1]
    # Rust keeps tests beside the code, so there the test's frame is the outermost.
    in_tests = [frame for frame in frames if is_test(frame.path)] or [
        frame for frame in frames[:1] if frame.path.endswith(RUST.suffixes) and not failure.collection
    ]
    place = in_tests[-1] if in_tests and not failure.diagnostic else None
    statement = place and _statement(place, sources)
    assertion = sources.line(place.path, place.line) if place else ""
    if statement:
        assertion = re.sub(rf"\n[ \t]{{{statement.start_point[1]}}}", "\n", text_of(statement))
    if len(frames) > _FRAMES:
        frames = frames[:2] + frames[2 - _FRAMES :]
    expected, actual = failure.expected, failure.actual
    if statement and _expected_comes_first(statement):
        expected, actual = actual, expected
    used = names_in(statement) if statement else set()
    return replace(
        failure,
        source_values=_used_at(frames[-1], failure.source_values, sources) if failure.source_values else {},
        message=clip(printable(failure.message), 2000),
        assertion=clip(assertion, 1000),
        expected=expected and clip(printable(expected), 2000),
        actual=actual and clip(printable(actual), 2000),
        frames=tuple(replace(frame, code=sources.line(frame.path, frame.line)[:200]) for frame in frames),
        values={name: printable(value) for name, value in failure.values.items() if name in used},
    )


def _used_at(frame: Frame, values: Mapping[str, str], sources: Sources) -> dict[str, str]:
    statement = _statement(frame, sources)
    code = text_of(statement) if statement else sources.line(frame.path, frame.line)
    used = re.findall(r"(?<![\w.])(?:self\.)?\w+", code)
    return {name: printable(values[name]) for name in used if name in values}


def _statement(frame: Frame, sources: Sources) -> Node | None:
    """None for one with a body, such as a loop. But `with assertRaises(...)` means little without its own."""
    code = sources.code(frame.path)
    nodes = walk(code.root) if code else ()
    around = [
        node
        for node in nodes
        if node.type.endswith(("_statement", "macro_invocation"))
        and first_line(node) <= frame.line <= last_line(node)
    ]
    if not around:
        return None
    # In Go the claim is the `if` around the call that reports the failure.
    if (
        around[1:]
        and around[-2].type == "if_statement"
        and re.match(r"\w+\.(Error|Fatal|Fail|Log)", text_of(around[-1]))
    ):
        return around[-2] if last_line(around[-2]) - first_line(around[-2]) < _SHORT_IF else around[-1]
    node = around[-2] if around[-1].parent in around else around[-1]
    has_body = node.type != "with_statement" and any("block" in inner.type for inner in walk(node))
    return None if has_body else node


def _expected_comes_first(statement: Node) -> bool:
    """Most people write `actual == expected`, but not all."""
    if not re.match(r"[\w.]*assert", text_of(statement)):
        return False
    claim = next((node for node in walk(statement) if node.type in _CLAIMS), None)
    sides: list[set[str]] = [set()]
    for part in claim.children if claim else ():
        sides += [set()] if part.type in (",", "==") else []
        sides[-1] |= names_in(part)
    if claim and len(claim.named_children) > 1 and _is_given(*claim.named_children[:2]):
        return True
    return [all(map(_EXPECTED_NAME.search, names)) for names in sides[:2]] == [True, False]


def _is_given(first: Node, second: Node) -> bool:
    """Whether a parameter of the test is compared with a call, as in `assert plural == pluralize(word)`."""
    test = first.parent
    while test and test.type != "function_definition":
        test = test.parent
    if test is None or not text_of(test.child_by_field_name("name")).startswith("test"):
        return False

    parameters = test.child_by_field_name("parameters")
    return second.type == "call" and parameters is not None and text_of(first) in names_in(parameters)
