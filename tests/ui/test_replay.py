from tests.support import stories
from tests.support.screens import rows_on, showing, text_on, until
from tether_tui.ui.screens.replay import ReplayScreen


async def test_every_pane_shows_the_state_at_the_cursor():
    async with showing(lambda: ReplayScreen(stories.verified().events, at_end=True)) as pilot:
        assert "Verified" in text_on(pilot.app)
        await pilot.press("left", "left")
        shown = text_on(pilot.app)
        assert (
            "step 1/15" in shown
            and "No changes." in shown
            and "1/2 pass" in shown
            and "multiplied" not in shown
        )
        await pilot.press("right")
        assert "2/2 pass" in text_on(pilot.app) and "No changes." not in text_on(pilot.app)
        await pilot.press("home")
        assert "The gate has not run yet." in text_on(pilot.app)
        await pilot.press(*["plus"] * 5, "space")
        await until(pilot, "End of replay")


async def test_a_click_on_a_mark_seeks_to_its_event():
    async with showing(lambda: ReplayScreen(stories.verified().events, at_end=True)) as pilot:
        y, marks = next((y, row) for y, row in enumerate(rows_on(pilot.app)) if row.split() == list("✗»±✓"))
        await pilot.click(offset=(marks.index("±"), y))
        await until(pilot, "Files have changed since this run.")
