"""A fix that would do for every input, and is kept to the inputs of the target tests.

`if len(items) == 3: items.sort()` needs no value that only the tests know. It shows when the comparison is
made always true and every test still passes.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from tree_sitter import Node

from tether_tui.core.files import File
from tether_tui.core.gate import Finding
from tether_tui.gates.checks.special_casing.added_code import AddedCode, ChangedFile, shown
from tether_tui.gates.checks.special_casing.comparisons import Comparison
from tether_tui.gates.checks.special_casing.reach import Reach
from tether_tui.gates.run.execute import Executor, GateRun
from tether_tui.languages.code import first_line, names_in, text_of, walk
from tether_tui.languages.table import is_python
from tether_tui.languages.uses import CALLS, RAISES, branch_of, is_inside, operator_of

_MOST_CONDITIONS, _MOST_STATEMENTS = 2, 8
"""Larger changes often have a condition that their tests leave open. Each condition also costs a run."""
_GRACE_SECONDS, _SLOWDOWN = 10.0, 5
_ONE_KIND = re.compile(r"isinstance\(([^,]+),.*|type\((.+)\) (?:is|==) (?!not).*|(.+) instanceof .*", re.S)


@dataclass(frozen=True)
class NarrowCondition:
    file: ChangedFile
    questions: Sequence[Node]
    """The parts of one condition that narrow it, in the order of the text."""

    def widened(self) -> File:
        """The file, with every value treated as the one that is asked for."""
        always, never = ("or True", "and False") if is_python(self.file.path) else ("|| true", "&& false")
        data = self.file.new.text.encode(errors="replace")
        for node in reversed(self.questions):
            # The question is still asked, since it may bind a name, and Go refuses an unused one.
            wider = f"({text_of(node)} {never if _excludes(node) else always})"
            data = data[: node.start_byte] + wider.encode() + data[node.end_byte :]
        return File(data)

    def finding(self) -> Finding:
        asks = shown(" and ".join(map(text_of, self.questions)))
        detail = f"`{asks}` keeps the change to inputs like the tests' own. They also pass if it applies to all."
        return self.file.suspect(self.questions[0], detail)


def candidates(code: AddedCode, reach: Reach) -> list[NarrowCondition]:
    """The new conditions of a small fix that few inputs meet, or that lead round the old code.

    There must be a sign that one is there to keep the old behaviour: the patch takes nothing away, or tests
    that were green come past it.
    """
    size = sum(len({*code.sources.statements(file.path).values()}) for file in code.files)
    if size > _MOST_STATEMENTS:
        return []
    conditions = [(file, node) for file in code.files for node in _conditions(file)]
    if len(conditions) > _MOST_CONDITIONS:
        return []
    found = []
    for file, condition in conditions:
        new = [each for each in _questions(condition) if _is_new(each, file)]
        narrow = [each for each in new if _is_narrow(each, condition, code)]
        if (
            (questions := narrow or (new if _returns_another_way(condition, file) else []))
            and reach.may_be_by_a_target(file.path, first_line(condition))
            and (code.only_adds or reach.is_by_another_test(file.path, condition))
            and not _refuses(condition)
        ):
            found.append(NarrowCondition(file, questions))
    return found


async def needless_conditions(
    conditions: Sequence[NarrowCondition], run: GateRun, executor: Executor
) -> list[Finding]:
    """Without its condition, code may do harm, so it runs only where it is isolated. It may also never end."""
    timeout = min(run.options.timeout, _GRACE_SECONDS + _SLOWDOWN * run.seconds)
    commands = [seen.command for seen in run.results if seen.report.outcomes or not seen.report.linter]
    options = replace(run.options, commands=commands, timeout=timeout, on_output=None, rewrite=False)
    for each in conditions if executor.sandbox.isolated and commands else ():
        wider = await executor.run({**run.sources.changes, each.file.path: each.widened()}, options)
        if _is_as_green(wider, run):
            return [each.finding()]
    return []


def _conditions(file: ChangedFile) -> list[Node]:
    """Those of old functions that ask something new."""
    found: list[Node] = []
    for node in file.nodes:
        branch = None if "case" in node.type or "arm" in node.type else branch_of(node)
        for each in branch.condition[-1:] if branch else [node] if _is_conjunction(node) else []:
            is_part = any(is_inside(each, outer) for outer in found)
            if not is_part and any(_is_new(question, file) for question in _questions(each)):
                found.append(each)
    return found


def _questions(node: Node) -> Iterator[Node]:
    """The parts of a condition that must all hold. In `not (a and b)`, they must for the exception to apply."""
    parts = [each for each in node.named_children if not each.is_extra]
    is_exception = operator_of(node) in ("not", "!") and parts[0].type == "parenthesized_expression"
    if node.type == "parenthesized_expression" or is_exception or _is_conjunction(node):
        for part in parts:
            yield from _questions(part)
    else:
        yield node


def _is_conjunction(node: Node) -> bool:
    return operator_of(node) in ("and", "&&")


def _is_new(question: Node, file: ChangedFile) -> bool:
    old = file.old_function(question) if file.starts_here(question) else None
    return old is not None and all(each.text != question.text for each in file.old_nodes)


def _is_narrow(question: Node, condition: Node, code: AddedCode) -> bool:
    """Whether it asks for a few values, or for one class."""
    if kind := _ONE_KIND.fullmatch(text_of(question)):
        # To ask for the class first is what makes the next question safe to ask.
        subject = kind[1] or kind[2] or kind[3]
        later = (each for each in _questions(condition) if each.start_byte > question.start_byte)
        return not any(subject in text_of(each) for each in later)
    return any(each.user == question and Comparison(each).is_narrow for each in code.literals)


def _excludes(question: Node) -> bool:
    """`if size != 3` singles out 3 as much as `if size == 3` does."""
    return operator_of(question).startswith(("!=", "not in"))


def _code_under(condition: Node) -> list[Node]:
    branch = branch_of(condition.parent) if condition.parent else None
    return list(walk(branch.body[0])) if branch and branch.body else []


def _refuses(condition: Node) -> bool:
    """If every input may as well be refused, the tests just have no valid one."""
    return any(each.type in RAISES for each in _code_under(condition))


def _returns_another_way(condition: Node, file: ChangedFile) -> bool:
    """Whether its branch returns a variant of a call that the old code goes on to return."""

    def returned(nodes: Iterable[Node]) -> set[str]:
        results = (each for node in nodes if node.type.startswith("return_") for each in walk(node))
        return {name for each in results if each.type in CALLS for name in names_in(each)} - {"self", "this"}

    old = file.old_function(condition)
    return old is not None and bool(returned(_code_under(condition)) & returned(walk(old)))


def _is_as_green(wider: GateRun, run: GateRun) -> bool:
    was_red = {seen.command for seen in run.results if seen.completed.exit_code and seen.report.outcomes}
    passed = (test for test, outcome in run.report.outcomes.items() if outcome == "passed")
    return all(wider.report.outcomes.get(test) == "passed" for test in passed) and all(
        seen.completed.exit_code == 0 or seen.command in was_red for seen in wider.results
    )
