"""Server trouble: what is tried again, what is not, and what the person is told."""

import asyncio
import itertools
import subprocess
import sys
import threading

import pytest

from tests.support.asking import ask, closed_port, content, opened, prepare, request
from tests.support.server import NO_TOOLS, ScriptedServer, Status, Stream, delta, finish, says
from tether_tui.core.events import ActivityChanged, RetryScheduled
from tether_tui.models import loading, served
from tether_tui.models.base import ContextOverflow, ModelError, ToolsUnsupported

LOADING = Status(503, {"error": {"code": 503, "message": "Loading model", "type": "unavailable_error"}})
PASSING = {
    "no finish reason": Stream([delta(content="half")]),
    "closed": Stream([delta(content="half")], end="close"),
    "dropped": Stream([delta(content="half")], end="drop"),
    "aborted": content("half", reason="abort"),
    "error event": Stream([delta(content="half"), {"error": {"message": "runner died"}}, finish()]),
    "error field": Stream([b'error: {"message": "slot died"}\n\n', finish()]),
    "garbled frame": Stream([delta(content="a"), b'data: {"choi\n\n', delta(content="c"), finish()]),
    "error in a 200": Status(200, {"error": "busy"}),
    "empty 200": Status(200),
    "a web page": Status(200, "<html>\n<p>Hello</p></html>"),
    "500": Status(500, {"error": "context canceled"}),
    "502": Status(502, b"\xff<html>"),
    "429": Status(429, "slow down"),
}


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(served, "RETRY_DELAYS", (0, 0))
    monkeypatch.setattr(loading, "POLL", 0)


def activities(events):
    return [event.activity for event in events if isinstance(event, ActivityChanged)]


def error(message, code=400, **fields):
    return Status(code, {"error": {"message": message, **fields}})


@pytest.mark.parametrize("fault", PASSING.values(), ids=PASSING)
async def test_an_incomplete_turn_is_tried_again_visibly(fault):
    events = []
    reply = await ask(fault, says("Whole."), events=events)
    assert reply.text == "Whole."
    assert [(e.attempt, e.limit) for e in events if isinstance(e, RetryScheduled)] == [(1, 2)]


@pytest.mark.parametrize("fault", PASSING.values(), ids=PASSING)
async def test_retries_are_bounded_and_end_with_the_address_and_a_remedy(fault):
    with ScriptedServer(itertools.repeat(fault)) as server:
        async with opened("m", base_url=server.url) as model:
            with pytest.raises(ModelError) as raised:
                await model.reply(request(), lambda event: None)
    assert len(server.requests) == 3
    assert server.url in raised.value.cause and raised.value.remedy


async def test_the_pause_that_a_server_asks_for_is_bounded_and_can_be_cancelled():
    scheduled = asyncio.Queue()
    with ScriptedServer([Status(429, "", {"Retry-After": "3600"})]) as server:
        async with opened("m", base_url=server.url) as model:
            task = asyncio.create_task(model.reply(request(), scheduled.put_nowait))
            while not isinstance(event := await scheduled.get(), RetryScheduled):
                pass
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
    assert event.delay == served.LONGEST_RETRY_DELAY


async def test_a_loading_server_is_waited_for_and_costs_no_retry():
    events = []
    reply = await ask(*[LOADING] * 8, says("Hi"), events=events)
    assert activities(events) == ["reading", "loading", "reading", "writing"]
    assert reply.timing.loading > 0 and not any(isinstance(event, RetryScheduled) for event in events)


async def test_the_wait_for_loading_is_bounded(monkeypatch):
    monkeypatch.setattr(loading, "PATIENCE", 0)
    with pytest.raises(ModelError, match="still loading"):
        await ask(*[LOADING] * 8)


async def test_no_headers_during_a_cold_load_is_shown_as_loading(monkeypatch):
    monkeypatch.setattr(loading, "COLD_START", 0)
    shown, events = threading.Event(), []

    def watch(event):
        events.append(event)
        if "loading" in activities(events):
            shown.set()

    with ScriptedServer([lambda body: shown.wait(30) and says("Hi"), says("Again")]) as server:
        async with opened("m", base_url=server.url) as model:
            await model.reply(request(), watch)
            await model.reply(request(), watch)
    assert activities(events) == ["reading", "loading", "reading", "writing", "reading", "writing"]


@pytest.mark.parametrize(
    "fault",
    [
        error("model requires more system memory (9.1 GiB) than is available (4.0 GiB)", 500),
        error("error loading model: context size is too large", 503),
        error("llama-server process has terminated: signal: killed", 500),
        error("Invalid API key", 401),
        error("API key not valid. Please pass a valid API key."),
        error("You exceeded your current quota", 429, type="insufficient_quota"),
        error("This request requires more credits, or fewer max_tokens", 402),
        error("Invalid tool call in messages[2]"),
        error("roles must alternate"),
    ],
)
async def test_lasting_trouble_is_not_tried_again(fault):
    with pytest.raises(ModelError) as raised:
        await ask(fault, says("Never."))
    assert fault.body["error"]["message"] in raised.value.cause
    assert not isinstance(raised.value, ContextOverflow)


