import codecs
import copy
import json
from pathlib import Path

import atif
import pytest

from tests.support.sessions import fixed, save
from tether_tui.core import events as ev
from tether_tui.core.errors import TetherError
from tether_tui.core.state import fold_all
from tether_tui.session import store
from tether_tui.session.export import to_atif
from tether_tui.session.log import encode_log, parse_log
from tether_tui.session.traces import open_trace

PUBLIC = Path(__file__).parents[3] / "shared/data/traces"
PATCH = 'diff --git "a/{0}" "b/{0}"\n--- "a/{0}"\n+++ "b/{0}"\n'.format(r"caf\303\251.py")
ATIF = {
    "schema_version": "ATIF-v1.8",
    "agent": {"name": "other", "version": "1"},
    "steps": [
        {
            "source": "user",
            "message": [{"type": "text", "text": "Café?"}, {"type": "image", "source": {"path": "a.png"}}],
        },
        {
            "source": "agent",
            "message": "",
            "tool_calls": [{"tool_call_id": id, "function_name": "look", "arguments": {}} for id in "abc"],
            "observation": {"results": [{"content": "whose?"}, {"source_call_id": "b", "content": "B"}]},
        },
    ],
}
MINI = {
    "info": {"exit_status": "Submitted", "submission": PATCH + "@@ -1 +1 @@\n-a\n+b\n"},
    "messages": [
        {"role": "user", "content": "Fix it."},
        {"role": "assistant", "content": "Two.\n```bash\nls\n```\n```bash\npwd\n```"},
        {"role": "user", "content": "Give exactly one action."},
        {"role": "assistant", "content": "One.\n```mswea_bash_command\nls\n```"},
        {"role": "user", "content": "a.py"},
        {
            "role": "assistant",
            "content": None,
            "tool_calls": [{"id": "x", "function": {"name": "bash", "arguments": '{"command": "pwd"}'}}],
        },
        {"role": "tool", "tool_call_id": "x", "content": "/repo"},
        {
            "output": [{"type": "message", "content": [{"text": "Last."}]}],
            "extra": {"actions": [{"command": "id", "tool_call_id": "y"}]},
        },
        {"type": "function_call_output", "call_id": "y", "output": "uid=0"},
        {"role": "exit", "content": "", "extra": {"exit_status": "Submitted"}},
    ],
}
SWE = {
    "trajectory": [{"action": "ls\n", "observation": "a.py", "thought": "Look.", "response": "Look. ls"}],
    "history": [
        {"role": "user", "content": "A demo.", "is_demo": True},
        {"role": "user", "content": "Fix it."},
    ],
    "replay_config": '{"agent": {"model": {"name": "big"}}}',
}


def of_type(events, kind):
    return [event for event in events if isinstance(event, kind)]


@pytest.mark.skipif(not PUBLIC.is_dir(), reason="the public traces are not beside the checkout")
@pytest.mark.parametrize(
    ("name", "format", "model", "steps", "results", "tokens", "changed"),
    [
        (
            "django__django-11163.traj.json",
            "mini-swe-agent",
            "google/gemini-3-pro-preview",
            13,
            13,
            71_166,
            1,
        ),
        (
            "django__django-16255.traj.json",
            "mini-swe-agent",
            "google/gemini-3-pro-preview",
            17,
            17,
            61_068,
            1,
        ),
        ("pydicom-1458.traj", "SWE-agent", "", 12, 12, 0, 1),
        ("test-repo-1c2844.traj", "SWE-agent", "gpt-4o", 5, 5, 0, 1),
        ("harbor_openhands.json", "ATIF (openhands)", "", 2, 1, 220, 0),
        ("harbor_terminus2_invalid_json.json", "ATIF (terminus-2)", "openai/gpt-4o", 4, 3, 2_417, 0),
        ("v17_embedded_subagents.json", "ATIF (orchestrator)", "gpt-4.1", 2, 1, 42, 0),
    ],
)
def test_a_real_trace_shows_what_it_holds_and_no_more(name, format, model, steps, results, tokens, changed):
    events = open_trace(str(PUBLIC / name))
    state = fold_all(events)
    assert (state.imported_from, state.settings.model, state.step) == (format, model, steps)
    assert len(of_type(events, ev.CallFinished)) == results
    assert (state.prompt_tokens, len(state.patch)) == (tokens, changed)
    assert state.gate is None and state.verdict is None
    atif.Trajectory.model_validate(to_atif(events))


