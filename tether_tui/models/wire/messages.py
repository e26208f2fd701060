"""Anthropic's `/messages`, which has the prompt cache that its OpenAI-compatible API lacks.

Anthropic's SDK is not used: it is slow to import, and all that it would do here is one POST.
"""

import re
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager
from typing import TYPE_CHECKING

from tether_tui.core.chat import Json, Message, Reply, Request, ToolSchema, Usage
from tether_tui.core.events import Emit
from tether_tui.core.settings import Think
from tether_tui.models.base import ModelError
from tether_tui.models.faults import BadRequest, declined
from tether_tui.models.fields import OptionalFields
from tether_tui.models.payload import count_at, dig, parse_json, text_at
from tether_tui.models.servers.compatible import Loaded
from tether_tui.models.stream.assembler import DEFAULT_THINKING_TOKENS, Assembler
from tether_tui.models.thinking import BUDGET, EFFORT
from tether_tui.models.wire.originals import Originals, fingerprint, with_original

if TYPE_CHECKING:
    from tether_tui.models.link import Link

_USUAL_LIMIT = 16_384
"""The API has no default for `max_tokens`."""
_THINKING_TYPES = ("adaptive", "enabled", "disabled")
_THINKING_REFUSED = re.compile(r"signature|cannot be modified")
_CUT_SHORT = ("max_tokens", "model_context_window_exceeded")


class Messages:
    path = "/messages"

    def __init__(self, name: str, loaded: Loaded) -> None:
        self._name = name
        self._longest_reply = loaded.longest_reply
        self._thinking_types = set(loaded.thinking_types or _THINKING_TYPES)
        self._optional = OptionalFields()
        self._originals = Originals()

    def begin(self, request: Request, emit: Emit) -> "MessagesExchange":
        body: Json = {"model": self._name}
        if request.tools and request.native:
            body["tools"] = [_tool(tool) for tool in request.tools]
        if request.messages[0].role == "system":
            body["system"] = _blocks(request.messages[0])

        turns, bound_to = self._turns(request, fingerprint(body))
        body |= {"messages": _with_cache_marks(turns), "stream": True}
        body |= self._optional.accepted(self._options(request))

        limit = (request.sampling.max_tokens or _USUAL_LIMIT) + self._room_to_think(body)
        body["max_tokens"] = min(limit, self._longest_reply or limit)
        return MessagesExchange(body, Assembler(request, emit), bound_to)

    def send(self, link: "Link", body: Json) -> AbstractAsyncContextManager[AsyncIterator[bytes]]:
        return link.stream(link.target.address + self.path, body)

    def learn(self, error: ModelError, request: Request) -> str | None:
        if not isinstance(error, BadRequest):
            return None
        if _THINKING_REFUSED.search(error.words):
            return self._originals.give_up(request)

        options = self._options(request)
        kind = text_at(options, "thinking", "type")
        if kind and re.search(rf"{kind}\W*(thinking )?is not supported", error.words):
            self._thinking_types.remove(kind)
            return f"The model refuses thinking of the type `{kind}`, so that is not asked for again."
        return self._optional.learn(error.words, options)

    def _room_to_think(self, body: Json) -> int:
        """`max_tokens` covers the thinking too, which must not crowd out the call that follows it."""
        if budget := count_at(body, "thinking", "budget_tokens"):
            return budget
        may_think = "adaptive" in self._thinking_types and text_at(body, "thinking", "type") != "disabled"
        return DEFAULT_THINKING_TOKENS if may_think else 0

    def _options(self, request: Request) -> Json:
        options = self._thinking(request.sampling.think)
        # Thinking rules out a temperature, and the models that take no thinking budget never take one.
        thinks = text_at(options, "thinking", "type") in ("adaptive", "enabled")
        takes_temperature = "enabled" in self._thinking_types or "adaptive" not in self._thinking_types
        if takes_temperature and not thinks:
            options["temperature"] = request.sampling.temperature
        return options

    def _thinking(self, level: Think | None) -> Json:
        types = self._thinking_types
        if "disabled" in types and level is None:
            return {}
        if "disabled" in types and level == "off":
            return {"thinking": {"type": "disabled"}}

        if "adaptive" in types:
            effort = "low" if level == "off" else level and EFFORT[level]
            return {"thinking": {"type": "adaptive", "display": "summarized"}, "output_config.effort": effort}
        if "enabled" in types and level in BUDGET:
            return {"thinking": {"type": "enabled", "budget_tokens": BUDGET[level]}}
        return {}

    def _turns(self, request: Request, bound_to: str) -> tuple[list[Json], str]:
        """The turns, and a fingerprint of the request up to their end.

        A thinking block is signed for all that came before it. After a compaction or a change of tools the
        fingerprint differs, and so the blocks that the server would refuse are left out.
        """
        turns: list[Json] = []
        call_ids: dict[str, str] = {}
        for message in request.messages:
            if message.role == "system":
                continue

            if original := self._originals.of(message, bound_to):
                blocks = list(original.parts)
                call_ids |= original.call_ids
            elif message.role == "tool":
                call_id = call_ids.get(message.call_id, message.call_id)
                blocks = [{"type": "tool_result", "tool_use_id": call_id, "content": message.content}]
            else:
                blocks = _blocks(message) or [{"type": "text", "text": "…"}]

            role = "assistant" if message.role == "assistant" else "user"
            if not turns or turns[-1]["role"] != role:
                turns.append({"role": role, "content": []})
            turns[-1]["content"] += blocks
            bound_to = fingerprint(bound_to, blocks)
        return turns, bound_to


