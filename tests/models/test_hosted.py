"""Hosted providers and reasoning models, against loopback mocks of their documented answers."""

import time
from email.utils import formatdate

import pytest

from tests.support.asking import TOOLS, ask, called, opened, prepare, request
from tests.support.providers import KEY, AnthropicMock, OpenAiMock
from tests.support.server import ScriptedServer, Status, Stream, calls, delta, finish, says
from tether_tui.core import events as ev
from tether_tui.core.chat import Sampling, Usage
from tether_tui.core.history import History
from tether_tui.models import served, spec
from tether_tui.models.base import ModelError
from tether_tui.models.spec import HOSTED, Target, key_for, parse_spec

LS = {"index": 0, "id": "call_1", "function": {"name": "bash", "arguments": '{"command": "ls"}'}}
SIGNED = {"google": {"thought_signature": "c2ln"}}


def error(message, code=400, **fields):
    return Status(code, {"error": {"message": message, **fields}})


def replies_in(body):
    return [message for message in body["messages"] if message["role"] == "assistant"]


async def tool_loop(*script, steps=2, tools=TOOLS, earlier=(), **sampling):
    """The requests of a few steps in one conversation, and the remarks that were made."""
    history, events = History([ev.ConversationStarted("", "Fix it.", tools), *earlier]), []
    with ScriptedServer(script) as server:
        async with opened("m", base_url=server.url) as model:
            for _ in range(steps):
                reply = await model.reply(history.request(Sampling(0.2, 0.9, **sampling)), events.append)
                history.add(ev.ReplyFinished(reply))
                history.add(ev.ModelTold("Go on."))
    return server.requests, [event.text for event in events if isinstance(event, ev.Noted)]


@pytest.fixture
def keys(monkeypatch):
    for provider in HOSTED:
        monkeypatch.setenv(f"{provider.upper()}_API_KEY", f"key-of-{provider}")


@pytest.mark.parametrize("provider", sorted(HOSTED.keys() - {"openai", "anthropic"}))
async def test_each_provider_gets_its_own_key_and_no_other(provider, keys, monkeypatch):
    prefix = "/" + HOSTED[provider].split("/", 3)[3]
    with ScriptedServer([says("Hi")], prefix=prefix) as server:
        monkeypatch.setitem(spec.HOSTED, provider, server.url)
        monkeypatch.setitem(spec.USUAL_ADDRESSES, provider, server.url)
        async with opened(f"{provider}/maker/m") as model:
            await model.prepare(lambda event: None)
            await model.reply(request(), lambda event: None)
    assert [path for path, _ in server.seen] == [f"{prefix}/models", f"{prefix}/chat/completions"]
    assert {headers["authorization"] for _, headers in server.seen} == {f"Bearer key-of-{provider}"}
    assert str(server.seen).count("key-of") == len(server.seen)
    assert server.requests[0]["model"] == "maker/m"


@pytest.mark.parametrize(("provider", "mock"), [("openai", OpenAiMock), ("anthropic", AnthropicMock)])
async def test_a_provider_with_its_own_api_gets_its_own_key_and_no_other(provider, mock, keys, monkeypatch):
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", KEY)
    with mock([says("Hi")]) as server:
        monkeypatch.setitem(spec.HOSTED, provider, server.url)
        monkeypatch.setitem(spec.USUAL_ADDRESSES, provider, server.url)
        async with opened(f"{provider}/maker/m") as model:
            await model.prepare(lambda event: None)
            await model.reply(request(), lambda event: None)
    assert {headers["authorization"] for _, headers in server.seen} == {f"Bearer {KEY}"}
    assert "key-of" not in str(server.seen)
    assert server.requests[0]["model"] == "maker/m"


