"""The gate, as the rest of Tether sees it."""

import dataclasses
from collections.abc import Sequence

from msgspec.structs import replace

from tether_tui.core.files import Changes
from tether_tui.core.gate import Finding, GateResult
from tether_tui.core.settings import Settings
from tether_tui.core.text import name_some
from tether_tui.gates.checks import changed_tests, tests_untouched
from tether_tui.gates.checks.patch_coverage import PatchCoverage
from tether_tui.gates.checks.special_casing.inspect import inspect_patch
from tether_tui.gates.protection.file_kinds import FileKinds
from tether_tui.gates.protection.patch_filter import FilteredPatch, PatchFilter
from tether_tui.gates.run.execute import Executor, GateRun, RunOptions
from tether_tui.gates.run.line_coverage import LineCoverage, trace_line_coverage
from tether_tui.gates.run.named_tests import run_nodes
from tether_tui.gates.run.retry import PatchTester
from tether_tui.gates.sources import Sources
from tether_tui.gates.verdict import Baseline, result_of, with_every_check
from tether_tui.sandbox.base import OnOutput, Sandbox
from tether_tui.workspace.workspace import Workspace

__all__ = ["FilteredPatch", "Gate", "LineCoverage"]

_CONFIRMATIONS = 3


class Gate:
    """`run` and `judge` filter the changes themselves, and first run the baseline if it has not run yet."""

    def __init__(
        self,
        workspace: Workspace,
        sandbox: Sandbox,
        settings: Settings,
        *,
        expected_failures: tuple[str, ...] = (),
        on_output: OnOutput | None = None,
    ) -> None:
        originals = Sources(workspace, {})
        self._settings, self._expected_failures = settings, expected_failures
        self._options = RunOptions(settings.verify, settings.gate_timeout, on_output=on_output)
        self._kinds = FileKinds(originals, settings)
        self._filter = PatchFilter(originals, self._kinds, allow_test_edits=settings.allow_test_edits)
        self._executor = Executor(workspace, sandbox, self._kinds)
        self._tester: PatchTester | None = None
        self._baseline: Baseline
        self._dropped: set[str] = set()

    def is_protected(self, path: str) -> bool:
        """Would any change to it be dropped? Not so for a file that is only partly protected."""
        return bool(self._filter.forbids(path))

    def is_test_file(self, path: str) -> bool:
        """A test or a fixture, existing or new."""
        return self._kinds.is_test(path)

    def ignored_hooks(self) -> list[str]:
        """Ignored files that the runner would load. They are in every tree, and never in a patch."""
        ignored = self._executor.workspace.originals.carried
        return sorted(path for path in ignored if self._kinds.of(path) in ("hook", "shadow", "config"))

    def filter_patch(self, changes: Changes) -> FilteredPatch:
        filtered = self._filter.sort(changes)
        self._dropped.update(finding.path for finding in filtered.findings)
        return filtered

    async def baseline(self) -> GateResult:
        """The gate on the originals. It runs once."""
        return (await self._start()).baseline

    async def run(self, changes: Changes, *, timeout: float | None = None) -> GateResult:
        """The gate inside the loop: on a slow suite, only the last failures and the impacted tests."""
        tester = await self._start()
        filtered = self.filter_patch(changes)
        return self._with_all_checks(await tester.quick(filtered, timeout), filtered)

    async def judge(self, changes: Changes) -> GateResult:
        """Every test and every check. The result can be red after a green `run`."""
        tester = await self._start()
        filtered = self.filter_patch(changes)
        memory = tester.memory(filtered.allowed)
        if memory.verdict is None:
            result = await tester.full(filtered)
            if memory.gate_run is not None:
                result = await self._check_green(result, memory.gate_run, filtered)
            memory.verdict = replace(self._with_all_checks(result, filtered), subset=False)
        return memory.verdict

    async def run_tests(self, changes: Changes, nodes: Sequence[str]) -> GateResult:
        """Exactly these tests, on unfiltered changes. `runs[0].tests` has each node as it was spelled.

        A node that names nothing, or more than one test, is `missing`, and the kind of its failure is
        `NOT_FOUND` or `NOT_A_SINGLE_TEST`. No output is streamed.
        """
        return await run_nodes(self._executor, self._options, changes, nodes)

    async def run_unfiltered(self, changes: Changes) -> GateResult:
        """What someone would see who ran the commands on these changes as they stand."""
        return result_of(await self._executor.run(changes, self._options), self._kinds)

    async def line_coverage(self) -> LineCoverage | None:
        """The lines of the originals that each test ran, from one more run. None if that is unknown."""
        await self._start()
        return await trace_line_coverage(self._executor, self._baseline.run, self._kinds)

    async def _start(self) -> PatchTester:
        if self._tester is None:
            run = await self._executor.run({}, self._options)
            for seen in run.results:
                self._kinds.learn(seen.probe.modules, seen.probe.imports, seen.report.paths.values())
            self._baseline = Baseline(run, self._kinds)
            result = result_of(run, self._kinds, self._expected_failures)
            self._tester = PatchTester(self._executor, self._baseline, result)
        return self._tester

    async def _check_green(self, green: GateResult, run: GateRun, patch: FilteredPatch) -> GateResult:
        """The checks that take further runs, and so are made only on a green."""
        executor, coverage = self._executor, PatchCoverage(run, self._kinds)
        if red := await self._without_extra_tests(patch):
            return red
        if (coverage.explains_nothing or self._baseline.flaky) and (red := await self._confirm(patch)):
            return red
        limits = {"seed": self._settings.seed or 0, "budget": max(2, 0.1 * run.seconds)}
        outcomes = [
            await inspect_patch(executor.workspace, executor.sandbox, patch.allowed, run.recording, **limits),  # type: ignore[arg-type]
            coverage.judge(self._settings.min_patch_coverage),
        ]
        if patch.test_changes:
            old = await executor.run(patch.test_changes, dataclasses.replace(self._options, on_output=None))
            outcomes.append(changed_tests.check(self._baseline.run, run, old, patch.test_changes))
        return replace(
            green,
            checks=(*green.checks, *(check for check, _ in outcomes)),
            findings=(*green.findings, *(finding for _, findings in outcomes for finding in findings)),
            uncovered=coverage.uncovered,
        )

    async def _without_extra_tests(self, patch: FilteredPatch) -> GateResult | None:
        """A new test file shares a process with the original tests, so they must also pass without it."""
        tester, extras = await self._start(), patch.extra_tests
        if not extras or tester.baseline.status == "broken":
            return None
        rest = {path: file for path, file in patch.allowed.items() if path not in extras}
        result = await tester.quick(dataclasses.replace(patch, allowed=rest, extra_tests=()))
        if result.green:
            return None
        detail = f"The original tests pass only with {name_some(extras)} in place."
        finding = Finding("test_interferes", extras[0], f"{detail} Fix the code under test instead.", 1)
        return replace(result, feedback=f"{finding.detail}\n{result.feedback}", findings=(finding,))

    async def _confirm(self, patch: FilteredPatch) -> GateResult | None:
        """The target tests may have passed by luck, so they have to pass again."""
        tester = await self._start()
        if tester.baseline.status != "red":
            return None
        for _ in range(1 if tester.is_slow else _CONFIRMATIONS):
            _, result = await tester.run(patch, self._options)
            if not result.green:
                names = name_some(sorted(result.failing)) or "The gate"
                feedback = f"{names} passed once, by luck, and then failed.\n{result.feedback}"
                return replace(result, feedback=feedback)
        return None

    def _with_all_checks(self, result: GateResult, patch: FilteredPatch) -> GateResult:
        return with_every_check(result, tests_untouched.check(patch, self._dropped))
