"""Snapshots of the home screen, its form and the comparison. Update them with --snapshot-update."""

from contextlib import nullcontext

import pytest

from tests.support.busy_day import busy_day
from tests.support.comparisons import cheating, looking, quick, roundabout, stuck
from tests.support.screens import Svg, showing, svg_of, until
from tether_tui.core import events as ev
from tether_tui.ui.screens.compare import CompareScreen
from tether_tui.ui.screens.compare_live import LiveCompareScreen
from tether_tui.ui.screens.home import HomeScreen


def live():
    writing = (
        looking("k3v9x2", "ollama/qwen3.5:9b").begin().add(ev.TextStreamed("The rate is multiplied, so"))
    )
    return LiveCompareScreen(
        [writing, looking("m7p2qa", "ollama/qwen3:1.7b").add(ev.ActivityChanged("queued")), stuck()]
    )


def recorded(*stories):
    return lambda: CompareScreen([story().events for story in stories])


SMALL, LARGE = (80, 24), (130, 40)
SCENES = {
    "home": (HomeScreen, "light", SMALL, [], "pytest -q"),
    "question": (HomeScreen, "dark", LARGE, ["tab"], "k3v9x2 ·"),
    "to-review": (HomeScreen, "high-contrast", SMALL, ["down"] * 5, "c4r6ze ·"),
    "form": (HomeScreen, "dark", SMALL, ["ctrl+n"], "choose from 3"),
    "live": (live, "dark", LARGE, [], "Quit"),
    "recorded": (recorded(quick, roundabout), "light", SMALL, ["p"], "Leave"),
    "scoreboard": (recorded(quick, roundabout, stuck, cheating), "dark", LARGE, ["f2"] * 3, "Leave"),
}


@pytest.mark.parametrize("scene", SCENES)
async def test_screen(scene, home, monkeypatch, snapshot):
    async def find_models(*_, **__):
        return ["ollama/qwen3.5:9b", "ollama/qwen3:1.7b"]

    screen, theme, size, keys, sign = SCENES[scene]
    (home / "config.toml").write_text(f'theme = "{theme}"')
    monkeypatch.setattr("tether_tui.ui.feeds.monotonic", lambda: 0.0)
    monkeypatch.setattr("tether_tui.models.discover.find_models", find_models)
    monkeypatch.setattr("tether_tui.ui.screens.new_run.installed_agents", lambda: ["pi"])
    with busy_day() if screen is HomeScreen else nullcontext():
        async with showing(screen, size) as pilot:
            await pilot.press(*keys)
            await until(pilot, sign)
            await pilot.pause()
            assert svg_of(pilot.app) == snapshot(extension_class=Svg)
