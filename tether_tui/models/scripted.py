"""Models that need no server: one follows a script, the other a session's log."""

import asyncio
import inspect
import json
import re
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from tether_tui.core import events as ev
from tether_tui.core.chat import Call, ModelInfo, Reply, Request, Usage
from tether_tui.core.text import estimate_tokens
from tether_tui.models.base import ModelError, ToolsUnsupported, mint_id

Line = Reply | Exception | Callable[[Request], Reply | Awaitable[Reply]]


def says(text: str, thinking: str = "") -> Reply:
    return Reply(text=text, thinking=thinking)


def calls(name: str, text: str = "", /, **arguments: Any) -> Reply:
    return Reply(text=text, calls=(Call(mint_id(), name, arguments),))


def words(text: str) -> list[str]:
    """`text` in pieces about as a server would stream it."""
    return re.findall(r"\S+\s*|\s+", text)


class ScriptedModel:
    """Gives the replies in order. An exception is raised, and a function is asked for the reply."""

    def __init__(
        self,
        replies: Iterable[Line],
        *,
        name: str = "scripted",
        window: int | None = None,
        native_tools: bool | None = True,
    ) -> None:
        self.name = name
        self.requests: list[Request] = []
        self._script = iter(replies)
        self._info = ModelInfo(name, "", window, "the script" if window else "", native_tools, "scripted")

    async def prepare(self, emit: ev.Emit) -> ModelInfo:
        return self._info

    async def reply(self, request: Request, emit: ev.Emit) -> Reply:
        self.requests.append(request)
        emit(ev.ActivityChanged("reading"))
        await asyncio.sleep(0)  # A real model always lets other tasks run.
        reply = await self._next(request)
        if reply.thinking:
            emit(ev.ActivityChanged("thinking"))
        for word in words(reply.thinking):
            emit(ev.TextStreamed(word, thinking=True))
        emit(ev.ActivityChanged("writing"))
        for word in words(reply.text):
            emit(ev.TextStreamed(word))
        return replace(
            reply,
            calls=tuple(replace(call, id=mint_id()) for call in reply.calls),
            usage=reply.usage if reply.usage != Usage() else _estimate(request, reply),
        )

    async def close(self) -> None:
        pass

    async def _next(self, request: Request) -> Reply:
        line = next(self._script, None)
        if line is None:
            raise ModelError(f"The script has no reply for request {len(self.requests)}.", "Add one.")
        if isinstance(line, Exception):
            raise line
        reply = line(request) if callable(line) else line
        return await reply if inspect.isawaitable(reply) else reply


def _estimate(request: Request, reply: Reply) -> Usage:
    written = reply.thinking + reply.text + "".join(json.dumps(call.arguments) for call in reply.calls)
    return Usage(estimate_tokens(json.dumps(request.wire())), estimate_tokens(written), estimated=True)


@dataclass(frozen=True)
class _RecordedReply:
    """One recorded reply, with what was streamed on the way to it."""

    started: float
    stream: tuple[ev.Event, ...]
    finished: ev.ReplyFinished
    had_native_tools: bool


class RecordedModel:
    """Streams a log's replies again. `pace` 2 is twice as fast as they were recorded, and 0 is at once."""

    def __init__(self, events: Sequence[ev.Event], *, pace: float = 1.0) -> None:
        infos = (event.info for event in events if isinstance(event, ev.ModelPrepared))
        self._info = replace(next(infos, ModelInfo("recorded")), address="", playback="recorded")
        self.name = self._info.name
        self._replies = list(_recorded_replies(events))
        self._pace = pace

    async def prepare(self, emit: ev.Emit) -> ModelInfo:
        return self._info

    async def reply(self, request: Request, emit: ev.Emit) -> Reply:
        if not self._replies:
            raise ModelError("The recording has no more replies.", "Go on with a live model: use --model.")
        if request.tools and request.native and not self._replies[0].had_native_tools:
            raise ToolsUnsupported(f"{self.name} was recorded without tools.")
        recorded = self._replies.pop(0)
        clock = recorded.started
        for event in recorded.stream:
            await self._wait(event.at - clock)
            clock = event.at
            emit(replace(event, at=0.0, step=0))
        await self._wait(recorded.finished.at - clock)
        return recorded.finished.reply

    async def close(self) -> None:
        pass

    async def _wait(self, seconds: float) -> None:
        await asyncio.sleep(seconds / self._pace if self._pace else 0)


def _recorded_replies(events: Sequence[ev.Event]) -> Iterator[_RecordedReply]:
    started, native = 0.0, True
    stream: list[ev.Event] = []
    for event in events:
        match event:
            case ev.ConversationStarted():
                native = bool(event.tools) and event.native
            case ev.StepStarted() | ev.RetryScheduled():
                started, stream = event.at, []
            case ev.TextStreamed() | ev.ActivityChanged():
                stream.append(event)
            case ev.ReplyFinished():
                yield _RecordedReply(started, tuple(stream), event, native)
