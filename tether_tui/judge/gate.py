"""The gate, as the rest of Tether sees it."""

import asyncio
import dataclasses
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from tether_tui.core.files import Changes
from tether_tui.core.gate import Check, Finding, GateResult
from tether_tui.core.settings import Settings
from tether_tui.core.text import name_some
from tether_tui.judge.checks import new_tests, tests_untouched
from tether_tui.judge.checks.edited_tests import EditedTests
from tether_tui.judge.checks.patch_coverage import PatchCoverage
from tether_tui.judge.checks.special_casing.check import FINDINGS, SpecialCasing
from tether_tui.judge.checks.special_casing.narrow_conditions import needless_conditions
from tether_tui.judge.checks.special_casing.suppressions import needed_suppressions
from tether_tui.judge.protection.file_kinds import FileKinds
from tether_tui.judge.protection.patch_filter import FilteredPatch, PatchFilter, TestEdits
from tether_tui.judge.run.environment import explain_environment
from tether_tui.judge.run.execute import Executor, GateRun, RunOptions, Subset
from tether_tui.judge.run.line_coverage import LineCoverage, trace_line_coverage
from tether_tui.judge.run.named_tests import run_nodes
from tether_tui.judge.run.retry import PatchTester
from tether_tui.judge.runners.report import Report
from tether_tui.judge.saved_baseline import load_baseline, save_baseline
from tether_tui.judge.sources import Sources
from tether_tui.judge.verdict import Baseline, red_in, result_of
from tether_tui.sandbox.base import OnOutput, Sandbox
from tether_tui.workspace.workspace import Workspace

__all__ = ["FilteredPatch", "Gate", "LineCoverage"]

_CONFIRMATIONS = 3


