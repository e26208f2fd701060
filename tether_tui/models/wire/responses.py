"""OpenAI's `/responses`. Nothing is stored on the server: the reasoning comes encrypted, and is sent back."""

import json
import re
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager
from typing import TYPE_CHECKING

from tether_tui.core.chat import Json, Message, Reply, Request, ToolSchema, Usage
from tether_tui.core.events import Emit
from tether_tui.models.base import ModelError
from tether_tui.models.faults import BadRequest, declined
from tether_tui.models.fields import OptionalFields
from tether_tui.models.payload import amount_at, count_at, dig, objects_at, text_at
from tether_tui.models.stream.assembler import Assembler
from tether_tui.models.thinking import EFFORT
from tether_tui.models.wire.originals import Originals, fingerprint, with_original

if TYPE_CHECKING:
    from tether_tui.models.link import Link

_SHORTEST_LIMIT = 16
_REASONING_REFUSED = re.compile(r"encrypted.content.*(verified|decrypted)|\brs_\w+", re.IGNORECASE)


class Responses:
    path = "/responses"

    def __init__(self, name: str) -> None:
        self._name = name
        self._bound_to = fingerprint(self.path, name)
        self._optional = OptionalFields()
        self._originals = Originals()
        self._efforts = dict(EFFORT)

    def begin(self, request: Request, emit: Emit) -> "ResponsesExchange":
        body: Json = {"model": self._name, "input": self._input(request), "stream": True, "store": False}
        if request.tools and request.native:
            body["tools"] = [_tool(tool) for tool in request.tools]
        body |= self._optional.accepted(self._options(request))
        return ResponsesExchange(body, Assembler(request, emit), self._bound_to)

    def send(self, link: "Link", body: Json) -> AbstractAsyncContextManager[AsyncIterator[bytes]]:
        return link.stream_openai(self.path, body)

    def learn(self, error: ModelError, request: Request) -> str | None:
        if _REASONING_REFUSED.search(error.cause):
            return self._originals.give_up(request)
        if not isinstance(error, BadRequest):
            return None

        options = self._options(request)
        if options["reasoning.effort"] == "none" and "'none'" in error.words:
            self._efforts["off"] = "low"
            return "This model always reasons, so it is asked to reason little."
        return self._optional.learn(error.words, options)

    def _options(self, request: Request) -> Json:
        sampling = request.sampling
        opening = [message.content for message in request.messages[:2] if message.role != "assistant"]
        return {
            "include": ["reasoning.encrypted_content"],
            "reasoning.summary": "auto",
            "reasoning.effort": sampling.think and self._efforts[sampling.think],
            "temperature": sampling.temperature,
            "max_output_tokens": sampling.max_tokens and max(sampling.max_tokens, _SHORTEST_LIMIT),
            # Requests with one key are routed to the machine that has their prefix.
            "prompt_cache_key": fingerprint(opening),
        }

    def _input(self, request: Request) -> list[Json]:
        items: list[Json] = []
        call_ids: dict[str, str] = {}
        for message in request.messages:
            if original := self._originals.of(message, self._bound_to):
                items += original.parts
                call_ids |= original.call_ids
            elif message.role == "tool":
                call_id = call_ids.get(message.call_id, message.call_id)
                items.append({"type": "function_call_output", "call_id": call_id, "output": message.content})
            else:
                items += _items(message)
        return items


def _tool(tool: ToolSchema) -> Json:
    # A strict tool, which is the default here, must be given every optional argument.
    return {"type": "function", **tool.wire()["function"], "strict": False}


def _items(message: Message) -> list[Json]:
    items = [{"role": message.role, "content": message.content}] if message.content else []
    for call in message.calls:
        arguments = json.dumps(call.arguments)
        items.append({"type": "function_call", "call_id": call.id, "name": call.name, "arguments": arguments})
    return items


class ResponsesExchange:
    def __init__(self, body: Json, assembler: Assembler, bound_to: str) -> None:
        self.body = body
        self.assembler = assembler
        self._bound_to = bound_to
        self._items: list[Json] = []
        self._streamed: set[int] = set()
        """The places in the output whose text came as deltas."""

    def add(self, frame: Json) -> None:
        index = count_at(frame, "output_index") or 0
        text = text_at(frame, "delta")
        match text_at(frame, "type").removeprefix("response."):
            case "output_item.added" if text_at(frame, "item", "type") == "function_call":
                self._add_call(index, frame["item"], "")
            case "output_item.added" | "keepalive":
                self.assembler.keep_alive()
            case "reasoning_summary_text.delta" | "reasoning_text.delta":
                self.assembler.add_delta({"reasoning": text})
            case "reasoning_summary_part.done":
                self.assembler.add_delta({"reasoning": "\n\n"})
            case "output_text.delta" | "refusal.delta":
                self._streamed.add(index)
                self.assembler.add_delta({"content": text})
            case "function_call_arguments.delta":
                self._streamed.add(index)
                self.assembler.add_delta({"tool_calls": [{"index": index, "arguments": text}]})
            case "output_item.done" if isinstance(frame.get("item"), dict):
                self._finish_item(index, frame["item"])
            case "completed" | "incomplete":
                self._finish(frame.get("response"))

    def reply(self) -> Reply:
        # With nothing stored, the server cannot look up reasoning that came without its content.
        is_whole = all(
            item.get("encrypted_content") for item in self._items if item.get("type") == "reasoning"
        )
        reply = self.assembler.reply()
        return with_original(
            reply, self._items if is_whole else [], self._bound_to, self.assembler.minted_ids
        )

    def _add_call(self, index: int, item: Json, arguments: str) -> None:
        call = {"index": index, "id": item.get("call_id"), "name": item.get("name"), "arguments": arguments}
        self.assembler.add_delta({"tool_calls": [call]})

    def _finish_item(self, index: int, item: Json) -> None:
        self._items.append({key: value for key, value in item.items() if value is not None})
        if index in self._streamed:
            return

        # A gateway may send an item whole.
        if item.get("type") == "function_call":
            self._add_call(index, item, text_at(item, "arguments"))
        elif item.get("type") == "message":
            self.assembler.add_delta({"content": item.get("content")})

    def _finish(self, response: object) -> None:
        for index, item in enumerate(objects_at(response, "output")):
            if index >= len(self._items):
                self._finish_item(index, item)

        reason = text_at(response, "incomplete_details", "reason")
        if reason == "content_filter":
            raise declined("Its content filter stopped the reply.")
        self.assembler.end("length" if reason else "stop", _usage(dig(response, "usage")))


def _usage(usage: object) -> Usage:
    return Usage(
        prompt=count_at(usage, "input_tokens") or 0,
        completion=count_at(usage, "output_tokens") or 0,
        cached=count_at(usage, "input_tokens_details", "cached_tokens"),
        cache_written=count_at(usage, "input_tokens_details", "cache_write_tokens") or 0,
        cost=amount_at(usage, "cost"),
    )
