from msgspec.structs import replace

from tests.support import stories
from tether_tui.core.events import Stalled
from tether_tui.core.timeline import Timeline
from tether_tui.report.session.playback import Playback
from tether_tui.report.session.timeline import Ruler
from tether_tui.report.text.lines import text_of, width_of


def test_playing_keeps_the_recorded_pace_or_a_multiple_and_stops_at_the_end():
    playback = Playback(Timeline(stories.verified().events))  # Four events a second.
    playback.toggle()
    playback.advance(1)
    assert playback.position == 5
    playback.change_speed(1)
    playback.advance(1)
    assert playback.position == 13
    playback.advance(60)
    assert playback.at_end and not playback.playing and playback.now == playback.timeline.seconds


def test_a_trace_with_no_times_plays_a_step_a_second_and_shows_no_clock():
    timeline = Timeline(replace(event, at=0.0) for event in stories.verified().events)
    playback = Playback(timeline)
    playback.advance(2)
    assert playback.position == timeline.end_of(2) and playback.now == 0


def test_stepping_stops_at_the_end_of_each_step_both_ways():
    timeline = Timeline(stories.verified().events)
    playback, stops = Playback(timeline), []
    for direction in [1] * 5 + [-1] * 5:
        playback.move(direction)
        stops.append(playback.position)
    ends = [timeline.end_of(step) for step in range(4)]
    assert stops == [*ends, ends[3], ends[2], ends[1], ends[0], 1, 1]


def test_the_ruler_spans_the_whole_session_and_a_stall_is_never_crowded_out():
    story = stories.long_story(90).add(Stalled(stories.STALL)).gate(stories.red())
    ruler, length = Ruler(Timeline(story.events)), len(story.events)
    marks, track = ruler.lines(length, 40)
    assert text_of(marks).endswith("⚠") and text_of(track).endswith("●") and width_of(track) == 40
    assert (ruler.position_at(-5, 40), ruler.position_at(99, 40)) == (0, length)
