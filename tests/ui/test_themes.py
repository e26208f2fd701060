import pytest
from textual.color import Color

from tests.support import stories
from tests.support.screens import showing, until
from tether_tui.core.errors import TetherError
from tether_tui.ui.screens.live import LiveScreen
from tether_tui.ui.themes import load_theme


@pytest.fixture
def mine(home):
    (home / "themes").mkdir()
    return home / "themes" / "mine.toml"


def luminance(color):
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in color.normalized]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize(("name", "least"), [("dark", 4.5), ("light", 4.5), ("high-contrast", 7)])
def test_text_has_the_contrast_that_wcag_asks_for(name, least):
    palette = load_theme(name)
    for roles in (
        "muted",
        "accent",
        "good",
        "bad",
        "warn",
        "nudge",
        "alert",
        "brand",
        "added string",
        "removed keyword",
    ):
        style = palette.style(roles)
        back = (
            Color.from_rich_color(style.bgcolor) if style.bgcolor else Color.parse(palette.theme.background)
        )
        dim, bright = sorted(luminance(color) for color in (Color.from_rich_color(style.color), back))
        assert (bright + 0.05) / (dim + 0.05) >= least, roles


def test_a_theme_need_only_say_what_differs_however_it_was_saved(mine):
    mine.write_bytes(b'\xef\xbb\xbfExtends = "Light"\r\n[Colors]\r\nAdded-Word = "#00FF00"\r\n')
    palette = load_theme("Mine")
    assert palette.style("added_word").bgcolor.name == "#00ff00"
    assert palette.style("removed") == load_theme("light").style("removed")


@pytest.mark.parametrize(
    "text",
    [
        "[colors]\nprimary = 'bluish'",
        "[styles]\ngood = '$nope'",
        "colors = 3",
        "extends = 'x'",
        "dark =",
        "hue = 1",
    ],
)
def test_a_bad_theme_is_refused_by_name(mine, text):
    mine.write_text(text)
    with pytest.raises(TetherError, match=r"mine\.toml"):
        load_theme("mine")


async def test_a_theme_reloads_on_save_and_a_broken_one_does_not_hide_the_session(home, mine):
    (home / "config.toml").write_text('theme = "mine"')
    mine.write_text("[colors")
    async with showing(lambda: LiveScreen(stories.Story())) as pilot:
        await until(pilot, "Transcript")
        assert "not valid TOML" in next(iter(pilot.app._notifications)).message

        def shows_once_saved(color):
            # Saved again until it shows, since nothing tells when the watcher has begun.
            mine.write_text(f'[colors]\nbackground = "{color}"')
            return pilot.app.screen.styles.background.hex == color

        await until(pilot, lambda: shows_once_saved("#222222"))
        await until(pilot, lambda: shows_once_saved("#FFFFFF"))


async def test_no_color_sends_no_colour_at_all(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with showing(lambda: LiveScreen(stories.suspect())) as pilot:
        strips = pilot.app.screen._compositor.render_strips()
    colors = {
        color for strip in strips for _, style, _ in strip if style for color in (style.color, style.bgcolor)
    }
    assert all(color is None or color.is_default for color in colors)
