"""The work of a run, in order: the private copy, the baseline, the model's part, and landing the patch."""

import asyncio
from contextlib import closing, suppress
from pathlib import Path

from msgspec.structs import replace

from tether_tui.core import events as ev
from tether_tui.core.outcome import Verdict
from tether_tui.core.settings import Job
from tether_tui.core.state import State
from tether_tui.core.text import name_some
from tether_tui.core.threads import abandonable, to_the_end, uncancelled
from tether_tui.judge.base import Base
from tether_tui.judge.gate import SLOW_SECONDS
from tether_tui.judge.rules import for_worker
from tether_tui.models.base import ModelError
from tether_tui.patch.apply import recover
from tether_tui.patch.watch import user_edits
from tether_tui.session.dependencies import Dependencies
from tether_tui.session.follow_up import carry_patch_over
from tether_tui.session.journal import Journal
from tether_tui.session.landing.branch import start_from_commit
from tether_tui.session.landing.land import save_patches
from tether_tui.session.landing.lander import Lander
from tether_tui.session.landing.mending import check_nothing_was_lost, go_back
from tether_tui.session.shared_runs import saved_runs
from tether_tui.session.starting import can_begin_early, suggest_a_gate, unusable_baseline
from tether_tui.session.store import workspace_folder
from tether_tui.session.time_limit import time_limit
from tether_tui.workers.installs.installs import with_install_advice
from tether_tui.workers.relay import work_on
from tether_tui.workers.roles.asking import Answerer
from tether_tui.workers.roles.building import Builder
from tether_tui.workers.roles.critic.critic import LiveCritic
from tether_tui.workers.roles.policy import GreenGate
from tether_tui.workers.roles.regression.flow import adopt_test, begin_repair, write_test
from tether_tui.workers.roles.role import Role, about_the_gate
from tether_tui.workers.session import LiveSession
from tether_tui.workers.steering import Steering
from tether_tui.workers.tools.offer import offered_tools
from tether_tui.workers.tools.test import TEST
from tether_tui.workers.work_area import WorkArea
from tether_tui.workspace.transaction import between_transactions
from tether_tui.workspace.workspace import Workspace


