"""Has a model or an agent play the critic, in a conversation, a log and a copy of its own."""

import asyncio

from msgspec.structs import replace

from tether_tui.config.agents import find_agent
from tether_tui.core import events as ev
from tether_tui.core.critic import Critique
from tether_tui.core.errors import TetherError
from tether_tui.core.feed import MemoryLog, Recorder
from tether_tui.core.outcome import Verdict
from tether_tui.core.settings import HOSTED_MAX_STEPS, Job, Settings
from tether_tui.core.text import one_line, plural
from tether_tui.core.threads import to_the_end, uncancelled
from tether_tui.judge.checks.critic.hearing import Hearing
from tether_tui.workers.relay import Connect, work_on
from tether_tui.workers.roles.critic.choice import Off, choose_critic
from tether_tui.workers.roles.critic.role import LOOKED, CriticRole, Inquiry
from tether_tui.workers.session import LiveSession
from tether_tui.workers.steering import Steering
from tether_tui.workers.tools.bash import BASH
from tether_tui.workers.tools.offer import offered_tools
from tether_tui.workers.tools.read import READ
from tether_tui.workers.tools.search import SEARCH
from tether_tui.workers.work_area import WorkArea, asked_for
from tether_tui.workspace.workspace import Workspace

MAX_REQUESTS = 12
_AGENT_REQUESTS = HOSTED_MAX_STEPS // 2
_SECONDS_TO_FINISH = 10.0
"""What is kept of the session's time limit, so that a slow critic does not cost the user a green patch."""


class CriticSession(LiveSession):
    @property
    def runs_gate_unasked(self) -> bool:
        return False


class LiveCritic:
    """`log` is that of the session whose patch is judged. It remembers which patches have been seen."""

    def __init__(self, log: Recorder, connect: Connect, time_limit: asyncio.Timeout | None = None) -> None:
        self._log = log
        self._time_limit = time_limit
        self._connect = connect

    @property
    def critiques(self) -> tuple[Critique, ...]:
        state = self._log.state
        return () if state.settings.critic == "off" else state.critic.critiques

    async def review(self, hearing: Hearing) -> Critique:
        state = self._log.state
        settings = choose_critic(replace(state.settings, approve=state.approving), state.model)
        if isinstance(settings, Off):
            return Critique(hearing.patch_name, "off", settings.why)
        if not hearing.case.change.source:
            return Critique(hearing.patch_name, "off", "Not needed: no source was changed.")
        if not hearing.runner.can_run:
            return Critique(hearing.patch_name, "unfinished", "The gate does not report single tests.")

        critique = None
        name = find_agent(settings.agent).name if settings.agent else settings.model.partition("@http")[0]
        self._log.emit(ev.CriticStarted(name))
        # An agent's home lies beside the workspace, and no later critic may find this one's.
        folder = hearing.case.gate.base.workspace.scratch()
        try:
            critique = await self._review_in(folder.scratch(), settings, hearing)
            return critique
        finally:
            self._log.emit(ev.CriticFinished(critique))
            await to_the_end(folder.discard)

    async def _review_in(self, workspace: Workspace, settings: Settings, hearing: Hearing) -> Critique:
        gate = hearing.case.gate
        area = WorkArea(self._own_log(settings), workspace, gate.trials.sandbox, gate)
        area.changes = hearing.case.change.files
        await to_the_end(lambda: workspace.restore(area.changes))

        # Nobody is asked before the critic's commands run, so a user who approves each one gives it no shell.
        has_shell = area.sandbox.isolated and not self._log.state.approving
        wanted = (READ, SEARCH, BASH) if has_shell else (READ, SEARCH)
        tools = [tool for tool in offered_tools(settings, isolated=has_shell) if tool in wanted]

        session = CriticSession(area, Steering(area.log, attended=False))
        taken = [objection.path for objection in self._log.state.critic.objections]
        inquiry = Inquiry(session, hearing, taken)
        role = CriticRole(session, tools, inquiry)
        area.filter_patch = role.filter_patch

        verdict = await self._unless_skipped(asyncio.create_task(work_on(role, self._connect)))
        name = self._log.state.critic.name
        if inquiry.objections:
            detail = f"{name} wrote a test that the patch fails."
            return Critique(hearing.patch_name, "looked", detail, tuple(inquiry.objections))
        if verdict is LOOKED:
            detail = f"{name} tried {plural(len(inquiry.tried), 'test')}, and found no counterexample."
            return Critique(hearing.patch_name, "looked", detail)
        return Critique(hearing.patch_name, "unfinished", f"{name}: {one_line(verdict.message, 300)}")

    def _own_log(self, settings: Settings) -> Recorder:
        state = self._log.state
        steps = _AGENT_REQUESTS if settings.agent else MAX_REQUESTS
        job = Job(asked_for(self._log).strip(), state.job.project)
        log = MemoryLog(state.id, job, replace(settings, max_steps=steps))
        log.subscribe(self._pass_on)
        return log

    def _pass_on(self, event: ev.Event) -> None:
        if isinstance(event, ev.CriticEvent):
            self._log.emit(ev.CriticActed(event))

    async def _unless_skipped(self, work: asyncio.Task[Verdict]) -> Verdict:
        """Whatever goes wrong with the critic, the patch still gets its verdict."""
        skipped: list[ev.Event] = []

        def see(event: ev.Event) -> None:
            if isinstance(event, ev.CriticSkipped):
                skipped.append(event)
                work.cancel()

        unsubscribe = self._log.subscribe(see)
        try:
            await asyncio.wait([work], timeout=self._seconds_left())
        finally:
            unsubscribe()
            if not skipped:
                work.cancel()
            await uncancelled(asyncio.wait([work]))

        if work.cancelled():
            return Verdict("aborted", "You skipped it." if skipped else "The session's time ran out.")
        try:
            return work.result()
        except TetherError as error:
            return Verdict("model_error", f"{error.cause} {error.remedy}")

    def _seconds_left(self) -> float | None:
        deadline = self._time_limit.when() if self._time_limit else None
        if deadline is None:
            return None
        return max(0.0, deadline - asyncio.get_running_loop().time() - _SECONDS_TO_FINISH)
