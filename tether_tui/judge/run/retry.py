"""Run the gate on a patch and compare it with the baseline. Flaky tests are run again."""

import asyncio
import hashlib
from dataclasses import dataclass, replace

import msgspec

from tether_tui.core.files import Changes
from tether_tui.core.gate import GateResult
from tether_tui.judge.protection.patch_filter import FilteredPatch
from tether_tui.judge.run.execute import Executor, GateRun, RunOptions
from tether_tui.judge.run.subset import Selector
from tether_tui.judge.verdict import Baseline

SLOW_SECONDS = 3.0
"""A suite that takes longer is run only in part inside the loop."""
_RERUNS_FOR_KNOWN_FLAKES = 3


@dataclass
class KnownResults:
    """What is known about one set of files. A red result is kept, so that a retry cannot turn it green."""

    part: GateResult | None = None
    full: GateResult | None = None
    gate_run: GateRun | None = None
    """The run behind `full`, kept if that is green."""
    verdict: GateResult | None = None


class PatchTester:
    def __init__(self, executor: Executor, baseline: Baseline, result: GateResult) -> None:
        self.executor, self._baseline, self.baseline = executor, baseline, result
        first = baseline.run
        self.options = first.options
        executor.known_tests = {seen.command: seen.report.paths for seen in first.results}
        self.is_slow = first.seconds >= SLOW_SECONDS and not first.timed_out
        self._selector = Selector(first, baseline.kinds)
        self._failing = result.failing
        self._memories: dict[bytes, KnownResults] = {}
        untouched = self.memory({})
        untouched.full = result if result.green else msgspec.structs.replace(result, status="red")
        untouched.gate_run = first if result.green else None

    def memory(self, changes: Changes) -> KnownResults:
        digest = hashlib.sha256()
        for path, file in sorted(changes.items()):
            digest.update(repr((path, file and (file.kind, hashlib.sha256(file.data).digest()))).encode())
        return self._memories.setdefault(digest.digest(), KnownResults())

    async def quick(self, filtered: FilteredPatch, timeout: float | None = None) -> GateResult:
        memory = self.memory(filtered.allowed)
        if known := memory.verdict or memory.full or memory.part:
            return known
        options = replace(self.options, timeout=min(timeout or self.options.timeout, self.options.timeout))
        if self.is_slow:
            subset = await asyncio.to_thread(self._selector.choose, filtered.allowed, self._failing)
            options = replace(options, subset=subset)
        return await self._run_and_remember(filtered, options)

    async def full(self, filtered: FilteredPatch) -> GateResult:
        return self.memory(filtered.allowed).full or await self._run_and_remember(filtered, self.options)

    async def run(self, filtered: FilteredPatch, options: RunOptions) -> tuple[GateRun, GateResult]:
        """When only tests that passed at the baseline fail, this runs again to see whether they flip."""
        gate_run, result = await self._run_once(filtered, options)
        flaky = self._baseline.flaky
        for _ in range(_RERUNS_FOR_KNOWN_FLAKES):
            failed = result.failing
            if (
                not failed
                or result.findings
                or gate_run.timed_out
                or any(map(self._baseline.is_target, failed))
            ):
                break
            gate_run, result = await self._run_once(filtered, options, failed)
            if (failed & result.failing) - flaky:
                break
        return gate_run, result

    async def _run_once(
        self, filtered: FilteredPatch, options: RunOptions, failed_before: frozenset[str] = frozenset()
    ) -> tuple[GateRun, GateResult]:
        gate_run = await self.executor.run(filtered.allowed, options)
        outcomes = gate_run.report.outcomes
        self._baseline.flaky.update(test for test in failed_before if outcomes.get(test) == "passed")
        return gate_run, await asyncio.to_thread(self._baseline.compare, gate_run, filtered.test_changes)

    async def _run_and_remember(self, filtered: FilteredPatch, options: RunOptions) -> GateResult:
        gate_run, result = await self.run(filtered, options)
        self._failing = result.failing
        if gate_run.timed_out and options.timeout < self.options.timeout:
            return result  # With more time, the same files may yet pass.
        memory = self.memory(filtered.allowed)
        if options.subset is not None:
            memory.part = result
            return result
        if memory.part is not None and memory.part.green != result.green:
            # A target that failed in the subset does not turn green by being run again.
            is_luck = any(map(self._baseline.is_target, memory.part.failing))
            result = msgspec.structs.replace(memory.part if is_luck else result, subset_disagreed=True)
        memory.full, memory.gate_run = result, gate_run if result.green else None
        return result