class Work:
    def __init__(self, journal: Journal, needs: Dependencies, steering: Steering) -> None:
        self.helpers: list[asyncio.Task[object]] = []
        """Tasks that go on beside the work, for the run to stop when it is over."""
        self._journal = journal
        self._needs = needs
        self._steering = steering
        self._area: WorkArea | None = None
        self._time_limit: asyncio.Timeout | None = None
        state = journal.state
        self._seconds_left = state.settings.timeout
        self._may_apply = state.settings.apply and state.job.task_id is None and state.settings.job != "ask"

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
        verdict = await self._work_and_land()
        return with_install_advice(self._area, verdict) if self._area else verdict

    async def _work_and_land(self) -> Verdict:
        with closing(Lander(self._journal)) as lander:
            await lander.catch_up()
            while True:
                verdict = await self._work_in_time()
                if self._state.rebased:
                    verdict = await self._after_mending(verdict)

                area = self._area
                if not (verdict.exit_code == 0 and area and area.changes and self._may_apply):
                    return verdict

                self.save_patches()
                if final := await lander.land(area.workspace, verdict):
                    return final
                await self._leave_area()

    async def _after_mending(self, verdict: Verdict) -> Verdict:
        if verdict.status != "failed" and self._state.patch:
            return check_nothing_was_lost(self._state, verdict)

        self.save_patches()
        await self._leave_area()
        return go_back(self._journal, verdict)

    async def _leave_area(self) -> None:
        """The session's originals change, and all that was made for these ones is out of date."""
        area = self._area
        self._area = None
        for helper in self.helpers:
            helper.cancel()
        await asyncio.gather(*self.helpers, return_exceptions=True)
        self.helpers.clear()

        if area:
            await to_the_end(area.workspace.release)

    async def _work_in_time(self) -> Verdict:
        seconds = self._state.settings.timeout
        resume = f"`tether resume {self._journal.id}`"
        try:
            async with time_limit(self._journal, self._seconds_left) as limit:
                self._time_limit = limit
                verdict = await self._reach_verdict()
        except ModelError as error:
            return Verdict("model_error", error.cause, f"{error.remedy} Then {resume}.".strip())
        except TimeoutError:
            if not limit.expired():
                raise
            return Verdict("timeout", f"Out of time after {seconds:g} s.", f"To go on, {resume}.")

        if deadline := limit.when():
            self._seconds_left = deadline - asyncio.get_running_loop().time()
        return verdict

    async def _reach_verdict(self) -> Verdict:
        area = await self._prepare()
        if self._state.follows and not (self._state.step or self._state.parent):
            await carry_patch_over(area, self._state.follows)
        if paths := area.workspace.originals.manifest.unreadable:
            advice = "If the tests need that, correct its permissions and start again."
            area.log.emit(ev.Noted(f"Cannot read {name_some(paths)}, so the copy lacks it. {advice}", True))

        session = LiveSession(area, self._steering)
        settings = self._state.settings
        if settings.job == "ask":
            return await self._play(session)
        if not settings.verify:
            return await self._without_a_gate(session)
        if can_begin_early(settings, area.gate) and not self._state.step:
            return await self._beside_the_baseline(session)

        told = about_the_gate(self._state)
        already_reported = self._state.patch and not self._state.gate_stale
        if verdict := await unusable_baseline(area, await area.baseline()):
            return verdict
        if self._state.step and about_the_gate(self._state) not in ("", told):
            session.news.append(about_the_gate(self._state))
        if already_reported:
            await area.run_gate()  # Otherwise the loop would tell a resumed model the same result twice.
        return await self._play(session)

    async def _without_a_gate(self, session: LiveSession) -> Verdict:
        suggestion = suggest_a_gate(session.area)
        session.emit(
            ev.Noted(f"There is no gate, so nothing will test the change. {suggestion}".strip(), True)
        )
        verdict = await self._play(session)
        if verdict.reason != "unverified":
            return verdict
        return replace(verdict, remedy=f"{verdict.remedy} {suggestion}".strip())

    async def _beside_the_baseline(self, session: LiveSession) -> Verdict:
        """If the suite turns out to be slow, the worker reads while it runs."""
        area = session.area
        session.emit(ev.ActivityChanged("gate", " && ".join(self._state.settings.verify)))
        baseline = area.baseline_in_background()
        self.helpers.append(baseline)
        await asyncio.wait([baseline], timeout=SLOW_SECONDS)
        if baseline.done():
            return await unusable_baseline(area, baseline.result()) or await self._play(session)

        session.emit(ev.Noted("The suite is slow, so the work begins while it runs on your files."))
        playing = asyncio.create_task(self._play(session))
        try:
            await asyncio.wait([baseline, playing], return_when=asyncio.FIRST_COMPLETED)
            if baseline.done():
                if verdict := await unusable_baseline(area, baseline.result()):
                    return verdict
                session.news += filter(None, [about_the_gate(self._state)])
            return await playing
        finally:
            playing.cancel()
            await uncancelled(asyncio.wait([playing]))

    async def _play(self, session: LiveSession) -> Verdict:
        area = session.area
        needs = self._needs
        settings = self._state.settings
        baseline = self._state.baseline
        tools = [*offered_tools(settings, isolated=needs.sandbox.isolated), *needs.extra_tools]
        if settings.job == "ask" or not settings.verify:
            tools = [tool for tool in tools if tool is not TEST]

        if settings.job == "ask":
            role: Role = Answerer(session, tools)
        elif settings.job == "change" or self._state.follows or (baseline and baseline.green):
            role = Builder(session, tools)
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
        journal.emit(
            ev.SandboxChosen(sandbox.name, sandbox.isolated, sandbox.fallback_reason or sandbox.caveat)
        )
        journal.emit(ev.ActivityChanged("copying", state.job.project))
        workspace = await self._open_workspace()
        for earlier in filter(None, (state.follows, *state.settings.after)):
            workspace.layers.inherit(workspace_folder(earlier))
        self.helpers.append(asyncio.create_task(self._needs.models.preload()))
        await abandonable(workspace.lay_ahead)
        base = Base(
            workspace,
            state.settings,
            sandbox,
            on_output=lambda text: area.show_gate_output(text),
            saved=saved_runs(state, workspace, state.settings),
        )
        gate = base.gate(for_worker(state.settings, state.job.expected_failures))
        self._area = area = WorkArea(journal, workspace, sandbox, gate)
        area.critic = LiveCritic(journal, self._needs.models.get, self._time_limit)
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
        return await abandonable(lambda: _copy_project(state.job, folder))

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


def _copy_project(job: Job, folder: Path) -> Workspace:
    environment = Path(job.environment) if job.environment else None
    with between_transactions():
        return Workspace.create(Path(job.project), folder, environment=environment)
