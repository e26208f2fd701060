"""What the direct strategy says to the model.

All kinds of request begin with the same text, so the server reads the common part only once. The
docstring is given as prose, because a small model that sees it in the code copies it back, slowly.
"""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal

from tether_tui.core.gate import Failure
from tether_tui.core.text import clip, one_line
from tether_tui.judge.languages.code import names_in
from tether_tui.judge.languages.table import language_of
from tether_tui.workers.direct.excerpt import Excerpt
from tether_tui.workers.direct.missing import MissingFunction
from tether_tui.workers.direct.project import WORD
from tether_tui.workers.direct.source import Function, Unit
from tether_tui.workers.direct.suspects import Suspect
from tether_tui.workers.direct.symptom import symptom, whole_test

Mode = Literal["edit", "correct", "rewrite"]
"""A diff of the code that is shown; that code, fixed; or code from the docstring alone."""

SYSTEM = "You are an expert programmer. Reply with code only."
THINKING_SYSTEM = "You are an expert programmer. Think first in <think> tags, then reply with code only."
"""Told to reply with code only, a model may skip its thinking although the server allows it."""
EDIT_TASK = (
    "Fix the cause with the smallest change. Reply with a ```diff of only the lines to remove and add."
)
CODE_ONLY = "Code only: no docstring, no comments."
CORRECT_TASK = f"Write the corrected function. {CODE_ONLY}"
CONTEXT_CHARACTERS = 700


@dataclass(frozen=True)
class Problem:
    goal: str
    failures: Sequence[tuple[Failure, Function | None]]
    """Each with the test code that holds its failing line, where that may be shown."""
    feedback: str


def request(suspect: Suspect, excerpt: Excerpt, mode: Mode, problem: Problem, remarks: Sequence[str]) -> str:
    """`remarks` are nudges and hints. They go last, so that the text before them stays cached."""
    unit = suspect.unit
    if isinstance(unit, MissingFunction):
        parts = _missing(unit, problem)
    elif isinstance(unit, Function):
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


def _missing(function: MissingFunction, problem: Problem) -> list[str]:
    context = _context(function)
    owner = function.definition.owner
    lacks = f"The class `{owner}` lacks the method" if owner else f"{function.source.path} lacks the function"
    return [
        context and f"Already in {function.source.path}:\n{_fenced(context, function)}",
        f"It must pass this test:\n{whole_test(*problem.failures[0])}",
        f"{lacks} `{function.own_name}`. Write it. {CODE_ONLY}",
    ]


def _background(function: Function, excerpt: Excerpt, problem: Problem, *, brief: bool) -> list[str]:
    """Code that mostly works explains itself, and on a CPU every line of a prompt takes half a second."""
    context = _constants(excerpt) if brief else _context(function)
    tests = [whole_test(*pair) for pair in problem.failures[:1]]
    tests += [clip(failure.assertion, 400) for failure, _ in problem.failures[1:]]
    doc = function.doc.partition("\n\n")[0] if brief else function.doc
    doc = "\n".join(line for line in doc.split("\n") if line.strip())
    return [
        context and f"Already in {function.source.path}:\n{_fenced(context, function)}",
        doc and f"What `{function.name}` must do:\n{clip(doc, 1500)}",
        "\n".join(["It must pass this test:", *dict.fromkeys(filter(None, tests))]) if any(tests) else "",
    ]


def _shown(function: Function, excerpt: Excerpt, mode: Mode, problem: Problem) -> str:
    task = EDIT_TASK if mode == "edit" else CORRECT_TASK
    code = _fenced(excerpt.text, function)
    return f"This version has a bug. {_symptom(problem, function)}\n{code}\n\n{task}"


def _symptom(problem: Problem, unit: Unit) -> str:
    return symptom(problem.failures[0][0], unit) if problem.failures else clip(problem.feedback, 600)


def _unseen(function: Function) -> str:
    """Given the signature in a sentence, a small model often replies with an expression."""
    return f"Complete this function. {CODE_ONLY}\n{_fenced(function.signature, function)}"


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
    source = excerpt.unit.source
    used = set(WORD.findall(excerpt.text))
    owner = excerpt.unit.name.rpartition(".")[0]
    constants = [each for each in source.constants if each.name in used and each.owner in ("", owner)]
    pieces = [one_line(source.code_of(each.node), 400) for each in constants]
    return _as_many_as_fit(pieces, CONTEXT_CHARACTERS // 4)


def _as_many_as_fit(pieces: Sequence[str], characters: int) -> str:
    kept: list[str] = []
    for piece in pieces:
        if sum(map(len, kept)) + len(piece) <= characters:
            kept.append(piece)
    return "\n".join(kept)


def _fenced(code: str, unit: Unit) -> str:
    language = language_of(unit.source.path)
    return f"```{language.name if language else PurePosixPath(unit.source.path).suffix[1:]}\n{code}\n```"