def test_a_result_goes_only_to_the_call_that_it_surely_answers(opened):
    events = opened(ATIF)
    assert [(event.call_id, event.result) for event in of_type(events, ev.CallFinished)] == [("b", "B")]
    assert [event.text for event in of_type(events, ev.ModelTold)] == ["whose?"]
    assert sorted(event.call.id for event in of_type(events, ev.CallStarted)) == ["a", "b", "c"]
    assert events[0].job.goal == "Café?\n[image: a.png]"


def test_mini_swe_agent_is_read_in_each_of_its_message_styles(opened):
    events = opened(MINI)
    assert [event.call.arguments["command"] for event in of_type(events, ev.CallStarted)] == [
        "ls",
        "pwd",
        "id",
    ]
    assert [event.result for event in of_type(events, ev.CallFinished)] == ["a.py", "/repo", "uid=0"]
    assert [event.text for event in of_type(events, ev.ModelTold)] == ["Give exactly one action."]
    assert [event.reply.text for event in of_type(events, ev.ReplyFinished)][1:] == ["One.", "", "Last."]
    assert [(diff.path, diff.added) for diff in fold_all(events).patch.values()] == [("café.py", 1)]


@pytest.mark.parametrize("second", [1, 1000])
def test_times_are_read_as_seconds_or_milliseconds(opened, second):
    messages = [
        {"role": "assistant", "extra": {"timestamp": (1_800_000_000 + at) * second}} for at in (0, 67)
    ]
    assert opened(MINI | {"messages": messages})[-1].at == 67


def test_a_demonstration_is_not_taken_for_swe_agents_task(opened):
    state = fold_all(opened(SWE))
    assert (state.job.goal, state.settings.model, state.step) == ("Fix it.", "big", 1)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_trace_saved_on_another_system_reads_the_same(opened, encoding):
    text = json.dumps(ATIF, indent=2, ensure_ascii=False).replace("\n", "\r\n")
    assert opened(text.encode(encoding)) == opened(ATIF)


def test_a_log_opens_by_id_by_folder_and_as_a_file_from_elsewhere(opened):
    events = fixed()
    assert opened(codecs.BOM_UTF8 + encode_log(events)) == events
    folder = store.session_folder(save(events))
    assert open_trace("k3") == open_trace(str(folder)) == events


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b" \n", "is empty"),
        (b"\x89PNG\r\n\x1a\n\0", "it is not JSON"),
        (b'{\n"steps": [', "breaks at line 2"),
        (b'{"a": 1}\n{"a": 2}\n', "no message of an agent that Tether knows"),
        (encode_log(fixed()).decode().encode("utf-16"), "not JSON in UTF-8"),
        (b"[" * 100_000, "nested too deeply"),
        (b'oops\n{"type":"StepStarted"}\n', "line 1, is not an event"),
        ({"messages": []}, "not a trace in a known format"),
        ([1, 2], "not a trace in a known format"),
        (ATIF | {"schema_version": "ATIF-v2.0"}, "ATIF-v2.0"),
        (ATIF | {"schema_version": "ATIF-v10.0"}, "ATIF-v10.0"),
        (ATIF | {"steps": [{"source": 3}]}, r"steps\[0\].source"),
        (MINI | {"messages": [{"role": "critic"}]}, "role is 'critic'"),
    ],
    ids=range(13),
)
def test_any_other_file_gets_a_one_line_reason(opened, content, reason):
    with pytest.raises(TetherError, match=reason) as error:
        opened(content)
    assert "\n" not in str(error.value)


def test_a_path_that_is_no_file_is_not_taken_for_an_id(tmp_path):
    with pytest.raises(TetherError, match="does not exist"):
        open_trace("missing.json")
    with pytest.raises(TetherError, match="is a folder"):
        open_trace(str(tmp_path))


def places(value, path=()):
    children = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    )
    for key, child in children:
        yield (*path, key)
        yield from places(child, (*path, key))


@pytest.mark.parametrize("document", [ATIF, MINI, SWE])
def test_a_wrong_value_anywhere_gives_a_sound_log_or_a_reason(opened, document):
    for *parents, key in places(document):
        for wrong in (None, 7, "x", [[]], {"x": 1}):
            holder = damaged = copy.deepcopy(document)
            for parent in parents:
                holder = holder[parent]
            holder[key] = wrong
            try:
                events = opened(damaged)
            except TetherError:
                continue
            assert parse_log(encode_log(events), "log") == events