def _tool(tool: ToolSchema) -> Json:
    return {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}


def _blocks(message: Message) -> list[Json]:
    blocks: list[Json] = [{"type": "text", "text": message.content}] if message.content.strip() else []
    for call in message.calls:
        blocks.append({"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments})
    return blocks


def _with_cache_marks(turns: list[Json]) -> list[Json]:
    """Mark the end of this request, to be written, and the end of the one before, to be read.

    The server looks only 20 blocks back from a mark, and one step with many calls is longer than that.
    """
    for turn in [turn for turn in turns if turn["role"] == "user"][-2:]:
        turn["content"][-1]["cache_control"] = {"type": "ephemeral"}
    return turns


class MessagesExchange:
    def __init__(self, body: Json, assembler: Assembler, bound_to: str) -> None:
        self.body = body
        self.assembler = assembler
        self._bound_to = bound_to
        self._blocks: list[Json] = []
        self._arguments: list[str] = []
        self._usage: Json = {}

    def add(self, frame: Json) -> None:
        match text_at(frame, "type"):
            case "message_start":
                self._count(dig(frame, "message", "usage"))
            case "content_block_start" if isinstance(frame.get("content_block"), dict):
                self._start_block(frame["content_block"])
            case "content_block_delta" if self._blocks:
                self._extend_block(frame.get("delta"))
            case "content_block_stop" if self._blocks:
                self._stop_block()
            case "ping" if self._blocks:
                self.assembler.keep_alive()
            case "message_delta":
                self._count(frame.get("usage"))
                self._finish(frame.get("delta"))

    def reply(self) -> Reply:
        # The server sends blocks of blank text, and does not take them back.
        blocks = [
            block for block in self._blocks if block.get("type") != "text" or text_at(block, "text").strip()
        ]
        is_signed = all(block.get("signature") for block in blocks if block.get("type") == "thinking")
        reply = self.assembler.reply()
        return with_original(reply, blocks if is_signed else [], self._bound_to, self.assembler.minted_ids)

    def _start_block(self, block: Json) -> None:
        self._blocks.append(block)
        self._arguments = []
        if block.get("type") == "tool_use":
            self._add_to_call(id=block.get("id"), name=block.get("name"))
        else:
            self.assembler.keep_alive()

    def _extend_block(self, delta: object) -> None:
        block = self._blocks[-1]
        for key in ("text", "thinking", "signature"):
            if text := text_at(delta, key):
                block[key] = text_at(block, key) + text

        self.assembler.add_delta({"content": dig(delta, "text"), "reasoning": dig(delta, "thinking")})
        if arguments := text_at(delta, "partial_json"):
            self._arguments.append(arguments)
            self._add_to_call(arguments=arguments)

    def _stop_block(self) -> None:
        arguments = parse_json("".join(self._arguments).encode(errors="replace"))
        if isinstance(arguments, dict):
            self._blocks[-1]["input"] = arguments

    def _add_to_call(self, **fields: object) -> None:
        self.assembler.add_delta({"tool_calls": [{"index": len(self._blocks), **fields}]})

    def _count(self, usage: object) -> None:
        """Later counts replace earlier ones, and may leave some out."""
        if isinstance(usage, dict):
            self._usage |= {key: value for key, value in usage.items() if value is not None}

    def _finish(self, delta: object) -> None:
        reason = text_at(delta, "stop_reason")
        if reason == "refusal":
            raise declined(text_at(delta, "stop_details", "explanation"))
        if reason:
            self.assembler.end("length" if reason in _CUT_SHORT else "stop", _usage(self._usage))


def _usage(usage: Json) -> Usage:
    """Here `input_tokens` counts only those that were neither read from the cache nor written to it."""
    cached = count_at(usage, "cache_read_input_tokens")
    written = count_at(usage, "cache_creation_input_tokens") or 0
    prompt = (count_at(usage, "input_tokens") or 0) + (cached or 0) + written
    return Usage(prompt, count_at(usage, "output_tokens") or 0, cached, cache_written=written)
