"""Sessions in columns, and the scoreboard that can take their place."""

from collections.abc import Callable, Sequence
from functools import partial

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from tether_tui.core.timeline import Timeline
from tether_tui.report.compare.lanes import Lane, caveat_lines, lane_head, lane_tab, title
from tether_tui.report.compare.scoreboard import conclusion, patch_differences, scoreboard
from tether_tui.report.text.document import Block, Blocks, fixed
from tether_tui.report.text.lines import BLANK, join, prose
from tether_tui.ui.keys import key_for
from tether_tui.ui.widgets.pager import Pager
from tether_tui.ui.widgets.paint import Lines
from tether_tui.ui.widgets.panes import GatePane, PatchPane
from tether_tui.ui.widgets.tabs import TabRow
from tether_tui.ui.widgets.transcript import Transcript

VIEWS = ("Transcripts", "Gates", "Patches", "Scoreboard")
SCOREBOARD = VIEWS.index("Scoreboard")
_NARROWEST_COLUMN = 40
TALL = 34
"""From this many rows, each transcript has its gate and its patch beneath it."""


class Column(Vertical):
    DEFAULT_CSS = """
    Column {
        width: 1fr;
        Lines { padding: 0 1; }
        Transcript { height: 5fr; }
        GatePane { height: 2fr; }
        PatchPane { height: 3fr; }
    }
    """

    def __init__(self, index: int, timeline: Timeline, on_choose: Callable[[int], None]) -> None:
        super().__init__()
        self.index, self._on_choose = index, on_choose
        self.head = Lines()
        self.transcript, self.gates, self.patch = self.panes = Transcript(timeline), GatePane(), PatchPane()

    def compose(self) -> ComposeResult:
        yield self.head
        yield from self.panes

    def show(self, lane: Lane, position: int, *, chosen: bool) -> None:
        self.head.show(partial(lane_head, lane, chosen))
        self.transcript.show(position)
        self.gates.show(lane.state)
        self.patch.show(lane.state)

    def on_mouse_down(self) -> None:
        self._on_choose(self.index)


class Scoreboard(Pager):
    """The figures, and beneath them the chosen lane's patch against each other one."""

    def __init__(self) -> None:
        super().__init__(title="Scoreboard")
        self._compared: object = None
        self._differences: list[Block] = []

    def show(self, lanes: Sequence[Lane], chosen: int, *, split: bool) -> None:
        compared = ([lane.state.patch for lane in lanes], chosen, split)
        if compared != self._compared:
            self._compared, self._differences = compared, patch_differences(lanes, chosen, split=split)
        blocks: list[Block] = [partial(scoreboard, lanes, chosen=chosen), fixed(BLANK)]
        if verdict := conclusion(lanes):
            blocks = [partial(prose, verdict, roles="bold"), fixed(BLANK), *blocks]
        self.set_document(Blocks([*blocks, *self._differences]), keep_place=True)


class Columns(Vertical):
    """Shows as many columns as fit, the chosen one always among them."""

    DEFAULT_CSS = """
    Columns {
        height: 1fr;
        & > Lines { padding: 0 1; }
    }
    """

    def __init__(self, timelines: Sequence[Timeline], on_change: Callable[[], None]) -> None:
        """`on_change` is called when another lane or view is chosen."""
        super().__init__()
        self._on_change = on_change
        self.columns = [Column(index, timeline, self.choose) for index, timeline in enumerate(timelines)]
        self.scoreboard = Scoreboard()
        self.chosen = self.view = self._first = 0
        self._row = Horizontal(*self.columns)
        self._title, self._caveats = Lines(id="header"), Lines()
        self._views, self._strip = TabRow(lambda view: self.choose(view=view)), TabRow(self.choose)
        self._lanes: Sequence[Lane] = ()
        self._positions: Sequence[int] = ()

    def compose(self) -> ComposeResult:
        yield from (self._title, self._caveats, self._views, self._strip, self._row, self.scoreboard)

    @property
    def pane(self) -> Pager:
        """The one that scrolling keys move."""
        return self.scoreboard if self.view == SCOREBOARD else self.columns[self.chosen].panes[self.view]

    def show(self, lanes: Sequence[Lane], positions: Sequence[int]) -> None:
        self._lanes, self._positions = lanes, positions
        self._arrange()
        self._title.show(partial(title, lanes))
        self._caveats.show(partial(caveat_lines, lanes))
        self._label_tabs()
        if self.view == SCOREBOARD:
            self.scoreboard.show(lanes, self.chosen, split=self.columns[0].patch.split)
            return
        for column, lane, position in zip(self.columns, lanes, positions, strict=True):
            if column.display:
                column.show(lane, position, chosen=column.index == self.chosen)

    def choose(self, lane: int | None = None, view: int | None = None) -> None:
        self.chosen = self.chosen if lane is None else lane % len(self.columns)
        self.view = self.view if view is None else view % len(VIEWS)
        self._on_change()

    def toggle_split(self) -> None:
        for column in self.columns:
            column.patch.toggle_split()
        self.show(self._lanes, self._positions)

    def on_resize(self) -> None:
        if self._lanes:
            self.show(self._lanes, self._positions)

    def _arrange(self) -> None:
        width, height = self.app.size
        count = min(max(width // _NARROWEST_COLUMN, 1), len(self.columns))
        first = max(min(self._first, self.chosen, len(self.columns) - count), self.chosen - count + 1)
        self._first = first
        self._row.display = self.view != SCOREBOARD
        self.scoreboard.display = self.view == SCOREBOARD
        self._strip.display = count < len(self.columns) and self.view != SCOREBOARD
        for column in self.columns:
            column.display = first <= column.index < first + count
            for view, pane in enumerate(column.panes):
                pane.display = view == self.view or (self.view == 0 and height >= TALL)

    def _label_tabs(self) -> None:
        keys = {"next_column": "column", "next_pane": "view"}
        hint = join(((key_for(self, id), "accent"), (f" next {what}", "muted")) for id, what in keys.items())
        self._views.show_tabs([((view, ""),) for view in VIEWS], self.view, hint)
        room = (self.app.size.width - 2) // len(self._lanes) - 3
        self._strip.show_tabs([lane_tab(lane, room) for lane in self._lanes], self.chosen)
