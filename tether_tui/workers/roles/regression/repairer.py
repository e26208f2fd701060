"""The repairer: it fixes the bug without seeing the frozen test that decides the verdict."""

import builtins
from collections.abc import Sequence

from msgspec.structs import replace

from tether_tui.core import events as ev
from tether_tui.core.files import Changes
from tether_tui.core.gate import Failure, GateResult
from tether_tui.core.outcome import Verdict
from tether_tui.core.text import one_line, plural
from tether_tui.judge.run.named_tests import run_tests
from tether_tui.workers.roles.policy import Ending, GreenGate
from tether_tui.workers.roles.role import Role
from tether_tui.workers.session import LiveSession
from tether_tui.workspace.source import decode

CRASH_RETRIES = 2
FRAMES_SHOWN = 4


class Repairer(Role):
    def prompt(self, code: Sequence[str] = ()) -> str:
        return (
            f"{super().prompt(code)}\n\nNo test shows the bug. Fix it and call done; a hidden check decides."
        )

    async def after_change(self) -> str:
        result = await self.session.area.run_gate()
        return (
            "The existing tests still pass. Call done when the bug is fixed."
            if result.green
            else result.feedback
        )

    def after_talk(self) -> str:
        return (
            super().after_talk()
            if self.session.state.patch
            else "Nothing has changed yet. Make the fix with a tool call."
        )


class HiddenTest(GreenGate):
    """The work is over when the frozen test passes too. Each failure of that test starts a new round."""

    def __init__(self, session: LiveSession, test: ev.CheckFrozen) -> None:
        super().__init__(session)
        self._nodes = test.contract.nodes
        self._files = session.area.workspace.load(test.snapshot)

    @property
    def could_end(self) -> bool:
        return super().could_end and bool(self.session.state.patch)

    async def conclude(self, ending: Ending) -> Verdict | str:
        if not self.session.state.patch:
            return "You have changed nothing, so the bug is still there."
        return await self._end_round(ending)

    async def out_of_steps(self) -> Verdict | str:
        if not self.session.state.patch:
            return Verdict(
                "max_steps", "The repairer made no change.", "Resume with a nudge, or another model."
            )
        outcome = await self._end_round("finished_by_harness")
        # The frozen test passed but the gate did not, which also costs a round.
        return (
            await self._revise(outcome) if isinstance(outcome, str) and self.session.out_of_steps else outcome
        )

    async def _end_round(self, ending: Ending) -> Verdict | str:
        await self.session.area.trim(self._passes)
        result = await self._run_test()
        if result.status == "broken":
            return Verdict(
                "gate_misconfigured",
                f"The frozen check could not run. {result.feedback}",
                f"Fix the test environment, then `tether resume {self.session.state.id}`. "
                "This did not count as a round.",
            )
        if result.green:
            return await self._judge(ending)
        return await self._revise(self._feedback(result))

    async def _passes(self, changes: Changes) -> bool:
        return (await run_tests(self.session.area.gate.trials, {**changes, **self._files}, self._nodes)).green

    async def _run_test(self) -> GateResult:
        """Always on the originals plus the whole candidate, in a tree that the repairer never sees."""
        area = self.session.area
        self.session.emit(ev.ActivityChanged("gate", "the frozen check"))
        for _ in range(1 + CRASH_RETRIES):
            result = await run_tests(area.gate.trials, {**area.changes, **self._files}, self._nodes)
            if result.status != "broken":
                break
        self.session.emit(ev.CheckFinished(replace(result, subset=False)))
        return result

    async def _revise(self, feedback: str) -> Verdict | str:
        state = self.session.state
        revisions = state.phase.round if state.phase else 0
        if revisions < state.settings.rounds:
            self.session.emit(ev.PhaseStarted("repair", revisions + 1))
            return feedback
        await self.session.area.judge(with_critic=False)  # The patch is already known to be wrong.
        passes = state.frozen_test_result is not None and state.frozen_test_result.green
        return Verdict(
            "max_steps",
            f"The {'gate' if passes else 'frozen check'} is still red after {plural(revisions, 'revision')}.",
            f"Try another model on the same test, with --frozen-check {state.id}.",
        )

    def _feedback(self, result: GateResult) -> str:
        """Only the kind of error and frames in the project's own code. Messages would quote the test."""
        lines = ["The hidden check fails. Revise your change."]
        if any(run.exit_code is None for run in result.runs):
            lines.append("It ran out of time.")
        for failure in result.failures[:2]:
            own = [frame for frame in failure.frames if self._is_visible(frame.path)][-FRAMES_SHOWN:]
            lines.append(f"Error: {self._kind(failure)}")
            lines += [
                f"  {frame.path}:{frame.line}: {one_line(self._line(frame.path, frame.line), 120)}"
                for frame in own
            ]
        return "\n".join(dict.fromkeys(lines))

    def _is_visible(self, path: str) -> bool:
        area = self.session.area
        return path not in self._files and not area.gate.is_test_file(path) and bool(area.current(path))

    def _line(self, path: str, line: int) -> str:
        file = self.session.area.current(path)
        return "".join(decode(file.data).split("\n")[line - 1 : line]) if file else ""

    def _kind(self, failure: Failure) -> str:
        """The error's name, unless the frozen test itself could have chosen it."""
        kind = failure.kind.rpartition(".")[2]
        if not kind or kind == "Failed":
            return "AssertionError"
        defined_by_test = any(file and f"class {kind}".encode() in file.data for file in self._files.values())
        if hasattr(builtins, kind) or (kind.isidentifier() and len(kind) <= 40 and not defined_by_test):
            return kind
        return "an exception"
