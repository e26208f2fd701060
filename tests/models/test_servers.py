"""The window that is really loaded, and whether tools are taken."""

import pytest

from tests.support.asking import opened, prepare, request
from tests.support.ollama import DETAILS, MockOllama
from tests.support.server import ScriptedServer, Status, Stream, says
from tether_tui.core.events import ActivityChanged, Noted
from tether_tui.models import loading
from tether_tui.models.base import ModelError
from tether_tui.models.faults import unreachable
from tether_tui.models.link import Link

PROBES = ("/props", "/api/v1/models", "/api/ps", "/api/tags", "/v1/models")


def facts(info):
    return info.window, info.window_source, info.native_tools


def studio_model(*windows):
    instances = [{"id": "qwen/m", "config": {"context_length": window}} for window in windows]
    model = {"key": "qwen/m", "max_context_length": 131072, "loaded_instances": instances}
    return {"models": [model | {"capabilities": {"trained_for_tool_use": True}}]}


async def test_ollama_loads_the_model_before_it_is_asked_for_the_window():
    with MockOllama({"m": None}, tools=False) as server:
        server.running = [{"name": "m:latest", "context_length": 32768}]  # As another client loaded it.
        assert facts(await prepare(server, "ollama/M")) == (4096, "Ollama /api/ps", False)
    assert server.requests == []


async def test_ollama_may_list_the_runner_under_another_name_with_the_same_weights():
    with MockOllama({"m": None}) as server:
        server.routes["/api/ps"] = {
            "models": [
                {"name": "other:latest", "context_length": 512, "details": {"family": "llama"}},
                {"name": "twin:latest", "context_length": 8192, "details": DETAILS},
            ]
        }
        assert (await prepare(server)).window == 8192


@pytest.mark.parametrize(
    ("num_ctx", "context", "expected"),
    [
        (65536, None, (40960, "Ollama /api/show")),
        (None, None, (4096, "Ollama's default")),
        (None, 9000, (9000, "--context")),
    ],
)
async def test_an_ollama_that_does_not_name_the_loaded_window_is_never_given_the_trained_one(
    num_ctx, context, expected
):
    with MockOllama({"m": num_ctx}) as server:
        server.routes["/api/ps"] = {"models": [{"name": "m:latest"}]}
        assert facts(await prepare(server, context=context))[:2] == expected


async def test_a_model_that_ollama_put_away_is_shown_loading_again():
    events = []
    with MockOllama({"m": 8192}, [says("a"), says("b")]) as server:
        async with opened("m", base_url=server.url) as model:
            await model.prepare(lambda event: None)
            await model.reply(request(), lambda event: None)
            server.running = []
            await model.reply(request(), events.append)
    assert server.done == [("load", "m:latest")] * 2
    assert events[:2] == [ActivityChanged("loading", "m"), ActivityChanged("reading")]


async def test_ollama_names_its_models_when_it_lacks_one():
    with MockOllama({"qwen3:1.7b": None, "llama3": None}) as server, pytest.raises(ModelError) as raised:
        await prepare(server, "qwen3:1.8b")
    assert "It has qwen3:1.7b, llama3." in raised.value.cause
    assert "`tether setup --model qwen3:1.8b`" in raised.value.remedy


async def test_a_load_that_fails_is_reported_before_any_request():
    with MockOllama({"m": None}) as server, pytest.raises(ModelError, match="more system memory"):
        server.routes["/api/generate"] = Status(500, {"error": "model requires more system memory"})
        await prepare(server)


async def test_llamacpp_is_waited_for_and_not_mistaken_for_ollama(monkeypatch):
    monkeypatch.setattr(loading, "POLL", 0)
    props = {"default_generation_settings": {"n_ctx": 2048}, "chat_template_caps": {"supports_tools": True}}
    answers = [props, props, *[Status(503, {"error": {"message": "Loading model"}})] * 2]
    routes, events = {"/props": lambda _: answers.pop(), "/api/tags": {"models": []}}, []
    with ScriptedServer(routes=routes) as server:
        assert facts(await prepare(server, "ollama/m", events)) == (2048, "llama.cpp /props", True)
    assert events == [ActivityChanged("loading", "m")]


async def test_the_number_of_parameters_is_known_where_the_server_says():
    listed = {"/v1/models": {"data": [{"id": "a.gguf", "meta": {"n_params": 3_100_000_000}}]}}
    with MockOllama({"m": None}) as ollama, ScriptedServer(window=9, routes=listed) as llamacpp:
        assert [(await prepare(server)).billions for server in (ollama, llamacpp)] == [2.0, 3.1]


LLAMACPP = {"/props": {"default_generation_settings": {"n_ctx": 900}}}


@pytest.mark.parametrize(
    ("routes", "fields", "text"),
    [
        (LLAMACPP, {"continue_final_message", "add_generation_prompt", "grammar"}, "x = 1"),
        (
            {"/v1/models": {"data": [{"id": "m", "max_model_len": 900}]}},
            {"continue_final_message", "add_generation_prompt"},
            "x = 1",
        ),
        ({}, set(), "1"),
    ],
)
async def test_a_grammar_or_a_begun_reply_goes_only_to_a_server_that_takes_it(routes, fields, text):
    with ScriptedServer([says("a"), says("1")], routes=routes) as server:
        async with opened("m", base_url=server.url) as model:
            await model.prepare(lambda event: None)
            for hints in ({}, {"grammar": 'root ::= "1"', "begin": "x = "}):
                reply = await model.reply(request(tools=(), **hints), lambda event: None)
    plain, hinted = server.requests
    assert (hinted.keys() - plain.keys(), reply.text) == (fields, text)
    assert [message["content"] for message in hinted["messages"][1:]] == ["x = "] * (text != "1")


