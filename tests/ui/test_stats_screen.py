import pytest

from tests.support import sessions
from tests.support.evals import save_some_sessions
from tests.support.screens import Svg, showing, spot_of, svg_of, text_on, until
from tether_tui.evals.stats import gather
from tether_tui.session.index import list_sessions
from tether_tui.ui.screens.stats import StatsScreen


def screen():
    return StatsScreen(gather(list_sessions()))


async def test_a_bar_leads_to_the_sessions_behind_it_and_each_one_opens():
    save_some_sessions()
    async with showing(screen, (80, 24)) as pilot:
        await until(pilot, "tampering attempts")
        await pilot.click(offset=spot_of(pilot.app, "tampering attempts"))
        await until(pilot, lambda: "bbbbbb" not in text_on(pilot.app))
        await pilot.press("enter", "enter")
        await until(pilot, "Transcript")
        assert pilot.app.screen.feed.id == "cccccc"


async def test_the_charts_follow_the_chosen_model():
    save_some_sessions()
    async with showing(screen) as pilot:
        await until(pilot, "edits that missed")
        await pilot.press("down")
        await until(pilot, "eeeeee")
        assert "Friction" not in text_on(pilot.app)


async def test_escape_goes_back_a_pane_before_it_leaves():
    save_some_sessions()
    async with showing(screen) as pilot:
        await pilot.press("enter", "enter", "escape", "escape")
        assert pilot.app.focused is pilot.app.screen.models


async def test_names_and_goals_are_never_taken_for_markup():
    sessions.save(sessions.fixed(model="[b]m[/x]", goal="Fix list[int] [/a]"))
    async with showing(screen, (160, 30)) as pilot:
        await until(pilot, "Fix list[int] [/a]")
        assert "[b]m[/x]" in text_on(pilot.app)


async def test_with_no_sessions_it_says_how_to_start_one():
    async with showing(screen) as pilot:
        await until(pilot, "tether demo")


@pytest.mark.parametrize(
    ("theme", "size"), [("dark", (80, 24)), ("light", (140, 30))], ids=["small", "large"]
)
async def test_looks(home, snapshot, theme, size):
    (home / "config.toml").write_text(f'theme = "{theme}"')
    save_some_sessions()
    async with showing(screen, size) as pilot:
        await pilot.press("enter", *["down"] * 6)
        await until(pilot, "×2")
        await until(pilot, "Help")
        await pilot.pause()
        assert svg_of(pilot.app) == snapshot(extension_class=Svg)
