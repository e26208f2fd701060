import pytest
from msgspec.structs import replace

from tests.support.asking import called, streamed
from tests.support.providers import KEY, AnthropicMock, events
from tests.support.server import ScriptedServer, Status, calls, says
from tether_tui.core import events as ev
from tether_tui.core.chat import Call, Reply
from tether_tui.models.base import ContextOverflow, ModelError

LOOK = replace(calls("bash", command="ls"), text="I will look.", thinking="No tax is added.")
OLDER = ("enabled", "disabled")


def kinds(body):
    return [
        [block["type"] for block in turn["content"]]
        for turn in body["messages"]
        if turn["role"] == "assistant"
    ]


async def test_a_tool_loop_sends_its_thinking_back_and_learns_the_window(talk, hosting):
    with hosting("anthropic", AnthropicMock([LOOK, calls("test"), says("Done.")])) as server:
        first, second, _ = await talk.steps("anthropic/m", 3)

    assert (first.thinking, first.text) == ("No tax is added.", "I will look.")
    assert called(first) + called(second) == [("bash", {"command": "ls"}), ("test", {})]
    assert streamed(talk.events, thinking=True) == "No tax is added."
    assert kinds(server.requests[2]) == [["thinking", "text", "tool_use"], ["tool_use"]]
    assert server.requests[2]["messages"][1]["content"][2]["input"] == {"command": "ls"}
    assert (talk.info.window, server.refusals, talk.remarks) == (200_000, [], [])
    assert {headers["x-api-key"] for _, headers in server.seen} == {KEY}


async def test_thirty_steps_pay_for_under_a_quarter_of_their_input(talk):
    with AnthropicMock([LOOK] * 30) as server:
        replies = await talk.steps("anthropic/m", 30, server.url, result="a line of output\n" * 60)

    assert server.billed < server.read / 4
    assert sum(reply.usage.prompt for reply in replies) == server.read
    assert replies[-1].usage.cached == replies[-2].usage.prompt


async def test_a_step_with_many_calls_still_finds_the_cache(talk):
    many = Reply(calls=tuple(Call("", "read", {"path": f"{n}.py"}) for n in range(15)))
    with AnthropicMock([many, says("Done.")], shortest_cached=0) as server:
        first, second = await talk.steps("anthropic/m", 2, server.url)
    assert second.usage.cached == first.usage.prompt


async def test_the_cost_is_the_list_price_with_the_cache_counted(talk):
    name = "claude-haiku-4-5"
    with AnthropicMock([LOOK] * 3, OLDER, shortest_cached=0, name=name) as server:
        replies = await talk.steps(f"anthropic/{name}", 2, server.url)
        # A dollar for a million tokens in, and five for a million out.
        assert sum(reply.usage.cost for reply in replies) == pytest.approx((server.billed + 5 * 100) / 1e6)

        (unlisted,) = await talk.steps("anthropic/m", 1, server.url)
    assert unlisted.usage.cost is None


@pytest.mark.parametrize("change", [ev.HistoryFolded("So far.", 2), ev.ToolsChanged("Other.", ())])
async def test_thinking_that_was_signed_for_another_history_is_left_out_and_new_thinking_is_kept(
    talk, change
):
    with AnthropicMock([LOOK] * 3) as server:
        await talk.steps("anthropic/m", 1, server.url)
        talk.history.add(replace(change, tools=talk.history.tools) if hasattr(change, "tools") else change)
        await talk.steps("anthropic/m", 2, server.url)
    assert kinds(server.requests[-1]) == [["text", "tool_use"], ["thinking", "text", "tool_use"]]
    assert server.refusals == []


async def test_thinking_that_another_account_made_is_given_up(talk):
    with AnthropicMock([LOOK] * 3) as server:
        await talk.steps("anthropic/m", 1, server.url)
        server.account = "second"
        await talk.steps("anthropic/m", 2, server.url)
    assert kinds(server.requests[-1]) == [["text", "tool_use"], ["thinking", "text", "tool_use"]]
    assert len(server.refusals) == len(talk.remarks) == 1


