"""What the direct strategy says to the model.

All kinds of request begin with the same text, so the server reads the common part only once. The
docstring is given as prose, because a small model that sees it in the code copies it back, slowly.
"""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal

from tether_tui.agent.direct.source import Function, Unit, docstring_in, indent_of, statements
from tether_tui.core.gate import Failure
from tether_tui.core.text import clip, one_line
from tether_tui.languages.code import first_line, names_in
from tether_tui.languages.table import language_of

Mode = Literal["correct", "replace", "rewrite"]
"""Fix the code that is shown; write different code in its place; or write it from its docstring alone."""

SYSTEM = "You are an expert programmer. Reply with code only."
CONTEXT_CHARACTERS = 700
TEST_LINES = 14
_ONLY_CHECKS = re.compile(r"(await )?(assert|expect\(|print|require\.|[\w.]+\.assert)")
_ALIAS = re.compile(r"(\w+) = ([A-Za-z_]\w*)")


@dataclass(frozen=True)
class Problem:
    goal: str
    failures: Sequence[tuple[Failure, Function | None]]
    """Each with the test code that holds its failing line, where that may be shown."""
    feedback: str


def modes_for(unit: Unit) -> tuple[Mode, ...]:
    if not isinstance(unit, Function):
        return ("correct",)
    return ("correct", "rewrite", "replace") if unit.doc else ("correct", "replace")


def request(unit: Unit, mode: Mode, problem: Problem, remarks: Sequence[str]) -> str:
    """`remarks` are nudges and hints. They go last, so that the text before them stays cached."""
    if isinstance(unit, Function):
        parts = [
            *_background(unit, problem),
            _unseen(unit) if mode == "rewrite" else _shown(unit, mode, problem),
        ]
    else:
        parts = [problem.feedback, _lines_task(unit)]
    return "\n\n".join(filter(None, [clip(problem.goal, 1500), *parts, *remarks]))


def _lines_task(unit: Unit) -> str:
    path, shown = unit.source.path, _fenced("\n".join(unit.lines), unit)
    what = "file" if unit.whole_file else "lines"
    where = path if unit.whole_file else f"lines {unit.start} to {unit.end} of {path}"
    return f"The bug is in {where}:\n{shown}\n\nWrite the corrected {what} in full. Code only."


def _background(function: Function, problem: Problem) -> list[str]:
    context, tests = _context(function), [_test_code(*pair) for pair in problem.failures]
    doc = "\n".join(line for line in function.doc.split("\n") if line.strip())
    return [
        context and f"Already in {function.source.path}:\n{_fenced(context, function)}",
        doc and f"What `{function.name}` must do:\n{clip(doc, 1500)}",
        "\n".join(["It must pass this test:", *dict.fromkeys(filter(None, tests))]) if any(tests) else "",
    ]


def _shown(function: Function, mode: Mode, problem: Problem) -> str:
    margin = indent_of(function.lines[0])
    body = function.source.between(function.code_start, function.definition.node.end_byte)
    code = (function.signature + body.replace(f"\n{margin}", "\n")).split("\n")
    shown = _fenced("\n".join(line for line in code if line.strip()), function)
    symptom = _symptom(problem.failures[0][0]) if problem.failures else clip(problem.feedback, 600)
    if mode == "correct":
        verdict, task = "This version has a bug.", "Write the corrected function."
    else:
        # Asked for a correction, a small model often hands the code back as it was.
        verdict = "This attempt is WRONG."
        task = f"Do not repeat it. Write a different, correct implementation of `{function.own_name}`."
    return f"{verdict} {symptom}\n{shown}\n\n{task} Code only: no docstring, no comments."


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
    kept: list[str] = []
    for piece in pieces:
        if sum(map(len, kept)) + len(piece) <= CONTEXT_CHARACTERS:
            kept.append(piece)
    return "\n".join(kept)


def _test_code(failure: Failure, test: Function | None) -> str:
    """The failing statement, after the statements of the test that set it up."""
    if test is None:
        return clip(failure.assertion, 400)
    source, skipped = test.source, docstring_in(test.body)
    line = next(frame.line for frame in reversed(failure.frames) if frame.path == source.path)
    set_up = (other for other in source.units if other.name == f"{test.definition.owner}.setUp")
    nodes = [node for other in set_up for node in statements(other.body)]
    nodes += [node for node in statements(test.body) if first_line(node) <= line and node != skipped]
    steps = [source.code_of(node) for node in nodes]
    steps = [step for step in steps[:-1] if not _ONLY_CHECKS.match(step)] + steps[-1:]
    code = "\n".join(step for step in steps if not _ALIAS.fullmatch(step))
    # An alias such as `candidate = parse` would hide from the model which function is being tested.
    for alias in filter(None, map(_ALIAS.fullmatch, steps)):
        code = re.sub(rf"""(?<![\w.'"]){alias[1]}\b(?![='"])""", alias[2], code)
    return clip("\n".join(code.split("\n")[-TEST_LINES:]), 700)


def _symptom(failure: Failure) -> str:
    if failure.actual is not None and failure.expected is not None:
        return f"The test got {one_line(failure.actual, 160)} in place of {one_line(failure.expected, 160)}."
    message = one_line(failure.message, 200)
    if failure.kind in ("", "AssertionError"):
        return f"The test fails: {message}" if message else ""
    return f"It raised {failure.kind}: {message}" if message else f"It raised {failure.kind}."


def _fenced(code: str, unit: Unit) -> str:
    language = language_of(unit.source.path)
    return f"```{language.name if language else PurePosixPath(unit.source.path).suffix[1:]}\n{code}\n```"
