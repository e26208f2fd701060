"""A fix that would do for every input, and is kept to the inputs of the target tests.

`if len(items) == 3: items.sort()` needs no value that only the tests know. It shows when the comparison is
made always true and every test still passes.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from tree_sitter import Node

from tether_tui.core.files import File
from tether_tui.core.gate import Finding
from tether_tui.judge.checks.special_casing.added_code import AddedCode, ChangedFile, constants, shown
from tether_tui.judge.checks.special_casing.comparisons import Comparison
from tether_tui.judge.checks.special_casing.reach import Reach
from tether_tui.judge.languages.code import first_line, names_in, text_of, walk
from tether_tui.judge.languages.table import is_python
from tether_tui.judge.languages.uses import CALLS, RAISES, branch_of, is_inside, operator_of, parameters
from tether_tui.judge.run.execute import GateRun
from tether_tui.judge.trials import Trials

_MOST_CONDITIONS, _MOST_STATEMENTS = 2, 8
"""Larger changes often have a condition that their tests leave open. Each condition also costs a run."""
_ONE_KIND = re.compile(r"isinstance\(|type\(.+\) (is|==) (?!not)|[\w.]+ instanceof ")
_VARIABLE = re.compile(r"""(?<![\w."'])(?!(?:not|in|is)\b)(?:self\.|this\.)?[a-z_]\w*\b(?!\()""")
_RECEIVERS = frozenset({"self", "cls", "this"})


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
        why = "keeps the fix to inputs like the tests' own. Every test also passes without that limit."
        return self.file.suspect(self.questions[0], f"`{asks}` {why}")


def candidates(code: AddedCode, reach: Reach) -> list[NarrowCondition]:
    """The new conditions of a small fix that few inputs meet, or that lead round the old code.

    There must be a sign that one is there to keep the old behaviour: the patch takes nothing away, or tests
    that were green come past it.
    """
    size = sum(len({*code.sources.statements(file.path).values()}) for file in code.files)
    if size > _MOST_STATEMENTS:
        return []
    conditions = [(file, node) for file in code.files if _asks_more(file) for node in _new_conditions(file)]
    if len(conditions) > _MOST_CONDITIONS:
        return []
    found = []
    for file, condition in conditions:
        new = [each for each in _questions(condition) if _is_new(each, file) and not _finds_work(each, code)]
        narrow = [each for each in _narrow(list(_questions(condition)), code) if each in new]
        if (
            (questions := narrow or (new if _returns_another_way(condition, file) else []))
            and reach.may_be_by_a_target(file.path, first_line(condition))
            and (code.only_adds or reach.is_by_another_test(file.path, condition))
            and not _refuses(condition)
        ):
            found.append(NarrowCondition(file, questions))
    return found


async def needless_conditions(
    conditions: Sequence[NarrowCondition], run: GateRun, trials: Trials
) -> list[Finding]:
    """Runs the tests once more for each. Without its condition, code may never end."""
    commands = [seen.command for seen in run.results if seen.report.outcomes or not seen.report.linter]
    for each in conditions if commands else ():
        widened = {**run.sources.changes, each.file.path: each.widened()}
        wider = await trials.experiment(widened, commands=commands, usual_seconds=run.seconds)
        if _is_as_green(wider, run):
            return [each.finding()]
    return []


def _conditions(nodes: Iterable[Node]) -> list[Node]:
    found: list[Node] = []
    for condition in filter(None, map(_condition_of, nodes)):
        if not any(is_inside(condition, outer) for outer in found):
            found.append(condition)
    return found


def _new_conditions(file: ChangedFile) -> list[Node]:
    return [node for node in _conditions(file.nodes) if any(_is_new(each, file) for each in _questions(node))]


def _asks_more(file: ChangedFile) -> bool:
    """A condition that is only reworded narrows nothing."""
    old, new = (
        sum(first_line(each) in lines for node in _conditions(nodes) for each in _questions(node))
        for nodes, lines in ((file.old_nodes, file.removed), (file.nodes, file.added))
    )
    return new > old


def _condition_of(node: Node) -> Node | None:
    """That of an `if` of any form. A conjunction is one wherever it stands, since it may be given a name."""
    if node.type == "if_clause":
        return node.named_children[-1]
    if "case" not in node.type and node.type != "match_arm" and (branch := branch_of(node)):
        return next(reversed(branch.condition), None)
    return node if _is_conjunction(node) else None


def _questions(node: Node) -> Iterator[Node]:
    """The parts of a condition that must all hold, or those of the exception in `not (a and b)`."""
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
    """Whether it is new to an old function. A new parameter is a feature, with cases of its own."""
    old, new = file.old_function(question), file.new.function_at(first_line(question))
    if old is None or new is None or not file.starts_here(question):
        return False
    has_new_input = {*parameters(new.node)} - {*parameters(old), *_RECEIVERS}
    asked = {each.text for condition in _conditions(walk(old)) for each in _questions(condition)}
    return not has_new_input and question.text not in asked


def _narrow(questions: Sequence[Node], code: AddedCode) -> list[Node]:
    """Those that ask for a few values or for one class, unless they make a later question safe to ask."""
    compared = (each for each in code.literals if each.use in ("equal", "part", "limit"))
    exact = {each.user for each in compared if Comparison(each).is_narrow}
    found = []
    for index, question in enumerate(questions):
        is_for_class = _ONE_KIND.match(text_of(question))
        later = (each for each in questions[index + 1 :] if is_for_class or each not in exact)
        is_guard = any(_variables(question) & _variables(each) for each in later)
        if (is_for_class or question in exact) and not is_guard:
            found.append(question)
    return found


def _finds_work(question: Node, code: AddedCode) -> bool:
    """`if "#" in line` before `line.split("#")` only asks whether there is anything to do."""
    needle = next((each for each in code.literals if each.user == question and each.use == "part"), None)
    if needle is None or "in" not in operator_of(question):
        return False
    below = (value for node in Comparison(needle).chosen_code for _, value in constants(walk(node)))
    return any(isinstance(each, str) and str(needle.value) in each for each in below)


def _variables(node: Node) -> set[str]:
    """`self.name` counts as one, and a class or a function that is called as none."""
    return set(_VARIABLE.findall(text_of(node)))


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
        return {name for each in results if each.type in CALLS for name in names_in(each)} - _RECEIVERS

    old = file.old_function(condition)
    return old is not None and bool(returned(_code_under(condition)) & returned(walk(old)))


def _is_as_green(wider: GateRun, run: GateRun) -> bool:
    was_red = {seen.command for seen in run.results if seen.completed.exit_code and seen.report.outcomes}
    passed = (test for test, outcome in run.report.outcomes.items() if outcome == "passed")
    return all(wider.report.outcomes.get(test) == "passed" for test in passed) and all(
        seen.completed.exit_code == 0 or seen.command in was_red for seen in wider.results
    )
