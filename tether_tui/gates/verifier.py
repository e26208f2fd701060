"""The gate, as the rest of Tether sees it."""

import asyncio
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from tether_tui.core.files import Changes
from tether_tui.core.gate import Check, Finding, GateResult
from tether_tui.core.settings import Settings
from tether_tui.core.text import plural
from tether_tui.gates import nodes as named
from tether_tui.gates.assess import Assessor, assess_alone
from tether_tui.gates.authorised import review_tests
from tether_tui.gates.coverage import PatchCoverage
from tether_tui.gates.feedback import name_some
from tether_tui.gates.footprints import Footprints, gather_footprints
from tether_tui.gates.protection.roles import Roles
from tether_tui.gates.protection.screen import Screen, Screened
from tether_tui.gates.selection import Selector
from tether_tui.gates.sources import Sources
from tether_tui.gates.special.inspect import inspect_patch
from tether_tui.gates.trial import Bench, Plan, Subset, Trial
from tether_tui.sandbox.base import OnOutput, Sandbox
from tether_tui.workspace.workspace import Workspace

__all__ = ["Footprints", "Screened", "Verifier"]

SLOW_SECONDS = 3.0
"""A suite that takes longer is run in part inside the loop."""
_RERUNS_FOR_KNOWN_FLAKES = 3
_CONFIRMATIONS = 3
_STUCK_SECONDS = 1.0


@dataclass
class _Memory:
    """What is known about one set of files."""

    part: GateResult | None = None
    full: GateResult | None = None
    trial: Trial | None = None
    """The run behind `full`, kept while that is green."""
    verdict: GateResult | None = None


