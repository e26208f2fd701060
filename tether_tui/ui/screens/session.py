"""What the live screen and replay share: the header and the three panes, at one position of a session."""

from collections.abc import Sequence
from functools import partial

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from tether_tui.core.state import State
from tether_tui.core.timeline import Timeline
from tether_tui.report.account import MARKS
from tether_tui.report.session.status import header, notices
from tether_tui.report.text.diff import UNNEEDED, diff_stat
from tether_tui.report.text.lines import BLANK, Line, join
from tether_tui.ui.keys import key_for
from tether_tui.ui.screens.base import BaseScreen
from tether_tui.ui.session_actions import ask_fork
from tether_tui.ui.widgets.paint import Lines
from tether_tui.ui.widgets.panes import GatePane, PatchPane
from tether_tui.ui.widgets.tabs import TabRow
from tether_tui.ui.widgets.transcript import Transcript

NARROW = 100
"""Below this many columns, the panes become tabs."""


class SessionScreen(BaseScreen):
    DEFAULT_CSS = """
    SessionScreen {
        #status { padding: 0 2; }
        #notices, TabRow { padding: 0 1; }
        Transcript { width: 6fr; }
        #side { width: 5fr; }
        GatePane { height: 2fr; }
        PatchPane { height: 3fr; }
    }
    """

    def __init__(self, timeline: Timeline, earlier: Sequence[Timeline] = ()) -> None:
        super().__init__()
        self.timeline, self.earlier = timeline, earlier
        self.transcript, self.gates, self.patch = self._panes = (
            Transcript(timeline, earlier),
            GatePane(),
            PatchPane(),
        )
        self._side = Vertical(self.gates, self.patch, id="side")
        self._header, self._notices, self._tabs = (
            Lines(id="header"),
            Lines(id="notices"),
            TabRow(self._choose),
        )
        self.state = State()
        self._tab = 0
        self._arrange(self.app.size.width)

    def compose(self) -> ComposeResult:
        yield from (self._header, self._notices, self._tabs)
        yield Horizontal(self.transcript, self._side)

    def show(self, position: int, state: State, now: float) -> None:
        self.state = state
        self._header.show(partial(header, state, now))
        self._notices.show(partial(notices, state))
        self.transcript.show(position)
        self.gates.show(state)
        self.patch.show(state)
        self._label_tabs()

    def action_next_pane(self) -> None:
        if self._tabs.display:
            self._choose((self._tab + 1) % len(self._panes))
        else:
            focused = next((index for index, pane in enumerate(self._panes) if pane.has_focus), -1)
            self._panes[(focused + 1) % len(self._panes)].focus()

    def action_split_diff(self) -> None:
        self.patch.toggle_split()

    def action_trace(self) -> None:
        self.transcript.action_open_step()

    def action_export(self) -> None:
        from tether_tui.ui.dialogs.export import ExportDialog

        self.app.push_screen(ExportDialog(self.timeline, self.earlier))

    def action_fork(self) -> None:
        ask_fork(self, self.timeline, self.transcript.step)

    @property
    def scrolled_pane(self) -> Transcript | GatePane | PatchPane:
        """The pane that paging keys move while the focus is elsewhere."""
        return self._panes[self._tab if self._tabs.display else 0]

    def on_resize(self, event: events.Resize) -> None:
        self._arrange(event.size.width)
        self._label_tabs()

    def _choose(self, tab: int) -> None:
        focused = any(pane.has_focus for pane in self._panes)
        self._tab = tab
        self._arrange(self.size.width)
        self._label_tabs()
        if focused:
            self._panes[tab].focus()

    def _arrange(self, width: int) -> None:
        self._tabs.display = narrow = width < NARROW
        self._side.display = not narrow or self._tab > 0
        for index, pane in enumerate(self._panes):
            pane.display = not narrow or index == self._tab

    def _label_tabs(self) -> None:
        gate, patch = self.state.gate, self.state.patch.values()
        count = sum(map(len, self.patch.unneeded.values()))
        marked = ((f"{UNNEEDED}{count}", "accent bold"),) if count else BLANK
        labels: list[Line] = [
            (("Transcript", ""),),
            join([(("Gates", ""),), (MARKS[gate.status],) if gate else BLANK], (" ", "")),
            join([(("Patch", ""),), diff_stat(patch) if patch else BLANK, marked], (" ", "")),
        ]
        self._tabs.show_tabs(
            labels, self._tab, ((key_for(self, "next_pane"), "accent"), (" next tab", "muted"))
        )
