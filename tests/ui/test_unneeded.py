"""Marking and dropping what the tests do not need, on the real sandbox and gate. The model is scripted."""

import asyncio

import pytest

from tests.support import stories
from tests.support.runs import DONE, FIX, begin
from tests.support.screens import rows_on, showing, text_on, until
from tether_tui.models.scripted import calls
from tether_tui.session.store import session_folder
from tether_tui.ui.screens.live import LiveScreen

STRAY = calls("edit", path="prices.py", old="def total_with_tax", new="import os\ndef total_with_tax")


@pytest.fixture
def endless_search(monkeypatch):
    """A search that goes on until it is cancelled. Gives the list of what happened to it."""
    happened = []

    async def find_unneeded(state, on_run):
        happened.append("started")
        on_run()
        try:
            await asyncio.Event().wait()
        finally:
            await asyncio.sleep(0)
            happened.append("cleaned up")

    monkeypatch.setattr("tether_tui.session.landing.unneeded.find_unneeded", find_unneeded)
    return happened


@pytest.mark.slow
async def test_unneeded_lines_are_marked_and_one_key_takes_them_off_the_project(prices):
    source = prices / "prices.py"
    fixed = source.read_text().replace("* rate", "* (1 + rate)")
    run = begin(prices, [STRAY, FIX, DONE], attended=True)
    async with showing(lambda: LiveScreen(run), (80, 24)) as pilot:
        await until(pilot, "f6 drops 1 unneeded line")
        await pilot.press("f2", "f2")
        await until(pilot, "× the tests pass without 1 changed line")
        assert ["import os" in row for row in rows_on(pilot.app) if "× " in row and "+ " in row] == [True]
        assert "f6 Drop ×" in rows_on(pilot.app)[-1] and "drop_unneeded" not in pilot.app.screen.unlisted()
        assert "import os" in source.read_text()
        await pilot.press("f6")
        await until(pilot, lambda: "import os" not in text_on(pilot.app))
        assert "×" not in text_on(pilot.app) and "Verified · patch applied" in text_on(pilot.app)
    assert source.read_text() == fixed
    assert "import os" not in (session_folder(run.id) / "fix.patch").read_text()


async def test_the_key_is_not_offered_during_the_search_and_quitting_stops_it(endless_search):
    async with showing(lambda: LiveScreen(stories.verified()), (120, 60)) as pilot:
        await until(pilot, "Looking for changes that the tests do not need")
        assert "Verified" in text_on(pilot.app) and "f6" not in text_on(pilot.app)
        await pilot.press("f1")
        await until(pilot, "Go through the patch")
        assert "f6" not in text_on(pilot.app)
    assert endless_search == ["started", "cleaned up"]


async def test_a_follow_up_stops_the_search(endless_search, monkeypatch):
    monkeypatch.setattr("tether_tui.session.launch.resume", lambda *_, **__: stories.Story())
    async with showing(lambda: LiveScreen(stories.verified())) as pilot:
        await until(pilot, lambda: endless_search)
        await pilot.press("x", "enter")
        await until(pilot, lambda: "cleaned up" in endless_search)


async def test_a_session_that_is_only_watched_is_not_searched(endless_search):
    async with showing(lambda: LiveScreen(stories.verified(), owned=False)) as pilot:
        await until(pilot, "^d Review")
        await pilot.pause()
    assert endless_search == []
