"""A hosted agent as the worker. Its turns end when it says so, and then the gate has its say.

The protocol has no way to speak to an agent in mid-turn. So to pause, to keep to the budget, or to deliver a
nudge where the agent has no extension for that, the turn is cancelled at the end of a step, and the
conversation goes on with another prompt.
"""

import asyncio
import os
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Protocol

from tether_tui.config.agents import find_agent
from tether_tui.core import events as ev
from tether_tui.core.chat import Finish
from tether_tui.core.gate import Finding
from tether_tui.core.history import NUDGE_PREFIX
from tether_tui.core.outcome import Verdict
from tether_tui.core.threads import uncancelled
from tether_tui.models.base import Model
from tether_tui.models.payload import encodable
from tether_tui.workers import prompts
from tether_tui.workers.hosted.acp import CANCEL_SECONDS, acp_agent
from tether_tui.workers.hosted.command import CommandAgent
from tether_tui.workers.hosted.nudges import MidTurnNudges
from tether_tui.workers.hosted.program import AgentError, Program
from tether_tui.workers.hosted.proxy import proxy_to
from tether_tui.workers.hosted.turn import OpenCalls, Turn
from tether_tui.workers.installs.installs import about_libraries
from tether_tui.workers.roles.role import Role
from tether_tui.workers.session import LiveSession
from tether_tui.workers.stall import Level, StallWatch
from tether_tui.workers.worker import drive


class Agent(Protocol):
    remembers: bool
    cost: float

    @property
    def started(self) -> ev.AgentStarted: ...

    async def take_turn(self, prompt: str, turn: Turn) -> Finish: ...

    async def interrupt(self, turn: Turn) -> bool: ...

    def steer(self, text: str, on_answer: Callable[[bool], None]) -> bool: ...


async def work_with_agent(role: Role, connect: Callable[[str], Model]) -> Verdict:
    """Have the agent of the session's settings play `role`. No process of the agent outlives the call."""
    session, area = role.session, role.session.area
    spec = find_agent(session.state.settings.agent or "")
    # One session can have several agents in turn, and none may leave anything in another's home.
    folder = session.area.workspace.folder.parent / "agent" / sha256(os.fsencode(spec.text)).hexdigest()[:12]
    async with AsyncExitStack() as stack:
        proxy = None
        if spec.model:
            proxy = await stack.enter_async_context(proxy_to(connect(spec.model), session.emit))
        settings = session.state.settings
        program = Program(spec, settings, area.sandbox, area.workspace.tree, folder / "home", proxy)
        _say_how_it_is_set_up(session, program)
        worker = HostedWorker(role, program, folder / "conversation")
        stack.callback(area.log.subscribe(worker.see))
        try:
            return await worker.work()
        except AgentError as error:
            resume = f"Then `tether resume {session.state.id}`."
            return Verdict("agent_error", error.cause, f"{error.remedy} {resume}")
        finally:
            await uncancelled(worker.close())


def _say_how_it_is_set_up(session: LiveSession, program: Program) -> None:
    setup = program.user_setup
    if setup.login:
        session.emit(ev.Noted(f"{program.spec.name}'s login: {setup.login}"))
    for warning in setup.warnings:
        session.emit(ev.Noted(warning, warning=True))


