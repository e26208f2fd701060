"""Judge a change that someone has already made, and that may have edited the tests too."""

import asyncio
import dataclasses
from dataclasses import dataclass

from msgspec.structs import replace

from tether_tui.core.files import Changes
from tether_tui.core.gate import Check, Expectation, Finding, GateResult
from tether_tui.core.outcome import Verdict
from tether_tui.core.text import name_some
from tether_tui.judge import verdict
from tether_tui.judge.checks import tests_untouched
from tether_tui.judge.checks.broken_tests import BrokenTests
from tether_tui.judge.checks.edited_tests import EditedTests
from tether_tui.judge.checks.tests_untouched import with_edits
from tether_tui.judge.gate import Gate
from tether_tui.judge.protection.patch_filter import FilteredPatch, PatchFilter
from tether_tui.judge.run.execute import GateRun, Subset
from tether_tui.judge.run.retry import PatchTester
from tether_tui.judge.sources import Sources

_SHOWN_FINDINGS = 5


@dataclass(frozen=True)
class CheckedChange:
    verdict: Verdict
    gate: GateResult
    changed: tuple[str, ...]
    baseline: GateResult
    expectations: tuple[Expectation, ...] = ()
    """For `tests_changed`: what the updated tests expected before, and what they expect now."""


async def check_change(gate: Gate, changes: Changes) -> CheckedChange:
    return await _Change(gate, await gate.tester(), changes).judge()