@pytest.mark.parametrize(
    ("name", "base_url", "tethers", "expected"),
    [
        ("groq/m", None, "t", "key-of-groq"),
        ("groq/m", "127.0.0.1:9", None, "key-of-groq"),
        ("groq/m", "127.0.0.1:9", "t", "t"),
        ("groq/m", "https://gateway.invalid/v1", None, None),
        ("anthropic/m", HOSTED["openrouter"], None, None),
        ("openrouter/anthropic/m", None, None, "key-of-openrouter"),
        ("lmstudio/deepseek/m", None, None, None),
    ],
)
def test_which_key_a_name_gets(name, base_url, tethers, expected, keys):
    assert key_for(parse_spec(name, base_url), tethers) == expected


async def test_a_providers_name_stays_part_of_a_model_that_another_server_has():
    address = "https://gateway.invalid/v1"
    assert parse_spec("anthropic/m", address) == Target("", "anthropic/m", address)
    with ScriptedServer([says("Hi")], routes={"/v1/models": {"data": [{"id": "deepseek/r1"}]}}) as server:
        async with opened("deepseek/r1", base_url=server.url) as model:
            await model.prepare(lambda event: None)
            await model.reply(request(), lambda event: None)
    assert server.requests[0]["model"] == "deepseek/r1"


async def test_a_missing_key_names_the_providers_variable(monkeypatch):
    monkeypatch.delenv("GEMINI_API_KEY", raising=False)
    with ScriptedServer([error("Unauthorized", 401)]) as server:
        async with opened("gemini/m", base_url=server.url) as model:
            with pytest.raises(ModelError, match="Put its key in GEMINI_API_KEY"):
                await model.reply(request(), lambda event: None)


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ({"context_length": 9000, "supported_parameters": ["seed"]}, (9000, False)),
        ({"context_length": 9000, "supported_parameters": ["tools"]}, (9000, True)),
        ({"context_window": 8000}, (8000, None)),
    ],
)
async def test_the_list_of_models_tells_the_window_and_tool_support(entry, expected):
    with ScriptedServer(routes={"/v1/models": {"data": [{"id": "m", **entry}]}}) as server:
        info = await prepare(server)
    assert (info.window, info.native_tools) == expected


ECHOED = {"max_tokens": 50, "temperature": 0.2, "seed": 1}
REFUSALS = {
    "value": (error("Only the default (1) is supported.", param="temperature"), "temperature"),
    "pair": (error("`temperature` and `top_p` cannot both be specified for this model."), "top_p"),
    "in a list": (Status(400, [{"error": {"message": 'Unknown name "seed": Cannot find field.'}}]), "seed"),
    "suggestion": (error("property 'seed' is unsupported, did you mean 'top_p'?"), "seed"),
    "passed on": (error("Provider returned error", metadata={"raw": "topP is not allowed"}), "top_p"),
    "too large": (error("`max_tokens` must be at most 40, less than the `context_window`"), "max_tokens"),
    "validation": (
        Status(422, {"detail": [{"input": ECHOED, "loc": ["body", "seed"], "msg": "Extra inputs"}]}),
        "seed",
    ),
    "in the stream": (Stream([{"error": {"code": 400, "message": "seed is not supported"}}]), "seed"),
    "no thinking": (error('"m" does not support thinking'), "reasoning_effort"),
}


@pytest.mark.parametrize(("refusal", "field"), REFUSALS.values(), ids=REFUSALS)
async def test_a_refused_field_is_left_out_remembered_and_recorded(refusal, field):
    bodies, remarks = await tool_loop(refusal, says("a"), says("b"), seed=1, max_tokens=50, think="on")
    assert [bodies[0].keys() - body.keys() for body in bodies[1:]] == [{field}, {field}]
    assert remarks == [f"The server refuses `{field}`, so it is left out from now on."]


async def test_a_field_is_renamed_as_the_server_says_and_dropped_if_that_is_refused_too():
    rename = error("'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.")
    script = rename, says("a"), error("max_completion_tokens is too large"), says("b")
    bodies, _ = await tool_loop(*script, max_tokens=50)
    limits = [{key: value for key, value in body.items() if key.startswith("max_")} for body in bodies]
    assert limits == [{"max_tokens": 50}, *[{"max_completion_tokens": 50}] * 2, {}]


