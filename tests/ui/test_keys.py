import pytest

from tests.support import stories
from tests.support.evals import made_up
from tests.support.screens import showing, text_on, until
from tether_tui.core import steering
from tether_tui.core.errors import TetherError
from tether_tui.evals.stats import gather
from tether_tui.ui.keys import keymap
from tether_tui.ui.screens.eval_grid import EvalScreen
from tether_tui.ui.screens.live import LiveScreen
from tether_tui.ui.screens.replay import ReplayScreen
from tether_tui.ui.screens.stats import StatsScreen
from tether_tui.ui.widgets.controls import Controls


async def test_a_remapped_key_works_and_shows_in_the_footer_and_the_help(home):
    (home / "config.toml").write_text('[keys]\nPause = "F5"\n')
    story = stories.Story()
    async with showing(lambda: LiveScreen(story)) as pilot:
        await until(pilot, "f5 Pause")
        await pilot.press("ctrl+s", "f5", "f1")
        assert story.steered == [steering.Pause()]
        assert any("f5" in row and "Pause before" in row for row in text_on(pilot.app).splitlines())


async def test_every_button_has_a_key_in_the_footer_and_a_command_in_the_palette():
    async with showing(lambda: LiveScreen(stories.Story()), (80, 24)) as pilot:
        await until(pilot, "Quit")
        screen = pilot.app.screen
        labels = [
            str(button.label) for button in screen.query_one(Controls).query("Button") if button.display
        ]
        commands = [command.title for command in pilot.app.get_system_commands(screen)]
        assert labels == ["Nudge", "Pause", "Trace", "Abort"]
        assert all(label in text_on(pilot.app).splitlines()[-1] and label in commands for label in labels)


@pytest.mark.parametrize(
    "screen",
    [
        lambda: LiveScreen(stories.verified()),
        lambda: ReplayScreen(stories.verified().events),
        lambda: EvalScreen(made_up({"a": "✓"})),
        lambda: StatsScreen(gather([])),
    ],
    ids=["live", "replay", "eval", "stats"],
)
async def test_one_id_remaps_leaving_on_every_screen(home, screen):
    (home / "config.toml").write_text('[keys]\nleave = "f9"\n')
    async with showing(screen) as pilot:
        await until(pilot, "f9 Leave")


def test_keys_are_taken_as_people_write_them():
    assert keymap({"Single-Step": "Ctrl-J, Esc, X"}) == {"single_step": "ctrl+j,escape,X"}


@pytest.mark.parametrize(("wanted", "said"), [({"abrot": "f9"}, "'abort'"), ({"abort": "hyper+x"}, "hyper")])
def test_an_unknown_action_or_key_is_named(wanted, said):
    with pytest.raises(TetherError, match=said):
        keymap(wanted)
