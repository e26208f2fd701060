import msgspec
import pytest

from tests.support import stories
from tether_tui.core import events as ev
from tether_tui.core.chat import Call, Reply, Usage
from tether_tui.core.gate import Expectation
from tether_tui.core.state import fold_all
from tether_tui.core.timeline import Timeline
from tether_tui.report.session.summary import verdict_lines
from tether_tui.report.session.transcript import TranscriptDocument
from tether_tui.report.text.lines import text_of, width_of


def lines_of(document, width=100):
    return [line for entry in range(len(document)) for line in document.lines(entry, width)]


def told(events, width=100):
    document = TranscriptDocument(Timeline(events))
    document.seek(len(events))
    return "\n".join(" ".join(text_of(line).split()) for line in lines_of(document, width))


def test_seeking_back_shows_just_what_was_shown_at_the_time():
    events = stories.verified().events
    document = TranscriptDocument(Timeline(events))
    for position in reversed(range(len(events) + 1)):
        then = TranscriptDocument(Timeline(events[:position]))
        document.seek(position)
        then.seek(position)
        assert lines_of(document) == lines_of(then)


@pytest.mark.parametrize("width", [12, 20, 37])
@pytest.mark.parametrize("story", [stories.verified, stories.suspect, stories.in_review])
def test_a_narrow_column_still_draws(story, width):
    document = TranscriptDocument(Timeline(story().events))
    document.seek(len(document.timeline))
    assert max(map(width_of, lines_of(document, width))) <= max(width, 24)


@pytest.mark.parametrize("width", [34, 58, 100])
def test_an_attempts_label_and_a_gates_score_are_never_cut(width):
    label = "correct total_with_tax in prices.py"
    story = stories.Story().begin(label).add(ev.ReplyFinished(Reply(usage=Usage(192, 46))))
    text = " ".join(told(story.gate(stories.green(), "verdict").events, width).split())
    assert label in text and "final gate ✓ green, 2 of 2" in text


def test_a_failure_leaves_room_for_its_reason():
    assert "\ntest_total_with_tax expected 36.0, got 6.0" in told(stories.Story().events, 56)


def test_a_retry_voids_the_text_before_it_and_says_why():
    story = stories.Story().begin().add(ev.TextStreamed("half a thou"), ev.RetryScheduled("503", 1, 4, 2.0))
    text = told(story.add(ev.TextStreamed("afresh")).events)
    assert "Retry 1 of 4 in 2.0 s: 503" in text and "afresh" in text and "half a thou" not in text


def test_thinking_and_a_running_command_show_their_latest_lines():
    story = stories.Story().begin().add(ev.TextStreamed("first\n" + "more\n" * 9 + "latest", thinking=True))
    assert "latest" in told(story.events) and "first" not in told(story.events)
    call = Call("c", "bash", {"command": "make"})
    story.add(ev.ReplyFinished(Reply(calls=(call,))), ev.CallStarted(call), ev.OutputStreamed("compiling"))
    assert told(story.events).endswith("bash make\ncompiling")


def test_a_gate_goes_on_through_a_pause_but_not_through_an_interrupt():
    story = stories.Story().add(ev.GateStarted("step"), ev.Paused())
    assert "gate running" in told(story.events)
    assert "gate did not finish" in told(story.add(ev.Interrupted()).events)


def test_the_verdict_lists_files_commands_and_findings():
    assert "files prices.py +1 −1\n┃ commands cat prices.py" in told(stories.verified().events)
    assert "prices.py:4 special_case: 36.0 is the answer" in told(stories.suspect().events)


def test_phases_and_the_frozen_check_stand_apart_from_the_gate():
    story = stories.in_review().add(ev.PhaseStarted("repair", 2), ev.CheckFinished(stories.red()))
    text = told(story.gate(stories.green(), "verdict").end("max_steps").events)
    for part in (
        "Test writer",
        "Repair, revision 2",
        "frozen check ✗ red",
        "final gate ✓ green",
        "1 of 2 passed (frozen)",
    ):
        assert part in text


