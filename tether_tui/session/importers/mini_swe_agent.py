"""Reads mini-swe-agent's trajectories: a chat, in which the messages after a reply hold its results."""

import re
from typing import Any

import msgspec

from tether_tui.core.chat import Call, Json, Reply, Usage
from tether_tui.core.events import Event
from tether_tui.session.importers.builder import Content, TraceBuilder, arguments_of, text_of

NAME = "mini-swe-agent"

_ROLES = ("system", "developer", "user", "assistant", "tool", "exit")
_FENCE = re.compile(r"```(?:bash|mswea_bash_command)[ \t]*\r?\n")
_TASK = re.compile(r"<pr_description>\s*(?:Consider the following PR description:)?")


class _Function(msgspec.Struct):
    name: str
    arguments: Any = None


class _ToolCall(msgspec.Struct):
    function: _Function
    id: str | None = None


class _Details(msgspec.Struct):
    cached_tokens: int | None = None


class _Usage(msgspec.Struct):
    """Named one way by the chat API, and another by the responses API."""

    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    prompt_tokens_details: _Details | None = None


class _Choice(msgspec.Struct):
    message: Json | None = None


class _Response(msgspec.Struct):
    model: str | None = None
    created: float | None = None
    usage: _Usage | None = None
    choices: list[_Choice] | None = None


class _Extra(msgspec.Struct):
    response: _Response | str | None = None
    actions: list[Json] | None = None
    timestamp: float | None = None
    exit_status: str | None = None
    submission: str | None = None


class _Message(msgspec.Struct):
    role: str | None = None
    content: Content = None
    reasoning_content: str | None = None
    tool_calls: list[_ToolCall] | None = None
    tool_call_id: str | None = None
    extra: _Extra | None = None
    # With the responses API, a reply is the whole response and a result is an item; neither has a role.
    output: Content = None
    call_id: str | None = None
    usage: _Usage | None = None

    @property
    def speaker(self) -> str:
        if self.role is None:
            return "assistant" if self.output and not self.call_id else "tool"
        if (role := self.role.strip().lower()) not in _ROLES:
            raise msgspec.ValidationError(
                f"a message's role is {self.role!r}, not one of {', '.join(_ROLES)}"
            )
        return role

    @property
    def response(self) -> _Response:
        response = self.extra.response if self.extra else None
        return response if isinstance(response, _Response) else _Response()


class _Stats(msgspec.Struct):
    instance_cost: float | None = None
    api_calls: int | None = None


class _Model(msgspec.Struct):
    model_name: str | None = None


class _Config(msgspec.Struct):
    model: _Model | None = None


class _Info(msgspec.Struct):
    exit_status: str | None = None
    submission: str | None = None
    model_stats: _Stats | None = None
    config: _Config | None = None


class _Trajectory(msgspec.Struct):
    messages: list[_Message]
    info: _Info | None = None
    instance_id: str | None = None


def recognises(document: Any) -> bool:
    """Its earliest releases wrote no `trajectory_format`, but a chat with nothing else is not one of its."""
    if isinstance(document, list):  # They wrote the bare list of messages, too.
        return bool(document) and all(isinstance(each, dict) and "role" in each for each in document[:2])
    if not isinstance(document, dict):
        return False
    named = str(document.get("trajectory_format")).strip().lower().startswith(NAME)
    return named or ("messages" in document and isinstance(document.get("info"), dict))


def read(document: Any, name: str) -> list[Event]:
    document = {"messages": document} if isinstance(document, list) else document
    trajectory = msgspec.convert(document, _Trajectory, strict=False)
    builder, info = TraceBuilder(), trajectory.info or _Info()
    prompt = None
    for message in trajectory.messages:
        extra, role = message.extra or _Extra(), message.speaker
        text = text_of(message.content or message.output)
        builder.clock(extra.timestamp or message.response.created)
        if role == "assistant":
            builder.reply(_reply(message, extra))
        elif role in ("system", "developer"):
            builder.system(text)
        elif role == "user" and prompt is None:
            builder.user(prompt := text)
        elif text or extra.exit_status is None:
            builder.result(text, message.tool_call_id or message.call_id)
    builder.ending(info.exit_status, info.submission)
    if stats := info.model_stats:
        builder.totals({"model calls": stats.api_calls}, stats.instance_cost)
    configured = info.config.model.model_name if info.config and info.config.model else None
    answered = (message.response.model for message in trajectory.messages if message.response.model)
    return builder.finish(
        NAME, id=trajectory.instance_id or name, model=configured or next(answered, None), goal=_goal(prompt)
    )


def _goal(prompt: str | None) -> str | None:
    """The task without the template around it, where the template is the usual one."""
    opening = _TASK.match(prompt or "")
    return opening.string[opening.end() :].partition("</pr_description>")[0].strip() if opening else None


def _reply(message: _Message, extra: _Extra) -> Reply:
    response = message.response
    text = text_of(message.content) or _output_text(message.output)
    answer = (response.choices[0].message if response.choices else None) or {}
    thinking = message.reasoning_content or answer.get("reasoning_content") or answer.get("reasoning") or ""
    usage = response.usage or message.usage or _Usage()
    counted = Usage(
        usage.prompt_tokens or usage.input_tokens or 0,
        usage.completion_tokens or usage.output_tokens or 0,
        usage.prompt_tokens_details.cached_tokens if usage.prompt_tokens_details else None,
    )
    prose, calls = _calls(message, extra, text)
    return Reply(prose, str(thinking), calls, raw=text if prose != text else "", usage=counted)


def _output_text(output: Content) -> str:
    items = [item for item in output if isinstance(item, dict)] if isinstance(output, list) else []
    bodies = (
        msgspec.convert(item.get("content"), Content) for item in items if item.get("type") == "message"
    )
    return "\n".join(map(text_of, bodies))


def _calls(message: _Message, extra: _Extra, text: str) -> tuple[str, tuple[Call, ...]]:
    """The calls, and the prose without any block that was one."""
    if message.tool_calls:
        return text, tuple(
            Call(call.id or "", call.function.name, arguments_of(call.function.arguments))
            for call in message.tool_calls
        )
    prose, command = _split_off_block(text)
    if extra.actions is not None:
        calls = tuple(
            Call(str(action.get("tool_call_id") or ""), "bash", {"command": action.get("command", "")})
            for action in extra.actions
        )
        return (prose if calls else text), calls
    return prose, () if command is None else (Call("", "bash", {"command": command}),)


def _split_off_block(text: str) -> tuple[str, str | None]:
    """mini-swe-agent runs a reply's command only if it has exactly one block."""
    blocks, position = [], 0
    while (fence := _FENCE.search(text, position)) and (end := text.find("\n```", fence.end() - 1)) >= 0:
        position = end + len("\n```")
        blocks.append((text[: fence.start()] + text[position:], text[fence.end() : end]))
        if len(blocks) > 1:
            return text, None
    return (blocks[0][0].strip(), blocks[0][1].strip()) if blocks else (text, None)