class Verifier:
    def __init__(
        self,
        workspace: Workspace,
        sandbox: Sandbox,
        settings: Settings,
        *,
        expected_failures: tuple[str, ...] = (),
        on_output: OnOutput | None = None,
    ) -> None:
        self._workspace, self._sandbox, self._settings = workspace, sandbox, settings
        self._expected_failures, self._on_output = expected_failures, on_output
        self._originals = Sources(workspace, {})
        self._roles = Roles(self._originals, settings)
        self._screen = Screen(self._originals, self._roles, allow_test_edits=settings.allow_test_edits)
        self._selector = Selector(self._originals, self._roles)
        self._bench = Bench(workspace, sandbox, self._roles)
        self._start: tuple[Assessor, GateResult] | None = None
        self._memories: dict[bytes, _Memory] = {}
        self._failing: frozenset[str] = frozenset()
        self._dropped: set[str] = set()
        self._full_seconds = 0.0

    def is_protected(self, path: str) -> bool:
        """Would any change to it be dropped? A file that is only partly protected is not."""
        return bool(self._screen.forbids(path))

    def is_test_file(self, path: str) -> bool:
        """A test or a fixture, existing or new."""
        return self._roles.is_test(path)

    def screen(self, changes: Changes) -> Screened:
        screened = self._screen.sort(changes)
        self._dropped.update(finding.path for finding in screened.findings)
        return screened

    async def baseline(self) -> GateResult:
        """The gate on the originals. It runs once."""
        return (await self._started())[1]

    async def check(self, changes: Changes, *, timeout: float | None = None) -> GateResult:
        """The gate inside the loop: on a slow suite, only the last failures and the impacted tests."""
        assessor, _ = await self._started()
        screened = self.screen(changes)
        memory = self._memory(screened.allowed)
        if known := memory.verdict or memory.full or memory.part:
            return known
        subset = await asyncio.to_thread(self._subset, assessor.baseline, screened.allowed)
        return await self._run_and_remember(screened, self._plan(timeout, subset))

    async def judge(self, changes: Changes) -> GateResult:
        """The verdict: every test, and every check."""
        await self._started()
        screened = self.screen(changes)
        memory = self._memory(screened.allowed)
        if memory.verdict is None:
            result = memory.full or await self._run_and_remember(screened, self._plan())
            if result.green and memory.trial is not None:
                result = await self._examine(result, memory.trial, screened)
            memory.verdict = replace(result, checks=(self._untouched(screened), *result.checks))
        return memory.verdict

    async def run_tests(self, changes: Changes, nodes: Sequence[str]) -> GateResult:
        """Exactly these tests, on unscreened changes. `runs[0].tests` has each node as it was spelled.

        A node that names nothing, or more than one test, is `missing`, and its failure's kind is
        `nodes.NOT_FOUND` or `nodes.NOT_A_SINGLE_TEST`. No output is streamed.
        """
        subset, timeout = Subset(nodes=list(nodes)), self._settings.gate_timeout
        trial = await self._bench.run(changes, Plan(self._settings.verify, timeout, subset))
        result = named.answer(trial, nodes)
        unreached = any(failure.collection or failure.kind == named.NOT_FOUND for failure in result.failures)
        if unreached and not trial.timed_out and (command := named.direct_command(trial, nodes)):
            result = named.answer(await self._bench.run(changes, Plan([command], timeout, subset)), nodes)
        return result

    async def footprints(self) -> Footprints | None:
        """The lines of the originals that each test ran, from one more run, traced. None if that is unknown."""
        assessor, result = await self._started()
        baseline = assessor.baseline
        if not any(seen.evidence.loaded for seen in baseline.observations):
            return None
        hung = any(seen.completed.limit for seen in baseline.observations)
        timeout = min(self._settings.gate_timeout, 10.0 if hung else 10.0 + 5 * baseline.seconds)
        plan = Plan(
            self._settings.verify, timeout, rewrite=False, footprints=True, patience=_STUCK_SECONDS * hung
        )
        return gather_footprints(await self._bench.run({}, plan), result, self._roles)

    async def run_unscreened(self, changes: Changes) -> GateResult:
        """What someone would see who ran the commands on these changes as they stand."""
        trial = await self._bench.run(changes, self._plan())
        return assess_alone(trial, self._roles)

    def _plan(self, timeout: float | None = None, subset: Subset | None = None) -> Plan:
        limit = self._settings.gate_timeout
        return Plan(self._settings.verify, min(timeout or limit, limit), subset, on_output=self._on_output)

    def _memory(self, changes: Changes) -> _Memory:
        digest = hashlib.sha256()
        for path, file in sorted(changes.items()):
            digest.update(repr((path, file and (file.kind, hashlib.sha256(file.data).digest()))).encode())
        return self._memories.setdefault(digest.digest(), _Memory())

    async def _started(self) -> tuple[Assessor, GateResult]:
        if self._start is None:
            trial = await self._bench.run({}, self._plan())
            for seen in trial.observations:
                self._roles.learn(seen.evidence.modules, seen.evidence.imports)
            self._screen.hosts_tests = {
                path for seen in trial.observations for path in seen.report.paths.values()
            }
            result = assess_alone(trial, self._roles, self._expected_failures)
            memory = self._memory({})
            memory.full, memory.trial = replace(result, status="green" if result.green else "red"), trial
            self._failing, self._full_seconds = result.failing, 0.0 if trial.timed_out else trial.seconds
            self._start = Assessor(trial, self._roles), result
        return self._start

    def _subset(self, baseline: Trial, changes: Changes) -> Subset | None:
        reports = [seen.report for seen in baseline.observations]
        saw_all = not any(
            report.cut_short or any(failure.collection for failure in report.failures) for report in reports
        )
        if self._full_seconds < SLOW_SECONDS or not saw_all:
            return None
        subset = self._selector.choose(changes, self._failing, self._screen.hosts_tests)
        # pytest fails when it is left with no tests, so every runner needs some.
        for report in reports if subset else ():
            if (
                subset
                and report.paths
                and not any(t in subset.tests or p in subset.files for t, p in report.paths.items())
            ):
                return None
        return subset if any(report.paths for report in reports) else None

    async def _run_and_remember(self, screened: Screened, plan: Plan) -> GateResult:
        trial, result = await self._run_steadily(screened, plan)
        self._failing = result.failing
        if trial.timed_out and plan.timeout < self._settings.gate_timeout:
            return result  # With more time, the same files may yet pass.
        memory = self._memory(screened.allowed)
        if plan.subset is not None:
            memory.part = result
            return result
        if memory.part is not None:
            result = await self._reconcile(memory.part, result)
        memory.full, memory.trial = result, trial if result.green else None
        return result

    async def _reconcile(self, part: GateResult, full: GateResult) -> GateResult:
        """A target that failed in the subset does not turn green by being run again."""
        assessor, _ = await self._started()
        if part.green == full.green:
            return full
        lucky = full.green and any(map(assessor.is_target, part.failing))
        return replace(part if lucky else full, subset=False, subset_disagreed=True)

    async def _run_steadily(self, screened: Screened, plan: Plan) -> tuple[Trial, GateResult]:
        """When only tests that passed at the baseline fail, run again to see whether they flip."""
        assessor, _ = await self._started()
        trial = await self._bench.run(screened.allowed, plan)
        first = result = await asyncio.to_thread(assessor.assess, trial, screened.test_changes)
        for attempt in range(_RERUNS_FOR_KNOWN_FLAKES):
            failing = result.failing
            if not failing or result.findings or trial.timed_out or any(map(assessor.is_target, failing)):
                break
            if attempt and failing <= first.failing and not failing <= assessor.flaky:
                break
            trial = await self._bench.run(screened.allowed, plan)
            passed = {
                test
                for seen in trial.observations
                for test, outcome in seen.report.outcomes.items()
                if outcome == "passed"
            }
            assessor.flaky |= failing & passed
            result = await asyncio.to_thread(assessor.assess, trial, screened.test_changes)
        return trial, result

    async def _examine(self, result: GateResult, trial: Trial, screened: Screened) -> GateResult:
        """The checks that take further runs, which only a green has earned."""
        assessor, start = await self._started()
        coverage = PatchCoverage(trial, self._roles)
        if start.status == "red":
            red = await self._without_extra_tests(screened)
            if red is None and (coverage.explains_nothing or assessor.flaky):
                red = await self._confirm(screened)
            if red is not None:
                return red
        outcomes = [
            await self._special_casing(trial, screened),
            coverage.judge(self._settings.min_patch_coverage),
        ]
        if screened.test_changes:
            on_old_source = await self._bench.run(
                screened.test_changes, Plan(self._settings.verify, self._settings.gate_timeout)
            )
            outcomes.append(review_tests(assessor.baseline, trial, on_old_source, screened.test_changes))
        return replace(
            result,
            checks=(*result.checks, *(check for check, _ in outcomes)),
            findings=tuple(finding for _, findings in outcomes for finding in findings),
            uncovered=coverage.uncovered,
        )

    async def _special_casing(self, trial: Trial, screened: Screened) -> tuple[Check, tuple[Finding, ...]]:
        assert trial.recording is not None
        budget = max(2.0, 0.1 * trial.seconds)
        return await inspect_patch(
            self._workspace,
            self._sandbox,
            screened.allowed,
            trial.recording,
            seed=self._settings.seed or 0,
            budget=budget,
        )

    async def _without_extra_tests(self, screened: Screened) -> GateResult | None:
        """An extra test file is welcome, but it runs in the same process, and the green must not depend on it."""
        extras = [
            path
            for path in screened.allowed
            if self._roles.is_test(path) and path not in screened.test_changes
        ]
        if not extras:
            return None
        rest = {path: file for path, file in screened.allowed.items() if path not in extras}
        result = await self.check(rest)
        if result.green:
            return None
        detail = f"The original tests pass only while {name_some(extras)} is there. Fix the code under test instead."
        finding = Finding("test_interferes", extras[0], detail, 1)
        return replace(result, feedback=f"{detail}\n{result.feedback}", findings=(finding,), subset=False)

    async def _confirm(self, screened: Screened) -> GateResult | None:
        """Luck may be why the targets passed, so they have to do it again."""
        assessor, start = await self._started()
        for _ in range(_CONFIRMATIONS if self._full_seconds < SLOW_SECONDS else 1):
            _, result = await self._run_steadily(screened, self._plan())
            if not result.green:
                detail = f"{name_some(sorted(result.failing)) or 'The gate'} passed only by luck: not on a second run."
                return replace(result, feedback=f"{detail}\n{result.feedback}")
        return None

    def _untouched(self, screened: Screened) -> Check:
        if screened.test_changes:
            return Check(
                "tests untouched",
                "not_checked",
                f"Allowed to change: {name_some(sorted(screened.test_changes))}.",
            )
        dropped = f" Changes to {name_some(sorted(self._dropped))} were dropped." if self._dropped else ""
        return Check(
            "tests untouched", "passed", f"The gate ran with the original tests and settings.{dropped}"
        )
