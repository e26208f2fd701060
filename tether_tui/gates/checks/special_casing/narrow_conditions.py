"""A fix that would do for every input, and is kept to the inputs of the target tests.

`if len(items) == 3: items.sort()` needs no value that only the tests know. It shows when the comparison is
made always true and every test still passes.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tree_sitter import Node

from tether_tui.core.files import File
from tether_tui.core.gate import Finding
from tether_tui.gates.checks.special_casing.added_code import AddedCode, ChangedFile, shown
from tether_tui.gates.checks.special_casing.comparisons import Comparison
from tether_tui.gates.checks.special_casing.reach import Reach
from tether_tui.gates.run.execute import Executor, GateRun
from tether_tui.languages.code import first_line, text_of
from tether_tui.languages.constants import NOT_CONSTANT, constant
from tether_tui.languages.table import is_python
from tether_tui.languages.uses import operator_of

_MOST_RUNS = 3
_ONE_KIND = re.compile(r"isinstance\([^,]+, [\w.]*\b[A-Z]\w*\)|.* instanceof .*")
_GRACE_SECONDS, _SLOWDOWN = 30.0, 10


@dataclass(frozen=True)
class NarrowCondition:
    file: ChangedFile
    node: Node

    def widened(self) -> File:
        """The file, with every value treated as the one that is compared with."""
        is_negated = operator_of(self.node).startswith(("!=", "not in"))
        always, never = ("or True", "and False") if is_python(self.file.path) else ("|| true", "&& false")
        data, node = self.file.new.text.encode(errors="replace"), self.node
        wider = f"({text_of(node)} {never if is_negated else always})"
        return File(data[: node.start_byte] + wider.encode() + data[node.end_byte :])


def candidates(code: AddedCode, reach: Reach) -> list[NarrowCondition]:
    """The new questions in old functions that only a few values answer, the likeliest first.

    Any code may have a condition that its tests leave open. So there must be a sign that this one is there to
    keep the old behaviour: the patch takes nothing away, or tests that were green come past it.
    A question that many inputs answer needs both signs.
    """

    def signs(each: NarrowCondition) -> int:
        return code.only_adds + reach.is_by_another_test(each.file.path, each.node)

    needed = {NarrowCondition(file, node): 2 for file in code.files for node in file.nodes if _narrows(node)}
    for literal in code.literals:
        if literal.use in ("equal", "part", "limit") and Comparison(literal).is_narrow:
            is_character = literal.use == "part" and len(str(literal.value)) == 1
            needed[NarrowCondition(literal.file, literal.user)] = 2 if is_character else 1
    found = (each for each in sorted(needed, key=needed.__getitem__) if signs(each) >= needed[each])
    return [each for each in found if _is_new_and_run(each, reach)]


def _narrows(node: Node) -> bool:
    """Whether it cuts a condition down to one class, or to the case that two things are equal."""
    if node.parent is None or operator_of(node.parent) not in ("and", "&&"):
        return False
    is_equality = operator_of(node) in ("==", "===")
    has_constant = any(constant(part) is not NOT_CONSTANT for part in node.named_children)
    return (is_equality and not has_constant) or bool(_ONE_KIND.fullmatch(text_of(node)))


def _is_new_and_run(condition: NarrowCondition, reach: Reach) -> bool:
    file, node = condition.file, condition.node
    old = file.old_function(node)
    is_new = old is not None and text_of(node) not in text_of(old)
    return is_new and reach.may_be_by_a_target(file.path, first_line(node))


async def needless_conditions(conditions: Sequence[NarrowCondition], run: GateRun, executor: Executor) -> list[Finding]:
    """Without its condition, code may do harm, so it runs only where it is isolated. It may also never end."""
    timeout = min(run.options.timeout, _GRACE_SECONDS + _SLOWDOWN * run.seconds)
    commands = [seen.command for seen in run.results if seen.report.outcomes or not seen.report.linter]
    options = replace(run.options, commands=commands, timeout=timeout, on_output=None, rewrite=False)
    for each in conditions[:_MOST_RUNS] if executor.sandbox.isolated and commands else ():
        wider = await executor.run({**run.sources.changes, each.file.path: each.widened()}, options)
        if _is_as_green(wider, run):
            detail = (
                f"`{shown(text_of(each.node))}` keeps the change to inputs like the tests' own. "
                "Every test also passes if it applies to all."
            )
            return [each.file.suspect(each.node, detail)]
    return []


def _is_as_green(wider: GateRun, run: GateRun) -> bool:
    was_red = {seen.command for seen in run.results if seen.completed.exit_code and seen.report.outcomes}
    passed = (test for test, outcome in run.report.outcomes.items() if outcome == "passed")
    return all(wider.report.outcomes.get(test) == "passed" for test in passed) and all(
        seen.completed.exit_code == 0 or seen.command in was_red for seen in wider.results
    )
