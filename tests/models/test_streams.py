"""What arrives in a stream, however sloppy."""

import asyncio
import itertools
import json

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.asking import ask, called, content, opened, request, streamed
from tests.support.server import ScriptedServer, Status, Stream, delta, finish, hang, says
from tether_tui.core.chat import Usage
from tether_tui.core.events import ActivityChanged, TextStreamed
from tether_tui.models import served
from tether_tui.models.recovery.forms import CUT_OFF, NOT_JSON
from tether_tui.models.stream.assembler import Assembler
from tether_tui.models.stream.frames import read_frames
from tether_tui.models.stream.repetition import RepetitionWatch

A, B = '{"command": "a"}', '{"command": "b"}'


def part(name=None, arguments=None, **fields):
    return delta(tool_calls=[{**fields, "function": {"name": name, "arguments": arguments}}])


TWO_CALLS = {
    "no index or id": [part("bash", A), part("bash", B)],
    "every index 0": [part("bash", A, index=0, id="x"), part("bash", B, index=0, id="y")],
    "one id, split": [
        p for text in (A, B) for p in (part("bash", "", index=0, id="x"), part(None, text, index=0))
    ],
    "interleaved": [
        part("bash", A[:5], index=0),
        part("bash", B[:5], index=1),
        part(None, A[5:], index=0),
        part(None, B[5:], index=1),
    ],
    "interleaved by id": [
        part("bash", id="x"),
        part("bash", id="y"),
        part(None, A, id="x"),
        part(None, B, id="y"),
    ],
    "name in every delta": [part("bash", piece, index=0) for piece in A + B],
    "name in pieces": [part("ba", index=0), part("sh", A, index=0), part("bash", B, index=1)],
    "index in every delta": [
        part("bash", A[:5], index=0),
        part(None, A[5:], index=1),
        part("bash", B, index=2),
    ],
    "run together": [part("bash", "{}" + A + B)],
    "last delta echoes": [part("bash", A, id="x"), part("bash", B, id="y"), part("bash", "", id="y")],
    "objects": [part("bash", json.loads(A)), part("bash", json.loads(B))],
    "encoded twice": [part("bash", json.dumps(A), index=0), part("bash", json.dumps(B), index=1)],
    "tokens in the name": [part("bash<|channel|>commentary", A), part("functions.bash", B)],
}


@pytest.mark.parametrize("chunks", TWO_CALLS.values(), ids=TWO_CALLS)
async def test_two_calls_stay_two(chunks):
    reply = await ask(Stream([*chunks, finish("stop")]))
    assert called(reply) == [("bash", {"command": "a"}), ("bash", {"command": "b"})]
    assert len({call.id for call in reply.calls}) == 2
    assert not any(call.problem or call.recovered for call in reply.calls)


@pytest.mark.parametrize("arguments", [None, "", " ", "{}", {}, "null"])
async def test_empty_arguments_are_accepted(arguments):
    (call,) = (await ask(Stream([part("test", arguments), finish("tool_calls")]))).calls
    assert (call.name, call.arguments, call.problem) == ("test", {}, "")


@pytest.mark.parametrize(
    ("arguments", "reason", "problem"),
    [
        ('{"path": "a.py", "new": "def f', "length", CUT_OFF),
        ('{"path": "a.py", "new": "def f', "stop", CUT_OFF),
        ('{"path": "a.py", "new": "x"', "tool_calls", CUT_OFF),
        ("", "length", CUT_OFF),
        ('{"new": "say "hi""}', "tool_calls", NOT_JSON),
        ('["a.py"]', "tool_calls", NOT_JSON),
        ('{"new": NaN}', "tool_calls", NOT_JSON),
        ("[" * 1500, "tool_calls", NOT_JSON),
    ],
    ids=range(8),
)
async def test_a_broken_call_is_never_repaired_and_spares_the_one_before(arguments, reason, problem):
    reply = await ask(Stream([part("bash", A, index=0), part("edit", arguments, index=1), finish(reason)]))
    assert [(call.arguments, call.problem) for call in reply.calls] == [({"command": "a"}, ""), ({}, problem)]


async def test_tool_calls_as_the_reason_with_no_call_is_a_plain_reply():
    reply = await ask(content("Hello", reason="tool_calls"))
    assert (reply.text, reply.calls, reply.finish) == ("Hello", (), "stop")


async def test_every_delta_shows_life():
    events = []
    await ask(
        Stream([delta(content="<tool_call>"), part("bash", A[:5]), part(None, A[5:]), finish()]),
        events=events,
    )
    assert [event.tokens for event in events if isinstance(event, TextStreamed)][:3] == [1, 1, 1]


