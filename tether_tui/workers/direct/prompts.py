"""What the direct strategy says to the model.

All kinds of request begin with the same text, so the server reads the common part only once. The
docstring is given as prose, because a small model that sees it in the code copies it back, slowly.
"""

import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os.path import commonprefix
from pathlib import PurePosixPath
from typing import Literal

from tether_tui.core.gate import Failure
from tether_tui.core.text import clip, one_line
from tether_tui.judge.languages.code import first_line, last_line, names_in
from tether_tui.judge.languages.table import language_of
from tether_tui.workers.direct.excerpt import Excerpt
from tether_tui.workers.direct.project import WORD
from tether_tui.workers.direct.source import Function, Unit, docstring_in, statements
from tether_tui.workers.direct.suspects import Suspect

Mode = Literal["edit", "correct", "replace", "rewrite"]
"""A diff of the code that is shown; that code, fixed; different code; or code from the docstring alone."""

SYSTEM = "You are an expert programmer. Reply with code only."
THINKING_SYSTEM = "You are an expert programmer. Think first in <think> tags, then reply with code only."
"""Told to reply with code only, a model may skip its thinking although the server allows it."""
EDIT_TASK = (
    "Fix the cause with the smallest change. Reply with a ```diff of only the lines to remove and add."
)
CONTEXT_CHARACTERS = 700
TEST_LINES = 14
VALUE_CHARACTERS = 160
_ONLY_CHECKS = re.compile(r"(await )?(assert|expect\(|print|require\.|[\w.]+\.assert)")
_ALIAS = re.compile(r"(\w+) = ([A-Za-z_]\w*)")


@dataclass(frozen=True)
class Problem:
    goal: str
    failures: Sequence[tuple[Failure, Function | None]]
    """Each with the test code that holds its failing line, where that may be shown."""
    feedback: str


def request(suspect: Suspect, excerpt: Excerpt, mode: Mode, problem: Problem, remarks: Sequence[str]) -> str:
    """`remarks` are nudges and hints. They go last, so that the text before them stays cached."""
    unit = suspect.unit
    if isinstance(unit, Function):
        task = _unseen(unit) if mode == "rewrite" else _shown(unit, excerpt, mode, problem)
        parts = [*_background(unit, excerpt, problem, brief=suspect.partly_works and mode != "rewrite"), task]
    else:
        parts = [problem.feedback, _lines_task(excerpt, mode)]
    return "\n\n".join(filter(None, [clip(problem.goal, 1500), *parts, *remarks]))


def _lines_task(excerpt: Excerpt, mode: Mode) -> str:
    unit, path = excerpt.unit, excerpt.unit.source.path
    what = "file" if unit.whole_file else "lines"
    where = path if unit.whole_file else f"lines {unit.start} to {unit.end} of {path}"
    if mode == "edit":
        return f"The bug is in {where}:\n{_fenced(excerpt.text, unit)}\n\n{EDIT_TASK}"
    shown = _fenced("\n".join(unit.lines), unit)
    return f"The bug is in {where}:\n{shown}\n\nWrite the corrected {what} in full. Code only."


def _background(function: Function, excerpt: Excerpt, problem: Problem, *, brief: bool) -> list[str]:
    """Code that mostly works explains itself, and on a CPU every line of a prompt takes half a second."""
    context = _constants(excerpt) if brief else _context(function)
    tests = [_test_code(*pair) for pair in problem.failures]
    doc = function.doc.partition("\n\n")[0] if brief else function.doc
    doc = "\n".join(line for line in doc.split("\n") if line.strip())
    return [
        context and f"Already in {function.source.path}:\n{_fenced(context, function)}",
        doc and f"What `{function.name}` must do:\n{clip(doc, 1500)}",
        "\n".join(["It must pass this test:", *dict.fromkeys(filter(None, tests))]) if any(tests) else "",
    ]


def _shown(function: Function, excerpt: Excerpt, mode: Mode, problem: Problem) -> str:
    symptom = _symptom(problem.failures[0][0], function) if problem.failures else clip(problem.feedback, 600)
    verdict, task = "This version has a bug.", "Write the corrected function."
    if mode == "replace":
        # Asked for a correction, a small model often hands the code back as it was.
        verdict = "This attempt is WRONG."
        task = f"Do not repeat it. Write a different, correct implementation of `{function.own_name}`."
    task = EDIT_TASK if mode == "edit" else f"{task} Code only: no docstring, no comments."
    return f"{verdict} {symptom}\n{_fenced(excerpt.text, function)}\n\n{task}"


def _unseen(function: Function) -> str:
    return (
        f"Write the function `{function.signature.removesuffix(':')}`. Code only: no docstring, no comments."
    )