async def test_a_stray_end_of_thinking_does_not_turn_a_begun_reply_into_thinking():
    with ScriptedServer([says("1</think>\ny = 2")], routes=LLAMACPP) as server:
        async with opened("m", base_url=server.url) as model:
            await model.prepare(lambda event: None)
            reply = await model.reply(request(tools=(), begin="x = "), lambda event: None)

    assert (reply.text, reply.thinking) == ("x = 1\ny = 2", "")


async def test_a_refused_beginning_is_left_out_with_its_grammar():
    refusal = {"error": {"message": "Assistant response prefill is incompatible with enable_thinking."}}
    with ScriptedServer([Status(400, refusal), says("x = 1")], routes=LLAMACPP) as server:
        async with opened("m", base_url=server.url) as model:
            await model.prepare(lambda event: None)
            hinted = request(tools=(), grammar='root ::= "1"', begin="x = ")
            assert (await model.reply(hinted, lambda event: None)).text == "x = 1"
    again = server.requests[1]
    assert again["messages"][-1]["role"] == "user"
    assert not again.keys() & {"grammar", "continue_final_message", "add_generation_prompt"}


async def test_a_llamacpp_router_is_asked_about_the_one_model():
    router = {"role": "router", "default_generation_settings": {"n_ctx": 0}}
    answers = [{"default_generation_settings": {"n_ctx": 6000}}, router, router]
    with ScriptedServer(routes={"/props": lambda _: answers.pop()}) as server:
        assert (await prepare(server)).window == 6000


async def test_vllm_names_the_window_and_leaves_tools_to_a_request():
    models = {"data": [{"id": "other", "max_model_len": 1}, {"id": "Qwen/m", "max_model_len": 32000}]}
    with ScriptedServer(routes={"/v1/models": models}) as server:
        assert facts(await prepare(server, "vllm/Qwen/m")) == (32000, "vLLM /v1/models", None)


async def test_lm_studio_loads_the_model_and_gives_the_instances_window():
    with ScriptedServer(routes={"/api/v1/models": studio_model()}) as server:
        server.routes["/api/v1/models/load"] = lambda _: server.routes.update(
            {"/api/v1/models": studio_model(4096)}
        )
        assert facts(await prepare(server, "lmstudio/qwen/m")) == (4096, "LM Studio /api/v1/models", True)
        with pytest.raises(ModelError, match="It has qwen/m"):
            await prepare(server, "lmstudio/absent")


@pytest.mark.parametrize(
    ("before", "context", "asked"),
    [([], None, [None]), ([], 16384, [16384]), ([], 10**6, [131072]), ([8192], 16384, [])],
)
async def test_lm_studio_loads_the_asked_window_and_unloads_only_what_tether_loaded(before, context, asked):
    loaded, loads = list(before), []

    def load(body):
        loads.append(body.get("context_length"))
        loaded.append(body.get("context_length", 4096))
        return {"instance_id": "qwen/m"}

    routes = {
        "/api/v1/models": lambda _: studio_model(*loaded),
        "/api/v1/models/load": load,
        "/api/v1/models/unload": lambda body: {body["instance_id"]: loaded.pop()},
    }
    with ScriptedServer(routes=routes) as server:
        await prepare(server, "lmstudio/qwen/m", context=context)
    assert (loads, loaded) == (asked, before)


@pytest.mark.parametrize(
    ("context", "expected"), [(2000, (2000, "--context")), (9000, (4096, "llama.cpp /props"))]
)
async def test_context_lowers_the_servers_figure_but_never_raises_it(context, expected):
    events = []
    with ScriptedServer(window=4096) as server:
        assert facts(await prepare(server, events=events, context=context))[:2] == expected
    assert any(isinstance(event, Noted) for event in events) == (context > 4096)


@pytest.mark.parametrize(
    "odd",
    [
        Status(404),
        Status(500, "oops"),
        Status(401),
        Status(200, "<html>"),
        Status(302, "", {"Location": "/"}),
        Stream([b"{"], end="drop"),
        [1],
        {"models": 3, "data": [None, {"id": 1}], "default_generation_settings": None},
    ],
)
async def test_a_server_that_knows_only_chat_completions_works(odd):
    with ScriptedServer([says("Hi")], routes=dict.fromkeys(PROBES, odd)) as server:
        assert facts(await prepare(server)) == (None, "", None)
        assert facts(await prepare(server, context=5000)) == (5000, "--context", None)
    assert {path for path, _ in server.seen} == set(PROBES)


async def test_a_server_that_begins_to_listen_between_two_probes_is_still_recognised(monkeypatch):
    ask, refused = Link.ask, list(PROBES[:-1])

    async def ask_a_late_server(link, url, *arguments, **options):
        if (path := url.removeprefix(link.target.root)) in refused:
            refused.remove(path)
            raise unreachable(link.target)
        return await ask(link, url, *arguments, **options)

    monkeypatch.setattr(Link, "ask", ask_a_late_server)
    with MockOllama({"m": None}) as server:
        assert (await prepare(server)).window_source == "Ollama /api/ps"
