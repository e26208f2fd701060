"""Whether the tests that the writer submitted are good enough to be frozen."""

from collections.abc import Sequence

from tether_tui.core.files import Changes
from tether_tui.core.gate import Failure, GateResult
from tether_tui.core.text import one_line
from tether_tui.judge.checks.critic.mistakes import is_mistake_in_test
from tether_tui.judge.gate import Gate
from tether_tui.judge.run.named_tests import NOT_A_SINGLE_TEST, NOT_FOUND, run_tests

NODE_FORM = "Name single tests, like tests/test_a.py::test_b or tests/test_a.py::Class::test_b."


async def disqualify(gate: Gate, files: Changes, nodes: Sequence[str]) -> str:
    """Why these tests cannot be frozen, worded for their writer. Empty if they can."""
    if not any(files.values()):
        return "You have written no test. Write one with edit, then submit it."
    if not nodes:
        return f"nodes is empty. {NODE_FORM}"
    for node in nodes:
        first = await run_tests(gate.trials, files, [node])
        if problem := _problem(gate, node, first):
            return problem
        second = await run_tests(gate.trials, files, [node], attempt=1)
        if _signature(second) != _signature(first):
            return f"{node} gave another result on a second run. Make it the same every time."
    return ""


def _problem(gate: Gate, node: str, result: GateResult) -> str:
    if result.status == "broken":
        return f"{node} could not be run. {result.feedback}"
    failure = next(iter(result.failures), None)
    if failure is None:
        return f"{node} does not fail on the present code. It must fail because of the bug."
    if failure.kind in (NOT_FOUND, NOT_A_SINGLE_TEST):
        return f"{node}: {failure.message} {NODE_FORM}"
    if failure.collection:
        return f"{node} could not be loaded ({_brief(failure)}). It must load, and then fail on behaviour."
    if is_mistake_in_test(failure, gate.kinds):
        return f"{node} fails for a reason other than behaviour ({_brief(failure)})."
    return ""


def _signature(result: GateResult) -> object:
    return result.failing, [failure.kind for failure in result.failures]


def _brief(failure: Failure) -> str:
    return one_line(f"{failure.kind}: {failure.message}", 200)
