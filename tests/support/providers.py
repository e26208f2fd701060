"""Loopback mocks of Anthropic's `/messages` and OpenAI's `/responses`.

Each refuses what its provider documents that it refuses. A script's line is a `Reply`, or a raw answer.
"""

import hashlib
import json
from itertools import count

from tests.support.server import ScriptedServer, Status, Stream
from tether_tui.core.chat import Reply
from tether_tui.models.scripted import words

KEY = "made-up-key"


class Refused(Exception):
    pass


def require(holds, message, status=400, **fields):
    if not holds:
        error = {"type": "invalid_request_error", "message": message, **fields}
        raise Refused(Status(status, {"type": "error", "error": error}))


def digest(*values):
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


def tokens(value):
    return len(json.dumps(value)) // 4


def events(*frames):
    return Stream(
        [f"event: {each['type']}\ndata: {json.dumps(each)}\n\n".encode() for each in frames], "close"
    )


class Provider(ScriptedServer):
    def __init__(self, script, api, **options):
        super().__init__(api=api, **options)
        self.lines = iter(script)
        self.account = "first"
        """Reasoning can be read only by the account that it was made for."""
        self.refusals = []
        self.ids = count(1)

    def answer(self, path, body):
        if path != self.prefix + self.api:
            return super().answer(path, body)

        self.requests.append(body)
        try:
            self.check(body, self.seen[-1][1])
        except Refused as refused:
            self.refusals.append(refused.args[0].body["error"]["message"])
            return refused.args[0]
        line = next(self.lines)
        return events(*self.frames(line, body)) if isinstance(line, Reply) else line


