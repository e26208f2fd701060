"""An eval as a grid of tasks and models, live or finished. Each cell opens its session."""

import asyncio
from dataclasses import replace
from functools import partial

from textual.app import ComposeResult

from tether_tui.core.errors import TetherError
from tether_tui.core.state import State
from tether_tui.evals.evaluation import Evaluation
from tether_tui.evals.report import notes
from tether_tui.evals.results import Cell, Results
from tether_tui.report.text.lines import Line
from tether_tui.ui.host import BATCHES, app_of
from tether_tui.ui.keys import HELP, LEAVE
from tether_tui.ui.screens.base import BaseScreen
from tether_tui.ui.session_actions import open_session
from tether_tui.ui.widgets import eval_lines
from tether_tui.ui.widgets.keybar import KeyBar
from tether_tui.ui.widgets.line_table import LineTable
from tether_tui.ui.widgets.paint import Lines

_TICK = 0.25


class EvalScreen(BaseScreen):
    """With an `evaluation`, the screen runs it, and leaving stops it."""

    DEFAULT_CSS = """
    EvalScreen {
        #scoreboard { padding: 1 2; max-height: 45%; }
        #about, #remarks { padding: 0 2; }
    }
    """
    BINDINGS = [
        replace(LEAVE, tooltip="Leave; an eval that is running stops, and can be resumed"),
        HELP,
    ]

    def __init__(self, results: Results, evaluation: Evaluation | None = None) -> None:
        super().__init__()
        self.results = results
        self.grid = LineTable("Sessions", cursor="cell")
        self._evaluation = evaluation
        self._rows = eval_lines.grid_rows(results.plan)
        self._header, self._about = Lines(id="header"), Lines(id="about")
        self._scoreboard, self._remarks = Lines(id="scoreboard"), Lines(id="remarks")
        self._shown_activity: dict[Cell, Line] = {}
        self._idle = asyncio.Event()
        self._idle.set()

    def compose(self) -> ComposeResult:
        yield from (self._header, self._scoreboard, self.grid, self._about, self._remarks)
        yield KeyBar()

    def on_mount(self) -> None:
        self.grid.fixed_columns = 1
        self._show_figures()
        self.grid.move_cursor(column=1)
        if self._evaluation:
            self.run_worker(self._play(self._evaluation), group=BATCHES)

    async def on_unmount(self) -> None:
        # The worker is cancelled by now. Its sessions must write their ends before the process goes.
        self.workers.cancel_node(self)
        await self._idle.wait()

    @property
    def running(self) -> bool:
        return not self._idle.is_set()

    async def _play(self, evaluation: Evaluation) -> None:
        self._idle.clear()
        ticker = self.set_interval(_TICK, self._show_activity)
        self.call_later(self._show_figures)
        try:
            await evaluation.play(lambda _: self._show_figures())
        except TetherError as error:
            app_of(self).complain(error)
        finally:
            ticker.stop()
            self._idle.set()
        self._show_figures()
        self.app.bell()

    def _show_figures(self) -> None:
        self._show_grid(self._activity())
        self._header.show(partial(eval_lines.header, self.results, self.running))
        self._scoreboard.show(partial(eval_lines.scoreboard, self.results))
        # Significance is shown only at the end: stopping when it first looks good would bias the result.
        said = [] if self.running else notes(self.results)
        self._remarks.display = bool(said)
        self._remarks.show(partial(eval_lines.remarks, said, max(self.app.size.height // 7, 2)))

    def _show_activity(self) -> None:
        # A large grid takes a while to lay out, and the model needs the same processor.
        if (activity := self._activity()) != self._shown_activity:
            self._show_grid(activity)

    def _show_grid(self, activity: dict[Cell, Line]) -> None:
        self._shown_activity = activity
        self.grid.show(partial(eval_lines.grid, self.results, activity))
        self._show_about()

    def _activity(self) -> dict[Cell, Line]:
        return {cell: eval_lines.at_work(state) for cell, state in self._live().items()}

    def _show_about(self) -> None:
        if cell := self._chosen():
            run, live = self.results.by_cell().get(cell), self._live().get(cell)
            self._about.show(partial(eval_lines.about_cell, run, live))

    def _live(self) -> dict[Cell, State]:
        return (
            {cell: run.state for cell, run in self._evaluation.at_work().items()} if self._evaluation else {}
        )

    def _chosen(self) -> Cell | None:
        if not self._rows:
            return None
        row, column = self.grid.cursor_coordinate
        return Cell(self.results.plan.entrants[max(column - 1, 0)], *self._rows[row])

    def on_data_table_cell_highlighted(self) -> None:
        self._show_about()

    def on_data_table_cell_selected(self) -> None:
        cell = self._chosen()
        if cell and (id := self._session_of(cell)):
            open_session(self, id)
        else:
            app_of(self).say("That cell has no session.")

    def _session_of(self, cell: Cell) -> str:
        if live := self._live().get(cell):
            return live.id
        run, bundle = self.results.by_cell().get(cell), self.results.bundles.get(cell.task_id)
        if run is None:
            return ""
        # A cell whose test was never written leads to the session that tried to write it.
        return run.result.id or (bundle.result.id if bundle else "")
