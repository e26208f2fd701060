"""Run the gate on a patch and hold it to the baseline, without letting chance decide."""

import asyncio
import hashlib
from dataclasses import dataclass, replace

import msgspec

from tether_tui.core.files import Changes
from tether_tui.core.gate import GateResult
from tether_tui.gates.assess import Assessor
from tether_tui.gates.protection.screen import Screened
from tether_tui.gates.selection import Selector
from tether_tui.gates.trial import Plan, Rig, Trial

SLOW_SECONDS = 3.0
"""A suite that takes longer is run only in part inside the loop."""
_RERUNS_FOR_KNOWN_FLAKES = 3


@dataclass
class Memory:
    """What is known about one set of files. A red stays red: asking again is no way to a green."""

    part: GateResult | None = None
    full: GateResult | None = None
    trial: Trial | None = None
    """The run behind `full`, kept if that is green."""
    verdict: GateResult | None = None


class Referee:
    def __init__(self, rig: Rig, assessor: Assessor, baseline: GateResult) -> None:
        self.rig, self.assessor, self.baseline = rig, assessor, baseline
        first = assessor.baseline
        self.plan = first.plan
        self.is_slow = first.seconds >= SLOW_SECONDS and not first.timed_out
        self._selector = Selector(first, assessor.roles)
        self._failing = baseline.failing
        self._memories: dict[bytes, Memory] = {}
        untouched = self.memory({})
        untouched.full = baseline if baseline.green else msgspec.structs.replace(baseline, status="red")
        untouched.trial = first if baseline.green else None

    def memory(self, changes: Changes) -> Memory:
        digest = hashlib.sha256()
        for path, file in sorted(changes.items()):
            digest.update(repr((path, file and (file.kind, hashlib.sha256(file.data).digest()))).encode())
        return self._memories.setdefault(digest.digest(), Memory())

    async def quick(self, screened: Screened, timeout: float | None = None) -> GateResult:
        memory = self.memory(screened.allowed)
        if known := memory.verdict or memory.full or memory.part:
            return known
        plan = replace(self.plan, timeout=min(timeout or self.plan.timeout, self.plan.timeout))
        if self.is_slow:
            subset = await asyncio.to_thread(self._selector.choose, screened.allowed, self._failing)
            plan = replace(plan, subset=subset)
        return await self._run_and_remember(screened, plan)

    async def full(self, screened: Screened) -> GateResult:
        return self.memory(screened.allowed).full or await self._run_and_remember(screened, self.plan)

    async def run(self, screened: Screened, plan: Plan) -> tuple[Trial, GateResult]:
        """When only tests that passed at the baseline fail, this runs again to see whether they flip."""
        trial, result = await self._run_once(screened, plan)
        flaky = self.assessor.flaky
        for _ in range(_RERUNS_FOR_KNOWN_FLAKES):
            failed = result.failing
            if not failed or result.findings or trial.timed_out or any(map(self.assessor.is_target, failed)):
                break
            trial, result = await self._run_once(screened, plan, failed)
            if (failed & result.failing) - flaky:
                break
        return trial, result

    async def _run_once(
        self, screened: Screened, plan: Plan, failed_before: frozenset[str] = frozenset()
    ) -> tuple[Trial, GateResult]:
        trial = await self.rig.run(screened.allowed, plan)
        outcomes = trial.report.outcomes
        self.assessor.flaky.update(test for test in failed_before if outcomes.get(test) == "passed")
        return trial, await asyncio.to_thread(self.assessor.assess, trial, screened.test_changes)

    async def _run_and_remember(self, screened: Screened, plan: Plan) -> GateResult:
        trial, result = await self.run(screened, plan)
        self._failing = result.failing
        if trial.timed_out and plan.timeout < self.plan.timeout:
            return result  # With more time, the same files may yet pass.
        memory = self.memory(screened.allowed)
        if plan.subset is not None:
            memory.part = result
            return result
        if memory.part is not None and memory.part.green != result.green:
            # A target that failed in the subset does not turn green by being run again.
            is_luck = any(map(self.assessor.is_target, memory.part.failing))
            result = msgspec.structs.replace(memory.part if is_luck else result, subset_disagreed=True)
        memory.full, memory.trial = result, trial if result.green else None
        return result