class AnthropicMock(Provider):
    """Bills as documented: 1.25 for a token written to the cache, 0.1 for one read, and 1 for any other."""

    FIELDS = {"model", "max_tokens", "messages", "system", "tools", "stream", "thinking", "output_config"}
    LOOKBACK = 20

    def __init__(self, script, thinking=("adaptive",), shortest_cached=1024, name="m"):
        super().__init__(script, "/messages")
        self.thinking = thinking
        self.shortest_cached = shortest_cached
        self.cache = set()
        self.billed = 0.0
        self.read = 0
        types = {kind: {"supported": kind in thinking} for kind in ("adaptive", "enabled", "disabled")}
        self.entry = {"id": name, "max_input_tokens": 200_000, "max_tokens": 64_000}
        self.entry["capabilities"] = {"thinking": {"supported": True, "types": types}}
        self.routes[f"/v1/models/{name}"] = self.describe

    def describe(self, _):
        headers = self.seen[-1][1]
        return (
            self.entry if headers.get("x-api-key") == KEY and "anthropic-version" in headers else Status(401)
        )

    def check(self, body, headers):
        keys = (headers.get("x-api-key"), headers.get("authorization", "").removeprefix("Bearer "))
        require(KEY in keys, "invalid x-api-key", 401)
        require("anthropic-version" in headers, "anthropic-version: header is required")
        for field in body.keys() - self.FIELDS - {"temperature"}:
            require(False, f"{field}: Extra inputs are not permitted")
        require(0 < body.get("max_tokens", 0) <= self.entry["max_tokens"], "max_tokens: out of range")
        require(json.dumps(body).count('"cache_control"') <= 4, "At most 4 blocks may have cache_control")
        self.check_thinking(body)
        self.check_turns(body)

    def check_thinking(self, body):
        thinking = body.get("thinking", {})
        kind = thinking.get("type")
        require(kind in (None, *self.thinking), f'"thinking.type.{kind}" is not supported for this model.')
        require(
            thinking.get("budget_tokens", 0) < body["max_tokens"], "`max_tokens` must be above the budget"
        )
        require(
            "output_config" not in body or "adaptive" in self.thinking, "This model does not support effort."
        )
        if "temperature" in body:
            require("enabled" in self.thinking, "`temperature` is deprecated for this model.")
            require(
                kind in (None, "disabled"), "`temperature` may only be set to 1 when thinking is enabled."
            )

    def check_turns(self, body):
        turns = body["messages"]
        require(
            turns[0]["role"] == turns[-1]["role"] == "user", "The turns must begin and end with the user's."
        )
        waiting = []
        for index, turn in enumerate(turns):
            place = f"messages.{index}"
            blocks = turn["content"]
            require(blocks, f"{place}: all messages must have non-empty content")
            require(blocks[-1]["type"] != "thinking", f"{place}: The final block cannot be `thinking`.")
            results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
            require(results == waiting, f"{place}: each `tool_use` needs its `tool_result` next")
            waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
            for block in blocks:
                require(block.get("text", "x").strip(), f"{place}: text content blocks must be non-empty")
                if block["type"] == "thinking":
                    signature = self.sign(body | {"messages": turns[:index]}, block["thinking"])
                    require(
                        block["signature"] == signature, f"{place}: Invalid `signature` in `thinking` block."
                    )

    def sign(self, body, thinking):
        return digest(self.account, body["model"], [block for block, _ in self.blocks(body)], thinking)

    def blocks(self, body):
        """Each block of the prompt in the order of the cache, and whether it is marked."""
        content = [block for turn in body["messages"] for block in turn["content"]]
        for block in [*body.get("tools", ()), *body.get("system", ()), *content]:
            yield (
                {key: value for key, value in block.items() if key != "cache_control"},
                "cache_control" in block,
            )

    def bill(self, body):
        prefixes = []
        marks = []
        key = digest(body["model"], body.get("thinking"))
        total = 0
        for block, marked in self.blocks(body):
            key = digest(key, block)
            total += tokens({name: value for name, value in block.items() if name != "signature"})
            prefixes.append((key, total))
            if marked and total >= self.shortest_cached:
                marks.append(len(prefixes))

        near = [prefix for mark in marks for prefix in prefixes[max(0, mark - self.LOOKBACK) : mark]]
        read = max((size for key, size in near if key in self.cache), default=0)
        written = prefixes[marks[-1] - 1][1] - read if marks else 0
        self.cache |= {prefixes[mark - 1][0] for mark in marks}

        plain = total - read - written
        self.billed += plain + 1.25 * written + 0.1 * read
        self.read += total
        return {
            "input_tokens": plain,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": written,
        }

    def frames(self, reply, body):
        message = {"id": "msg", "type": "message", "role": "assistant", "model": body["model"], "content": []}
        yield {
            "type": "message_start",
            "message": message | {"usage": self.bill(body) | {"output_tokens": 1}},
        }
        for index, (block, deltas) in enumerate(self.content(reply, body)):
            yield {"type": "content_block_start", "index": index, "content_block": block}
            yield {"type": "ping"}
            for delta in deltas:
                yield {"type": "content_block_delta", "index": index, "delta": delta}
            yield {"type": "content_block_stop", "index": index}

        reason = "max_tokens" if reply.finish == "length" else "tool_use" if reply.calls else "end_turn"
        usage = {"output_tokens": 50, "input_tokens": None}
        yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
        yield {"type": "message_stop"}

    def content(self, reply, body):
        if reply.thinking:
            deltas = [{"type": "thinking_delta", "thinking": word} for word in words(reply.thinking)]
            signature = {"type": "signature_delta", "signature": self.sign(body, reply.thinking)}
            yield {"type": "thinking", "thinking": "", "signature": ""}, [*deltas, signature]
        if reply.text:
            yield (
                {"type": "text", "text": ""},
                [{"type": "text_delta", "text": word} for word in words(reply.text)],
            )
        for call in reply.calls:
            parts = words(json.dumps(call.arguments)) if call.arguments else [""]
            block = {"type": "tool_use", "id": f"toolu_{next(self.ids)}", "name": call.name, "input": {}}
            yield block, [{"type": "input_json_delta", "partial_json": part} for part in parts]


