"""Other agents' own logs."""

import codecs
import copy
import json
import os
from pathlib import Path

import atif
import pytest

from tests.session.test_traces import MINI, of_type, places
from tests.support import agent_logs as logs
from tests.support.agent_logs import GOAL, HUNKS, LINE_LOGS, PROJECT, as_lines
from tether_tui.core import events as ev
from tether_tui.core.state import fold_all
from tether_tui.session.export import to_atif
from tether_tui.session.importers.agent_log import WENT_BACK
from tether_tui.session.importers.folders import project_logs
from tether_tui.session.importers.lines import LineLog, read_agent_log
from tether_tui.session.log import encode_log, parse_log
from tether_tui.session.traces import open_trace

PUBLIC = Path(__file__).parents[4] / "shared/data/agent-logs"
FILES = {name: as_lines(write()) for name, write in LINE_LOGS.items()}
FILES["opencode"] = json.dumps(logs.opencode(), indent=2).encode()


def notes(events):
    return [event.text for event in of_type(events, ev.Noted)]


def assert_is_the_session(events, agent):
    state, steps = fold_all(events), to_atif(events)["steps"]
    assert (state.imported_from, state.id, state.job.goal, state.step) == (agent, "s1", GOAL, 3)
    assert (state.prompt_tokens, state.completion_tokens, state.summary) == (300, 30, "Fixed.")
    assert [(diff.path, diff.hunks) for diff in state.patch.values()] == [("prices.py", HUNKS)]
    first = next(step for step in steps if step["source"] == "agent")
    assert (first["reasoning_content"], first["message"]) == ("Hmm.", "I will look.")
    assert [call["function_name"] for call in first["tool_calls"]] == ["read", "test"]
    results = [
        (e.call_id, e.result.split("\n")[-1], bool(e.friction)) for e in of_type(events, ev.CallFinished)
    ]
    assert results == [("a", "rate", False), ("b", "FAILED", True), ("c", "Edited.", False)]
    assert [event.call.id for event in of_type(events, ev.CallStarted)] == ["a", "b", "c"]
    assert not of_type(events, ev.NudgeDelivered)


@pytest.mark.parametrize("agent", FILES)
def test_each_agents_log_gives_the_same_session(opened, agent):
    events = opened(FILES[agent])
    assert_is_the_session(events, agent)
    assert events[0].settings.model == "big"
    assert [event.reply.usage.cached for event in of_type(events, ev.ReplyFinished)] == [60] * 3
    atif.Trajectory.model_validate(to_atif(events))
    assert opened(codecs.BOM_UTF8 + FILES[agent].replace(b"\n", b"\r\n")) == events


@pytest.mark.parametrize("agent", LINE_LOGS)
@pytest.mark.parametrize("size", [7, 400])
def test_a_log_read_as_it_grows_gives_the_same_session(agent, size):
    reader, data, used, events = LineLog("name"), FILES[agent], 0, []
    for end in range(size, len(data) + size, size):
        used += reader.feed_whole_lines(data[used:end])
        if reader.log and reader.log.trace.begun:
            events += reader.log.take()
    assert_is_the_session(events, agent)


@pytest.mark.parametrize("agent", LINE_LOGS)
def test_unknown_and_damaged_records_are_counted(opened, agent):
    first, *rest = FILES[agent].splitlines(keepends=True)
    odd = [b'{"type": "hologram"}\n'] * 2 + [b"\xff\n", b"[1]\n", b"\n"]
    events = opened(b"".join([first, *odd, *rest, b'{"type": "us']))
    assert_is_the_session(events, agent)
    assert "unreadable (3), hologram (2)" in notes(events)[-1]


def test_a_later_prompt_is_the_users_and_one_from_an_earlier_point_says_so(opened):
    again = [
        {"type": "user", "parentUuid": "p", "message": {"content": text}} for text in ("Next.", "No, this.")
    ]
    events = opened(as_lines([*logs.claude(), *again]))
    assert [event.text for event in of_type(events, ev.NudgeDelivered)] == ["Next.", "No, this."]
    assert notes(events).count(WENT_BACK) == 1


