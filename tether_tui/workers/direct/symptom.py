"""A failure in the few words that a small model has time to read: the test's code, and what went wrong."""

import ast
import re
import textwrap
from collections.abc import Mapping
from os.path import commonprefix

from tether_tui.core.gate import Failure
from tether_tui.core.text import clip, one_line, printable
from tether_tui.judge.languages.code import first_line
from tether_tui.workers.direct.source import Function, Unit, statements

TEST_CHARACTERS = 700
VALUE_CHARACTERS = 160
SHORT_VALUE = 20


def whole_test(failure: Failure, test: Function | None) -> str:
    """The test with its name and comments, as far as it ran. A long one loses its earliest statements."""
    if test is None:
        return clip(failure.assertion, 400)

    source = test.source
    start, end = source.statement_at(_failing_line(failure, test))
    starts = [first_line(node) for node in statements(test.body) if first_line(node) <= start]
    starts = [source.start_with_comments(line) for line in starts]
    fitting = (line for line in starts if len("".join(source.lines[line - 1 : end])) <= TEST_CHARACTERS // 2)
    first = max(next(fitting, start), test.start + 1)

    lines = [source.lines[test.start - 1], *source.lines[first - 1 : end]]
    return clip(textwrap.dedent("\n".join(line for line in lines if line.strip())), TEST_CHARACTERS)


def symptom(failure: Failure, unit: Unit) -> str:
    sides = (failure.actual or "", failure.expected or "")
    inputs = {name: value for name, value in failure.values.items() if not _begins_one(value, sides)}
    given = f" with {_values(inputs)}" if inputs else ""
    if failure.actual is not None and failure.expected is not None:
        return f"The test{given} got {_difference(failure.actual, failure.expected)}."

    message = one_line(failure.message, 200)
    if failure.kind in ("", "AssertionError", "Failed"):
        return f"The test{given} fails: {message}" if message else ""

    inside = (f for f in reversed(failure.frames) if f.path == unit.source.path)
    frame = next((f for f in inside if unit.start <= f.line <= unit.end), None)
    where = f" at `{one_line(unit.source.lines[frame.line - 1], 100)}`" if frame else ""
    if frame and frame == failure.frames[-1] and failure.source_values:
        given = f" with {_values(failure.source_values)}"
    return f"It raised {failure.kind}{where}{given}" + (f": {message}" if message else ".")


def _begins_one(value: str, sides: tuple[str, str]) -> bool:
    """A long value has been cut short. A short one may be an input that only happens to equal a side."""
    return len(value) > SHORT_VALUE and any(side.startswith(value) for side in sides)


def _failing_line(failure: Failure, test: Function) -> int:
    lines = (frame.line for frame in reversed(failure.frames) if frame.path == test.source.path)
    return next(line for line in lines if test.start <= line <= test.end)


def _difference(actual: str, expected: str) -> str:
    """Long values are shown where they differ. White space stays, since it is often the difference."""
    where = ""
    if max(len(actual), len(expected)) > VALUE_CHARACTERS:
        where, actual, expected = _differing_entry(actual, expected)

    same = len(commonprefix([actual, expected]))  # noqa: RUF071 (they are not paths)
    start = same - VALUE_CHARACTERS // 4 if same > VALUE_CHARACTERS * 3 // 4 else 0
    return f"{_part(actual, start)} in place of {_part(expected, start)}" + (where and f" at {where}")


def _differing_entry(actual: str, expected: str) -> tuple[str, str, str]:
    """The keys that lead to the first difference of two dicts, whose texts may list them in any order."""
    try:
        got = ast.literal_eval(actual)
        wanted = ast.literal_eval(expected)
    except (ValueError, SyntaxError, TypeError):
        return "", actual, expected

    where = ""
    while isinstance(got, dict) and isinstance(wanted, dict) and got != wanted:
        key = next(key for key in [*wanted, *got] if got.get(key, ...) != wanted.get(key, ...))
        where += f"[{key!r}]"
        got = got.get(key, ...)
        wanted = wanted.get(key, ...)
    if not where:
        return "", actual, expected
    return where, _entry(got), _entry(wanted)


def _entry(value: object) -> str:
    return "no entry" if value is ... else repr(value)


def _part(value: str, start: int) -> str:
    text = re.sub(r"\s*\n\s*", " ", printable(value[start:]))
    if len(text) > VALUE_CHARACTERS:
        text = text[: VALUE_CHARACTERS - 1] + "…"
    return f"…{text}" if start else text


def _values(values: Mapping[str, str]) -> str:
    return ", ".join(f"{name} = {one_line(value, 60)}" for name, value in list(values.items())[:4])
