import pytest

from tether_tui.core import events as ev
from tether_tui.core.state import fold_all


@pytest.mark.parametrize(("deltas", "apart", "speed"), [(2, 14.0, None), (41, 0.25, 4.1)])
def test_a_few_whole_calls_give_no_speed_and_a_stream_of_tokens_does(deltas, apart, speed):
    assert fold_all(ev.TextStreamed("", at=number * apart) for number in range(deltas)).speed == speed