def test_a_running_total_of_the_cost_is_counted_once(opened):
    totals = [{"type": "cost-state", "totalCostUSD": total} for total in (0.25, 0.75, 0.75)]
    assert fold_all(opened(as_lines([*logs.claude(), *totals]))).cost == 0.75


def test_many_edits_to_one_file_all_reach_the_patch_and_are_not_copied_at_every_step(opened):
    events = opened(as_lines(logs.pi(logs.STEPS[1:2] * 500)))
    assert fold_all(events).patch["prices.py"].added == 500
    assert sum(diff.added for event in of_type(events, ev.FilesChanged) for diff in event.patch) < 1000


def test_gemini_clis_older_single_document_is_read(opened):
    header, *messages = (record for record in logs.gemini() if "$set" not in record)
    assert_is_the_session(
        opened(json.dumps(header | {"messages": messages}, indent=2).encode()), "Gemini CLI"
    )


def test_mini_swe_agents_bare_list_is_read(opened):
    events = opened(MINI["messages"])
    assert (fold_all(events).imported_from, len(of_type(events, ev.CallFinished))) == ("mini-swe-agent", 3)


@pytest.mark.parametrize("agent", LINE_LOGS)
def test_a_wrong_value_anywhere_still_gives_a_sound_log(agent):
    records = list(LINE_LOGS[agent](logs.STEPS[1:2]))
    for *parents, key in places(records):
        for wrong in (None, "x", [[7]], {"x": 1}):
            holder = damaged = copy.deepcopy(records)
            for parent in parents:
                holder = holder[parent]
            holder[key] = wrong
            if events := read_agent_log(as_lines(damaged), "name"):
                assert parse_log(encode_log(events), "log") == events


@pytest.mark.skipif(not PUBLIC.is_dir(), reason="the public logs are not beside the checkout")
@pytest.mark.parametrize(
    ("name", "agent", "goal", "steps"),
    [
        ("claude-conversation", "Claude Code", "Hello Claude!", 5),
        ("claude-record-kinds", "Claude Code", "Hello", 6),
        ("codex-record-kinds", "Codex", "List the files", 4),
        ("gemini", "Gemini CLI", "Say hello", 2),
        ("pi", "pi", "Read hello.py", 2),
        ("qwen", "Qwen Code", "Inspect the synthetic fixture.", 2),
    ],
)
def test_a_public_sample_opens(name, agent, goal, steps):
    events = open_trace(str(PUBLIC / f"{name}.jsonl"))
    state = fold_all(events)
    assert (state.imported_from, state.job.goal[: len(goal)], state.step) == (agent, goal, steps)
    atif.Trajectory.model_validate(to_atif(events))


def test_a_projects_logs_are_found_in_the_agents_folders_newest_first(tmp_path, monkeypatch):
    folders = {
        "Claude Code": ".claude/projects/x/{}.jsonl",
        "Codex": "moved/sessions/2026/01/02/rollout-{}.jsonl",
        "pi": ".pi/agent/sessions/x/{}.jsonl",
        "Qwen Code": ".qwen/projects/x/chats/{}.jsonl",
        "Gemini CLI": ".gemini/tmp/x/chats/session-{}.jsonl",
    }
    for variable in ("CLAUDE_CONFIG_DIR", "PI_CODING_AGENT_DIR", "QWEN_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "moved"))
    for age, (agent, pattern) in enumerate(folders.items()):
        contents = {
            "ours": FILES[agent],
            "other": as_lines(LINE_LOGS[agent](project=f"{PROJECT}2")),
            "bad": b"\xff",
        }
        for name, data in contents.items():
            path = tmp_path / pattern.format(name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
            os.utime(path, (1000 - age, 1000 - age))
    found = project_logs(Path(PROJECT))
    assert [(log.agent, log.goal, log.path) for log in found] == [
        (agent, GOAL, tmp_path / pattern.format("ours")) for agent, pattern in folders.items()
    ]
