"""What the direct strategy says to the model.

All kinds of request begin with the same text, so the server reads the common part only once. The
docstring is given as prose, because a small model that sees it in the code copies it back, slowly.
"""

import ast
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal

from tether_tui.agent.direct.source import Function, Unit, names_in
from tether_tui.agent.direct.splice import has_docstring, header_end
from tether_tui.core.gate import Failure
from tether_tui.core.text import clip, one_line

Mode = Literal["correct", "replace", "rewrite"]
"""Mend the code that is shown; write something other than it; or write it from the docstring, unseen."""

SYSTEM = "You are an expert programmer. Reply with code only."
CONTEXT_CHARACTERS = 700
TEST_LINES = 14


@dataclass(frozen=True)
class Evidence:
    goal: str
    failures: Sequence[tuple[Failure, Unit | None]]
    """Each with the test code that holds its failing line, where that may be shown."""
    feedback: str


def modes_for(unit: Unit) -> tuple[Mode, ...]:
    if unit.function is None:
        return ("correct",)
    return ("correct", "rewrite", "replace") if has_docstring(unit.function) else ("correct", "replace")


def request(unit: Unit, mode: Mode, evidence: Evidence, remarks: Sequence[str]) -> str:
    """`remarks` are nudges and hints. They go last, so that the text before them stays cached."""
    if unit.function is None:
        parts = [clip(evidence.goal, 1500), evidence.feedback, _lines_task(unit)]
    else:
        task = (
            _unseen(unit, unit.function) if mode == "rewrite" else _shown(unit, unit.function, mode, evidence)
        )
        parts = [clip(evidence.goal, 1500), *_background(unit, unit.function, evidence), task]
    return "\n\n".join(filter(None, [*parts, *remarks]))


def _lines_task(unit: Unit) -> str:
    path, code = unit.source.path, "\n".join(unit.lines)
    what = "file" if unit.whole_file else "lines"
    where = path if unit.whole_file else f"lines {unit.start} to {unit.end} of {path}"
    shown = _fenced(code, PurePosixPath(path).suffix[1:])
    return f"The bug is in {where}:\n{shown}\n\nWrite the corrected {what} in full. Code only."


def _background(unit: Unit, function: Function, evidence: Evidence) -> list[str]:
    context, tests = _context(unit, function), [_test_code(*pair) for pair in evidence.failures]
    docstring = "\n".join(line for line in (ast.get_docstring(function) or "").split("\n") if line.strip())
    return [
        context and f"Already in {unit.source.path}:\n{_fenced(context)}",
        docstring and f"What `{unit.name}` must do:\n{clip(docstring, 1500)}",
        "\n".join(["It must pass this test:", *dict.fromkeys(filter(None, tests))]) if any(tests) else "",
    ]


def _shown(unit: Unit, function: Function, mode: Mode, evidence: Evidence) -> str:
    lines = unit.source.lines
    code = [*_signature(unit, function), *lines[header_end(unit.source, function) : unit.end]]
    shown = textwrap.dedent("\n".join(line for line in code if line.strip()))
    symptom = _symptom(evidence.failures[0][0]) if evidence.failures else clip(evidence.feedback, 600)
    if mode == "correct":
        verdict, task = "This version has a bug.", "Write the corrected function."
    else:
        # Asked for a correction, a small model often hands the code back as it was.
        verdict = "This attempt is WRONG."
        task = f"Do not repeat it. Write a different, correct implementation of `{function.name}`."
    return f"{verdict} {symptom}\n{_fenced(shown)}\n\n{task} Code only: no docstring, no comments."


def _unseen(unit: Unit, function: Function) -> str:
    signature = textwrap.dedent("\n".join(_signature(unit, function))).strip().removesuffix(":")
    return f"Write the function `{signature}`. Code only: no docstring, no comments."


def _signature(unit: Unit, function: Function) -> list[str]:
    end = header_end(unit.source, function)
    if has_docstring(function):
        end = max(function.lineno, function.body[0].lineno - 1)
    return unit.source.lines[function.lineno - 1 : end]


def _context(unit: Unit, function: Function) -> str:
    """The constants, attributes and helpers that the function uses, as far as they fit."""
    source, used = unit.source, names_in(function)
    pieces = [source.code_of(node) for node in source.constants if names_in(_target(node)) & used]
    for other in source.units:
        if other.function is None or other.function is function:
            continue
        if other.owner is unit.owner and unit.owner and other.function.name == "__init__":
            pieces.append(
                f"class {unit.owner.name}:\n{textwrap.indent(source.code_of(other.function), '    ')}"
            )
        elif other.function.name in used:
            summary = one_line((ast.get_docstring(other.function) or "").split("\n")[0], 100)
            signature = f"def {other.function.name}({ast.unparse(other.function.args)}): ..."
            pieces.append(f"{signature}  # {summary}" if summary else signature)
    kept: list[str] = []
    for piece in pieces:
        if sum(map(len, kept)) + len(piece) <= CONTEXT_CHARACTERS:
            kept.append(piece)
    return "\n".join(kept)


def _target(assignment: ast.stmt) -> ast.AST:
    return (
        assignment.targets[0]
        if isinstance(assignment, ast.Assign)
        else getattr(assignment, "target", assignment)
    )


def _test_code(failure: Failure, test: Unit | None) -> str:
    """The failing statement, after the statements of the test that set it up."""
    line = next((f.line for f in reversed(failure.frames) if test and f.path == test.source.path), 0)
    if not (test and test.function):
        return clip(failure.assertion, 400)
    before = [node for node in test.function.body if node.lineno <= line and not _is_docstring(node)]
    siblings = (unit.function for unit in test.source.units if test.owner and unit.owner is test.owner)
    set_up = [node for method in siblings if method and method.name == "setUp" for node in method.body]
    steps = [node for node in (*set_up, *before[:-1]) if not _only_checks(node)] + before[-1:]
    # An alias such as `candidate = parse` would hide from the model which function is being tested.
    aliases = {found[0]: found[1] for node in steps if (found := _alias(node))}
    code = "\n".join(
        ast.unparse(_Renamer(aliases).visit(ast.parse(ast.unparse(n)))) for n in steps if not _alias(n)
    )
    return clip("\n".join(code.split("\n")[-TEST_LINES:]), 700)


def _is_docstring(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _only_checks(node: ast.stmt) -> bool:
    call = ast.unparse(node).partition("(")[0] if isinstance(node, ast.Expr) else ""
    return isinstance(node, ast.Assert) or call == "print" or ".assert" in call


def _alias(node: ast.stmt) -> tuple[str, str] | None:
    match node:
        case ast.Assign([ast.Name(alias)], ast.Name(original)):
            return alias, original
    return None


class _Renamer(ast.NodeTransformer):
    def __init__(self, names: dict[str, str]) -> None:
        self._names = names

    def visit_Name(self, node: ast.Name) -> ast.Name:
        return ast.Name(self._names.get(node.id, node.id), node.ctx)


def _symptom(failure: Failure) -> str:
    if failure.actual is not None and failure.expected is not None:
        return f"The test got {one_line(failure.actual, 160)} in place of {one_line(failure.expected, 160)}."
    message = one_line(failure.message, 200)
    if failure.kind in ("", "AssertionError"):
        return f"The test fails: {message}" if message else ""
    return f"It raised {failure.kind}: {message}" if message else f"It raised {failure.kind}."


def _fenced(code: str, language: str = "python") -> str:
    return f"```{'python' if language == 'py' else language}\n{code}\n```"