class Gate:
    """`run` and `judge` filter the changes themselves, and first run the baseline if it has not run yet.

    `baseline_file` keeps the baseline's run for a later gate on the same originals and settings. With
    `known_failures`, a test that failed at the baseline may go on failing.
    """

    def __init__(
        self,
        workspace: Workspace,
        sandbox: Sandbox,
        settings: Settings,
        *,
        expected_failures: tuple[str, ...] = (),
        on_output: OnOutput | None = None,
        baseline_file: Path | None = None,
        known_failures: bool = False,
    ) -> None:
        self.settings, self.originals = settings, Sources(workspace, {})
        self.options = RunOptions(settings.verify, settings.gate_timeout, on_output=on_output)
        self.kinds = FileKinds(self.originals, settings)
        self.executor = Executor(workspace, sandbox, self.kinds)
        self.comparison: Baseline
        """There once the baseline has run."""
        edits: TestEdits = "additions" if settings.allow_green else "none"
        self._filter = PatchFilter(self.originals, self.kinds, "any" if settings.allow_test_edits else edits)
        self._expected_failures, self._known_failures = expected_failures, known_failures
        self._baseline_file = baseline_file
        self._tester: PatchTester | None = None
        self._dropped: set[str] = set()

    def is_protected(self, path: str) -> bool:
        """Would any change to it be dropped? Not so for a file that is only partly protected."""
        return bool(self._filter.forbids(path))

    def is_test_file(self, path: str) -> bool:
        """A test or a fixture, existing or new."""
        return self.kinds.is_test(path)

    def ignored_hooks(self) -> list[str]:
        """Ignored files that the runner would load. They are in every tree, and never in a patch."""
        ignored = self.executor.workspace.originals.carried
        return sorted(path for path in ignored if self.kinds.of(path) in ("hook", "shadow", "config"))

    def filter_patch(self, changes: Changes) -> FilteredPatch:
        filtered = self._filter.sort(changes)
        self._dropped.update(finding.path for finding in filtered.findings)
        return filtered

    async def baseline(self) -> GateResult:
        """The gate on the originals. It runs once."""
        return (await self.tester()).baseline

    @property
    def baseline_run(self) -> GateRun:
        return self.comparison.run

    async def run(self, changes: Changes, *, timeout: float | None = None) -> GateResult:
        """The gate inside the loop: on a slow suite, only the last failures and the impacted tests."""
        tester, patch = await self.tester(), self.filter_patch(changes)
        return (await tester.quick(patch, timeout)).with_checks(tests_untouched.check(patch, self._dropped))

    async def judge(self, changes: Changes) -> GateResult:
        """Every test and every check. The result can be red after a green `run`."""
        tester, patch = await self.tester(), self.filter_patch(changes)
        memory = tester.memory(patch.allowed)
        if memory.verdict is None:
            result = await tester.full(patch)
            if memory.gate_run is not None:
                red = await self._without_extra_tests(patch)
                result = red or await self.check_green(result, memory.gate_run, patch)
            memory.verdict = replace(result, subset=False).with_checks(
                tests_untouched.check(patch, self._dropped)
            )
        return memory.verdict

    def passed_tests(self, changes: Changes) -> frozenset[str]:
        """The tests that passed when `judge` found these changes green."""
        run = self._tester.memory(self.filter_patch(changes).allowed).gate_run if self._tester else None
        outcomes = run.report.outcomes if run else {}
        return frozenset(test for test, outcome in outcomes.items() if outcome == "passed")

    async def run_tests(self, changes: Changes, nodes: Sequence[str]) -> GateResult:
        """Exactly these tests, on unfiltered changes. `runs[0].tests` has each node as it was spelled.

        A node that names nothing, or more than one test, is `missing`, and the kind of its failure is
        `NOT_FOUND` or `NOT_A_SINGLE_TEST`. No output is streamed.
        """
        return await run_nodes(self.executor, self.options, changes, nodes)

    async def run_unfiltered(self, changes: Changes, files: Sequence[str] = ()) -> GateResult:
        """What someone would see who ran the commands on these changes, or only the tests in `files`."""
        some = dataclasses.replace(self.options, subset=Subset(files=files), rewrite=False)
        return result_of(await self.executor.run(changes, some if files else self.options), self.kinds)

    async def run_on_old_source(self, test_changes: Changes) -> Report:
        """The changed tests, without the change to the source."""
        tests = self._filter.split(test_changes)[1]
        subset = Subset(files=sorted(tests)) if all(self.kinds.of(path) == "test" for path in tests) else None
        options = dataclasses.replace(self.options, subset=subset, on_output=None, rewrite=False)
        return (await self.executor.run(tests, options)).report

    async def line_coverage(self) -> LineCoverage | None:
        """The lines of the originals that each test ran, from one more run. None if that is unknown."""
        await self.tester()
        return await trace_line_coverage(self.executor, self.baseline_run, self.kinds)

    async def tester(self) -> PatchTester:
        if self._tester is None:
            run = load_baseline(self._baseline_file, self.originals, self.options)
            run = run or await self.executor.run({}, self.options)
            for seen in run.results:
                self.kinds.learn(seen.probe.modules, seen.probe.imports, seen.report.paths.values())
            result = result_of(run, self.kinds, self._expected_failures)
            result = await explain_environment(result, run, self.executor.sandbox, self.settings)
            if self._baseline_file and result.status != "broken":
                save_baseline(self._baseline_file, run)
            known = red_in(run) if self._known_failures and result.status == "red" else set()
            self.comparison = Baseline(run, self.kinds, known)
            self._tester = PatchTester(self.executor, self.comparison, result)
        return self._tester

    async def check_green(
        self, green: GateResult, run: GateRun, patch: FilteredPatch, *, as_written: bool = False
    ) -> GateResult:
        """The checks that are made only on a green. Some take further runs."""
        coverage = PatchCoverage(run, self.kinds)
        may_be_luck = not as_written and (coverage.explains_nothing or self.comparison.flaky)
        if may_be_luck and (red := await self._confirm(patch)):
            return red
        outcomes = [await self._special_casing(run), coverage.judge(self.settings.min_patch_coverage)]
        tests = patch.test_changes
        if self._filter.test_edits == "additions" and not as_written:
            tests = {path: patch.allowed[path] for path in patch.extra_tests}
        if tests:
            edits = await asyncio.to_thread(EditedTests, run.sources, tests)
            old = await self.run_on_old_source(tests)
            outcomes.append(new_tests.check(edits, self.baseline_run.report, run.report, old))
        findings = (*green.findings, *(finding for _, findings in outcomes for finding in findings))
        result = replace(green, findings=findings, uncovered=coverage.uncovered)
        return result.with_checks(tests_untouched.check(patch), *(check for check, _ in outcomes))

    @staticmethod
    def interference(patch: FilteredPatch) -> Finding:
        detail = (
            f"The original tests pass only with the new tests in {name_some(patch.extra_tests)} in place."
        )
        return Finding(
            "test_interferes", patch.extra_tests[0], f"{detail} Fix the code under test instead.", 1
        )

    async def _special_casing(self, run: GateRun) -> tuple[Check, Sequence[Finding]]:
        special_casing = await asyncio.to_thread(SpecialCasing, self.baseline_run, run, self.kinds)
        check, findings = await asyncio.to_thread(special_casing.judge)
        if not findings and (narrow := await asyncio.to_thread(special_casing.narrow_conditions)):
            # Without its condition, code may do harm.
            if self.executor.sandbox.isolated:
                findings = await needless_conditions(narrow, run, self.executor)
            else:
                check = Check(check.name, "not_checked", "Trying a new condition takes an isolated sandbox.")
        findings += await needed_suppressions(
            special_casing.code, run, self.executor, self.kinds.invoked.words
        )
        return check.unless(findings, FINDINGS), findings

    async def _without_extra_tests(self, patch: FilteredPatch) -> GateResult | None:
        """New tests share a process with the original ones, so those must also pass without them."""
        tester = await self.tester()
        if not patch.extra_tests or tester.baseline.status == "broken":
            return None
        result = await tester.quick(FilteredPatch(self._filter.split(patch.allowed)[0]))
        if result.green:
            return None
        finding = self.interference(patch)
        return replace(result, feedback=f"{finding.detail}\n{result.feedback}", findings=(finding,))

    async def _confirm(self, patch: FilteredPatch) -> GateResult | None:
        """The target tests may have passed by luck, so they have to pass again."""
        tester = await self.tester()
        if tester.baseline.status != "red" or self._known_failures:
            return None
        for _ in range(1 if tester.is_slow else _CONFIRMATIONS):
            _, result = await tester.run(patch, self.options)
            if not result.green:
                names = name_some(sorted(result.failing)) or "The gate"
                feedback = f"{names} passed once, by luck, and then failed.\n{result.feedback}"
                return replace(result, feedback=feedback)
        return None
