"""The stats screen: from a model, to one of its bars, to the sessions behind that bar."""

from collections.abc import Mapping
from functools import partial

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import DataTable

from tether_tui.evals.stats import Stats
from tether_tui.evals.stats_report import NO_SESSIONS
from tether_tui.report.text.lines import prose
from tether_tui.ui.keys import HELP, LEAVE, bind
from tether_tui.ui.screens.base import BaseScreen
from tether_tui.ui.session_actions import open_session
from tether_tui.ui.widgets import stats_lines
from tether_tui.ui.widgets.keybar import KeyBar
from tether_tui.ui.widgets.line_table import LineTable
from tether_tui.ui.widgets.paint import Lines


class StatsScreen(BaseScreen):
    DEFAULT_CSS = """
    StatsScreen {
        #models { height: auto; max-height: 40%; }
        #bars { width: 3fr; }
        #sessions { width: 2fr; }
        #empty { padding: 1 2; }
    }
    """
    BINDINGS = [
        bind("pane_before", "escape", "Back", "Go back to the pane before"),
        LEAVE,
        HELP,
    ]

    def __init__(self, stats: Stats) -> None:
        super().__init__()
        self.models = LineTable("Models", id="models")
        self.bars = LineTable("Charts", header=False, id="bars")
        self.sessions = LineTable("Sessions", header=False, id="sessions")
        self._stats = stats
        self._header, self._empty = Lines(id="header"), Lines(id="empty")
        self._bars: list[stats_lines.Bar] = []
        self._behind: Mapping[str, int] = {}

    def compose(self) -> ComposeResult:
        yield self._header
        yield from (
            (self.models, Horizontal(self.bars, self.sessions)) if self._stats.models else (self._empty,)
        )
        yield KeyBar()

    def on_mount(self) -> None:
        self._header.show(partial(stats_lines.header, self._stats))
        if self._stats.models:
            self.models.show(partial(stats_lines.models_sheet, self._stats.models))
            self._show_bars()
        else:
            self._empty.show(partial(prose, NO_SESSIONS))

    def on_data_table_row_highlighted(self, message: DataTable.RowHighlighted) -> None:
        if message.data_table is self.models:
            self._show_bars()
        elif message.data_table is self.bars:
            self._show_sessions()

    def on_data_table_row_selected(self, message: DataTable.RowSelected) -> None:
        if message.data_table is self.sessions:
            open_session(self, list(self._behind)[message.cursor_row])
        else:
            self.focus_next()

    async def action_pane_before(self) -> None:
        if self.focused in (self.bars, self.sessions):
            self.focus_previous()
        else:
            await self.app.action_back()

    def _show_bars(self) -> None:
        self._bars = stats_lines.bars_of(self._stats.models[self.models.cursor_row])
        self.bars.show(partial(stats_lines.bars_sheet, self._bars))
        self._show_sessions()

    def _show_sessions(self) -> None:
        self._behind = self._bars[self.bars.cursor_row].sessions if self._bars else {}
        self.sessions.show(partial(stats_lines.sessions_sheet, self._behind, self._stats.sessions))