@pytest.mark.parametrize(
    "fault",
    [
        NO_TOOLS,
        Status(400, {"message": '"auto" tool choice requires --enable-auto-tool-choice to be set'}),
        error("tools param requires --jinja flag", 500),
        error("No endpoints found that support tool use. Try disabling bash", 404),
    ],
)
async def test_a_refusal_of_tools_is_told_apart(fault):
    with pytest.raises(ToolsUnsupported):
        await ask(fault)


@pytest.mark.parametrize(
    ("fault", "window"),
    [
        (error("the request exceeds the available context size", n_ctx=4096), 4096),
        (error("request (2431 tokens) exceeds the available context size (512 tokens)"), 512),
        (error("This model's maximum context length is 8192 tokens. However, you requested 9000."), 8192),
        (error("The input token count (9000) exceeds the maximum number of tokens allowed."), None),
        (error("Context size has been exceeded.", 500), None),
        (Stream([{"error": "Keeping 5000 tokens, but it is loaded with context length of only 4096"}]), 4096),
        (Status(400, {"error": {"message": "Too much.", "code": "context_length_exceeded"}}), None),
    ],
)
async def test_overflow_is_told_by_the_body(fault, window):
    with pytest.raises(ContextOverflow) as raised:
        await ask(fault)
    assert raised.value.window == window


async def test_an_empty_200_for_a_prompt_that_fills_the_window_is_overflow():
    routes = {"/props": {"default_generation_settings": {"n_ctx": 1000}}}
    with pytest.raises(ContextOverflow):
        await ask(Status(200), asked=request("word " * 600), routes=routes)


async def test_a_field_that_a_strict_server_refuses_is_left_out_from_then_on():
    with ScriptedServer([error("Unknown field: stream_options", 422), says("a"), says("b")]) as server:
        async with opened("m", base_url=server.url) as model:
            assert [(await model.reply(request(), lambda event: None)).text for _ in "ab"] == ["a", "b"]
    assert ["stream_options" in body for body in server.requests] == [True, False, False]


async def test_an_unknown_model_lists_the_ones_that_the_server_has():
    routes = {"/v1/models": {"data": [{"id": "alpha"}, {"id": "mistral"}]}}
    with pytest.raises(ModelError, match=r"no model called m\. It has mistral, alpha\."):
        await ask(error("The model `m` does not exist.", 404), routes=routes)


async def test_nothing_listening_fails_at_once_with_the_address_and_the_command():
    address = f"http://127.0.0.1:{closed_port()}/v1"
    async with opened(f"ollama/m@{address}") as model:
        with pytest.raises(ModelError, match=f"Nothing answers at {address}.*ollama serve"):
            await model.prepare(lambda event: None)


async def test_https_to_a_plain_server_says_so():
    with ScriptedServer() as server, pytest.raises(ModelError, match="Use http://"):
        await prepare(server, f"m@{server.url.replace('http', 'https')}")


async def test_a_proxy_is_bypassed_for_loopback(monkeypatch):
    with ScriptedServer() as proxy:
        for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, proxy.root)
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        assert (await ask(says("Hi"), routes={"/props": {}})).text == "Hi"
    assert proxy.seen == []


@pytest.mark.parametrize(
    ("spec", "api_key", "sent"),
    [
        ("ollama/m", None, None),
        ("m", None, None),
        ("openai/m", None, "Bearer sk-env"),
        ("vllm/m", "k", "Bearer k"),
    ],
)
async def test_the_openai_key_goes_only_to_openai_models(spec, api_key, sent, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-env")
    monkeypatch.setenv("OPENAI_ORG_ID", "org-env")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Secret: header-env")
    with ScriptedServer([says("Hi")]) as server:
        async with opened(spec, base_url=server.url, api_key=api_key) as model:
            await model.prepare(lambda event: None)
            await model.reply(request(), lambda event: None)
    assert {headers.get("authorization") for _, headers in server.seen} == {sent}
    assert ("-env" in str(server.seen)) == spec.startswith("openai/")


async def test_a_key_that_the_server_quotes_is_not_repeated():
    with ScriptedServer([error("Wrong key: sk-secret \x1b[31m", 401)]) as server:
        async with opened("m", base_url=server.url, api_key="sk-secret") as model:
            with pytest.raises(ModelError, match=r"Wrong key: \[key\]\. Check the key in TETHER_API_KEY"):
                await model.reply(request(), lambda event: None)


def test_connecting_imports_nothing_heavy():
    script = "import sys; from tether_tui.models.connect import connect; connect('m'); print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert not {"openai", "httpx2", "psutil", "huggingface_hub"} & set(modules.split())
