"""A snapshot of each screen. After a deliberate change, run with --snapshot-update and look at the SVGs."""

import pytest

from tests.support import stories
from tests.support.screens import Svg, showing, svg_of, until
from tests.support.sessions import save
from tether_tui.core import events as ev
from tether_tui.core.chat import Call
from tether_tui.ui.screens.live import LiveScreen
from tether_tui.ui.screens.replay import ReplayScreen
from tether_tui.ui.screens.trace import TraceScreen


def streaming():
    story = stories.under_way(isolated=False, playback="scripted").begin()
    return story.add(ev.NudgeQueued(2, "Then stop."), ev.TextStreamed("The tests pass, so I'll fini"))


def asking():
    call = Call("c1", "edit", {"path": "prices.py"})
    return stories.Story().add(ev.ApprovalRequested(call, (stories.diff(stories.BUGGY, stories.FIXED),)))


def stored_trace():
    events = stories.verified().events
    save(events)
    return TraceScreen(events, 2)


SMALL, LARGE = (80, 24), (120, 36)
SCENES = {
    "live": (lambda: LiveScreen(streaming()), "dark", LARGE, [], "Quit"),
    "live-small": (lambda: LiveScreen(streaming()), "high-contrast", SMALL, [], "Quit"),
    "verdict": (lambda: LiveScreen(stories.suspect()), "light", LARGE, ["f3"], "f5 Apply"),
    "trace": (lambda: TraceScreen(stories.verified().events, 2), "dark", LARGE, [], "Help"),
    "replay": (
        lambda: ReplayScreen(stories.verified().events, at_end=True),
        "light",
        SMALL,
        ["left"],
        "Leave",
    ),
    "stall": (lambda: LiveScreen(stories.Story().add(ev.Stalled(stories.STALL))), "dark", SMALL, [], "(esc)"),
    "approval": (lambda: LiveScreen(asking()), "dark", SMALL, [], "(esc)"),
    "review": (lambda: LiveScreen(stories.in_review()), "dark", SMALL, [], "(esc)"),
    "hunks": (
        lambda: LiveScreen(stories.two_files()),
        "dark",
        LARGE,
        ["ctrl+d", *"ync", "?", "enter"],
        "sends",
    ),
    "hunks-small": (
        lambda: LiveScreen(stories.two_files()),
        "light",
        SMALL,
        ["ctrl+d", "down", "n"],
        "applies",
    ),
    "ended": (lambda: LiveScreen(stories.two_files()), "dark", SMALL, [], "Follow up"),
    "agent": (lambda: LiveScreen(stories.hosted(pause="It cannot.")), "dark", SMALL, [], "Quit"),
    "fork": (stored_trace, "dark", SMALL, ["f"], "(esc)"),
    "help": (lambda: LiveScreen(stories.Story()), "dark", SMALL, ["f1"], "(esc)"),
}


@pytest.mark.parametrize("scene", SCENES)
async def test_screen(scene, home, monkeypatch, snapshot):
    screen, theme, size, keys, sign = SCENES[scene]
    (home / "config.toml").write_text(f'theme = "{theme}"')
    monkeypatch.setattr("tether_tui.ui.feeds.monotonic", lambda: 0.0)
    async with showing(screen, size) as pilot:
        await pilot.press(*keys)
        await until(pilot, sign)
        await pilot.pause()
        assert svg_of(pilot.app) == snapshot(extension_class=Svg)