async def test_a_refusal_that_no_change_ends_is_reported():
    with pytest.raises(ModelError, match="temperature is required"):
        await tool_loop(*[error("temperature is required; reasoning is missing")] * 9)


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
async def test_reasoning_goes_back_in_the_field_that_it_came_in(field):
    thought = Stream([delta(**{field: "No "}), delta(**{field: "tax."}), delta(tool_calls=[LS]), finish()])
    bodies, _ = await tool_loop(thought, says("b"))
    (reply,) = replies_in(bodies[1])
    assert (reply[field], reply.keys() - {field}) == ("No tax.", {"role", "content", "tool_calls"})


async def test_reasoning_stays_out_of_a_conversation_without_tools():
    bodies, _ = await tool_loop(says("a", thinking="Hmm."), says("b"), tools=())
    assert replies_in(bodies[1]) == [{"role": "assistant", "content": "a"}]


async def test_a_calls_signature_goes_back_on_that_call():
    second = {"index": 1, "function": {"name": "test", "arguments": "{}"}}
    signed = Stream([delta(tool_calls=[LS | {"extra_content": SIGNED}, second]), finish()])
    bodies, _ = await tool_loop(signed, says("b"))
    assert [call.get("extra_content") for call in replies_in(bodies[1])[0]["tool_calls"]] == [SIGNED, None]


async def test_reasoning_details_go_back_whole_and_name_the_calls_new_id():
    text = {"type": "reasoning.text", "index": 0}
    encrypted = {"type": "reasoning.encrypted", "index": 1, "data": "e30", "id": "call_1"}
    pieces = [text | {"text": "No "}, text | {"text": "tax."}, text | {"signature": "s"}, encrypted]
    chunks = [delta(reasoning_details=[piece]) for piece in pieces]
    bodies, _ = await tool_loop(Stream([*chunks, delta(tool_calls=[LS]), finish()]), says("b"))
    (reply,) = replies_in(bodies[1])
    assert reply["reasoning_details"] == [
        text | {"text": "No tax.", "signature": "s"},
        encrypted | {"id": reply["tool_calls"][0]["id"]},
    ]


async def test_reasoning_is_withheld_from_a_server_that_refuses_it():
    refusal = error("'messages.1' : for 'role:assistant' property 'reasoning' is unsupported")
    bodies, _ = await tool_loop(says("a", thinking="Hmm."), refusal, says("b"))
    assert ["reasoning" in replies_in(body)[0] for body in bodies[1:]] == [True, False]


@pytest.mark.parametrize(
    ("message", "sent"),
    [
        ("The reasoning_content in the thinking mode must be passed back.", "'reasoning_content': '…'"),
        ("Function call is missing a thought_signature.", "skip_thought_signature_validator"),
    ],
)
async def test_another_models_turn_gets_a_placeholder_where_the_server_insists(message, sent):
    earlier = [ev.ReplyFinished(calls("test")), ev.ModelTold("Go on.")]
    bodies, _ = await tool_loop(error(message), says("a"), steps=1, earlier=earlier)
    assert [sent in str(body) for body in bodies] == [False, True]


async def test_thinking_in_typed_parts_of_the_content_is_thinking():
    parts = [
        {"type": "thinking", "thinking": [{"type": "text", "text": "Hm"}]},
        {"type": "reasoning", "text": "m."},
    ]
    reply = await ask(Stream([delta(content=[*parts, {"type": "text", "text": "Yes."}]), finish()]))
    assert (reply.thinking, reply.text) == ("Hmm.", "Yes.")


@pytest.mark.parametrize(
    "refusal",
    [
        error("Failed to call a function.", type="tool_use_failed"),
        error("Tool call validation failed: attempted to call tool 'x' which was not in request.tools"),
        Status(500, {"error": 'error parsing tool call: raw=\'{"command": "out of memory\', err=EOF'}),
        Stream([delta(reasoning="Hmm."), {"error": {"message": "XML syntax error on line 3"}}]),
        Stream([finish("function_call_filter: MALFORMED_FUNCTION_CALL")]),
    ],
)
async def test_a_call_that_the_server_refuses_is_the_models_mistake(refusal):
    (call,) = (await ask(refusal)).calls
    assert call.problem.startswith("The server could not read this call")


