import pytest

from tests.support.comparisons import cheating, looking, quick, roundabout
from tests.support.stories import Story, long_story
from tether_tui.core import events as ev
from tether_tui.core.chat import Reply, Usage
from tether_tui.core.timeline import Timeline
from tether_tui.report.compare.lanes import LaneSource
from tether_tui.report.compare.lockstep import Lockstep, Scale, parting_step, parting_words
from tether_tui.report.text.lines import width_of


def timelines(*stories):
    return [Timeline(story.events) for story in stories]


def test_sessions_part_where_any_of_them_first_acts_otherwise():
    assert parting_step(timelines(quick(), quick())) is None
    assert parting_step(timelines(quick(), roundabout())) == 2
    assert parting_step(timelines(quick(), roundabout(), cheating())) == 1
    assert parting_step(timelines(quick(), looking("other2", "m"))) == 2


def test_other_words_for_the_same_call_are_no_parting_but_a_nudge_is():
    plain, nudged = Story().bash("ls", "a", "First."), Story().bash("ls", "a", "To begin with.")
    nudged.add(ev.NudgeDelivered(1, "Hurry."))
    assert parting_step(timelines(plain.bash("pwd", "/"), nudged.bash("pwd", "/"))) == 2


def test_a_fork_is_named_with_its_parent():
    pair = timelines(quick(), roundabout(parent="k3v9x2", parent_step=1))
    assert parting_words(pair, 2) == "B is a fork of A at step 1. They part at step 2."


def test_playing_keeps_every_session_in_step_and_reaches_every_end():
    cursor = Lockstep(timelines(quick(), roundabout(), cheating()))
    cursor.go_to(0)
    for _ in range(200):
        before = list(cursor.positions)
        cursor.advance(0.1)
        for timeline, old, new in zip(cursor.timelines, before, cursor.positions, strict=True):
            assert max(old, timeline.start_of(cursor.step)) <= new <= timeline.end_of(cursor.step)
    assert cursor.at_end and cursor.positions == [len(timeline) for timeline in cursor.timelines]


@pytest.mark.parametrize("last", [0, 3, 70])
def test_a_click_on_a_steps_cell_is_that_step(last):
    scale = Scale(last, 73)
    assert [scale.step_at(scale.cell_of(step)) for step in range(last + 1)] == list(range(last + 1))
    assert (scale.step_at(-3), scale.step_at(500)) == (0, last)


def test_a_track_of_more_steps_than_cells_still_fits():
    cursor = Lockstep(timelines(long_story(200), roundabout()))
    assert max(map(width_of, cursor.track(40))) == 40


def test_a_wait_is_not_the_models_own_time_even_before_any_reply():
    story = Story().add(ev.ActivityChanged("queued"))
    timeline, began = Timeline(story.events), story.events[-1].at
    source = LaneSource(0, timeline)
    waiting = source.at(len(timeline), now=began + 60)
    assert (waiting.waited, waiting.own_time) == (60, began)
    timeline.append(ev.ActivityChanged("reading", at=began + 90))
    reading = source.at(len(timeline), now=began + 100)
    assert (reading.waited, reading.own_time) == (90, began + 10)


def test_a_reply_whose_writing_was_not_timed_does_not_raise_the_speed():
    story = Story().reply("48 tokens in a second.").begin().add(ev.ReplyFinished(Reply(usage=Usage(9, 500))))
    [timeline] = timelines(story.end("gave_up"))
    assert LaneSource(0, timeline).at(len(timeline)).speed == 48
