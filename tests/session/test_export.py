import json

import atif
import pytest

from tests.support.sessions import FIX, edit, ending, fixed, opening, stamped, step
from tether_tui.core import events as ev
from tether_tui.core.chat import Reply
from tether_tui.core.state import fold_all
from tether_tui.session.export import to_atif
from tether_tui.session.traces import open_trace

LS = step("bash", {"command": "ls"})


def exported(events, scores=None):
    document = json.loads(json.dumps(to_atif(stamped(events), scores)))
    atif.Trajectory.model_validate(document)
    return document


def test_each_request_is_one_agent_step_with_its_calls_results_and_tokens():
    document = exported(fixed(), {"repair": 4})
    assert [step["source"] for step in document["steps"]] == ["system", "user", "agent", "agent"]
    last = document["steps"][-1]
    assert last["tool_calls"][0]["arguments"]["new"] == FIX
    assert last["observation"]["results"] == [{"source_call_id": "call00001", "content": "+1 -1"}]
    assert (last["extra"]["gate"]["status"], last["timestamp"]) == ("green", "2027-01-15T08:00:02.500Z")
    assert document["final_metrics"] == {
        "total_prompt_tokens": 200,
        "total_completion_tokens": 40,
        "total_steps": 4,
    }
    assert (document["extra"]["reason"], document["extra"]["scores"]) == ("verified", {"repair": 4})


def test_a_session_that_stopped_anywhere_is_valid():
    events = [
        *opening(),
        ev.StepStarted(),
        ev.ToolsChanged("In the prompt.", (), native=False),
        ev.StepStarted(again=True),
        ev.TextStreamed("Hm"),
        ev.ReplyFinished(Reply("Hm.", thinking="Well")),
        ev.ModelTold("Make a call."),
        ev.NudgeDelivered(1, "Look at the rate."),
        *LS,
        ev.HistoryFolded("So far: ls.", 2),
        ev.ConversationStarted("", "Afresh."),
        *edit(),
        *ending(),
    ]
    for count in range(1, len(events) + 1):
        requests = [step for step in exported(events[:count])["steps"] if step["source"] == "agent"]
        assert len(requests) == fold_all(stamped(events[:count])).step


def test_a_compaction_holds_all_that_the_model_still_has():
    step = exported([*opening(), *LS, *LS, ev.HistoryFolded("So far: ls.", 2)])["steps"][-1]
    assert step["extra"]["context_management"] == {"type": "compaction", "boundary": "replace"}
    contents = [result["content"] for result in step["observation"]["results"]]
    assert contents == ["Be brief.", "Fix the tax.\n\nSo far: ls.", "", "ok"]


def test_what_a_fork_took_from_its_parent_is_marked_as_copied():
    start = opening(parent="parent", parent_step=1)
    events = [*start, *LS, ev.SessionResumed(start[0].settings), ev.NudgeDelivered(1, "No."), *edit()]
    steps = exported(events)["steps"]
    assert [step.get("is_copied_context", False) for step in steps] == [True, True, True, False, False]


@pytest.mark.parametrize("field", ["step", "prompt_tokens", "completion_tokens", "commands"])
def test_an_export_reads_back_as_the_same_work(tmp_path, field):
    (tmp_path / "out.json").write_text(json.dumps(exported(fixed())))
    again = fold_all(open_trace(str(tmp_path / "out.json")))
    assert getattr(again, field) == getattr(fold_all(fixed()), field)