async def test_a_refused_call_is_run_if_tether_can_read_it():
    refusal = error(
        "Failed to call a function.", failed_generation='<function=bash>{"command": "ls"}</function>'
    )
    assert called(await ask(refusal)) == [("bash", {"command": "ls"})]


@pytest.mark.parametrize(
    ("answer", "seconds"),
    [
        (lambda: Status(429, "", {"Retry-After": "7.5"}), 7.5),
        (lambda: Status(429, "", {"retry-after-ms": "9000"}), 9),
        (lambda: Status(503, "", {"Retry-After": formatdate(time.time() + 100, usegmt=True)}), 100),
        (lambda: error("Limit 6000, used 5000. Please try again in 1m2.5s. Need more?", 429), 62.5),
        (lambda: error("Please retry after 20 seconds.", 429), 20),
        (lambda: Status(429, [{"error": {"message": "Quota.", "details": [{"retryDelay": "34s"}]}}]), 34),
        (lambda: error("Try again later. The limit is 30 a minute.", 429), served.RETRY_DELAYS[0]),
    ],
)
async def test_a_wait_is_honoured_wherever_it_is_named(answer, seconds):
    class Scheduled(Exception):
        pass

    def stop_at_retry(event):
        if isinstance(event, ev.RetryScheduled):
            raise Scheduled(event.delay)

    with ScriptedServer([lambda body: answer()]) as server, pytest.raises(Scheduled) as raised:
        async with opened("m", base_url=server.url) as model:
            await model.reply(request(), stop_at_retry)
    assert raised.value.args[0] == pytest.approx(seconds, rel=0.2)


@pytest.mark.parametrize(
    ("last", "expected"),
    [
        ({"usage": {"prompt_tokens": 9, "completion_tokens": 2, "cost": 0.25}}, Usage(9, 2, cost=0.25)),
        ({"usage": {"prompt_tokens": 9, "completion_tokens": 2, "cost": "free"}}, Usage(9, 2)),
        (
            {"usage": {"prompt_tokens": 9, "completion_tokens": 2, "prompt_cache_hit_tokens": 8}},
            Usage(9, 2, 8),
        ),
        ({"x_groq": {"usage": {"prompt_tokens": 9, "completion_tokens": 2}}}, Usage(9, 2)),
    ],
)
async def test_usage_and_cost_are_read_as_each_provider_reports_them(last, expected):
    assert (await ask(Stream([delta(content="Hi"), finish() | last]))).usage == expected


@pytest.mark.parametrize(
    ("name", "level", "fields"),
    [
        ("ollama/m", None, {}),
        ("ollama/m", "off", {"reasoning_effort": "none"}),
        ("groq/m", "low", {"reasoning_effort": "low"}),
        ("vllm/m", "on", {"chat_template_kwargs": {"enable_thinking": True}, "reasoning_effort": "medium"}),
        (
            "llamacpp/m",
            "off",
            {"chat_template_kwargs": {"enable_thinking": False, "reasoning_effort": "low"}},
        ),
        ("openrouter/m", "low", {"reasoning": {"effort": "low"}}),
        ("anthropic/m", "low", {"thinking": {"type": "enabled", "budget_tokens": 1024}}),
        ("deepseek/m", "off", {"thinking": {"type": "disabled"}}),
    ],
)
async def test_think_is_sent_in_each_servers_own_field(name, level, fields):
    with ScriptedServer([says("a"), says("b")]) as server:
        async with opened(name, base_url=server.url) as model:
            for asked in (request(), request(think=level)):
                await model.reply(asked, lambda event: None)
    plain, thinking = server.requests
    assert thinking == plain | fields