class HostedWorker:
    """`conversation` is a file with the agent's id for this conversation, which a resume loads.

    A fork has no such file, since the agent's conversation has gone past the step that it starts from.
    """

    def __init__(self, role: Role, program: Program, conversation: Path) -> None:
        self._role, self._policy, self._session = role, role.policy, role.session
        self._program, self._conversation = program, conversation
        self._running = AsyncExitStack()
        self._agent: Agent | None = None
        self._stalls = StallWatch(self._session.records.first_gate, counts_comments=True)
        self._stall: tuple[Level, ev.Stall | None] = "fine", None
        self._interrupted = self._in_turn = False
        self._has_goal = False
        """The agent's conversation has this session's goal. After a follow-up or a handover it has not."""
        self._dropped: set[Finding] = set()
        self._unsent: list[ev.ModelTold | ev.NudgeDelivered] = []
        for event in self._session.area.log.events:
            if isinstance(event, ev.StepStarted | ev.HandedOver):
                self._unsent.clear()
            self.see(event)

    def see(self, event: ev.Event) -> None:
        if isinstance(event, ev.ModelTold | ev.NudgeDelivered):
            self._unsent.append(event)
        elif isinstance(event, ev.Interrupted):
            self._interrupted = True
        elif isinstance(event, ev.ConversationStarted | ev.HandedOver):
            self._has_goal = isinstance(event, ev.ConversationStarted)

    async def work(self) -> Verdict:
        while True:
            try:
                return await drive(self._session, self)
            except AgentError:
                await self.close()
                if not await self._program.has_newer_login():
                    raise
            self._has_goal = False
            self._session.emit(
                ev.Noted("The agent's login was renewed elsewhere, so it starts again with that.")
            )

    async def start(self) -> None:
        session = self._session
        if session.state.strategy != "agent":
            session.emit(ev.StrategyChosen("agent", f"{self._program.spec.name} does the work"))
        await self._started_agent()
        if session.state.patch:
            await self._settle()
            await self._report_gate()

    async def step(self) -> Verdict | None:
        session, self._interrupted, self._stall = self._session, False, ("fine", None)
        before = session.state.snapshot
        turn, finish = await self._take_turn(await self._started_agent())
        dropped = await self._settle()
        if finish == "interrupted" or session.state.nudges:
            return None
        changed = bool(dropped) or session.state.snapshot != before
        await self._check_for_failure(silent=not (turn.answered or changed))
        if not turn.made_calls:
            self._watch_step([])
        if not self._dropped.issuperset(dropped) and not session.out_of_steps:
            self._dropped.update(dropped)
            await self._report_gate()
            return None
        return self._pass_on(await self._policy.conclude("verified"))

    async def check_for_stall(self) -> Verdict | None:
        session, (level, stall) = self._session, self._stall
        if level == "fine" or stall is None:
            return None
        if level == "stop" and await self._has_green_patch():
            return self._pass_on(await self._policy.conclude("finished_by_harness"))
        if level == "stop" and session.state.warning and not session.state.nudges:
            return await session.stalled(stall)
        session.emit(ev.StallWarned(stall))
        session.tell(stall.hint, "hint")
        return None

    async def out_of_steps(self) -> Verdict | None:
        await self._has_green_patch()
        return self._pass_on(await self._policy.out_of_steps())

    async def close(self) -> None:
        """End the agent's processes. If they were cut off in mid-turn, their last edits are kept too."""
        await self._stop_agent()
        if self._in_turn:
            await self._session.area.settle()
            self._in_turn = False

    async def _started_agent(self) -> Agent:
        if self._agent is None:
            session, program = self._session, self._program
            session.emit(ev.ActivityChanged("command", f"starting {program.spec.name}"))
            if program.spec.recipe.protocol == "cli":
                self._agent = CommandAgent(program)
            else:
                earlier = self._conversation.read_text() if self._conversation.exists() else ""
                opening = acp_agent(program, session.state.settings.silence_timeout, earlier)
                self._agent = await self._running.enter_async_context(opening)
                self._agent.cost = (session.state.cost or 0.0) if self._agent.remembers else 0.0
            session.emit(self._agent.started)
        return self._agent

    async def _stop_agent(self) -> None:
        self._agent = None
        await self._running.aclose()

    async def _take_turn(self, agent: Agent) -> tuple[Turn, Finish]:
        prompt = self._next_prompt(agent)
        nudges = MidTurnNudges(self._session, agent.steer)
        unsubscribe = self._session.area.log.subscribe(nudges.see)
        turn = Turn(self._session, self._program, partial(self._should_stop, nudges))
        self._in_turn = True
        finish: Finish = "interrupted"
        try:
            async with asyncio.timeout(None) as self._deadline:
                finish = await agent.take_turn(prompt, turn)
        except TimeoutError:
            await self._stop_agent()
        except asyncio.CancelledError:
            if self._interrupted:  # Otherwise the session is ending.
                if not await agent.interrupt(turn):
                    await self._stop_agent()
                await self._settle()
            raise
        finally:
            unsubscribe()
            turn.end(finish)
            self._forget_heard_nudges(finish)
        return turn, finish

    def _forget_heard_nudges(self, finish: Finish) -> None:
        """One that was sent in mid-turn goes again if the turn was cut off before the model could read it."""
        last_heard = self._session.state.step - (2 if finish == "interrupted" else 0)
        heard = (
            told for told in self._unsent if isinstance(told, ev.NudgeDelivered) and told.step <= last_heard
        )
        for told in list(heard):
            self._unsent.remove(told)

    def _next_prompt(self, agent: Agent) -> str:
        unsent, self._unsent = self._unsent, []
        if agent.remembers and self._has_goal:
            texts = (NUDGE_PREFIX * isinstance(told, ev.NudgeDelivered) + told.text for told in unsent)
            return "\n\n".join(texts) or "Go on."
        if conversation := agent.started.session:
            self._conversation.write_text(encodable(conversation))
        # The role's prompt has the nudges and the latest failures.
        parts = [self._role.instructions, about_libraries(self._session.area), self._role.prompt()]
        feedback = self._session.state.gate.feedback if self._session.state.gate else ""
        told = (told.text.replace(feedback, "") for told in unsent if isinstance(told, ev.ModelTold))
        prompt = "\n\n".join(filter(None, map(str.strip, [*parts, *told])))
        self._session.emit(ev.ConversationStarted("", prompt))
        return prompt

    def _should_stop(self, nudges: MidTurnNudges, open_calls: OpenCalls) -> bool:
        """Called in mid-turn, when a step has ended."""
        session = self._session
        level = self._watch_step(open_calls)
        if (session.out_of_steps or level == "stop") and not (self._interrupted or self._deadline.when()):
            # An agent that ignores the cancel is ended.
            self._deadline.reschedule(asyncio.get_running_loop().time() + CANCEL_SECONDS)
        if session.out_of_steps or level != "fine" or session.state.paused:
            return True

        nudges.offer()
        return nudges.need_a_prompt

    def _watch_step(self, open_calls: OpenCalls) -> Level:
        session = self._session
        step = session.records.steps[-1]
        self._stall = level, stall = self._stalls.see(replace(step, calls=[*step.calls, *open_calls]))
        if stall is None and session.state.warning:
            session.emit(ev.StallCleared())
        return level

    async def _settle(self) -> tuple[Finding, ...]:
        """This restores files, so it must never run while the agent is in mid-turn."""
        session = self._session
        dropped, self._in_turn = await session.area.settle(), False
        if dropped:
            session.tell(prompts.dropped(dropped), "refusal")
        if paths := session.area.newly_left_out():
            session.tell(prompts.left_out(paths), "other")
        if installed := await session.installs.catch_up():
            session.tell(installed, "other")
        return dropped

    async def _report_gate(self) -> None:
        if not self._session.runs_gate_unasked:
            return
        result = await self._session.area.run_gate()
        self._session.tell("The tests pass." if result.green else result.feedback, "gate")

    async def _has_green_patch(self) -> bool:
        state = self._session.state
        if state.patch and state.gate_stale:
            await self._report_gate()
        return state.snapshot not in ("", state.first_snapshot) and self._policy.could_end

    async def _check_for_failure(self, *, silent: bool) -> None:
        """Some agents end their turn as usual when their model's server has failed."""
        program = self._program
        error = program.proxy.error if program.proxy else None
        if not (error or silent) or await self._has_green_patch():
            return
        if error:
            raise AgentError(f"{program.spec.name} could not use its model. {error.cause}", error.remedy)
        remedy = "Agents do that when their model's server fails or they are not logged in."
        raise program.error("ended its turn without a word or a change.", remedy)

    def _pass_on(self, outcome: Verdict | str) -> Verdict | None:
        if isinstance(outcome, Verdict):
            return outcome
        self._session.tell(outcome, "refusal")
        return None