@pytest.mark.parametrize(
    "chunks",
    [
        [delta(reasoning="Hmm."), delta(content="Yes.")],
        [delta(reasoning_content="Hmm.", reasoning="Hmm.", content="Yes.")],
        [delta(content=piece) for piece in "\n<think>\nHmm.\n</think>\n\nYes."],
        [delta(content=piece) for piece in "[THINK]Hmm.[/THINK]Yes."],
    ],
)
@pytest.mark.parametrize("asked", [request(), request(tools=())])
async def test_reasoning_is_shown_as_thinking(chunks, asked):
    events = []
    reply = await ask(Stream([*chunks, finish()]), asked=asked, events=events)
    assert (
        (reply.thinking, reply.text) == (streamed(events, True).strip(), streamed(events)) == ("Hmm.", "Yes.")
    )
    activities = [event.activity for event in events if isinstance(event, ActivityChanged)]
    assert activities == ["reading", "thinking", "writing"]


@pytest.mark.parametrize("asked", [request(), request(tools=())])
async def test_a_closing_tag_with_no_opener_ends_the_thinking(asked):
    events = []
    reply = await ask(content(*"Hmm.\n</think>\n\nYes."), asked=asked, events=events)
    assert (reply.thinking, reply.text) == ("Hmm.", "Yes.")
    assert "<" not in streamed(events)


async def test_usage_is_read_from_a_last_chunk_without_choices():
    usage = {"prompt_tokens": 90, "completion_tokens": 7, "prompt_tokens_details": {"cached_tokens": 80}}
    reply = await ask(Stream([delta(content="Hi"), finish(), {"choices": [], "usage": usage}]))
    assert reply.usage == Usage(90, 7, 80)


async def test_usage_that_never_comes_is_estimated_and_marked():
    usage = (await ask(Stream([delta(reasoning="a"), delta(content="b"), finish()]))).usage
    assert usage.estimated and usage.completion == 2 and usage.prompt > 0


@pytest.mark.parametrize("end", ["close", "drop", "hang"])
async def test_a_reply_with_its_finish_reason_is_complete_however_the_stream_ends(end, monkeypatch):
    monkeypatch.setattr(served, "LAST_FRAME_PATIENCE", 0.01)
    assert (await ask(Stream([delta(content="Hi"), finish()], end))).text == "Hi"


async def test_a_server_that_does_not_stream_is_understood():
    message = {"content": "Hi", "tool_calls": [{"function": {"name": "bash", "arguments": A}}]}
    body = json.dumps({"choices": [{"message": message, "finish_reason": "tool_calls"}]}, indent=2)
    reply = await ask(Status(200, body))
    assert (reply.text, called(reply)) == ("Hi", [("bash", {"command": "a"})])


async def test_characters_survive_any_split_and_halves_never_reach_the_log():
    event = f"data:{json.dumps(delta(content='é' + chr(0x2028)), ensure_ascii=False)}\r\n\r\n".encode()
    halves = [delta(content="\ud83d"), delta(content="\ude00"), delta(content="\ud83dx")]
    events = []
    reply = await ask(
        Stream([b": ping\n\n", *(bytes([byte]) for byte in event), *halves, finish()]), events=events
    )
    assert reply.text == "é\u2028😀\ufffdx"
    assert msgspec.json.encode([reply, events])


@pytest.mark.parametrize(
    "chunk", [delta(content="Let me check. "), delta(reasoning="Wait, no. "), part("edit", "    pass\\n")]
)
async def test_endless_repetition_is_stopped_on_the_client(chunk):
    with ScriptedServer([Stream(itertools.repeat(chunk, 2000), end="hang")]) as server:
        async with opened("m", base_url=server.url) as model:
            reply = await model.reply(request(), lambda event: None)
            assert await asyncio.to_thread(server.client_left.wait, 30)
    assert reply.finish == "repetition"
    assert all(call.problem for call in reply.calls)


@pytest.mark.parametrize("chunk", [part("bash", A), delta(content=f"<function=bash>{A}</function>\n")])
async def test_a_call_repeated_without_end_is_kept_once(chunk):
    reply = await ask(Stream(itertools.repeat(chunk, 600), end="hang"))
    assert (reply.finish, called(reply)) == ("repetition", [("bash", {"command": "a"})])


@pytest.mark.parametrize(
    ("written", "run"),
    [("aaa", "a"), ("ababa", "aba"), ("aba", "aba"), ("abacab", "abacab"), ("abba", "aba")],
)
async def test_a_call_is_repeated_within_a_reply_only_after_a_new_one(written, run):
    reply = await ask(Stream([*(part("bash", {"command": letter}) for letter in written), finish()]))
    assert "".join(call.arguments["command"] for call in reply.calls) == run


async def test_the_same_native_call_four_times_stops_the_reply():
    reply = await ask(Stream([part("bash", A)] * 4, end="hang"))
    assert (reply.finish, called(reply)) == ("repetition", [("bash", {"command": "a"})])


