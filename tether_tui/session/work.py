"""The work of a run, in order: the private copy, the baseline, the model's part, and landing the patch."""

import asyncio
from contextlib import suppress
from pathlib import Path

from tether_tui.core import events as ev
from tether_tui.core.gate import GateResult
from tether_tui.core.outcome import Verdict
from tether_tui.core.state import State
from tether_tui.core.threads import abandonable, to_the_end
from tether_tui.judge.base import Base
from tether_tui.judge.rules import for_worker
from tether_tui.models.base import ModelError
from tether_tui.patch.apply import recover
from tether_tui.patch.watch import user_edits
from tether_tui.session.dependencies import Dependencies
from tether_tui.session.follow_up import carry_patch_over
from tether_tui.session.journal import Journal
from tether_tui.session.landing.branch import branch_at_end, start_from_commit
from tether_tui.session.landing.land import land_at_end, save_patches
from tether_tui.session.shared_runs import saved_runs
from tether_tui.session.store import workspace_folder
from tether_tui.session.time_limit import time_limit
from tether_tui.workers.relay import work_on
from tether_tui.workers.roles.building import Builder, ChangeMade
from tether_tui.workers.roles.policy import GreenGate
from tether_tui.workers.roles.regression.flow import adopt_test, begin_repair, write_test
from tether_tui.workers.roles.role import Role
from tether_tui.workers.session import LiveSession
from tether_tui.workers.steering import Steering
from tether_tui.workers.tools.offer import offered_tools
from tether_tui.workers.work_area import WorkArea
from tether_tui.workspace.workspace import Workspace


class Work:
    def __init__(self, journal: Journal, needs: Dependencies, steering: Steering) -> None:
        self.helpers: list[asyncio.Task[None]] = []
        """Tasks that go on beside the work, for the run to stop when it is over."""
        self._journal = journal
        self._needs = needs
        self._steering = steering
        self._area: WorkArea | None = None
        self._may_apply = journal.state.settings.apply and journal.state.job.task_id is None

    def save_patches(self) -> None:
        if self._area:
            with suppress(OSError):  # The files are a convenience; the snapshots hold the same.
                save_patches(self._area)

    def drop_copies(self) -> None:
        if self._area:
            self._area.workspace.release()

    @property
    def _state(self) -> State:
        return self._journal.state

    async def do(self) -> Verdict:
        seconds, resume = self._state.settings.timeout, f"`tether resume {self._journal.id}`"
        try:
            async with time_limit(self._journal, seconds) as limit:
                verdict = await self._reach_verdict()
        except ModelError as error:
            return Verdict("model_error", error.cause, f"{error.remedy} Then {resume}.".strip())
        except TimeoutError:
            if not limit.expired():
                raise
            return Verdict("timeout", f"Out of time after {seconds:g} s.", f"To go on, {resume}.")
        if verdict.exit_code == 0 and self._area and self._area.changes and self._may_apply:
            if self._state.settings.branch:
                return await branch_at_end(self._journal, self._area.workspace, verdict)
            return await land_at_end(self._journal, self._area.workspace, verdict)
        return verdict

    async def _reach_verdict(self) -> Verdict:
        area = await self._prepare()
        if self._state.follows and not (self._state.step or self._state.parent):
            await carry_patch_over(area, self._state.follows)
        already_reported = self._state.patch and not self._state.gate_stale
        baseline = await area.baseline()
        if verdict := _unusable_baseline(baseline, self._state):
            return verdict
        if already_reported:
            await area.run_gate()  # Otherwise the loop would tell a resumed model the same result twice.
        settings, needs = self._state.settings, self._needs
        session = LiveSession(area, self._steering)
        tools = [*offered_tools(settings, isolated=needs.sandbox.isolated), *needs.extra_tools]
        if self._state.follows or baseline.green:
            role: Role = Builder(session, tools, ChangeMade(session))
        else:
            role = Role(session, tools, GreenGate(session))
        if (settings.write_test or settings.frozen_check) and self._state.frozen_test is None:
            if needs.frozen_test:
                tests = [path for path in area.workspace.files() if area.gate.is_test_file(path)]
                verdict = await adopt_test(session, *needs.frozen_test.placed(tests))
            else:
                verdict = await write_test(session, tools, needs.models.get)
            if self._state.frozen_test is None or not needs.repair:
                return verdict
        if self._state.frozen_test:
            role = await begin_repair(session, tools, self._state.frozen_test)
        if self._state.job.task_id is None:
            # Not before now, and not for a task: a commit may hold the very test or fix that is asked for.
            await asyncio.to_thread(area.workspace.share_history)
        return await work_on(role, needs.models.get)

    async def _prepare(self) -> WorkArea:
        journal, state, sandbox = self._journal, self._state, self._needs.sandbox
        journal.emit(ev.SandboxChosen(sandbox.name, sandbox.isolated, sandbox.fallback_reason))
        journal.emit(ev.ActivityChanged("copying", state.job.project))
        workspace = await self._open_workspace()
        self.helpers.append(asyncio.create_task(self._needs.models.preload()))
        await abandonable(workspace.lay_ahead)
        base = Base(
            workspace,
            state.settings,
            sandbox,
            on_output=lambda text: journal.emit(ev.OutputStreamed(text)),
            saved=saved_runs(state, workspace, state.settings),
        )
        gate = base.gate(for_worker(state.settings, state.job.expected_failures))
        self._area = area = WorkArea(journal, workspace, sandbox, gate)
        if state.step:
            # A crash may have left the copy ahead of the log, and the log is what counts.
            await to_the_end(lambda: workspace.restore(area.changes))
        if self._may_apply and not state.settings.branch:
            self.helpers.append(asyncio.create_task(self._watch_project(workspace)))
        return area

    async def _open_workspace(self) -> Workspace:
        await abandonable(recover)
        state = self._state
        folder = workspace_folder(state.id)

        # Until work has begun, a resume takes the project as it is now: the user may have fixed the gate.
        if state.has_begun:
            return await abandonable(lambda: Workspace.open(folder))
        if state.settings.branch:
            return await start_from_commit(self._journal, folder)
        environment = Path(state.job.environment) if state.job.environment else None
        return await abandonable(
            lambda: Workspace.create(Path(state.job.project), folder, environment=environment)
        )

    async def _watch_project(self, workspace: Workspace) -> None:
        # Setting the watches lists the whole project, which must not hold up the first request.
        asked = asyncio.Event()
        stop = self._journal.subscribe(
            lambda event: asked.set() if isinstance(event, ev.StepStarted) else None
        )
        try:
            await asked.wait()
        finally:
            stop()
        # Some file systems refuse watches, which does no harm. Landing compares the files in any case.
        with suppress(OSError):
            async for paths in user_edits(workspace):
                if not self._state.activity or self._state.activity.activity != "applying":
                    self._journal.emit(ev.ProjectEdited(paths))


def _unusable_baseline(baseline: GateResult, state: State) -> Verdict | None:
    """The verdict on a gate that cannot tell a fix from no fix."""
    settings = state.settings
    if baseline.status == "broken":
        return Verdict("gate_misconfigured", baseline.feedback, baseline.remedy)
    if baseline.green and not (settings.allow_green or settings.write_test or settings.frozen_check):
        return Verdict(
            "gate_already_green",
            "The gate is already green, so it cannot show a fix.",
            "For a feature or a refactor, pass --allow-green. For a bug, point --verify at a failing test, "
            "or have one written with --write-test.",
        )
    return None
