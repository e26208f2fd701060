"""Running one call: check it, ask the person if need be, run it, and take in what it did to the files."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs

from tether_tui.core import events as ev
from tether_tui.core.chat import Call
from tether_tui.core.errors import EditError
from tether_tui.core.outcome import Verdict
from tether_tui.core.text import one_line
from tether_tui.workers import prompts
from tether_tui.workers.project_text import nested_instructions
from tether_tui.workers.session import LiveSession
from tether_tui.workers.tools.base import BadCall, Tool, ToolResult
from tether_tui.workers.tools.bash import BASH
from tether_tui.workers.tools.edit import EDIT

INTERRUPTED = ToolResult("Interrupted before it finished.", "interrupted", friction="skipped")
SKIPPED = ToolResult("Not run: the work was over.", "skipped", friction="skipped")


async def run_calls(session: LiveSession, tools: Sequence[Tool], calls: Sequence[Call]) -> Verdict | None:
    """Run the calls in order, until one of them ends the work."""
    verdict = None
    for written in calls:
        call = _as_meant(written, tools)
        session.emit(ev.CallStarted(call))
        began, result = time.monotonic(), INTERRUPTED
        try:
            result = SKIPPED if verdict else await _run(session, tools, call)
        finally:
            seconds = time.monotonic() - began
            session.emit(
                ev.CallFinished(call.id, result.text, result.summary, result.output, result.friction, seconds)
            )
        verdict = verdict or result.verdict
    return verdict


def _as_meant(call: Call, tools: Sequence[Tool]) -> Call:
    """`Bash(cmd=...)` runs as `bash(command=...)`, so that is what the person is shown and asked about."""
    tool = next((tool for tool in tools if tool.name.lower() == call.name.lower()), None)
    return structs.replace(call, name=tool.name, arguments=tool.named(call.arguments)) if tool else call


async def _run(session: LiveSession, tools: Sequence[Tool], call: Call) -> ToolResult:
    tool = next((tool for tool in tools if tool.name == call.name), None)
    try:
        if call.problem:
            raise BadCall(call.problem)
        if tool is None:
            names = ", ".join(tool.name for tool in tools)
            raise BadCall(f"There is no tool called {one_line(call.name, 40)}. Use one of: {names}.")
        arguments = tool.validate(call.arguments)
        if _needs_approval(session, tool):
            diffs = await asyncio.to_thread(tool.preview, session.area, arguments) if tool.preview else ()
            answer = await session.steering.approval(ev.ApprovalRequested(call, diffs))
            if not answer.allowed:
                text = f"The user refused this call. {answer.reason}".strip()
                return ToolResult(text, "refused by you", friction="refused")
        result = await tool.run(session.area, arguments)
    except (BadCall, EditError) as error:
        missed = isinstance(error, EditError) and call.name == EDIT.name
        return ToolResult(
            str(error), one_line(str(error), 50), friction="edit_missed" if missed else "bad_call"
        )

    if tool.acts:
        result = await _settle(session, tool, result)
    return replace(result, text=result.text + nested_instructions(session.area, call))


async def _settle(session: LiveSession, tool: Tool, result: ToolResult) -> ToolResult:
    """Take in what the call did to the files, and tell the model of whatever will not count."""
    findings = await session.area.settle()
    if paths := session.area.newly_left_out():
        result = replace(result, text=f"{result.text}\n{prompts.left_out(paths)}")
    if findings:
        before = "" if tool.name == EDIT.name else f"{result.text}\n"
        text = before + prompts.dropped(findings)
        result = replace(result, text=text, summary="dropped", friction="refused")
    if installed := await session.installs.catch_up():
        result = replace(result, text=f"{result.text}\n{installed}")
    return result


def _needs_approval(session: LiveSession, tool: Tool) -> bool:
    unconfined = tool is BASH and not session.area.sandbox.isolated and session.steering.attended
    return unconfined or (tool.acts and session.state.approving)