@pytest.mark.parametrize(
    "odd",
    [
        Reply(thinking="Nothing to say."),
        replace(LOOK, text="\n\n"),
        replace(LOOK, calls=LOOK.calls * 2),
        replace(LOOK, finish="length"),
        Reply('<tool_call>{"name": "test"}</tool_call>', "As text."),
        Reply("half a pair: \ud83d"),
    ],
)
async def test_an_odd_reply_leaves_a_history_that_the_server_accepts(talk, odd):
    with AnthropicMock([odd, LOOK, says("Done.")]) as server:
        await talk.steps("anthropic/m", 3, server.url, result="")
    assert server.refusals == []


async def test_another_api_gets_nothing_of_claudes_reasoning(talk):
    with AnthropicMock([LOOK]) as server:
        await talk.steps("anthropic/m", 1, server.url)
    with ScriptedServer([says("Done.")]) as other:
        await talk.steps("m", 1, other.url)
    assert other.requests[0]["messages"][2].keys() == {"role", "content", "tool_calls"}


ADAPTIVE = {"type": "adaptive", "display": "summarized"}


@pytest.mark.parametrize(
    ("types", "level", "fields"),
    [
        (("adaptive",), None, {"thinking": ADAPTIVE}),
        (("adaptive",), "off", {"thinking": ADAPTIVE, "output_config": {"effort": "low"}}),
        (("adaptive", "disabled"), None, {}),
        (("adaptive", "disabled"), "on", {"thinking": ADAPTIVE, "output_config": {"effort": "medium"}}),
        (OLDER, "off", {"thinking": {"type": "disabled"}, "temperature": 0.2}),
        (OLDER, "on", {"thinking": {"type": "enabled", "budget_tokens": 4096}}),
    ],
)
@pytest.mark.parametrize("listed", [True, False])
async def test_think_is_sent_in_a_way_that_the_model_takes(talk, types, level, fields, listed):
    with AnthropicMock([says("a")], types, name="m" if listed else "other") as server:
        await talk.steps("anthropic/m", 1, server.url, think=level, max_tokens=100)
    sent = {
        key: value
        for key, value in server.requests[-1].items()
        if key in ("thinking", "output_config", "temperature")
    }
    assert sent == (fields if listed or level else {})
    assert not (listed and server.refusals)


@pytest.mark.parametrize(
    ("level", "asked", "sent"), [("off", 100, 100), (None, 100, 16_484), ("on", 60_000, 64_000)]
)
async def test_thinking_has_room_of_its_own_within_the_models_limit(talk, level, asked, sent):
    with AnthropicMock([says("a")], ("adaptive", "disabled")) as server:
        await talk.steps("anthropic/m", 1, server.url, think=level, max_tokens=asked)
    assert server.requests[0]["max_tokens"] == sent


async def test_an_overloaded_stream_is_tried_again(talk):
    overloaded = events({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}})
    with AnthropicMock([overloaded, says("a")]) as server:
        (reply,) = await talk.steps("anthropic/m", 1, server.url)
    assert reply.text == "a"


async def test_an_overflow_names_the_window(talk):
    error = Status(400, {"error": {"message": "prompt is too long: 210000 tokens > 200000 maximum"}})
    with AnthropicMock([error]) as server, pytest.raises(ContextOverflow) as raised:
        await talk.steps("anthropic/m", 1, server.url)
    assert raised.value.window == 200_000


async def test_a_declined_request_ends_with_the_providers_reason(talk):
    delta = {"stop_reason": "refusal", "stop_details": {"explanation": "Against the policy."}}
    server = AnthropicMock([events({"type": "message_delta", "delta": delta})])
    with server, pytest.raises(ModelError, match=r"declined the request\. Against the policy"):
        await talk.steps("anthropic/m", 1, server.url)
    assert len(server.requests) == 1


async def test_a_gateway_without_the_api_gets_chat_completions(talk):
    with ScriptedServer([says("a"), says("b")]) as server:
        replies = await talk.steps("anthropic/m", 2, server.url)
    assert [reply.text for reply in replies] == ["a", "b"]
    assert [path for path, _ in server.seen].count("/v1/messages") == 1
