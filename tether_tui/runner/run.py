"""One run of a session, from the private copy to the verdict."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from tether_tui.agent.regression.flow import adopt_check, repair, write_check
from tether_tui.agent.role import Fixer
from tether_tui.agent.session import Session, stall_verdict
from tether_tui.agent.steering import Steering
from tether_tui.agent.strategy import work_on
from tether_tui.core import events as ev
from tether_tui.core.errors import TetherError
from tether_tui.core.gate import GateResult
from tether_tui.core.outcome import Verdict
from tether_tui.core.result import Result
from tether_tui.core.state import State
from tether_tui.core.steering import Steer, SwitchModel
from tether_tui.core.threads import abandonable, to_the_end, uncancelled
from tether_tui.gates.verifier import Verifier
from tether_tui.models.base import ModelError
from tether_tui.runner.clock import time_limit
from tether_tui.runner.kit import Kit
from tether_tui.runner.landing import land_patch, save_patches
from tether_tui.sessions.control import receive
from tether_tui.sessions.journal import Journal
from tether_tui.sessions.store import workspace_folder
from tether_tui.tools.workbench import Workbench
from tether_tui.workspace.apply import recover
from tether_tui.workspace.watch import user_edits
from tether_tui.workspace.workspace import Workspace

LOG_CHECK_SECONDS = 1.0


class Run:
    def __init__(self, journal: Journal, kit: Kit) -> None:
        self.id = journal.id
        self._journal = journal
        self._kit = kit
        self._steering = Steering(journal, attended=kit.attended)
        self._bench: Workbench | None = None
        self._helpers: list[asyncio.Task[None]] = []

    @property
    def events(self) -> Sequence[ev.Event]:
        return self._journal.events

    @property
    def state(self) -> State:
        return self._journal.state

    @property
    def result(self) -> Result:
        return Result.of(self.state, str(self._journal.path))

    def subscribe(self, listener: ev.Emit) -> Callable[[], None]:
        return self._journal.subscribe(listener)

    def steer(self, request: Steer) -> None:
        if isinstance(request, SwitchModel):
            try:
                self._kit.models.get(request.model)
            except TetherError as error:
                self._journal.emit(ev.Noted(str(error), warning=True))
                return
        self._steering.post(request)

    async def play(self) -> Result:
        """Work until there is a verdict. Being cancelled is an abort."""
        async with self._journal:
            work = asyncio.create_task(self._work())
            stoppers = [asyncio.create_task(c) for c in (self._listen(), self._guard_log(), self._aborted())]
            self._helpers += stoppers
            try:
                await asyncio.wait([work, *stoppers], return_when=asyncio.FIRST_COMPLETED)
            finally:
                await uncancelled(self._finish(work))
        return self.result

    async def _finish(self, work: "asyncio.Task[Verdict]") -> None:
        stall = self.state.stall
        tasks = [work, *self._helpers]
        for task in tasks:
            task.cancel()
        outcomes = await asyncio.gather(*tasks, return_exceptions=True)
        try:
            if isinstance(verdict := outcomes[0], Verdict):
                self._end(verdict)
            elif error := next((outcome for outcome in outcomes if isinstance(outcome, Exception)), None):
                raise error
            elif stall:
                self._end(stall_verdict(self.id, stall))
            else:
                remedy = f"Your files are as they were. To go on, `tether resume {self.id}`."
                self._end(Verdict("aborted", "Aborted.", remedy))
        finally:
            await self._kit.models.close()
            if self._bench:
                await asyncio.to_thread(self._bench.workspace.release)

    def _end(self, verdict: Verdict) -> None:
        if self._bench:
            with suppress(OSError):  # The files are a convenience; the snapshots hold the same.
                save_patches(self.id, self._bench)
        self._journal.emit(ev.SessionEnded(verdict))

    async def _work(self) -> Verdict:
        seconds = self.state.settings.timeout
        try:
            async with time_limit(self._journal, seconds) as limit:
                verdict = await self._reach_verdict()
        except ModelError as error:
            return Verdict(
                "model_error", error.cause, f"{error.remedy} Then `tether resume {self.id}`.".strip()
            )
        except TimeoutError:
            if not limit.expired():
                raise
            return Verdict(
                "timeout", f"Out of time after {seconds:g} s.", f"To go on, `tether resume {self.id}`."
            )
        if verdict.exit_code == 0 and self._bench and self._bench.changes and self._may_apply:
            try:
                await land_patch(self._journal, self._bench.workspace, self._bench.changes)
            except TetherError as error:
                return Verdict("apply_conflict", error.cause, error.remedy)
            except asyncio.CancelledError:
                if not self.state.applied:  # Otherwise the abort came too late to mean anything.
                    raise
        return verdict

    @property
    def _may_apply(self) -> bool:
        return self.state.settings.apply and self.state.job.task_id is None

    async def _reach_verdict(self) -> Verdict:
        bench = await self._prepare()
        already_reported = self.state.patch and not self.state.gate_stale
        if verdict := _unfit(await bench.baseline(), self.state):
            return verdict
        if already_reported:
            await bench.check()  # Otherwise the loop would tell a resumed model the same result twice.
        session, settings, kit = (
            Session(bench, self._steering, self._kit.models.get),
            self.state.settings,
            self._kit,
        )
        if not (settings.write_test or settings.frozen_check):
            return await work_on(session, Fixer(session, kit.tools), settings.model)
        if self.state.check is None:
            if kit.bundle:
                tests = [path for path in bench.workspace.files() if bench.verifier.is_test_file(path)]
                verdict = await adopt_check(session, *kit.bundle.placed(tests))
            else:
                verdict = await write_check(session, kit.tools)
            if self.state.check is None or not kit.repair:
                return verdict
        return await repair(session, kit.tools, self.state.check)

    async def _prepare(self) -> Workbench:
        journal, state, sandbox = self._journal, self.state, self._kit.sandbox
        journal.emit(ev.SandboxChosen(sandbox.name, sandbox.isolated))
        journal.emit(ev.ActivityChanged("copying", state.job.project))
        workspace = await abandonable(self._open_workspace)
        verifier = Verifier(
            workspace,
            sandbox,
            state.settings,
            expected_failures=state.job.expected_failures,
            on_output=lambda text: journal.emit(ev.OutputStreamed(text)),
        )
        self._bench = bench = Workbench(journal, workspace, sandbox, verifier)
        if state.step:
            # A crash may have left the copy ahead of the log, and the log is what counts.
            await to_the_end(lambda: workspace.restore(bench.changes))
        self._helpers.append(asyncio.create_task(self._kit.models.preload()))
        if self._may_apply:
            self._helpers.append(asyncio.create_task(self._watch_project(workspace)))
        return bench

    def _open_workspace(self) -> Workspace:
        recover()
        folder, state = workspace_folder(self.id), self.state
        # Until work has begun, a resume takes the project as it is now: the user may have mended the gate.
        if not (state.step or state.model or state.check or state.parent):
            return Workspace.create(Path(state.job.project), folder)
        return Workspace.open(folder)

    async def _watch_project(self, workspace: Workspace) -> None:
        # Watching is a courtesy that some file systems refuse. Landing compares the files in any case.
        with suppress(OSError):
            async for paths in user_edits(workspace):
                if not self.state.activity or self.state.activity.activity != "applying":
                    self._journal.emit(ev.ProjectEdited(paths))

    async def _listen(self) -> None:
        async for request in receive(self.id):
            self.steer(request)

    async def _guard_log(self) -> None:
        """Work that cannot be recorded could not be resumed, so it stops."""
        while True:
            await self._journal.flush()
            await asyncio.sleep(LOG_CHECK_SECONDS)

    async def _aborted(self) -> None:
        await self._steering.aborted.wait()


def _unfit(baseline: GateResult, state: State) -> Verdict | None:
    """The verdict on a gate that cannot tell a fix from no fix."""
    settings = state.settings
    if baseline.status == "broken":
        return Verdict("gate_misconfigured", baseline.feedback, baseline.remedy)
    if baseline.green and not (settings.allow_green or settings.write_test or settings.frozen_check):
        return Verdict(
            "gate_already_green",
            "The gate is already green, so it cannot show a fix.",
            "Point --verify at a failing test, have one written with --write-test, or pass --allow-green.",
        )
    return None
