import random

from tests.support import stories
from tether_tui.core.state import fold_all
from tether_tui.core.timeline import Timeline


def test_the_state_at_any_position_in_any_order_is_the_fold_of_that_prefix():
    events = stories.long_story(9).events
    timeline = Timeline(events)
    for position in random.Random(0).sample(range(len(events) + 1), len(events)):
        assert timeline.state_at(position) == fold_all(events[:position])


def test_it_keeps_up_with_events_that_are_appended():
    events, timeline = stories.long_story(6).events, Timeline()
    for count, event in enumerate(events, 1):
        timeline.append(event)
        assert timeline.state == fold_all(events[:count])
    assert timeline.events_of(2) == [event for event in events if event.step == 2]
