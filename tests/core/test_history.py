from hypothesis import given
from hypothesis import strategies as some

from tests.support.templates import assert_template_accepts
from tether_tui.core import events as ev
from tether_tui.core.chat import Call, Reply, Sampling
from tether_tui.core.history import History

SAMPLING = Sampling(0.4, 0.95)
STEPS = some.fixed_dictionaries(
    {
        "text": some.sampled_from(["", "Let me look."]),
        "finish": some.sampled_from(["stop", "length", "repetition", "interrupted", "silent"]),
        "calls": some.integers(0, 3),
        "answered": some.integers(0, 3),
        "then": some.lists(some.sampled_from(["nudge", "told", "resume", "fold", "fold all", "other tools"])),
    }
)


@given(some.booleans(), some.lists(STEPS, max_size=8))
def test_whatever_happens_every_request_obeys_the_template_rules(native, steps):
    history = History([ev.ConversationStarted("Fix it.", "It fails.", native=native)])
    for number, step in enumerate(steps):
        sent = history.messages
        calls = tuple(
            Call(f"call{number:03}{n:02}", "bash", {"command": '"\\'}) for n in range(step["calls"])
        )
        history.add(ev.ReplyFinished(Reply(step["text"], calls=calls, finish=step["finish"])))
        for call in calls[: step["answered"]]:
            history.add(ev.CallFinished(call.id, "ok"))
        for happening in step["then"]:
            history.add(_event(happening, history))
        if history.turns[-1].role == "assistant" and not calls:
            history.add(ev.ModelTold("Go on."))
        history.add(ev.StepStarted(SAMPLING))

        assert_template_accepts(history.request(SAMPLING).wire()["messages"])
        if not {"fold", "fold all", "other tools"} & set(step["then"]):
            assert history.messages[: len(sent)] == sent


def _event(happening, history):
    replies = [index for index, turn in enumerate(history.turns) if turn.role == "assistant"]
    return {
        "nudge": ev.NudgeDelivered(1, "Try harder."),
        "told": ev.ModelTold("Still red."),
        "resume": ev.SessionResumed(None),
        "fold": ev.HistoryFolded("So far.", len(history.turns) - replies[-1] if replies else 0),
        "fold all": ev.HistoryFolded("So far.", 0),
        "other tools": ev.ToolsChanged("Fix it.", (), not history.native),
    }[happening]


def test_a_runaway_reply_stays_out_of_the_history():
    runaway = ev.ReplyFinished(Reply("again " * 500, finish="repetition"))

    assert "again" not in History([ev.ConversationStarted("", "Go."), runaway]).messages[-1].content
