import asyncio
from contextlib import asynccontextmanager

import httpx2
from msgspec.structs import replace

from tests.support.server import ScriptedServer, Status, hang, says
from tether_tui.core.proxied import proxied_request, request_event
from tether_tui.models.connect import connect
from tether_tui.workers.hosted.proxy import proxy_to

TOOLS = [{"type": "function", "function": {"name": "bash", "description": "Run it."}}]
BODY = {"model": "x", "stream": True, "tools": TOOLS, "messages": [{"role": "user", "content": "Hi"}]}


@asynccontextmanager
async def proxied(*script):
    with ScriptedServer(script) as server:
        model = connect("vllm/org/real", base_url=server.url, api_key="the-real-key")
        async with proxy_to(model, lambda event: None) as proxy:
            url, key = proxy.placeholders["url"], {"Authorization": f"Bearer {proxy.placeholders['key']}"}
            async with httpx2.AsyncClient(base_url=url, headers=key, trust_env=False, verify=False) as client:
                yield server, proxy, client
        await model.close()


async def test_the_proxy_holds_the_key_and_sees_the_tokens_and_the_errors():
    async with proxied(says("Hello you"), Status(400, {"error": {"message": "Bad day"}})) as (
        server,
        proxy,
        client,
    ):
        stranger = await client.post("/chat/completions", json=BODY, headers={"Authorization": "Bearer x"})
        answer = await client.post("/chat/completions", json=BODY)
        assert proxy.error is None
        refusal = await client.post("/chat/completions", json=BODY)

    assert (stranger.status_code, answer.status_code, refusal.status_code) == (401, 200, 400)
    assert "Hello" in answer.text and "Bad day" in refusal.text and "Bad day" in proxy.error.cause
    assert server.requests[0] == BODY | {"model": "org/real"} == proxy.exchanges[0].body
    assert server.seen[-1][1]["authorization"] == "Bearer the-real-key"
    usage = proxy.exchanges[0].usage()
    assert usage.completion == 2 and not usage.estimated


async def test_the_server_stops_when_the_agent_hangs_up():
    async with proxied(hang("Well")) as (server, proxy, client):
        async with client.stream("POST", "/chat/completions", json=BODY):
            assert proxy.is_busy(60)

        assert await asyncio.to_thread(server.client_left.wait, 30)


def test_requests_are_logged_as_differences_and_rebuilt_exactly():
    longer = BODY | {
        "messages": [*BODY["messages"], {"role": "tool", "content": [{"text": "ok"}]}],
        "seed": 1,
    }
    title = {"model": "x", "messages": [{"role": "user", "content": "A title?"}]}
    other_api = {"model": "x", "tools": TOOLS, "input": [{"type": "function_call", "name": "bash"}]}
    events, earlier = [], {}
    for step, body in [(1, BODY), (2, longer), (2, title), (3, other_api)]:
        events.append(replace(request_event(body, earlier), step=step))
        earlier = body

    assert (events[1].kept, events[1].fields) == (1, {"seed": 1})
    assert [proxied_request(events, step).wire() for step in (1, 2, 3)] == [BODY, longer, other_api]
    assert [message.content for message in proxied_request(events, 2).messages] == ["Hi", "ok"]
    assert proxied_request(events, 4) is None
