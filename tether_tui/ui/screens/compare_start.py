"""What comes before the columns: the writing of the shared test, and a look at the servers."""

import asyncio

from textual.app import ComposeResult
from textual.screen import Screen

from tether_tui.core.errors import TetherError
from tether_tui.session.comparison import Comparison
from tether_tui.ui.host import BATCHES, Host, app_of
from tether_tui.ui.pacer import FRAME
from tether_tui.ui.screens.compare_live import LiveCompareScreen
from tether_tui.ui.screens.live import LiveScreen
from tether_tui.ui.widgets.paint import paragraph


class CompareStartScreen(Screen[None]):
    DEFAULT_CSS = "CompareStartScreen Lines { padding: 1 2; }"

    def __init__(self, comparison: Comparison) -> None:
        super().__init__()
        self._comparison = comparison

    def compose(self) -> ComposeResult:
        yield paragraph("◐ Finding out whether the models must take turns", "accent")

    def on_mount(self) -> None:
        # The app's worker, because it outlives this screen.
        self.app.run_worker(_run(app_of(self), self._comparison), group=BATCHES)


async def _run(app: Host, comparison: Comparison) -> None:
    if writer := comparison.writer:
        app.switch_screen(LiveScreen(writer))
        player = app.play(writer)
        while not player.ended:
            await asyncio.sleep(FRAME)
        if writer.state.frozen_test is None:
            return  # The writer's screen stays, with the reason.
    try:
        runs = await comparison.begin()
    except TetherError as error:
        comparison.errors.append(error)
        app.exit()
        return
    while app.can_go_back:
        await app.pop_screen()
    app.switch_screen(LiveCompareScreen(runs, on_error=comparison.errors.append))
    for run in runs:
        app.play(run)  # The screen would, but by now there may be no terminal to wait for.