class OpenAiMock(Provider):
    """A model that always reasons."""

    FIELDS = {"model", "input", "tools", "stream", "store", "include", "reasoning", "max_output_tokens"}
    NO_TOOLS = "Function tools with reasoning_effort are not supported for m in /v1/chat/completions. "
    NO_TOOLS += "To use function tools, use /v1/responses or set reasoning_effort to 'none'."

    def __init__(self, script, verified=True):
        refusal = Status(400, {"error": {"message": self.NO_TOOLS, "param": "reasoning_effort"}})
        super().__init__(script, "/responses", routes={"/v1/chat/completions": refusal})
        self.verified = verified

    def check(self, body, headers):
        require(headers.get("authorization") == f"Bearer {KEY}", "Incorrect API key provided.", 401)
        for field in body.keys() - self.FIELDS - {"prompt_cache_key"}:
            require(False, f"Unsupported parameter: '{field}' is not supported with this model.", param=field)
        require(body.get("max_output_tokens", 16) >= 16, "Expected a value >= 16.", param="max_output_tokens")
        for tool in body.get("tools", ()):
            require("name" in tool, "Missing required parameter: 'tools[0].name'.")

        reasoning = body.get("reasoning", {})
        message = "Unsupported value: 'none' is not supported with this model."
        require(reasoning.get("effort") != "none", message, param="reasoning.effort")
        message = "Your organization must be verified to generate reasoning summaries."
        require(self.verified or "summary" not in reasoning, message, param="reasoning.summary")
        self.check_items(body["input"], body["model"])

    def check_items(self, items, model):
        for item, following in zip(items, [*items[1:], {}], strict=True):
            if item.get("type") == "reasoning":
                id = item["id"]
                require("encrypted_content" in item, f"Item with id '{id}' not found.", 404)
                message = "The encrypted content could not be verified."
                require(item["encrypted_content"] == digest(self.account, model, id), message)
                require("id" in following, f"Item '{id}' was provided without its required following item.")
        made = [item["call_id"] for item in items if item.get("type") == "function_call"]
        answered = [item["call_id"] for item in items if item.get("type") == "function_call_output"]
        require(made == answered, "No tool output found for function call.")

    def frames(self, reply, body):
        yield {"type": "response.created", "response": {"output": [], "error": None}}
        output = []
        for index, (item, kind, text) in enumerate(self.output(reply, body)):
            begun = {key: item[key] for key in ("type", "id", "call_id", "name") if key in item}
            yield {"type": "response.output_item.added", "output_index": index, "item": begun}
            for word in words(text):
                yield {"type": f"response.{kind}.delta", "output_index": index, "delta": word}
            yield {"type": "response.output_item.done", "output_index": index, "item": item}
            output.append(item)

        cached = {"cached_tokens": 800, "cache_write_tokens": 0}
        response = {
            "output": output,
            "usage": {"input_tokens": 1000, "output_tokens": 50, "input_tokens_details": cached},
        }
        if reply.finish == "length":
            response["incomplete_details"] = {"reason": "max_output_tokens"}
        yield {
            "type": "response.incomplete" if reply.finish == "length" else "response.completed",
            "response": response,
        }

    def output(self, reply, body):
        summary = reply.thinking if "summary" in body.get("reasoning", {}) else ""
        item = {"type": "reasoning", "id": f"rs_{next(self.ids)}", "summary": []}
        if "reasoning.encrypted_content" in body.get("include", ()):
            item["encrypted_content"] = digest(self.account, body["model"], item["id"])
        yield item, "reasoning_summary_text", summary

        if reply.text:
            item = {
                "type": "message",
                "id": f"msg_{next(self.ids)}",
                "role": "assistant",
                "status": "completed",
            }
            content = [{"type": "output_text", "text": reply.text, "annotations": []}]
            yield item | {"phase": "commentary", "content": content}, "output_text", reply.text
        for call in reply.calls:
            number = next(self.ids)
            item = {
                "type": "function_call",
                "id": f"fc_{number}",
                "call_id": f"call_{number}",
                "name": call.name,
            }
            arguments = json.dumps(call.arguments)
            yield item | {"arguments": arguments}, "function_call_arguments", arguments
