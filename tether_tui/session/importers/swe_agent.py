"""Reads SWE-agent's trajectories. `trajectory` has the steps, and `history` the prompts before them."""

import json
from itertools import takewhile
from typing import Any

import msgspec

from tether_tui.core.chat import Call, Json, Reply
from tether_tui.core.events import Event
from tether_tui.session.importers.builder import Content, TraceBuilder, text_of

NAME = "SWE-agent"


class _Step(msgspec.Struct):
    action: str | None
    observation: str | None = None
    response: str | None = None
    thought: str | None = None
    execution_time: float | None = None


class _Message(msgspec.Struct):
    role: str
    content: Content = None
    is_demo: bool | None = None


class _Stats(msgspec.Struct):
    instance_cost: float | None = None
    tokens_sent: int | None = None
    tokens_received: int | None = None
    api_calls: int | None = None


class _Info(msgspec.Struct):
    exit_status: str | int | None = None
    submission: str | None = None
    model_stats: _Stats | None = None


class _Trajectory(msgspec.Struct):
    trajectory: list[_Step]
    history: list[_Message] | None = None
    info: _Info | None = None
    replay_config: Json | str | None = None


def recognises(document: Any) -> bool:
    keys = set(document) if isinstance(document, dict) else set()
    return "trajectory" in keys and not keys.isdisjoint(("history", "info", "environment"))


def read(document: Any, name: str) -> list[Event]:
    trajectory = msgspec.convert(document, _Trajectory, strict=False)
    builder, info = TraceBuilder(), trajectory.info or _Info()
    goal = _add_opening(builder, trajectory.history or [])
    for step in trajectory.trajectory:
        _add_step(builder, step)
    builder.ending(None if info.exit_status is None else str(info.exit_status), info.submission)
    if stats := info.model_stats:
        figures = {
            "model calls": stats.api_calls,
            "tokens in": stats.tokens_sent,
            "tokens out": stats.tokens_received,
        }
        builder.totals(figures, stats.instance_cost)
    return builder.finish(NAME, id=name, model=_model(trajectory.replay_config), goal=goal)


def _add_opening(builder: TraceBuilder, history: list[_Message]) -> str:
    """Add all that came before the first reply, demonstrations too. Returns the task."""
    prompts, task = [], ""
    for message in takewhile(lambda each: each.is_demo or each.role.lower() != "assistant", history):
        text = text_of(message.content)
        if message.role.lower() == "system":
            builder.system(text)
        else:
            prompts.append(text)
            task = task if message.is_demo else text
    builder.user("\n\n".join(prompts))
    issue = task.partition("\nISSUE:\n")[2].partition("\nINSTRUCTIONS:\n")[0]
    return issue.strip() or task


def _add_step(builder: TraceBuilder, step: _Step) -> None:
    action, response = (step.action or "").strip(), step.response or ""
    # An action is a line for SWE-agent's own shell, whose commands are not all bash's.
    calls = (Call("", "action", {"command": action}),) if action else ()
    prose = (step.thought or "").strip() or response
    builder.reply(Reply(prose, calls=calls, raw=response if response != prose else ""))
    if step.observation is not None:
        builder.result(step.observation, seconds=step.execution_time or 0.0)


def _model(config: Json | str | None) -> str | None:
    """Later releases hold their configuration as JSON inside a string."""
    try:
        table: Any = json.loads(config) if isinstance(config, str) else config
        return str(table["agent"]["model"]["name"])
    except (ValueError, LookupError, TypeError):
        return None
