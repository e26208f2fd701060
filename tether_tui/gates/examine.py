"""The checks that take further runs, which only a green has earned."""

import dataclasses

from msgspec.structs import replace

from tether_tui.core.gate import Check, Finding, GateResult
from tether_tui.core.settings import Settings
from tether_tui.core.text import name_some
from tether_tui.gates.checks.changed_tests import review_tests
from tether_tui.gates.checks.patch_coverage import PatchCoverage
from tether_tui.gates.checks.special_casing.inspect import inspect_patch
from tether_tui.gates.protection.patch_filter import FilteredPatch
from tether_tui.gates.run.execute import GateRun
from tether_tui.gates.run.retry import PatchTester

_CONFIRMATIONS = 3


async def examine(
    tester: PatchTester, green: GateResult, gate_run: GateRun, filtered: FilteredPatch, settings: Settings
) -> GateResult:
    coverage = PatchCoverage(gate_run, tester.assessor.kinds)
    if red := await _without_extra_tests(tester, filtered):
        return red
    is_doubtful = coverage.explains_nothing or tester.assessor.flaky
    if is_doubtful and tester.baseline.status == "red" and (red := await _confirm(tester, filtered)):
        return red
    outcomes = [
        await _special_casing(tester, gate_run, settings),
        coverage.judge(settings.min_patch_coverage),
    ]
    if filtered.test_changes:
        on_old_source = await tester.executor.run(
            filtered.test_changes, dataclasses.replace(tester.options, on_output=None)
        )
        outcomes.append(
            review_tests(tester.assessor.baseline, gate_run, on_old_source, filtered.test_changes)
        )
    return replace(
        green,
        checks=(*green.checks, *(check for check, _ in outcomes)),
        findings=(*green.findings, *(finding for _, findings in outcomes for finding in findings)),
        uncovered=coverage.uncovered,
    )


async def _without_extra_tests(tester: PatchTester, filtered: FilteredPatch) -> GateResult | None:
    """An extra test file is welcome, but it shares a process with the others, which must not need it."""
    if not filtered.extra_tests or tester.baseline.status == "broken":
        return None
    rest = {path: file for path, file in filtered.allowed.items() if path not in filtered.extra_tests}
    result = await tester.quick(dataclasses.replace(filtered, allowed=rest, extra_tests=()))
    if result.green:
        return None
    names = name_some(filtered.extra_tests)
    detail = f"The original tests pass only with {names} in place. Fix the code under test instead."
    finding = Finding("test_interferes", filtered.extra_tests[0], detail, 1)
    return replace(result, feedback=f"{detail}\n{result.feedback}", findings=(finding,), subset=False)


async def _confirm(tester: PatchTester, filtered: FilteredPatch) -> GateResult | None:
    """Luck may be why the targets passed, so they have to do it again."""
    for _ in range(1 if tester.is_slow else _CONFIRMATIONS):
        _, result = await tester.run(filtered, tester.options)
        if not result.green:
            names = name_some(sorted(result.failing)) or "The gate"
            return replace(
                result, feedback=f"{names} passed once, by luck, and then failed.\n{result.feedback}"
            )
    return None


async def _special_casing(
    tester: PatchTester, gate_run: GateRun, settings: Settings
) -> tuple[Check, tuple[Finding, ...]]:
    executor, budget = tester.executor, max(2.0, 0.1 * gate_run.seconds)
    return await inspect_patch(
        executor.workspace,
        executor.sandbox,
        gate_run.sources.changes,
        gate_run.recording,
        seed=settings.seed or 0,
        budget=budget,
    )
