"""The requests by which `doctor` tries a model."""

import asyncio
import secrets
from dataclasses import dataclass

from tether_tui.cli.machine.diagnosis import Diagnosis, failed, not_checked
from tether_tui.core.chat import Message, Reply, Request, Sampling, ToolSchema
from tether_tui.models.base import Model, ModelError, ToolsUnsupported

PATIENCE = 240.0
SLOW_WRITING = 5.0
"""Tokens a second, below which a step of a few hundred tokens takes minutes."""
_READ = ToolSchema(
    "read",
    "Read a file.",
    {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]},
)
_DIRECT = "Tether then asks for plain code. For a model that drives tools: `tether setup --model qwen3.5:9b`."


@dataclass(frozen=True)
class Speed:
    """Tokens a second."""

    reading: float
    writing: float

    def diagnosis(self) -> Diagnosis:
        detail = f"reads {self.reading:.0f} tok/s, writes {self.writing:.1f} tok/s"
        if self.writing >= SLOW_WRITING:
            return Diagnosis("speed", "PASS", detail)
        remedy = "Close busy programs, or take a smaller model: `tether setup --model qwen3:1.7b`."
        return Diagnosis("speed", "WARN", detail, remedy)


async def measure_speed(model: Model) -> Speed:
    await _ask(model, "Say hello.", tokens=1)
    # The random start keeps the server's prompt cache out of the figure.
    code = "".join(f"def scale_{n}(x):\n    return x * {n}\n" for n in range(2, 10))
    reply = await _ask(model, f"# {secrets.token_hex(4)}\n{code}\nDescribe each function in turn.", tokens=32)
    usage, timing = reply.usage, reply.timing
    if not usage.completion:
        raise ModelError(
            f"{model.name} wrote nothing.", "Try another model: `tether setup --model qwen3.5:9b`."
        )
    # The first token arrives when reading ends. A reply that came in one piece shows no such moment.
    streamed = usage.completion > 1 and timing.writing > timing.reading / 1000
    writing = (usage.completion - 1) / timing.writing if streamed else usage.completion / timing.reading
    return Speed((usage.prompt - (usage.cached or 0)) / timing.reading, writing)


async def check_tools(model: Model, native_tools: bool | None) -> Diagnosis:
    refused = Diagnosis("tools", "WARN", "the server takes no tools for this model", _DIRECT)
    if native_tools is False:
        return refused
    try:
        reply = await _ask(model, "Use the read tool to read prices.py.", tokens=600, tools=(_READ,))
    except ToolsUnsupported:
        return refused
    except ModelError as error:
        return failed("tools", error)
    calls = [call for call in reply.calls if call.name == _READ.name and "path" in call.arguments]
    if calls and not calls[0].recovered:
        return Diagnosis("tools", "PASS", "the model made a real tool call")
    if calls:
        remedy = (
            "Tether recovers such calls. For a model that makes real ones: `tether setup --model qwen3.5:9b`."
        )
        return Diagnosis("tools", "WARN", "the model wrote its call as text", remedy)
    if reply.finish == "length":
        return not_checked("tools", "the model was still writing at the limit", "Run `tether doctor` again.")
    return Diagnosis("tools", "WARN", "asked to call a tool, the model did not", _DIRECT)


async def _ask(model: Model, prompt: str, *, tokens: int, tools: tuple[ToolSchema, ...] = ()) -> Reply:
    request = Request((Message("user", prompt),), Sampling(0.2, 0.95, max_tokens=tokens), tools)
    try:
        async with asyncio.timeout(PATIENCE):
            return await model.reply(request, lambda event: None)
    except TimeoutError:
        raise ModelError(
            f"{model.name} gave no reply in {PATIENCE:.0f} seconds.",
            "Restart the server, or take a smaller model: `tether setup --model qwen3:1.7b`.",
        ) from None