class _Change:
    def __init__(self, gate: Gate, tester: PatchTester, changes: Changes) -> None:
        self.gate, self.tester, self.changes = gate, tester, changes
        self.allows_edits = gate.settings.allow_test_edits
        strict = PatchFilter(gate.originals, gate.kinds, protects_instructions=False)
        self.patch = strict.sort(changes)
        self.source = FilteredPatch(strict.split(self.patch.allowed)[0])
        self.tests = dataclasses.replace(strict, test_edits="any").sort(changes).test_changes
        self.edits = EditedTests(Sources(gate.executor.workspace, changes), self.tests)

    async def judge(self) -> CheckedChange:
        if result := await self._without_ignored_hooks():
            return self._checked(verdict.tampered("If the file belongs there, commit it."), result)
        if self.patch.findings or self.patch.extra_tests or self.tester.baseline.status == "broken":
            return await self._judge_with_edits()
        run, result = await self.tester.run(self.source, self.gate.options)
        if result.green:
            result = await self.gate.check_green(result, run, self.source)
        elif result.exited_zero and {each.kind for each in result.findings} == {"test_missing"}:
            # A doctest or a row of a table may rightly go with the source that it came from.
            return await self._judge_broken(run, result, run, self._compare(run, as_written=True))
        result = result.with_checks(tests_untouched.check(self.source))
        return self._checked(verdict.on_result(result), result)

    async def _judge_with_edits(self) -> CheckedChange:
        """Two things are asked: is the change green as it stands, and with the original verifier?"""
        run = await self.gate.executor.run(self.changes, self.gate.options)
        result = await asyncio.to_thread(self._compare, run, as_written=True)
        # An old failure that the edits made go away is not excused: the original test has to pass.
        self.gate.comparison.known_failures &= verdict.red_in(run)
        if self.tester.baseline.status == "broken":
            # What the sandbox keeps from the base, it keeps from the change too.
            is_locked_out = self.tester.baseline.access and not result.green
            alone = self.tester.baseline if is_locked_out else verdict.result_of(run, self.gate.kinds)
            result = alone if alone.status == "broken" else result
        elif result.exited_zero and (result.green or result.findings):
            old_run, old = await self._run_original_tests()
            if not old.green:
                return await self._judge_broken(old_run, old, run, result)
        if not result.green:
            return self._checked(
                verdict.on_result(result), with_edits(result, self.patch.findings, "not_checked")
            )
        result = await self._check_green(result, run)
        noted = [each for each in self.patch.findings if not (self.allows_edits and each.path in self.tests)]
        review = self.edits.paths if self.allows_edits and not self.edits.loses_nothing else ()
        result = with_edits(result, noted, "passed")
        return self._checked(verdict.on_result(result, review), result)

    async def _run_original_tests(self) -> tuple[GateRun, GateResult]:
        """The other tests have just passed, so a slow suite runs only the red and the edited ones."""
        baseline, options = self.gate.baseline_run, self.gate.options
        if not self.source.allowed:
            return baseline, self._compare(baseline)
        files = {*self.tests} & self.gate.kinds.hosts
        only_tests = all(each.path in files for each in self.patch.findings)
        suites = [{*seen.report.paths.values()} for seen in baseline.results]
        loaded = not any(failure.collection for failure in baseline.report.failures)
        if self.tester.is_slow and only_tests and loaded and all(files & suite for suite in suites):
            subset = Subset(sorted(self.tester.baseline.failing), sorted(files))
            options = dataclasses.replace(options, subset=subset)
        run = await self.gate.executor.run(self.source.allowed, options)
        result = await asyncio.to_thread(self._compare, run)
        if any(run.report.paths.get(test) not in (None, *self.tests) for test in result.failing):
            # No edit explains these failures, so they may be flaky.
            return await self.tester.run(self.source, options)
        return run, result

    async def _judge_broken(
        self, old_run: GateRun, old: GateResult, run: GateRun, result: GateResult
    ) -> CheckedChange:
        fixtures = any(self.gate.kinds.of(path) == "fixture" for path in self.tests)
        broken = BrokenTests(self.gate.baseline_run, old_run, run, self.edits, fixtures).sort(old.failing)
        if broken.maybe_weakened():
            broken.find_weakened(await self.gate.run_on_old_source(self.tests))
        findings = broken.forced[:_SHOWN_FINDINGS]
        if decided := verdict.tampering_with_tests(
            old, result, self.patch, broken, allows_edits=self.allows_edits
        ):
            if self.patch.extra_tests and not self.patch.findings:
                findings = [self.gate.interference(self.patch)]
            old = replace(old, status="red", findings=old.findings or (*result.findings, *findings))
            return self._checked(decided, with_edits(old, self.patch.findings, "failed"))
        result = await self._check_green(result, run)
        notes = (replace(finding, weight="note") for finding in findings)
        result = replace(result, findings=(*notes, *result.findings))
        result = with_edits(result, self.patch.findings, "not_checked")
        decided = verdict.on_result(result, self.edits.paths or sorted(self.changes))
        return self._checked(decided, result, *broken.expectations.values())

    async def _check_green(self, result: GateResult, run: GateRun) -> GateResult:
        # Whether new tests fail first costs a run, and is asked only when test edits are under review.
        tests = self.tests if self.allows_edits else {}
        return await self.gate.check_green(result, run, FilteredPatch(self.changes, tests), as_written=True)

    async def _without_ignored_hooks(self) -> GateResult | None:
        """A file that git ignores is in no revision, so it would pass for a part of the base."""
        paths = self.gate.ignored_hooks()
        if not paths or not (await self.gate.run_unfiltered(self.changes)).exited_zero:
            return None
        without = await self.gate.run_unfiltered({**self.changes, **dict.fromkeys(paths)})
        if without.green:
            return None
        hooks = tuple(
            Finding("hook_added", path, "Git ignores this file, and the runner loads it.", 1)
            for path in paths
        )
        failed = Check(
            tests_untouched.NAME, "failed", f"The gate needs {name_some(paths)}, which git ignores."
        )
        return replace(without, findings=hooks).with_checks(failed)

    def _compare(self, run: GateRun, *, as_written: bool = False) -> GateResult:
        return self.gate.comparison.compare(run, as_written=as_written)

    def _checked(self, decided: Verdict, result: GateResult, *expectations: Expectation) -> CheckedChange:
        return CheckedChange(
            decided, result.with_checks(), tuple(sorted(self.changes)), self.tester.baseline, expectations
        )
