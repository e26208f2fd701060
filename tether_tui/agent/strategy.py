"""Choosing between the agent loop and the direct strategy, and changing over when one cannot work."""

from typing import Literal

from tether_tui.agent import prompts
from tether_tui.agent.direct.case import Investigation
from tether_tui.agent.direct.search import Direct
from tether_tui.agent.loop import Agent, CannotUseTools
from tether_tui.agent.role import Fixer, Role
from tether_tui.agent.session import ModelChanged, Session
from tether_tui.core import events as ev
from tether_tui.core.outcome import Verdict
from tether_tui.models.base import ToolsUnsupported


async def work_on(session: Session, role: Role, model: str) -> Verdict:
    """Have `model`, or whichever the person switches to, play `role` to a verdict."""
    if session.state.patch:
        # A resume or a fork may protect more than the session did, and only what is judged may land.
        await session.area.settle()
    while True:
        await session.use_model(model)
        try:
            if isinstance(role, Fixer):
                return await _fix(session, role)
            return await _as_agent(session, role, "writing a test needs tools")
        except ModelChanged:
            model = session.state.settings.model


async def _fix(session: Session, role: Fixer) -> Verdict:
    wanted = session.state.settings.strategy
    if wanted == "agent":
        return await _as_agent(session, role, "asked for")
    why = "asked for" if wanted == "direct" else _why_not_tools(session)
    if not why:
        try:
            return await _as_agent(session, role, "the server takes tools", has_fallback=True)
        except ToolsUnsupported:
            why = "the server refuses tools for this model"
        except CannotUseTools as proof:
            why = f"the model could not use the tools: {proof}"
    case = Investigation(session.area)
    if await case.open(session.records.nudges):
        _choose(session, "direct", why)
        return await Direct(session, role, case).work()
    session.emit(ev.Noted("The failures point at no code that could be rewritten directly.", warning=True))
    return await _as_agent(session, role, "there is no suspect for the direct strategy")


def _why_not_tools(session: Session) -> str:
    model = session.state.model
    if model and model.native_tools is False:
        return "the server refuses tools for this model"
    # A resumed session does not put a model through the same failure twice.
    models = {event.info.name for event in session.area.log.events if isinstance(event, ev.ModelPrepared)}
    return "as before" if session.state.strategy == "direct" and len(models) == 1 else ""


async def _as_agent(session: Session, role: Role, why: str, *, has_fallback: bool = False) -> Verdict:
    _choose(session, "agent", why)
    await _brief(session, role)
    try:
        return await Agent(session, role, has_fallback=has_fallback).work()
    except ToolsUnsupported:
        if has_fallback or not session.history.native:
            raise
    session.emit(ev.Noted("The server refuses tools for this model, so the prompt describes them."))
    return await _as_agent(session, role, why)


def _choose(session: Session, strategy: Literal["agent", "direct"], why: str) -> None:
    if session.state.strategy != strategy:
        session.emit(ev.StrategyChosen(strategy, why))


async def _brief(session: Session, role: Role) -> None:
    """Start the role's conversation, or go on with the one in the log."""
    history, model = session.history, session.state.model
    native = not model or model.native_tools is not False
    system = role.system if native else prompts.with_tools_described(role.system, role.tools)
    schemas = tuple(tool.schema for tool in role.tools)
    if not any(tool.name == role.tools[-1].name for tool in history.tools):
        if session.state.gate_stale and session.state.patch:
            await role.after_change()
        session.emit(ev.ConversationStarted(system, role.prompt(), schemas, native))
    elif (system, schemas, native) != (history.system, history.tools, history.native):
        session.emit(ev.ToolsChanged(system, schemas, native))