def test_a_reply_with_only_its_end_recorded_is_shown():
    events = [
        msgspec.structs.replace(e, step=1)
        for e in (ev.StepStarted(), ev.ReplyFinished(Reply("Hi", finish="length")))
    ]
    assert told(events).endswith("Hi\n⚠ Cut off by the token limit")


def test_calls_that_are_open_at_once_each_get_their_own_result():
    first, second = (Call(name, "bash", {"command": name}) for name in ("make", "lint"))
    story = stories.Story().reply("", first, second).add(ev.CallStarted(first), ev.CallStarted(second))
    story.add(ev.CallFinished("make", "built"))
    assert told(story.events).endswith("● bash make\nbuilt\n○ bash lint")
    story.reply("Meanwhile.").add(ev.CallFinished("lint", "clean"))
    assert "● bash make\nbuilt\n● bash lint\nclean" in told(story.events)


def test_streamed_output_goes_to_the_call_that_it_names():
    first, second = (Call(name, "bash", {"command": name}) for name in ("make", "lint"))
    story = stories.Story().add(ev.CallStarted(first), ev.CallStarted(second))
    assert told(story.add(ev.OutputStreamed("cc", "make")).events).endswith("bash make\ncc\n○ bash lint")


def test_an_approval_stands_between_its_command_and_the_output():
    call = Call("c", "bash", {"command": "make"})
    story = stories.Story().add(ev.CallStarted(call), ev.ApprovalRequested(call))
    assert told(story.events).endswith("bash make\n? It needs your approval")
    story.add(ev.ApprovalAnswered(True), ev.CallFinished("c", "built"))
    assert told(story.events).endswith("bash make\n» You allowed it\nbuilt")


def test_a_call_is_seen_while_it_is_written_and_not_after():
    story = stories.Story().begin().add(ev.TextStreamed("", call='{"command": "yes yes'))
    assert told(story.events).endswith("yes yes")
    assert "yes yes" not in told(story.add(ev.ReplyFinished(Reply("No."))).events)


def test_the_verdict_has_the_whole_summary_and_what_was_left_out():
    call = Call("c", "done", {"summary": "Fixed. " * 300 + "Note: a caveat."})
    story = stories.under_way().add(ev.CallStarted(call), ev.FilesLeftOut("l", (stories.SCRATCH,)))
    verdict = told(story.end("verified").events).partition("Verified")[2].replace("\n┃", "")
    assert verdict.count("Fixed.") == 300 and verdict.endswith("Note: a caveat.")
    assert "left out scratch.py not needed" in verdict


def test_an_agents_reach_and_plan_and_the_projects_instructions_are_told():
    text = told(stories.hosted().add(ev.InstructionsSent("AGENTS.md", 310, True)).events)
    assert "pi 0.9 does the work. It can reach: the private copy; the network." in text
    assert "plan\n✓ Read prices.py\n◐ Fix the rate" in text
    assert "Sent AGENTS.md to the model (about 310 tokens, shortened to fit)" in text


def test_every_reply_of_one_step_is_shown():
    story = stories.Story().reply("One.").add(ev.ReplyFinished(Reply("Two.")))
    assert told(story.events).endswith("One.\nTwo.")


def test_the_verdict_leads_with_the_tests_and_lists_the_checks_when_opened():
    tests = {"t_tax": "fixed", "t_net": "new", "t_old": "still_red"}
    updated = Expectation("t_round", "t.py", 3, "assert f() == 1", "assert f() == 2")
    result = stories.green(tests=tests, known_failures=("t_old",), expectations=(updated,))
    state = fold_all(stories.Story().gate(result).end("tests_changed").events)

    closed, opened = (
        " ".join(map(text_of, verdict_lines(state, 100, opened=flag))) for flag in (False, True)
    )

    news = ["t_tax", "t_net", "assert f() == 1  ->  assert f() == 2", "t_old  as before", "o lists them"]
    assert sorted(news, key=closed.index) == news
    assert "tests untouched" in opened and "tests untouched" not in closed
