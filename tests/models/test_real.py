"""The client against a real Ollama and llama.cpp's real server.

They need the models `smollm2-local` (no tools) and `smollm2-tools` on the usual Ollama, and the same
weights in the file that REAL_GGUF names.
"""

import asyncio
import os
from pathlib import Path

import pytest

from tests.support.asking import TOOLS, opened, request
from tether_tui.core.chat import Message, Request, Sampling
from tether_tui.core.events import TextStreamed
from tether_tui.models import embedded
from tether_tui.models.base import ContextOverflow, ModelError, ToolsUnsupported
from tether_tui.models.discover import find_models
from tether_tui.models.spec import ollama_address

pytestmark = pytest.mark.llm
GGUF = Path(os.environ.get("REAL_GGUF", "~/.cache/tether-real-model/smollm2.gguf")).expanduser()


def ignore(event):
    pass


@pytest.fixture
async def ollama():
    if not {"ollama/smollm2-local", "ollama/smollm2-tools"} <= set(await find_models(ollama_address())):
        pytest.skip("needs Ollama with smollm2-local and smollm2-tools")


@pytest.fixture
async def llamacpp():
    if not (embedded.available() and GGUF.exists()):
        pytest.skip("needs the `local` extra and a GGUF file")
    async with opened(f"gguf/{GGUF}", context=512) as model:
        yield model


async def test_ollama_tells_its_window_and_refuses_tools_for_a_plain_model(ollama):
    async with opened("ollama/smollm2-local", context=100_000) as model:
        info = await model.prepare(ignore)
        assert (info.window, info.window_source, info.native_tools) == (8192, "Ollama /api/ps", False)
        with pytest.raises(ToolsUnsupported):
            await model.reply(request(), ignore)
        reply = await model.reply(request("Count to twenty.", tools=(), max_tokens=4), ignore)
    assert reply.text and reply.finish == "length"
    assert reply.usage.completion == 4 and not reply.usage.estimated


async def test_ollama_makes_a_native_call(ollama):
    prompt = Message("user", "Use the bash tool to run ls.")
    async with opened("ollama/smollm2-tools") as model:
        assert (await model.prepare(ignore)).native_tools
        reply = await model.reply(Request((prompt,), Sampling(0, 1, max_tokens=60), TOOLS[:1]), ignore)
    assert [(call.name, call.recovered) for call in reply.calls] == [("bash", "")]


async def test_ollama_lists_its_models_for_an_unknown_one(ollama):
    async with opened("ollama/smollm2-absent") as model:
        with pytest.raises(ModelError, match=r"It has .*smollm2-local"):
            await model.prepare(ignore)


async def test_llamacpp_tells_its_window_and_its_overflow(llamacpp):
    assert (await llamacpp.prepare(ignore)).window == 512
    with pytest.raises(ContextOverflow) as raised:
        await llamacpp.reply(request("one two " * 600, tools=()), ignore)
    assert raised.value.window == 512


async def test_llamacpp_reads_only_what_an_extended_history_adds(llamacpp):
    first = request("Name a colour.", tools=(), max_tokens=4)
    before = await llamacpp.reply(first, ignore)
    messages = (*first.messages, Message("assistant", before.text), Message("user", "Another."))
    after = await llamacpp.reply(Request(messages, first.sampling), ignore)
    assert after.usage.cached >= before.usage.prompt


async def test_cancelling_frees_llamacpps_only_slot(llamacpp):
    writing = asyncio.Event()
    long = request("Write a very long story.", tools=())
    task = asyncio.create_task(llamacpp.reply(long, lambda e: isinstance(e, TextStreamed) and writing.set()))
    await writing.wait()
    task.cancel()
    assert (await llamacpp.reply(request("Say hi.", tools=(), max_tokens=2), ignore)).text
