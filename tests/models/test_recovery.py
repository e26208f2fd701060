"""Calls that arrive as text."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.asking import TOOLS, ask, called, content, request, streamed
from tests.support.server import Stream, delta, finish
from tether_tui.models.recovery import scan
from tether_tui.models.recovery.forms import CUT_OFF, NOT_JSON
from tether_tui.models.recovery.scan import recover
from tether_tui.models.stream.assembler import Assembler

LS = '{"name":"bash","arguments":{"command":"ls"}}'
FORMS = [
    ("hermes", f"<tool_call>{LS}</tool_call>"),
    ("hermes", f"<tool_call>\n{LS}\n"),
    ("hermes", f"<tool_call>[{LS}]</tool_call>"),
    ("hermes", f"```xml\n<tools>\n{LS}\n</tools>\n```"),
    ("hermes", f"<TOOL_CALL>```json\n{LS}\n```</TOOL_CALL>"),
    ("hermes", "<tool_call>{'name': 'Bash', 'arguments': {'command': 'ls',},}</tool_call>"),
    ("hermes", '<tool_call>{"arguments": "{\\"command\\": \\"ls\\"}", "name": "functions.bash"}</tool_call>'),
    ("hermes", '<tool_call>{"name": "bash", "command": "ls"}}</tool_call>'),
    ("hermes", "<tool_call>bash\n<arg_key>command</arg_key>\n<arg_value>ls</arg_value>\n</tool_call>"),
    ("hermes", '<tool_call>bash(command="ls")</tool_call>'),
    ("qwen-xml", "<tool_call><function=bash><parameter=command>\nls\n</parameter></function></tool_call>"),
    ("qwen-xml", "<function=bash>\n<parameter=command>\nls\n</parameter>\n</function>\n</tool_call>"),
    ("qwen-xml", "<function=bash>\n<parameter=command>\nls\n</function>"),
    ("qwen-xml", '<invoke name="bash"><parameter name="command">ls</parameter></invoke>'),
    ("qwen-xml", '<function=bash>{"command": "ls"}</function>'),
    ("json", LS),
    ("json", f"```json\n{json.dumps(json.loads(LS), indent=2)}\n```"),
    ("json", f"```\n[{LS}]\n```"),
    ("json", f'{{"type": "function", "function": {LS}}}'),
    ("json", f'{{"tool_calls": [{{"function": {LS}}}]}}'),
    ("mistral", f"[TOOL_CALLS][{LS}]"),
    ("mistral", '[TOOL_CALLS]bash[ARGS]{"command":"ls"}'),
    ("mistral", '[TOOL_CALLS]bash[CALL_ID]a1b2c3d4e[ARGS]{"command":"ls"}'),
    ("llama", '<|python_tag|>{"name":"bash","parameters":{"command":"ls"}}<|eom_id|>'),
    ("llama", '[bash(command="ls")]'),
    (
        "harmony",
        '<|channel|>commentary to=functions.bash <|constrain|>json<|message|>{"command":"ls"}<|call|>',
    ),
    ("harmony", '<|start|>assistant to=functions.bash<|channel|>commentary json<|message|>{"command":"ls"}'),
    ("harmony", 'commentary to=functions.bash json{"command":"ls"}'),
    ("gemma", '<|tool_call>call:bash{command:<|"|>ls<|"|>}<tool_call|>'),
    ("gemma", 'call:bash{command:"ls"}'),
    ("lmstudio", f"[TOOL_REQUEST]{LS}[END_TOOL_REQUEST]"),
    (
        "kimi",
        '<|tool_call_begin|>functions.bash:0<|tool_call_argument_begin|>{"command":"ls"}<|tool_call_end|>',
    ),
    ("deepseek", '<｜tool▁call▁begin｜>bash<｜tool▁sep｜>{"command":"ls"}<｜tool▁call▁end｜>'),
]
TEXTS = [text for _, text in FORMS]


@pytest.mark.parametrize(("family", "text"), FORMS)
async def test_a_call_in_text_is_recovered_and_never_shown(family, text):
    events, raw = [], f"I will look.\n{text}"
    reply = await ask(content(*raw), events=events)
    assert called(reply) == [("bash", {"command": "ls"})]
    assert (reply.text, reply.raw, reply.calls[0].recovered) == ("I will look.", raw, family)
    assert re.fullmatch("[A-Za-z0-9]{9}", reply.calls[0].id)
    assert streamed(events).strip() == "I will look."


@pytest.mark.parametrize("text", TEXTS)
def test_a_call_cut_off_anywhere_is_never_run_with_less_than_it_had(text):
    for end in range(len(text)):
        runnable = [call for call in recover(text[:end], TOOLS).calls if not call.problem]
        assert [call.arguments for call in runnable] in ([], [{"command": "ls"}]), text[:end]


@pytest.mark.parametrize(
    "text",
    [
        '<tool_call>{"name":"edit","arguments":{"path":"a.py","new":"def f():\\n    ret',
        '{"name":"edit","arguments":{"path":"a.py","new":"x"',
        "<function=edit><parameter=path>a.py</parameter><parameter=new>\ndef f():\n    x = 1\n",
        "<function=edit><parameter=path>a.py</parameter><parameter=new>\nx = ",
        "<function=edit><parameter=path>a.py</parameter>\n<parame",
        "<function=edit>\n<parameter=path>\na.py\n<parameter=new>\n",
        "<function=edit>\n<parameter=path>\na.py\n<parame",
        '[edit(path="a.py", new="x',
        '<|tool_call>call:edit{path:<|"|>a.py<|"|>,new:<|"|>x',
    ],
)
async def test_the_model_is_told_of_a_call_that_was_cut_off_even_if_the_server_says_stop(text):
    (call,) = (await ask(content(text))).calls
    assert (call.name, call.arguments, call.problem) == ("edit", {}, CUT_OFF)


@pytest.mark.parametrize(
    "text",
    [
        "<function=bash>\n<parameter=command>\nls\n</parameter>\n",
        "<tool_call>\n<function=bash>\n<parameter=command>\nls\n</parameter>",
        "<tool_call>\n<function=bash>\n<parameter=command>\nls\n</tool_call>",
        "<function=bash>\n<parameter=command>\nls\n",
        "<function=bash>\n<parameter=command>\nls\n</parameter>\nThat lists the files.",
    ],
)
async def test_an_xml_call_without_its_closing_tags_runs_if_the_model_ended_the_reply(text):
    assert called(await ask(content(text))) == [("bash", {"command": "ls"})]


@pytest.mark.parametrize(
    ("text", "new"),
    [
        ("<function=edit>\n<parameter=path>\na.py\n<parameter=new>\nx = 1", "x = 1"),
        ("<tool_call>\r\n<function=edit>\r\n<parameter=path>\r\na.py\r\n<parameter=new>\r\nx\r\n", "x"),
        ("<function=edit><parameter=path>a.py<parameter=new>if a < b:\n    c()", "if a < b:\n    c()"),
        ("<function=edit>\n<parameter=new>\n<p>Hi</p>\n<parameter=path>\na.py", "<p>Hi</p>"),
        ('<invoke name="edit"><parameter name="path">a.py<parameter name="new">x</invoke>', "x"),
    ],
)
async def test_an_xml_call_that_closes_no_value_runs_only_if_the_model_ended_the_reply(text, new):
    assert called(await ask(content(text))) == [("edit", {"path": "a.py", "new": new})]
    (cut,) = (await ask(content(text, reason="length"))).calls
    assert (cut.arguments, cut.problem) == ({}, CUT_OFF)


def test_xml_calls_that_close_nothing_end_each_other():
    text = (
        "<function=bash>\n<parameter=command>\nls\n<function=read>\n<parameter=path>\na\n<parameter=start>\n3"
    )
    found = recover(text, TOOLS, finished=True)
    assert called(found) == [("bash", {"command": "ls"}), ("read", {"path": "a", "start": 3})]


async def test_an_xml_call_without_its_closing_tags_is_not_run_at_the_token_limit():
    text = "<function=edit><parameter=path>a.py</parameter><parameter=new>\nx = 1\n</parameter>\n"
    at_limit = {"choices": [], "usage": {"prompt_tokens": 9, "completion_tokens": 30}}
    for stream in (content(text, reason="length"), Stream([delta(content=text), finish(), at_limit])):
        (call,) = (await ask(stream, asked=request(max_tokens=30))).calls
        assert (call.arguments, call.problem) == ({}, CUT_OFF)


def test_the_next_xml_call_ends_one_that_was_left_open():
    text = "<function=bash><parameter=command>a</parameter>\n<tool_call><function=test>"
    assert [(c.name, c.problem) for c in recover(text, TOOLS, finished=True).calls] == [
        ("bash", ""),
        ("test", ""),
    ]


def test_a_malformed_call_is_reported_and_the_next_one_is_still_found():
    text = f'<tool_call>{{"name":"bash","arguments":{{"command":"echo "hi""}}}}</tool_call><tool_call>{LS}'
    assert [(call.problem, call.arguments) for call in recover(text, TOOLS).calls] == [
        (NOT_JSON, {}),
        ("", {"command": "ls"}),
    ]


@pytest.mark.parametrize(
    "text",
    [
        '<tool_call>{"name":"rm","arguments":{"path":"a"}}</tool_call>',
        "<function=rm><parameter=path>a</parameter></function>",
        '```json\n{"name": "test", "version": "1.0.0"}\n```',
        f"You could write `{LS}` there.",
        f"```python\ncall = {LS}\n```",
        f'{{"example": {LS}}}',
        '{"name": "bash", "description": "Run.", "parameters": {"type": "object"}}',
        '```python\ntest()\nread(path="a")\nx = [test()]\n```',
        "[read(f) for f in files]",
        '[bash(command=__import__("os").getcwd())]'.replace("bash", "other"),
        "The `<think>` and `</think>` tags hold thoughts.",
        "a < b and c[0] == {1: 2}",
    ],
)
async def test_text_that_only_resembles_a_call_stays_text(text):
    reply = await ask(content(*text))
    assert (reply.text, reply.calls, reply.thinking) == (text, (), "")


def test_python_in_a_call_is_never_evaluated():
    (call,) = recover('[bash(command=str(1) + "x")]', TOOLS).calls
    assert call.problem and not call.arguments


def test_several_calls_keep_their_order_and_the_prose_around_them():
    text = (
        f'First.\n<tool_call>[{LS}, {{"name":"test"}}]</tool_call>\nThen.\n[read(path="a", start=2), test()]'
    )
    found = recover(text, TOOLS)
    assert [call.name for call in found.calls] == ["bash", "test", "read", "test"]
    assert found.text.split() == ["First.", "Then."]
    assert len({call.id for call in found.calls}) == 4


def test_a_code_block_before_a_call_keeps_its_fence():
    assert recover(f"```python\nx = 1\n```\n{LS}", TOOLS).text == "```python\nx = 1\n```"


def test_element_values_lose_one_newline_at_each_end_and_take_the_schemas_type():
    text = (
        "<function=edit><parameter=path>12</parameter><parameter=new>\n\n    x = 1\n\n</parameter></function>"
        "<function=read><parameter=start>\n12\n</parameter></function>"
        "<function=done><parameter=give_up>True</parameter></function>"
    )
    assert [call.arguments for call in recover(text, TOOLS).calls] == [
        {"path": "12", "new": "\n    x = 1\n"},
        {"start": 12},
        {"give_up": True},
    ]


@pytest.mark.parametrize(
    "new",
    [f"<tool_call>{LS}</tool_call>", "a\n</think>\nb", 's = "</parameter>"', "```\n}]\n```", "\\d+ é 😀"],
)
def test_a_file_may_hold_the_text_of_a_call(new):
    as_json = f"<tool_call>{json.dumps({'name': 'edit', 'arguments': {'new': new}})}</tool_call>"
    for text in (as_json, f"<function=edit><parameter=new>\n{new}\n</parameter></function>"):
        assert [call.arguments for call in recover(text, TOOLS).calls] == [{"new": new}]


def test_real_newlines_and_unknown_escapes_in_a_string_are_kept():
    (call,) = recover('{"name":"edit","arguments":{"new":"a\n\\d"}}', TOOLS).calls
    assert call.arguments == {"new": "a\n\\d"}


async def test_a_call_at_the_end_of_the_reasoning_counts_only_if_nothing_follows():
    thought = delta(reasoning=f"I should list.\n<tool_call>{LS}</tool_call>\n")
    reply = await ask(Stream([thought, finish()]))
    assert called(reply) == [("bash", {"command": "ls"})]
    assert (reply.thinking, reply.calls[0].recovered) == ("I should list.", "reasoning")
    assert not (await ask(Stream([thought, delta(reasoning="Or not."), finish()]))).calls
    assert not (await ask(Stream([thought, delta(content="No need."), finish()]))).calls


async def test_a_call_drafted_in_unopened_thinking_is_not_run():
    reply = await ask(content(f"Maybe <tool_call>{LS}</tool_call>? No.\n</think>\n\nAll done."))
    assert (reply.text, reply.calls) == ("All done.", ())


async def test_native_calls_win():
    native = delta(tool_calls=[{"function": {"name": "test", "arguments": "{}"}}])
    assert called(await ask(Stream([delta(content=LS), native, finish()]))) == [("test", {})]


async def test_calls_are_recovered_when_the_prompt_describes_the_tools():
    assert called(await ask(content(TEXTS[0]), asked=request(native=False))) == [("bash", {"command": "ls"})]


async def test_with_no_tools_the_text_is_left_exactly_as_it_came():
    events, text = [], f"\n    return '<think>'\n<tool_call>{LS}</tool_call>  \n"
    reply = await ask(content(*text), asked=request(tools=()), events=events)
    assert (reply.text, reply.raw, reply.calls, streamed(events)) == (text, "", (), text)


FRAGMENTS = [
    *"{}[]<>\"'\\:,()\n `",
    "```",
    "<think>",
    "</think>",
    "bash",
    "STOP",
    "word ",
    "\ud83d",
    "\ude00",
]
REPLIES = st.lists(
    st.sampled_from(FRAGMENTS)
    | st.sampled_from(TEXTS)
    | st.sampled_from(TEXTS).map(lambda t: t[: len(t) // 2]),
    max_size=12,
).map("".join)


def assemble(pieces, tools):
    assembler = Assembler(request(tools=tools, stop=("STOP", "OP")), lambda event: None)
    for piece in pieces:
        assembler.add(delta(content=piece))
    reply = assembler.reply()
    calls = [(call.name, call.arguments, call.problem, call.recovered) for call in reply.calls]
    return reply.text, reply.thinking, calls, reply.finish


@given(REPLIES, st.randoms(use_true_random=False), st.sampled_from([TOOLS, ()]))
def test_however_a_reply_is_split_the_result_is_the_same(text, random, tools):
    cuts = sorted(random.randrange(len(text) + 1) for _ in range(6))
    pieces = [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]
    assert assemble(pieces, tools) == assemble(text, tools) == assemble([text], tools)


ARGUMENTS = st.dictionaries(
    st.text(max_size=5),
    st.recursive(
        st.text() | st.booleans() | st.none() | st.integers(-(10**9), 10**9), st.lists, max_leaves=4
    ),
    max_size=3,
)


@given(ARGUMENTS, st.booleans())
def test_any_json_arguments_come_back_as_they_were_written(arguments, ascii_only):
    text = json.dumps({"name": "edit", "arguments": arguments}, ensure_ascii=ascii_only)
    assert [call.arguments for call in recover(f"<tool_call>{text}</tool_call>", TOOLS).calls] == [arguments]


@pytest.mark.parametrize(
    "unit", ['{"', '{"a":[', "{'a':'", '\n{"a":"{\'', "<function=x><parameter=a>", "<function=x>"]
)
def test_failed_attempts_read_the_text_a_bounded_number_of_times(unit, monkeypatch):
    text, spans, give_up = unit * 2000, [], scan._Scan._give_up

    def measured(self, found, reader, error):
        spans.append(error.position - found.start())
        give_up(self, found, reader, error)

    monkeypatch.setattr(scan._Scan, "_give_up", measured)
    assert recover(text, TOOLS).calls == ()
    assert 0 < sum(spans) <= 5 * len(text)
