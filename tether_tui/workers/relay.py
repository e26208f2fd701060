"""Who does the work: the first model or agent, then whoever the person switches to or `--then` names."""

from collections.abc import Callable
from contextlib import closing, suppress

from tether_tui.core import events as ev
from tether_tui.core.outcome import Reason, Verdict
from tether_tui.models.base import Model
from tether_tui.workers.conversation import Conversation
from tether_tui.workers.roles.role import Role
from tether_tui.workers.session import LiveSession, WorkerChanged
from tether_tui.workers.strategy import work_with_model

Connect = Callable[[str], Model]
HANDS_OVER: tuple[Reason, ...] = ("stalled", "gave_up", "max_steps")


async def work_on(role: Role, connect: Connect, model: str | None = None) -> Verdict:
    """Have `role` played to a verdict. `model` stands in for the one in the settings, until a switch."""
    session = role.session
    if session.state.patch:
        # A resume or a fork may protect more than the session did, and only what is judged may land.
        await session.area.settle()
        session.news += filter(None, [await session.installs.catch_up()])
    while True:
        with suppress(WorkerChanged):
            verdict = await _take_turn(role, connect, model or session.state.settings.model)
            if verdict.reason not in HANDS_OVER or not session.state.settings.then or role.needs_tools:
                return verdict
            await _hand_over(session, verdict)
        model = None


async def _take_turn(role: Role, connect: Connect, name: str) -> Verdict:
    session = role.session
    if session.state.settings.agent and not role.needs_tools:
        from tether_tui.workers.hosted.worker import work_with_agent  # A model's session starts without it.

        return await work_with_agent(role, connect)
    model = connect(name)
    session.emit(ev.ModelPrepared(await model.prepare(session.emit)))
    with closing(Conversation(session, model)) as conversation:
        return await work_with_model(conversation, role)


async def _hand_over(session: LiveSession, verdict: Verdict) -> None:
    """The next worker gets the files as they are only if they are better than at the start."""
    area, state = session.area, session.state
    session.emit(ev.HandedOver(state.settings.then[0], verdict))
    if state.snapshot != state.first_snapshot and state.baseline and state.gate:
        gate = await area.run_gate() if state.gate_stale else state.gate
        if not (gate.green or gate.failing < state.baseline.failing):
            await area.put(area.workspace.load(state.first_snapshot))
            await area.run_gate()
