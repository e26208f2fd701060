"""Draws the manual's pictures: `make screenshots`.

The sessions on the home and review screens are made up, and the others are the bundled recordings.
"""

import asyncio
import os
import tempfile
from pathlib import Path

from tests.support.busy_day import busy_day
from tests.support.screens import showing, svg_of, until
from tests.support.stories import two_files
from tether_tui.cli.demo import COMPARED, RECORDING
from tether_tui.core import events as ev
from tether_tui.core.timeline import Timeline
from tether_tui.session.log import read_log
from tether_tui.ui.screens.compare import CompareScreen
from tether_tui.ui.screens.home import HomeScreen
from tether_tui.ui.screens.live import LiveScreen
from tether_tui.ui.screens.replay import ReplayScreen
from tether_tui.ui.screens.review import ReviewScreen
from tether_tui.ui.screens.trace import TraceScreen

IMAGES = Path(__file__).parent.parent / "docs/images"
SIZE = (124, 38)


class Still:
    """A feed that stands still at its last event."""

    def __init__(self, events):
        self.id, self.events = events[0].id, events

    def subscribe(self, listener):
        return lambda: None

    async def play(self):
        await asyncio.Event().wait()


def scenes():
    direct, agent = read_log(RECORDING), read_log(COMPARED[1])
    final_gate = max(i for i, event in enumerate(direct) if isinstance(event, ev.GateFinished))
    return {
        "live": (lambda: LiveScreen(Still(direct[: final_gate + 1]), owned=False), "Quit"),
        "trace": (lambda: TraceScreen(direct, direct[-1].step), "Help"),
        "review": (lambda: ReviewScreen(Timeline(two_files().events), print), "Help"),
        "replay": (lambda: ReplayScreen(agent, at_end=True), "Help"),
        "compare": (lambda: CompareScreen([direct, agent]), "Help"),
    }


async def draw(name, screen, sign, *keys):
    async with showing(screen, SIZE) as pilot:
        await pilot.press(*keys)
        await until(pilot, sign)
        await pilot.pause()
        # Without this, some viewers drop the blanks at the start of each run of text.
        svg = svg_of(pilot.app).replace("<svg ", '<svg xml:space="preserve" ', 1)
        (IMAGES / f"{name}.svg").write_text(svg)


async def draw_all():
    IMAGES.mkdir(exist_ok=True)
    for name, (screen, sign) in scenes().items():
        await draw(name, screen, sign)
    with busy_day():
        await draw("home", HomeScreen, "k3v9x2 ·", "tab")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["TETHER_HOME"] = home
        os.environ.pop("NO_COLOR", None)
        asyncio.run(draw_all())
