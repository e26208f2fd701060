"""The tool loop: ask the model, run its calls, check the gate, decide whether to stop."""

from tether_tui.core import events as ev
from tether_tui.core.outcome import Verdict
from tether_tui.workers import project_text, prompts
from tether_tui.workers.conversation import Conversation
from tether_tui.workers.installs.installs import about_libraries
from tether_tui.workers.loop.calls import run_calls
from tether_tui.workers.loop.suspect_code import suspect_code
from tether_tui.workers.roles.role import Role
from tether_tui.workers.stall import StallWatch
from tether_tui.workers.step_records import StepRecord
from tether_tui.workers.tools import scratch
from tether_tui.workers.tools.offer import for_window

TEMPERATURE = 0.4
IDLE_STEPS_ON_GREEN = 2
"""A model may check its work once before it calls `done`."""
FAILED_STEPS = 6
MISUSES = ("bad_call", "command_missing", "edit_missed")
"""A command that runs and fails is not among them: that is what red tests and an empty search do."""


class CannotUseTools(Exception):
    """The model has shown that it cannot drive tools, and there is another strategy to try."""


class ToolLoop:
    def __init__(self, conversation: Conversation, role: Role, *, has_fallback: bool = False) -> None:
        self._conversation = conversation
        self._session = session = conversation.session
        self._role, self._policy = role, role.policy
        self._tools = for_window(role.tools, session.state)
        self._has_fallback = has_fallback
        self._stalls = StallWatch(session.records.first_gate, counts_comments=session.state.limits.roomy)
        self._reported = session.state.snapshot
        """The files that the model last had feedback on."""
        self._judged_step = session.state.step
        self._idle_steps = 0

    async def start(self) -> None:
        """Start the role's conversation, or go on with the one in the log."""
        session, role, history = self._session, self._role, self._conversation.history
        native = not session.state.model or session.state.model.native_tools is not False
        closing = role.closing
        if closing == Role.closing and not session.runs_gate_unasked:
            closing = "Run the tests that you need. When the bug is fixed, call done."
        system = f"{role.instructions} {closing}"
        if session.state.limits.roomy:
            surroundings = prompts.SURROUNDINGS.format(tmp=scratch.folder(session.area))
            system += f"\n\n{surroundings} {about_libraries(session.area)}".rstrip()
        system += project_text.instructions(session.area)
        system = system if native else prompts.with_tools_described(system, self._tools)
        schemas = tuple(tool.schema for tool in self._tools)
        if session.state.starts_afresh or not any(tool.name == role.tools[-1].name for tool in history.tools):
            if session.state.gate_stale and session.state.patch:
                await role.after_change()
            session.emit(
                ev.ConversationStarted(system, role.prompt(await suspect_code(session)), schemas, native)
            )
        elif (system, schemas, native) != (history.system, history.tools, history.native):
            session.emit(ev.ToolsChanged(system, schemas, native))

    async def out_of_steps(self) -> Verdict | None:
        return self._pass_on(await self._policy.out_of_steps())

    async def step(self) -> Verdict | None:
        session, role = self._session, self._role
        await self._catch_up()
        reply = await self._conversation.ask(TEMPERATURE)
        if verdict := await run_calls(session, self._tools, reply.calls):
            return verdict
        changed = await self._report_changes()
        is_talk = not reply.calls and reply.finish not in prompts.CUT_SHORT
        may_end = self._policy.could_end or (is_talk and self._policy.ends_on_talk)
        if may_end and self._idles(session.records.steps[-1], changed):
            return self._pass_on(await self._policy.conclude("finished_by_harness"))
        if not reply.calls:
            session.tell(prompts.CUT_SHORT.get(reply.finish) or role.after_talk(), "refusal")
        return None

    async def _catch_up(self) -> None:
        """An interrupted or resumed turn may have left unchecked changes, or a reply with no answer."""
        session = self._session
        last = session.records.steps[-1] if session.records.steps else None
        if last and any(result.friction == "skipped" for _, result in last.calls):
            await session.area.settle()
        await self._report_changes()
        turn = self._conversation.history.turns[-1]
        if turn.role == "assistant" and not turn.calls:
            session.tell("Go on.", "other")

    async def _report_changes(self) -> bool:
        """Run the gate if files changed, unless a `test` or `done` call has run it on them already."""
        session = self._session
        changed = session.state.snapshot != self._reported
        if session.state.gate_stale and (feedback := await self._role.after_change()):
            session.tell(feedback, "gate")
        self._reported = session.state.snapshot
        return changed

    def _idles(self, step: StepRecord, changed: bool) -> bool:
        """Whether the model, with the gate green, is only chatting or running its checks again."""
        state = self._session.state
        if changed or state.nudges or step.fresh_start:
            self._idle_steps = 0
        if changed or state.nudges:
            return False
        if not step.calls:
            return True
        if state.limits.roomy:
            return False  # It has its own checks to run, and says when it has finished.
        was_red = state.baseline is not None and not state.baseline.green
        if was_red and any(call.name in ("bash", "test") for call, _ in step.calls):
            self._idle_steps += 1
        return self._idle_steps >= IDLE_STEPS_ON_GREEN

    async def check_for_stall(self) -> Verdict | None:
        session = self._session
        if not session.records.steps or session.state.step == self._judged_step:
            return None
        self._judged_step = session.state.step
        level, stall = self._stalls.see(session.records.steps[-1])
        loop = stall if level == "stop" else None
        if self._has_fallback and _cannot_use_tools(session.records.steps, loop):
            raise CannotUseTools(loop.description if loop else f"no call worked in {FAILED_STEPS} steps")
        if stall is None:
            if session.state.warning:
                session.emit(ev.StallCleared())
        elif level != "fine" and self._policy.could_end and session.state.patch:
            return self._pass_on(await self._policy.conclude("finished_by_harness"))
        elif level == "stop" and session.state.warning and not session.state.nudges:
            return await session.stalled(stall)
        elif level != "fine":
            session.emit(ev.StallWarned(stall))
            session.tell(stall.hint, "hint")
        return None

    def _pass_on(self, outcome: Verdict | str) -> Verdict | None:
        """A verdict ends the loop. A refusal goes to the model, which goes on."""
        if isinstance(outcome, Verdict):
            return outcome
        self._idle_steps = 0
        self._session.tell(outcome, "refusal")
        return None


def _cannot_use_tools(steps: list[StepRecord], stall: ev.Stall | None) -> bool:
    """It has never changed a file, and it only talks, or most of its calls go wrong."""
    steps = [step for step in steps if step.finish not in ("interrupted", "silent")]
    if (stall is None and len(steps) != FAILED_STEPS) or any(step.patch is not None for step in steps):
        return False
    frictions = [result.friction for step in steps for _, result in step.calls]
    if stall is None:
        return all(friction in MISUSES for friction in frictions)
    # A refused call was well made, so it counts against the model only once it has become a loop.
    wasted = sum(friction in (*MISUSES, "refused") for friction in frictions)
    return stall.kind == "talk" or wasted * 2 > len(frictions)
