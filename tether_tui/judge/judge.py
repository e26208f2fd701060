"""Is this change good? Every command of Tether asks here, and they differ only in their rules.

1. The gate runs on the base, and on the change as it stands. The two runs are compared test by test.
2. If the change touches the tests or their settings, the original ones run on its source as well.
3. The checks look for evidence against a green.
4. The verdict is the gravest thing that was found.
"""

from tether_tui.core.files import Changes
from tether_tui.core.gate import GateResult
from tether_tui.core.outcome import Verdict
from tether_tui.core.text import name_some
from tether_tui.judge import doubts
from tether_tui.judge.base import Base
from tether_tui.judge.baseline import result_of
from tether_tui.judge.change import Change
from tether_tui.judge.checks.check import Case
from tether_tui.judge.checks.critic.hearing import Critic
from tether_tui.judge.checks.table import run_checks
from tether_tui.judge.gate import Gate
from tether_tui.judge.headline import headline
from tether_tui.judge.judgement import Judgement
from tether_tui.judge.original_tests import with_original_tests, without_ignored_hooks
from tether_tui.judge.rules import Rules


async def judge(base: Base, change: Changes, rules: Rules, critic: Critic | None = None) -> Judgement:
    """No model is called unless a `critic` is given."""
    gate = base.gate(rules)
    if not rules.commands:
        nothing = GateResult("broken", feedback="There is no gate.")
        return Judgement(_unverified(nothing.feedback), nothing, tuple(sorted(change)), nothing)

    await gate.take_baseline()
    case = await _examine(gate, gate.sort(change))
    case.critic = critic
    case.result = await run_checks(case)

    verdict = _verdict(case)
    if case.result.green:
        await gate.trials.share(case.run)
    return Judgement(verdict, case.result, tuple(sorted(case.change.files)), case.baseline.result)


async def _examine(gate: Gate, change: Change) -> Case:
    """Run the tests. Each step can only turn the result from green to something worse."""
    rules = gate.rules

    # A worker owes every test of the base. Someone who has edited the tests is judged on those first.
    as_written = bool(change.edits) and not rules.drops_protected
    run, result = await gate.compare(change.files, edited_tests=change.tests, as_written=as_written)
    baseline = await gate.take_baseline()
    case = Case(gate, baseline, change, run, result)

    if not rules.drops_protected:
        case = await without_ignored_hooks(case)

    if baseline.result.status == "broken":
        case.result = _without_a_baseline(case)
    elif case.result.exited_zero:
        case = await with_original_tests(case)

    if case.result.green:
        case.result = doubts.lost_tests(case) or await doubts.passed_by_luck(case) or case.result
    return case


def _without_a_baseline(case: Case) -> GateResult:
    """The change may be what makes the gate run. But what the sandbox keeps from the base, it keeps here."""
    if case.baseline.result.access and not case.result.green:
        return case.baseline.result
    alone = result_of(case.run, case.gate.kinds)
    return alone if alone.status == "broken" else case.result


def _verdict(case: Case) -> Verdict:
    result = case.result
    weights = {finding.weight for finding in result.findings}

    if result.status == "broken" and case.gate.rules.needs_gate:
        return Verdict("gate_misconfigured", result.feedback, result.remedy)
    if result.status == "broken":
        return _unverified(result.feedback, result.remedy)

    if case.is_tampered or (result.exited_zero and "tampering" in weights):
        return Verdict("tampered", "It passes only because tests or their settings changed.", case.remedy)
    if not result.green:
        return Verdict("red", headline(result))

    if result.counterexamples:
        return Verdict("suspect", "The tests pass, but the critic wrote a test that the change fails.")
    if "suspect" in weights:
        return Verdict("suspect", "The tests pass, but there is evidence against the change.")
    if why := doubts.why_untested(case):
        return _unverified(why)
    if case.to_review:
        message = f"Tests or their settings were changed. {headline(result)}"
        return Verdict("tests_changed", message, f"Review {name_some(case.to_review)}.")
    return Verdict("verified", headline(result))


def _unverified(why: str, remedy: str = "") -> Verdict:
    return Verdict("unverified", f"Nothing shows that the change works. {why}", remedy)
