"""Choosing between the two workers that a model can be: the tool loop, and the direct strategy."""

from typing import Literal

from tether_tui.core import events as ev
from tether_tui.core.outcome import Verdict
from tether_tui.models.base import ToolsUnsupported
from tether_tui.workers.conversation import Conversation
from tether_tui.workers.direct.investigation import Investigation
from tether_tui.workers.direct.search import Direct
from tether_tui.workers.loop.worker import CannotUseTools, ToolLoop
from tether_tui.workers.roles.role import Role
from tether_tui.workers.session import LiveSession
from tether_tui.workers.track_record import remember_fix, why_direct_first
from tether_tui.workers.worker import NoProgress, drive

DIRECT_PATIENCE = 32
TOOLS_PATIENCE = 4
"""Steps with no more tests passing, after which `auto` gives a small model the other strategy."""
REFUSES_TOOLS = "the server refuses tools for this model"


async def work_with_model(conversation: Conversation, role: Role) -> Verdict:
    session, wanted = role.session, role.session.state.settings.strategy
    if role.needs_tools or wanted == "agent":
        return await _with_tools(conversation, role, role.needs_tools or "asked for")
    if (
        session.state.baseline is None
        or not session.state.baseline.runs
        or session.state.settings.job == "ask"
    ):
        return await _with_tools(conversation, role, "there are no failures to start from")
    if wanted == "direct":
        return await _directly(conversation, role, Investigation(session.area), "asked for")
    verdict = await _auto(conversation, role)
    if verdict.exit_code == 0 and _learns(session) and session.state.model:
        remember_fix(session.state.model.name, session.state.strategy)
    return verdict


async def _auto(conversation: Conversation, role: Role) -> Verdict:
    session, investigation = role.session, Investigation(role.session.area)
    if why := _why_not_tools(session):
        return await _directly(conversation, role, investigation, why)
    why, patience = "the server takes tools", None
    if (reason := _why_direct_first(session)) and await investigation.open(session.records.nudges):
        try:
            _choose(session, "direct", reason)
            return await drive(session, Direct(conversation, role.policy, investigation), DIRECT_PATIENCE)
        except NoProgress as stuck:
            await session.area.put(investigation.kept)
            why, patience = str(stuck), TOOLS_PATIENCE
    try:
        _choose(session, "agent", why)
        return await drive(session, ToolLoop(conversation, role, has_fallback=True), patience)
    except ToolsUnsupported:
        why = REFUSES_TOOLS
    except CannotUseTools as proof:
        why = f"the model could not use the tools: {proof}"
    except NoProgress as stuck:
        why = str(stuck)
    return await _directly(conversation, role, investigation, why)


async def _directly(
    conversation: Conversation, role: Role, investigation: Investigation, why: str
) -> Verdict:
    session = role.session
    if await investigation.open(session.records.nudges):
        _choose(session, "direct", why)
        return await drive(session, Direct(conversation, role.policy, investigation))
    session.emit(ev.Noted("The failures point at no code that could be rewritten directly.", warning=True))
    return await _with_tools(conversation, role, "there is no suspect for the direct strategy")


async def _with_tools(conversation: Conversation, role: Role, why: str) -> Verdict:
    _choose(role.session, "agent", why)
    try:
        return await drive(role.session, ToolLoop(conversation, role))
    except ToolsUnsupported:
        if not conversation.history.native:
            raise
    role.session.emit(ev.Noted("The server refuses tools for this model, so the prompt describes them."))
    return await _with_tools(conversation, role, why)


def _why_not_tools(session: LiveSession) -> str:
    model = session.state.model
    if model and model.native_tools is False:
        return REFUSES_TOOLS
    # A resumed session does not put a model through the same failure twice.
    models = {event.info.name for event in session.area.log.events if isinstance(event, ev.ModelPrepared)}
    return "as before" if session.state.strategy == "direct" and len(models) == 1 else ""


def _why_direct_first(session: LiveSession) -> str:
    state = session.state
    goes_on = state.strategy == "agent" and not state.starts_afresh
    if goes_on or state.model is None or state.settings.tools is not None or not _fixes_a_red_test(session):
        return ""
    return why_direct_first(state.model, use_results=_learns(session))


def _fixes_a_red_test(session: LiveSession) -> bool:
    state = session.state
    return (
        state.baseline is not None
        and not state.baseline.green
        and not state.follows
        and state.settings.job == "fix"
    )


def _learns(session: LiveSession) -> bool:
    """An eval's result must not depend on the tasks that ran before it."""
    return _fixes_a_red_test(session) and session.state.job.task_id is None


def _choose(session: LiveSession, strategy: Literal["agent", "direct"], why: str) -> None:
    if session.state.strategy != strategy:
        session.emit(ev.StrategyChosen(strategy, why))
