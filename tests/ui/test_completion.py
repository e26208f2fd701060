from msgspec.structs import replace

from tests.support import stories
from tests.support.files import write
from tests.support.screens import showing, text_on, until
from tether_tui.core.steering import Nudge
from tether_tui.ui.screens.live import LiveScreen
from tether_tui.ui.widgets.completion import best_paths


def test_the_start_of_a_path_ranks_before_a_file_name_and_that_before_the_rest():
    paths = ["tests/test_core.py", "src/pkg/Core.py", "core/long_name.py", "other.py"]
    assert best_paths(paths, "cORe") == ["core/long_name.py", "src/pkg/Core.py", "tests/test_core.py"]


async def test_tab_completes_a_path_but_no_secret_and_no_address(tmp_path):
    write(tmp_path / "p", {"src/env.py": "", "src/environ.py": "", ".env": "KEY=1"})
    story = stories.Story()
    story.events[0] = replace(story.events[0], job=replace(story.events[0].job, project=str(tmp_path / "p")))
    async with showing(lambda: LiveScreen(story), (80, 24)) as pilot:
        await pilot.press(*"@en")
        await until(pilot, "▸ src/env.py")
        assert ".env" not in text_on(pilot.app)
        await pilot.press("down", "down", "up", "tab", *"a@en")
        assert "▸ src" not in text_on(pilot.app)
        await pilot.press("enter")
        assert story.steered == [Nudge("@src/environ.py a@en")]
