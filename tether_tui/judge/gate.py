"""A base under one set of rules: what is protected, how its tests stand, and how they stand on a change."""

import asyncio
from collections.abc import Collection, Set
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from tether_tui.core.files import Changes
from tether_tui.core.gate import GateResult
from tether_tui.judge.baseline import Baseline, result_of
from tether_tui.judge.change import Change
from tether_tui.judge.checks.check import Case
from tether_tui.judge.checks.table import run_checks
from tether_tui.judge.known_failures import known_failures, red_names
from tether_tui.judge.protection.file_kinds import FileKinds
from tether_tui.judge.protection.patch_filter import FilteredPatch, PatchFilter
from tether_tui.judge.rules import Rules
from tether_tui.judge.run.environment import explain_environment
from tether_tui.judge.run.execute import GateRun, Subset
from tether_tui.judge.run.subset import Selector
from tether_tui.judge.sources import Sources
from tether_tui.judge.trials import Trials, tree_name
from tether_tui.sandbox.base import Sandbox

if TYPE_CHECKING:
    from tether_tui.judge.base import Base

SLOW_SECONDS = 3.0
"""A suite that takes longer is run only in part where a part will do."""
FLAKY_RERUNS = 3


class Gate:
    def __init__(self, base: "Base", sandbox: Sandbox, rules: Rules) -> None:
        self.base = base
        self.rules = rules
        self.originals = Sources(base.workspace, {})
        self.kinds = FileKinds(self.originals, rules)
        self.trials = Trials(base.workspace, sandbox, self.kinds, rules, base.on_output, base.saved)

        self._filter = PatchFilter(
            self.originals, self.kinds, rules.test_edits, keeps_settings=rules.keeps_settings
        )
        self._dropped: set[str] = set()
        self._baseline: Baseline | None = None
        self._taking_baseline = asyncio.Lock()
        self._last_failures: frozenset[str] | None = None
        self._parts: dict[str, GateResult] = {}
        """For each tree, what a run of only some tests gave."""
        self._run_whole: set[str] = set()
        self._confirmed: set[str] = set()
        """The tests whose result in a saved baseline has been seen again."""

    def is_protected(self, path: str) -> bool:
        """Would any change to it be dropped? Not so for a file that is only partly protected."""
        return bool(self._filter.forbids(path))

    def is_test_file(self, path: str) -> bool:
        """A test or a fixture, existing or new."""
        return self.kinds.is_test(path)

    def filter_patch(self, changes: Changes) -> FilteredPatch:
        """What a worker may keep of `changes`."""
        filtered = self._filter.sort(changes)
        self._dropped.update(finding.path for finding in filtered.findings)
        return filtered

    def sort(self, changes: Changes) -> Change:
        """Call it after the baseline, which shows where the tests are."""
        if self.rules.drops_protected:
            changes = self.filter_patch(changes).allowed
        return Change(self.originals, self.kinds, changes, frozenset(self._dropped))

    async def baseline(self) -> GateResult:
        """The gate on the base. It is green if all that fails there may go on failing."""
        return (await self.take_baseline()).result

    async def take_baseline(self) -> Baseline:
        async with self._taking_baseline:
            if self._baseline is None:
                self._baseline = await self._new_baseline()
        return self._baseline

    @property
    def is_slow(self) -> bool:
        """A suite whose baseline is still running counts as slow."""
        if self._baseline is None:
            return self._taking_baseline.locked()
        return self._baseline.run.seconds >= SLOW_SECONDS and not self._baseline.run.timed_out

    async def run(self, changes: Changes, *, usual_seconds: float | None = None) -> GateResult:
        """Feedback for a worker, and no verdict. A slow suite runs only the tests that the change affects."""
        baseline = await self.take_baseline()
        change = self.sort(changes)
        name = tree_name(change.files)
        if name in self._run_whole:
            subset = None
        elif name in self._parts:
            return self._parts[name]
        else:
            failures = baseline.result.failing if self._last_failures is None else self._last_failures
            subset = await self.affected_tests(change.files, failures)

        run, result = await self.compare(change.files, subset, change.tests, usual_seconds=usual_seconds)
        self._last_failures = result.failing

        result = await run_checks(Case(self, await self.take_baseline(), change, run, result, is_final=False))
        if subset is not None and not run.timed_out:
            self._parts[name] = result
        return result

    async def compare(
        self,
        files: Changes,
        subset: Subset | None = None,
        edited_tests: Collection[str] = (),
        *,
        as_written: bool = False,
        first_attempt: int = 0,
        usual_seconds: float | None = None,
    ) -> tuple[GateRun, GateResult]:
        """Run the gate and compare it with the baseline. `Baseline.compare` explains the options.

        When only tests that passed on the base fail, it runs again to see whether they are flaky.
        """
        await self.take_baseline()
        failed: frozenset[str] = frozenset()

        for attempt in range(first_attempt, first_attempt + 1 + FLAKY_RERUNS):
            run = await self.trials.run(files, subset, attempt=attempt, usual_seconds=usual_seconds)
            baseline = await self._baseline_for(run)
            baseline.flaky.update(test for test in failed if run.report.outcomes.get(test) == "passed")
            result = await asyncio.to_thread(baseline.compare, run, edited_tests, as_written=as_written)

            failed_twice = (failed & result.failing) - baseline.flaky
            failed = result.failing
            may_be_flaky = failed and not any(map(baseline.is_target, failed))
            if failed_twice or not may_be_flaky or result.findings or run.timed_out:
                break

        if subset is None and not as_written:
            self._run_whole.add(tree_name(files))
            result = self._with_earlier_part(baseline, files, result)
        return run, result

    async def affected_tests(self, files: Changes, failures: Collection[str]) -> Subset | None:
        """`failures` and the tests that import what changed. None where all tests should run."""
        if not self.is_slow or not files:
            return None
        return await asyncio.to_thread(self.selector.choose, files, failures)

    @cached_property
    def selector(self) -> Selector:
        assert self._baseline, "the baseline comes first"
        return Selector(self._baseline.run, self.kinds)

    def forget_results(self) -> None:
        """For when the same files may now give another result, as after a library was installed."""
        self._parts.clear()
        self._run_whole.clear()
        self.trials.forget()

    async def _baseline_for(self, run: GateRun) -> Baseline:
        """A saved baseline excuses, blames and credits no test until it has given the same result again.

        The files are the same, but a service may have been started or stopped since.
        """
        baseline = await self.take_baseline()
        if not baseline.run.is_saved:
            return baseline

        before = baseline.run.report
        absent = "passed" if run.options.subset else "missing"
        lost = {test for test in before.passed if run.report.outcomes.get(test, absent) != "passed"}
        new_tests = run.report.outcomes.keys() - before.outcomes.keys()
        mended = red_names(baseline.run) & run.report.passed
        doubted = (red_names(run) | lost | mended) - new_tests - self._confirmed
        if not doubted:
            return baseline

        def standing(each: GateRun) -> tuple[Set[str], Set[str]]:
            return doubted & red_names(each), doubted & each.report.passed

        subset = Subset(sorted(doubted)) if doubted <= before.outcomes.keys() else None
        again = await self.trials.experiment({}, subset)
        self._confirmed |= doubted
        if standing(again) != standing(baseline.run):
            async with self._taking_baseline:
                await self.trials.renew_base()
                self._baseline = await self._new_baseline()
        return await self.take_baseline()

    def _with_earlier_part(self, baseline: Baseline, files: Changes, whole: GateResult) -> GateResult:
        """A target that failed among some of the tests does not turn green by being run with all."""
        part = self._parts.get(tree_name(files))
        if part is None or part.green == whole.green:
            return whole
        is_luck = any(map(baseline.is_target, part.failing))
        return replace(part if is_luck else whole, subset=False, subset_disagreed=True)

    async def _new_baseline(self) -> Baseline:
        run = await self.trials.on_base()
        for seen in run.results:
            self.kinds.learn(seen.probe.modules, seen.probe.imports, seen.report.paths.values())

        result = result_of(run, self.kinds, self.rules.must_start_red)
        explained = await explain_environment(result, run, self.trials.sandbox, self.base.settings)
        if not self.rules.allows_old_failures or _must_be_mended(result, explained):
            return Baseline(run, self.kinds, explained)

        baseline = Baseline(run, self.kinds, result, known_failures(run, self.rules.must_fix))
        baseline.result = replace(baseline.compare(run), findings=())
        return baseline


def _must_be_mended(result: GateResult, explained: GateResult) -> bool:
    """Some tests may go on lacking the network or a library, but not what a flag would let in from here."""
    if explained.status != "broken":
        return False
    access = explained.access
    is_kept_out = access is not None and bool(access.env or access.allow_port or access.allow_path)
    return is_kept_out or result.status == "broken" or not result.passed
