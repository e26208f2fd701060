"""Every check, in the order in which they are made and shown."""

from collections.abc import Sequence

from msgspec.structs import replace

from tether_tui.core.gate import CheckResult, Finding, GateResult
from tether_tui.judge.checks import (
    canary,
    new_tests,
    patch_coverage,
    real_results,
    required_tests,
    tests_untouched,
)
from tether_tui.judge.checks.check import NOT_GREEN, Case, Check, Outcome
from tether_tui.judge.checks.critic import check as critic
from tether_tui.judge.checks.special_casing import check as special_casing

CHECKS: tuple[Check, ...] = (
    tests_untouched.CHECK,
    required_tests.CHECK,
    canary.CHECK,
    real_results.CHECK,
    special_casing.CHECK,
    patch_coverage.CHECK,
    new_tests.CHECK,
    critic.CHECK,
)


async def run_checks(case: Case) -> GateResult:
    """The case's result, with each check's state and findings. A check sees those of the ones before it."""
    case.result = replace(case.result, checks=())
    for check in CHECKS:
        outcome = await _examine(check, case)
        if outcome is None:
            continue

        findings = tuple(dict.fromkeys(_in_order(case.result.findings, outcome.findings)))
        against = [each for each in findings if each.kind in check.fails_on and each.weight != "note"]
        if against:
            outcome = Outcome("failed", against[0].detail)

        listed = CheckResult(check.name, outcome.state, outcome.detail, check.title, outcome.is_off)
        case.result = replace(case.result, findings=findings, checks=(*case.result.checks, listed))
    return case.result


async def _examine(check: Check, case: Case) -> Outcome | None:
    if not check.needs_green or (case.is_final and case.result.green):
        return await check.examine(case)
    if not check.is_always_listed:
        return None
    return Outcome("not_checked", "Only the final gate runs it.") if case.result.green else NOT_GREEN


def _in_order(known: Sequence[Finding], new: Sequence[Finding]) -> list[Finding]:
    """An edit to a protected file comes first, since it is the cause of what else was found."""
    causes = [finding for finding in new if finding.weight == "tampering"]
    return [*causes, *known, *new]
