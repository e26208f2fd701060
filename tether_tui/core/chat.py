"""What is sent to a model, and what comes back."""

import json
from typing import Any, Literal

from msgspec.structs import replace

from tether_tui.core.record import Record
from tether_tui.core.settings import Think

Json = dict[str, Any]

Finish = Literal["stop", "length", "repetition", "interrupted", "silent"]
"""Why a reply ended. Anything but `stop` means that it was cut short."""


class Call(Record, frozen=True):
    id: str
    """Nine letters and digits, unique in the session: the strictest chat templates demand it."""
    name: str
    arguments: Json = {}
    problem: str = ""
    """Why it must not run, worded for the model: it was cut off, or its arguments were not JSON."""
    recovered: str = ""
    """The family of text format that it was recovered from. Empty for a native call."""
    opaque: Json = {}
    """Fields that the server sent with the call and wants back unchanged, such as a signature."""


class ToolSchema(Record, frozen=True):
    name: str
    description: str
    parameters: Json

    def wire(self) -> Json:
        function = {"name": self.name, "description": self.description, "parameters": self.parameters}
        return {"type": "function", "function": function}


class Original(Record, frozen=True):
    """A reply in the form of the API that sent it. That API takes its reasoning back only unchanged."""

    bound_to: str
    """A fingerprint of what the reasoning is valid for: the model, and on some APIs the whole request."""
    parts: tuple[Json, ...]
    call_ids: dict[str, str] = {}
    """From Tether's id of each call to the server's."""


class Message(Record, frozen=True):
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    calls: tuple[Call, ...] = ()
    call_id: str = ""
    thinking: str = ""
    thinking_field: str = ""
    opaque: Json = {}
    original: Original | None = None

    def wire(self) -> Json:
        message: Json = {**self.opaque, "role": self.role, "content": self.content}
        if self.thinking:
            message[self.thinking_field] = self.thinking
        if self.call_id:
            message["tool_call_id"] = self.call_id
        if self.calls:
            message["tool_calls"] = [
                {
                    **call.opaque,
                    "id": call.id,
                    "type": "function",
                    "function": {"name": call.name, "arguments": json.dumps(call.arguments)},
                }
                for call in self.calls
            ]
        return message


class Sampling(Record, frozen=True):
    """Temperature and top_p are always sent, because Ollama sets omitted ones to 1.0."""

    temperature: float
    top_p: float
    seed: int | None = None
    max_tokens: int | None = None
    stop: tuple[str, ...] = ()
    think: Think | None = None
    """None leaves it to the server."""
    grammar: str = ""
    """GBNF for what follows `begin`. A hint: only llama.cpp's server takes it."""
    begin: str = ""
    """Text that the reply starts with. A hint: only llama.cpp and vLLM continue a reply that is begun."""


class Request(Record, frozen=True):
    messages: tuple[Message, ...]
    sampling: Sampling
    tools: tuple[ToolSchema, ...] = ()
    native: bool = True
    """False when the prompt describes the tools, so that their schemas are not sent."""

    def wire(self) -> Json:
        """The body of the chat completion, less the model's name and the streaming options."""
        sampling = self.sampling
        body: Json = {
            "messages": [message.wire() for message in self.messages],
            "temperature": sampling.temperature,
            "top_p": sampling.top_p,
        }
        optional = {
            "tools": [tool.wire() for tool in self.tools] if self.tools and self.native else None,
            "seed": sampling.seed,
            "max_tokens": sampling.max_tokens,
            "stop": list(sampling.stop) or None,
        }
        return body | {key: value for key, value in optional.items() if value is not None}


class Usage(Record, frozen=True):
    prompt: int = 0
    completion: int = 0
    cached: int | None = None
    """Prompt tokens that the server did not have to read again, if it says."""
    estimated: bool = False
    cost: float | None = None
    """In US dollars: what the server says, or else the provider's list price."""
    cache_written: int = 0
    """Prompt tokens that the server charged for putting in its cache."""

    def __add__(self, other: "Usage") -> "Usage":
        cached = None if self.cached is other.cached is None else (self.cached or 0) + (other.cached or 0)
        cost = None if self.cost is other.cost is None else (self.cost or 0) + (other.cost or 0)
        prompt, completion = self.prompt + other.prompt, self.completion + other.completion
        written = self.cache_written + other.cache_written
        return Usage(prompt, completion, cached, self.estimated or other.estimated, cost, written)


class Timing(Record, frozen=True):
    """Where the seconds of one request went."""

    queued: float = 0.0
    loading: float = 0.0
    reading: float = 0.0
    writing: float = 0.0


class Reply(Record, frozen=True):
    text: str = ""
    """The prose, without thinking and without the text of any recovered call."""
    thinking: str = ""
    calls: tuple[Call, ...] = ()
    raw: str = ""
    """The content as it arrived, where that differs from `text`."""
    finish: Finish = "stop"
    usage: Usage = Usage()
    timing: Timing = Timing()
    thinking_field: str = ""
    """The field that `thinking` arrived in, and goes back in. Empty if it was tagged in the content."""
    opaque: Json = {}
    """Other fields that the server wants back unchanged, such as encrypted reasoning."""
    original: Original | None = None

    def joined(self, rest: "Reply") -> "Reply":
        """One reply from two parts of it."""
        return replace(
            rest,
            text="\n\n".join(filter(None, [self.text, rest.text])),
            thinking="\n\n".join(filter(None, [self.thinking, rest.thinking])),
            calls=self.calls + rest.calls,
            finish=self.finish if rest.finish == "stop" else rest.finish,
            usage=self.usage + rest.usage,
        )


class ModelInfo(Record, frozen=True):
    name: str
    address: str = ""
    window: int | None = None
    window_source: str = ""
    """Where the figure came from, such as "Ollama /api/ps" or "--context"."""
    native_tools: bool | None = None
    """None when only a request can tell."""
    playback: Literal["", "recorded", "scripted"] = ""
    """Set when the replies do not come from a live model."""
    billions: float | None = None
    """The number of parameters, if the server says."""
