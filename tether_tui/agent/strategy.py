"""Choosing the worker for a model: the tool loop, or the direct strategy."""

from collections.abc import Callable
from contextlib import closing
from typing import Literal

from tether_tui.agent.conversation import Conversation
from tether_tui.agent.direct.investigation import Investigation
from tether_tui.agent.direct.search import Direct
from tether_tui.agent.loop import CannotUseTools, ToolLoop
from tether_tui.agent.role import Role
from tether_tui.agent.session import LiveSession, WorkerChanged
from tether_tui.agent.worker import drive
from tether_tui.core import events as ev
from tether_tui.core.outcome import Verdict
from tether_tui.models.base import Model, ToolsUnsupported

Connect = Callable[[str], Model]


async def work_on(role: Role, connect: Connect, name: str) -> Verdict:
    """Have the model `name`, or whichever the person switches to, play `role` to a verdict."""
    session = role.session
    if session.state.patch:
        # A resume or a fork may protect more than the session did, and only what is judged may land.
        await session.area.settle()
    while True:
        model = connect(name)
        session.emit(ev.ModelPrepared(await model.prepare(session.emit)))
        try:
            with closing(Conversation(session, model)) as conversation:
                return await _with_model(conversation, role)
        except WorkerChanged:
            name = session.state.settings.model


async def _with_model(conversation: Conversation, role: Role) -> Verdict:
    session, wanted = role.session, role.session.state.settings.strategy
    if role.needs_tools or wanted == "agent":
        return await _with_tools(conversation, role, role.needs_tools or "asked for")
    why = "asked for" if wanted == "direct" else _why_not_tools(session)
    if not why:
        try:
            return await _with_tools(conversation, role, "the server takes tools", has_fallback=True)
        except ToolsUnsupported:
            why = "the server refuses tools for this model"
        except CannotUseTools as proof:
            why = f"the model could not use the tools: {proof}"
    investigation = Investigation(session.area)
    if await investigation.open(session.records.nudges):
        _choose(session, "direct", why)
        return await drive(session, Direct(conversation, role.policy, investigation))
    session.emit(ev.Noted("The failures point at no code that could be rewritten directly.", warning=True))
    return await _with_tools(conversation, role, "there is no suspect for the direct strategy")


def _why_not_tools(session: LiveSession) -> str:
    model = session.state.model
    if model and model.native_tools is False:
        return "the server refuses tools for this model"
    # A resumed session does not put a model through the same failure twice.
    models = {event.info.name for event in session.area.log.events if isinstance(event, ev.ModelPrepared)}
    return "as before" if session.state.strategy == "direct" and len(models) == 1 else ""


async def _with_tools(
    conversation: Conversation, role: Role, why: str, has_fallback: bool = False
) -> Verdict:
    _choose(role.session, "agent", why)
    try:
        return await drive(role.session, ToolLoop(conversation, role, has_fallback=has_fallback))
    except ToolsUnsupported:
        if has_fallback or not conversation.history.native:
            raise
    role.session.emit(ev.Noted("The server refuses tools for this model, so the prompt describes them."))
    return await _with_tools(conversation, role, why)


def _choose(session: LiveSession, strategy: Literal["agent", "direct"], why: str) -> None:
    if session.state.strategy != strategy:
        session.emit(ev.StrategyChosen(strategy, why))
