"""Reads the Agent Trajectory Interchange Format, versions 1.x."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from tether_tui.core.chat import Call, Json, Reply, ToolSchema, Usage
from tether_tui.core.events import Event
from tether_tui.core.text import one_line
from tether_tui.session.importers.builder import Content, TraceBuilder, arguments_of, text_of, unix_time

NAME = "ATIF"


class _ToolCall(msgspec.Struct):
    function_name: str
    tool_call_id: str | int | None = None
    arguments: Any = None


class _Reference(msgspec.Struct):
    trajectory_id: str | None = None
    trajectory_path: str | None = None
    session_id: str | None = None


class _Result(msgspec.Struct):
    source_call_id: str | int | None = None
    content: Content = None
    subagent_trajectory_ref: list[_Reference] | None = None


class _Observation(msgspec.Struct):
    results: list[_Result] | None = None


class _Metrics(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    cached_tokens: int | None = None


class _Step(msgspec.Struct):
    source: str
    message: Content = None
    timestamp: str | None = None
    model_name: str | None = None
    reasoning_content: str | None = None
    tool_calls: list[_ToolCall] | None = None
    observation: _Observation | None = None
    metrics: _Metrics | None = None
    llm_call_count: int | None = None
    is_copied_context: bool | None = None

    @property
    def results(self) -> list[_Result]:
        return (self.observation.results if self.observation else None) or []


class _Agent(msgspec.Struct):
    name: str = ""
    model_name: str | None = None
    tool_definitions: list[Json] | None = None


class _Totals(msgspec.Struct):
    total_prompt_tokens: int | None = None
    total_completion_tokens: int | None = None
    total_cost_usd: float | None = None


class _Trajectory(msgspec.Struct):
    steps: list[_Step]
    agent: _Agent = msgspec.field(default_factory=_Agent)
    session_id: str | int | None = None
    trajectory_id: str | None = None
    notes: str | None = None
    final_metrics: _Totals | None = None
    continued_trajectory_ref: str | None = None
    subagent_trajectories: "list[_Trajectory] | None" = None


def recognises(document: Any) -> bool:
    return isinstance(document, dict) and _version(document).startswith("ATIF")


def read(document: Any, name: str) -> list[Event]:
    if not re.fullmatch(r"ATIF-V1(\.\d+)*", _version(document)):
        raise msgspec.ValidationError(f"it is {document['schema_version']}, and only ATIF-v1.x can be read")
    trajectory = msgspec.convert(document, _Trajectory, strict=False)
    builder = TraceBuilder(tuple(_tools(trajectory.agent)))
    unshown = list(trajectory.subagent_trajectories or [])
    for step in trajectory.steps:
        _add_step(builder, step)
        for reference in (each for result in step.results for each in result.subagent_trajectory_ref or []):
            _add_reference(builder, reference, unshown)
    builder.ending(None, None)
    for child in unshown:
        _add_subagent(builder, child)
    _add_remarks(builder, trajectory)
    named = (step.model_name for step in trajectory.steps if step.model_name)
    return builder.finish(
        f"{NAME} ({trajectory.agent.name})" if trajectory.agent.name else NAME,
        id=str(trajectory.session_id or trajectory.trajectory_id or name),
        model=trajectory.agent.model_name or next(named, None),
    )


def _version(document: Json) -> str:
    return str(document.get("schema_version")).strip().upper()


def _tools(agent: _Agent) -> Iterator[ToolSchema]:
    for definition in agent.tool_definitions or []:
        function = definition.get("function", definition)
        if isinstance(function, dict) and "name" in function:
            description = str(function.get("description") or "")
            yield ToolSchema(str(function["name"]), description, arguments_of(function.get("parameters")))


def _add_step(builder: TraceBuilder, step: _Step) -> None:
    builder.clock(unix_time(step.timestamp))
    text = text_of(step.message)
    match step.source.strip().lower():
        case "agent" | "assistant":
            builder.reply(_reply(step, text), _label(step))
        case "user":
            builder.user(text)
        case "system":
            builder.system(text)
        case _:
            raise msgspec.ValidationError(f"a step's source is {step.source!r}, not system, user or agent")
    for result in step.results:
        builder.result(text_of(result.content), _id(result.source_call_id))


def _id(value: str | int | None) -> str:
    return "" if value is None else str(value)


def _reply(step: _Step, text: str) -> Reply:
    metrics = step.metrics or _Metrics()
    calls = tuple(
        Call(_id(call.tool_call_id), call.function_name, arguments_of(call.arguments))
        for call in step.tool_calls or []
    )
    usage = Usage(metrics.prompt_tokens or 0, metrics.completion_tokens or 0, metrics.cached_tokens)
    return Reply(text, step.reasoning_content or "", calls, usage=usage)


def _label(step: _Step) -> str:
    if step.is_copied_context:
        return "copied from an earlier trajectory"
    return "no model was asked" if step.llm_call_count == 0 else ""


def _add_reference(builder: TraceBuilder, reference: _Reference, unshown: list[_Trajectory]) -> None:
    for child in unshown:
        if child.trajectory_id and child.trajectory_id == reference.trajectory_id:
            unshown.remove(child)
            _add_subagent(builder, child)
            return
    place = reference.trajectory_path or reference.trajectory_id or reference.session_id
    builder.note(f"A subagent's steps are in {place}.")


def _add_subagent(builder: TraceBuilder, child: _Trajectory) -> None:
    """Its steps are not the parent's, so they are remarks and count towards none of the parent's figures."""
    who = f"Subagent {child.agent.name or child.trajectory_id}"
    for step in child.steps:
        calls = [
            f"{call.function_name} {one_line(str(call.arguments), 200)}" for call in step.tool_calls or []
        ]
        parts = [text_of(step.message), *calls, *(text_of(result.content) for result in step.results)]
        builder.note(f"{who}, {step.source}: " + "\n".join(filter(None, parts)))
    for grandchild in child.subagent_trajectories or []:
        _add_subagent(builder, grandchild)


def _add_remarks(builder: TraceBuilder, trajectory: _Trajectory) -> None:
    if trajectory.notes:
        builder.note(trajectory.notes)
    if trajectory.continued_trajectory_ref:
        builder.note(f"The trace goes on in {trajectory.continued_trajectory_ref}.")
    if totals := trajectory.final_metrics:
        tokens = {"tokens in": totals.total_prompt_tokens, "tokens out": totals.total_completion_tokens}
        builder.totals(tokens, totals.total_cost_usd)