@pytest.mark.parametrize("native", [True, False])
async def test_a_runaway_call_is_shown_as_it_streams_and_kept_in_the_log(native):
    pieces = ['{"name": "edit", "arguments": {"new": "', *["x = 1; "] * 400]
    chunks = [part("edit", piece) if native else delta(content=piece) for piece in pieces]
    events = []
    reply = await ask(Stream(chunks, end="hang"), events=events)
    shown = "".join(event.call for event in events if isinstance(event, TextStreamed))
    assert shown == reply.raw and shown.startswith(pieces[0] + "x = 1; x = 1; ")
    assert (reply.finish, reply.calls[0].problem, streamed(events)) == ("repetition", CUT_OFF, "")


def test_ordinary_code_is_not_repetition_but_a_long_paragraph_repeated_is():
    code = "".join(f"    assert total([{n}]) == {n}\n" for n in range(500)) + "=" * 200 + "0, " * 200
    assert RepetitionWatch(1500).admit(code) == code
    watch = RepetitionWatch(1500)
    assert len(watch.admit(code[:900] * 50)) < 900 * 7 and watch.looping


async def test_thinking_that_outlasts_the_budget_is_stopped_on_the_client():
    thoughts = Stream((delta(reasoning=f"step {n}. ") for n in range(500)), end="hang")
    reply = await ask(thoughts, asked=request(max_tokens=100))
    assert (reply.finish, reply.text) == ("length", "")


async def test_a_stop_sequence_is_honoured_when_the_server_ignores_it():
    events = []
    reply = await ask(hang("x = 1\n``` and so on"), asked=request(tools=(), stop=("\n```",)), events=events)
    assert (reply.text, streamed(events), reply.finish) == ("x = 1", "x = 1", "stop")


async def test_cancelling_closes_the_connection():
    with ScriptedServer([hang("Working")]) as server:
        async with opened("m", base_url=server.url) as model:
            writing = asyncio.Event()
            task = asyncio.create_task(
                model.reply(request(), lambda e: isinstance(e, TextStreamed) and writing.set())
            )
            await writing.wait()
            task.cancel()
            assert await asyncio.to_thread(server.client_left.wait, 30)


async def test_the_request_carries_the_sampling_and_can_always_be_encoded():
    with ScriptedServer([says("Hi")]) as server:
        async with opened("ollama/a/b:c", base_url=server.root) as model:
            await model.reply(request("caf\udce9.py", tools=(), seed=3), lambda event: None)
    assert server.requests == [
        {
            "model": "a/b:c",
            "messages": [{"role": "user", "content": "caf\ufffd.py"}],
            "temperature": 0.2,
            "top_p": 0.9,
            "seed": 3,
            "stream": True,
            "stream_options": {"include_usage": True},
        }
    ]


@given(
    st.lists(st.text(max_size=8), min_size=1, max_size=3, unique=True),
    st.integers(1, 9),
    st.booleans(),
    st.booleans(),
)
def test_however_native_calls_are_split_the_result_is_the_same(commands, size, indexed, named_throughout):
    assembler = Assembler(request(), lambda event: None)
    for index, command in enumerate(commands):
        text = json.dumps({"command": command})
        for start in range(0, len(text), size):
            name = "bash" if named_throughout or not start else None
            assembler.add(part(name, text[start : start + size], index=index if indexed else 0))
    assert called(assembler.reply()) == [("bash", {"command": command}) for command in commands]


KEYS = (
    "choices delta message content reasoning tool_calls function name arguments index id usage finish_reason"
)
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4)
    ),
    max_leaves=6,
)


@given(ANYTHING, ANYTHING, ANYTHING)
def test_no_frame_makes_the_assembler_raise(a, b, c):
    assembler = Assembler(request(), lambda event: None)
    for frame in ({"choices": a, "usage": b}, delta(content=a, tool_calls=[b, c]), part(a, b, index=c, id=a)):
        assembler.add(frame)
    assert msgspec.json.encode(assembler.reply())


@given(st.lists(st.sampled_from([b"data:", b"\n", b"{", b"}", b'"a":1', b"\xff", b"[DONE]", b"error:"])))
async def test_no_bytes_make_the_frame_reader_raise_and_their_split_does_not_matter(pieces):
    async def frames(pieces):
        async def data():
            for piece in pieces:
                yield piece

        return [frame async for frame in read_frames(data())]

    assert await frames(pieces) == await frames([b"".join(pieces)])


@pytest.mark.parametrize(
    ("deltas", "is_timed"),
    [
        ([delta(content="Let"), delta(content=" me"), part("bash", A)], True),
        ([part("bash"), part(arguments=A)], True),
        ([part("bash", A), part("bash", B)], False),
        ([part("test", {})], False),
        ([delta(content="The whole reply in one piece. " * 3)], False),
    ],
)
async def test_writing_is_timed_only_if_its_start_was_not_held_back(deltas, is_timed):
    timing = (await ask(Stream([*deltas, finish()]))).timing
    assert (timing.writing > 0) == is_timed and timing.reading > 0
