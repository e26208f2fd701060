import pytest
from msgspec.structs import replace

from tests.support.asking import called
from tests.support.providers import OpenAiMock, events
from tests.support.server import ScriptedServer, Status, calls, says
from tether_tui.core import events as ev
from tether_tui.core.chat import Reply, Usage
from tether_tui.models.base import ContextOverflow, ModelError

LOOK = replace(calls("bash", command="ls"), text="I will look.", thinking="No tax is added.")


def kinds(body):
    return [item.get("type") or item["role"] for item in body["input"]]


async def test_a_tool_loop_sends_its_reasoning_back_and_stores_nothing(talk, hosting):
    with hosting("openai", OpenAiMock([LOOK, says("Done.")])) as server:
        first, _ = await talk.steps("openai/m", 2, max_tokens=10)

    assert (first.thinking, first.text) == ("No tax is added.", "I will look.")
    assert (called(first), first.usage) == ([("bash", {"command": "ls"})], Usage(1000, 50, 800))
    last = server.requests[-1]
    assert kinds(last) == ["system", "user", "reasoning", "message", "function_call", "function_call_output"]
    assert last["input"][3]["phase"] == "commentary"
    assert {tool["strict"] for tool in last["tools"]} == {False}
    assert {(body["store"], body["prompt_cache_key"]) for body in server.requests} == {
        (False, last["prompt_cache_key"])
    }
    assert talk.remarks == ["The server refuses `temperature`, so it is left out from now on."]
    assert {path for path, _ in server.seen} == {"/v1/models", "/v1/responses"}


async def test_an_account_without_summaries_and_a_model_that_must_reason_still_work(talk, hosting):
    with hosting("openai", OpenAiMock([LOOK], verified=False)) as server:
        await talk.steps("openai/m", think="off")
    assert server.requests[-1]["reasoning"] == {"effort": "low"}
    # The screen says that the model thinks, though it cannot show what.
    assert ev.ActivityChanged("thinking") in talk.events


@pytest.mark.parametrize(("name", "account"), [("openai/m", "second"), ("openai/other", "first")])
async def test_reasoning_that_the_server_cannot_read_is_left_out(talk, hosting, name, account):
    with hosting("openai", OpenAiMock([LOOK] * 3)) as server:
        await talk.steps("openai/m")
        server.account = account
        await talk.steps(name, 2)
    assert kinds(server.requests[-1])[2:6] == [
        "assistant",
        "function_call",
        "function_call_output",
        "reasoning",
    ]


@pytest.mark.parametrize(
    "odd", [Reply(thinking="Hmm."), replace(LOOK, calls=LOOK.calls * 2), replace(LOOK, finish="length")]
)
async def test_an_odd_reply_leaves_a_history_that_the_server_accepts(talk, hosting, odd):
    with hosting("openai", OpenAiMock([odd, says("Done.")])) as server:
        first, _ = await talk.steps("openai/m", 2)
    assert first.finish == odd.finish
    assert [refusal for refusal in server.refusals if "temperature" not in refusal] == []


async def test_a_gateway_may_send_the_whole_output_at_the_end(talk, hosting):
    text = {"type": "message", "content": [{"type": "output_text", "text": "Hi"}]}
    call = {"type": "function_call", "call_id": "c", "name": "bash", "arguments": '{"command": "ls"}'}
    whole = events({"type": "response.completed", "response": {"output": [text, call]}})
    with hosting("openai", OpenAiMock([whole])):
        (reply,) = await talk.steps("openai/m")
    assert (reply.text, called(reply)) == ("Hi", [("bash", {"command": "ls"})])


@pytest.mark.parametrize(
    ("frame", "error"),
    [
        (
            {"type": "response.failed", "response": {"error": {"code": "context_length_exceeded"}}},
            ContextOverflow,
        ),
        ({"type": "error", "code": "insufficient_quota", "message": "No quota."}, ModelError),
        (
            {"type": "response.incomplete", "response": {"incomplete_details": {"reason": "content_filter"}}},
            ModelError,
        ),
    ],
)
async def test_a_failure_inside_the_stream_is_reported(talk, hosting, frame, error):
    with hosting("openai", OpenAiMock([events(frame)])), pytest.raises(error) as raised:
        await talk.steps("openai/m")
    assert type(raised.value) is error


@pytest.mark.parametrize("name", ["openai/m", "m"])
async def test_a_gateway_that_points_to_responses_is_asked_there(talk, name):
    with OpenAiMock([LOOK, says("Done.")]) as server:
        await talk.steps(name, 2, server.url)
    assert [path for path, _ in server.seen].count("/v1/chat/completions") == 1
    assert "reasoning" in kinds(server.requests[-1])


def gateway(takes_none):
    def answer(body):
        if body.get("reasoning_effort") != "none":
            return Status(400, {"error": {"message": OpenAiMock.NO_TOOLS, "param": "reasoning_effort"}})
        return (
            says("a")
            if takes_none
            else Status(400, {"error": {"message": "reasoning_effort cannot be 'none'"}})
        )

    return ScriptedServer([answer] * 9)


@pytest.mark.parametrize("level", [None, "on"])
async def test_behind_a_gateway_without_responses_reasoning_is_turned_off(talk, level):
    with gateway(takes_none=True) as server:
        replies = await talk.steps("openai/m", 2, server.url, think=level)
    assert [reply.text for reply in replies] == ["a", "a"]
    assert "reasoning is turned off" in talk.remarks[-1]


async def test_a_gateway_that_allows_neither_way_is_reported(talk):
    with gateway(takes_none=False) as server, pytest.raises(ModelError, match="use /v1/responses"):
        await talk.steps("openai/m", 1, server.url)