def _context(function: Function) -> str:
    """The constants, types, attributes and helpers that the function uses, as far as they fit."""
    source, owner = function.source, function.definition.owner
    assert source.module
    comment, used = source.module.language.line_comment, names_in(function.definition.node) | {owner}
    pieces = [
        source.code_of(each.node)
        for each in source.module.definitions
        if each.name in used and not any(each.start <= unit.start <= each.end for unit in source.units)
    ]
    for other in (other for other in source.units if other is not function):
        if other.name in (f"{owner}.__init__", f"{owner}.constructor"):
            layout = "class %s {\n%s\n}" if source.editing.braces else "class %s:\n%s"
            pieces.append(layout % (owner, textwrap.indent(source.code_of(other.definition.node), "    ")))
        elif other.own_name in function.names:
            summary = one_line(other.doc.split("\n")[0], 100)
            pieces.append(f"{one_line(other.signature, 300)} ..." + (summary and f"  {comment} {summary}"))
    return _as_many_as_fit(pieces, CONTEXT_CHARACTERS)


def _constants(excerpt: Excerpt) -> str:
    source, used = excerpt.unit.source, set(WORD.findall(excerpt.text))
    pieces = [one_line(source.code_of(each.node), 400) for each in source.constants if each.name in used]
    return _as_many_as_fit(pieces, CONTEXT_CHARACTERS // 4)


def _as_many_as_fit(pieces: Sequence[str], characters: int) -> str:
    kept: list[str] = []
    for piece in pieces:
        if sum(map(len, kept)) + len(piece) <= characters:
            kept.append(piece)
    return "\n".join(kept)


def _test_code(failure: Failure, test: Function | None) -> str:
    """The failing statement, after the statements of the test that set it up."""
    if test is None:
        return clip(failure.assertion, 400)
    source, skipped = test.source, docstring_in(test.body)
    lines = (frame.line for frame in reversed(failure.frames) if frame.path == source.path)
    line = next(line for line in lines if test.start <= line <= test.end)
    set_up = (other for other in source.units if other.name == f"{test.definition.owner}.setUp")
    nodes = [node for other in set_up for node in statements(other.body)]
    nodes += [node for node in statements(test.body) if first_line(node) <= line and node != skipped]
    end = source.statement_at(line)[1]  # In a loop or a `with`, what follows the failure did not run.
    spans = [
        (first_line(n), min(last_line(n), end) if first_line(n) <= line else last_line(n)) for n in nodes
    ]
    steps = [textwrap.dedent("\n".join(source.lines[first - 1 : last])) for first, last in spans]
    steps = [step for step in steps[:-1] if not _ONLY_CHECKS.match(step)] + steps[-1:]
    code = "\n".join(step for step in steps if not _ALIAS.fullmatch(step))
    # An alias such as `candidate = parse` would hide from the model which function is being tested.
    for alias in filter(None, map(_ALIAS.fullmatch, steps)):
        code = re.sub(rf"""(?<![\w.'"]){alias[1]}\b(?![='"])""", alias[2], code)
    return clip("\n".join(code.split("\n")[-TEST_LINES:]), 700)


def _symptom(failure: Failure, function: Function) -> str:
    given = f" with {_values(failure.values)}" if failure.values else ""
    if failure.actual is not None and failure.expected is not None:
        got, wanted = _where_they_differ(failure.actual, failure.expected)
        return f"The test{given} got {got} in place of {wanted}."
    message = one_line(failure.message, 200)
    if failure.kind in ("", "AssertionError", "Failed"):
        return f"The test{given} fails: {message}" if message else ""
    path, lines = function.source.path, range(function.start, function.end + 1)
    frame = next((f for f in reversed(failure.frames) if f.path == path and f.line in lines), None)
    where = f" at `{one_line(function.source.lines[frame.line - 1], 100)}`" if frame else ""
    if frame and frame == failure.frames[-1] and failure.source_values:
        given = f" with {_values(failure.source_values)}"
    return f"It raised {failure.kind}{where}{given}" + (f": {message}" if message else ".")


def _where_they_differ(*values: str) -> list[str]:
    """Long values may begin alike for more characters than are shown."""
    same = len(commonprefix(values))  # noqa: RUF071 (they are not paths)
    start = same - VALUE_CHARACTERS // 4 if same > VALUE_CHARACTERS * 3 // 4 else 0
    return [("…" if start else "") + one_line(value[start:], VALUE_CHARACTERS) for value in values]


def _values(values: Mapping[str, str]) -> str:
    return ", ".join(f"{name} = {one_line(value, 60)}" for name, value in list(values.items())[:4])


def _fenced(code: str, unit: Unit) -> str:
    language = language_of(unit.source.path)
    return f"```{language.name if language else PurePosixPath(unit.source.path).suffix[1:]}\n{code}\n```"
