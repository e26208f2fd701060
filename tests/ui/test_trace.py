import json

from tests.support import stories
from tests.support.screens import showing, spot_of, text_on, until
from tether_tui.core.history import request_at
from tether_tui.ui.screens.trace import TraceScreen


async def test_steps_are_reached_by_key_and_click_and_the_exact_request_is_copied():
    events = stories.verified().events
    async with showing(lambda: TraceScreen(events, 1)) as pilot:
        await pilot.press("left", "left")
        assert "step 0 of 3" in text_on(pilot.app)
        await pilot.click(offset=spot_of(pilot.app, "3 reply"))
        await pilot.press("right", "left", "tab")
        await until(pilot, "+ new")
        await pilot.press("tab", "c")
        assert json.loads(pilot.app.clipboard) == request_at(events, 2).wire()


async def test_search_goes_through_every_step_and_round_again():
    story = stories.Story().bash("a", "one Needle").bash("b", "hay").bash("c", "hay\n" * 9000 + "deep needle")
    async with showing(lambda: TraceScreen(story.events, 3), (80, 24)) as pilot:
        await pilot.press("slash", *"needl", "enter")
        await until(pilot, "deep needle")
        await pilot.press("n")
        await until(pilot, "one Needle")
        assert "step 1 of 3" in text_on(pilot.app)
        await pilot.press("N")
        await until(pilot, "deep needle")


async def test_forking_a_log_from_elsewhere_says_why_it_cannot():
    async with showing(lambda: TraceScreen(stories.verified().events, 2), notifications=True) as pilot:
        await pilot.press("f")
        await until(pilot, lambda: pilot.app._notifications)
        assert isinstance(pilot.app.screen, TraceScreen)
        assert "k3v9x2" in next(iter(pilot.app._notifications)).message
