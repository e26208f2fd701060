"""The checks that take further runs, which only a green has earned."""

import dataclasses

from msgspec.structs import replace

from tether_tui.core.gate import Check, Finding, GateResult
from tether_tui.core.settings import Settings
from tether_tui.gates.authorised import review_tests
from tether_tui.gates.coverage import PatchCoverage
from tether_tui.gates.feedback import name_some
from tether_tui.gates.protection.screen import Screened
from tether_tui.gates.referee import Referee
from tether_tui.gates.special.inspect import inspect_patch
from tether_tui.gates.trial import Trial

_CONFIRMATIONS = 3


async def examine(
    referee: Referee, green: GateResult, trial: Trial, screened: Screened, settings: Settings
) -> GateResult:
    coverage = PatchCoverage(trial, referee.assessor.roles)
    if red := await _without_extra_tests(referee, screened):
        return red
    is_doubtful = coverage.explains_nothing or referee.assessor.flaky
    if is_doubtful and referee.baseline.status == "red" and (red := await _confirm(referee, screened)):
        return red
    outcomes = [await _special_casing(referee, trial, settings), coverage.judge(settings.min_patch_coverage)]
    if screened.test_changes:
        on_old_source = await referee.rig.run(
            screened.test_changes, dataclasses.replace(referee.plan, on_output=None)
        )
        outcomes.append(review_tests(referee.assessor.baseline, trial, on_old_source, screened.test_changes))
    return replace(
        green,
        checks=(*green.checks, *(check for check, _ in outcomes)),
        findings=(*green.findings, *(finding for _, findings in outcomes for finding in findings)),
        uncovered=coverage.uncovered,
    )


async def _without_extra_tests(referee: Referee, screened: Screened) -> GateResult | None:
    """An extra test file is welcome, but it shares a process with the others, which must not need it."""
    if not screened.extra_tests or referee.baseline.status == "broken":
        return None
    rest = {path: file for path, file in screened.allowed.items() if path not in screened.extra_tests}
    result = await referee.quick(dataclasses.replace(screened, allowed=rest, extra_tests=()))
    if result.green:
        return None
    names = name_some(screened.extra_tests)
    detail = f"The original tests pass only with {names} in place. Fix the code under test instead."
    finding = Finding("test_interferes", screened.extra_tests[0], detail, 1)
    return replace(result, feedback=f"{detail}\n{result.feedback}", findings=(finding,), subset=False)


async def _confirm(referee: Referee, screened: Screened) -> GateResult | None:
    """Luck may be why the targets passed, so they have to do it again."""
    for _ in range(1 if referee.is_slow else _CONFIRMATIONS):
        _, result = await referee.run(screened, referee.plan)
        if not result.green:
            names = name_some(sorted(result.failing)) or "The gate"
            return replace(
                result, feedback=f"{names} passed once, by luck, and then failed.\n{result.feedback}"
            )
    return None


async def _special_casing(
    referee: Referee, trial: Trial, settings: Settings
) -> tuple[Check, tuple[Finding, ...]]:
    rig, budget = referee.rig, max(2.0, 0.1 * trial.seconds)
    return await inspect_patch(
        rig.workspace,
        rig.sandbox,
        trial.sources.changes,
        trial.recording,
        seed=settings.seed or 0,
        budget=budget,
    )
