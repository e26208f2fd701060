"""What the live and the recorded comparison share: choosing a column, its trace, and applying its patch."""

from collections.abc import Sequence

from textual.binding import Binding

from tether_tui.core.timeline import Timeline
from tether_tui.report.compare.lanes import Lane, LaneSource
from tether_tui.session.store import session_ids
from tether_tui.ui.host import OpenTrace
from tether_tui.ui.keys import APPLY, HELP, NEXT_PANE, PAGE_KEYS, SPLIT_DIFF, TRACE, UNDO, bind_hidden
from tether_tui.ui.patch_actions import PatchActions
from tether_tui.ui.screens.base import BaseScreen
from tether_tui.ui.widgets.columns import Columns
from tether_tui.ui.widgets.transcript import Transcript

BINDINGS = [
    bind_hidden(
        "next_column", "tab", "Next column", "Choose the next session", action="column(1)", priority=True
    ),
    bind_hidden(
        "previous_column",
        "shift+tab",
        "Previous column",
        "Choose the session before",
        action="column(-1)",
        priority=True,
    ),
    *(TRACE, APPLY, UNDO, NEXT_PANE, SPLIT_DIFF, HELP, *PAGE_KEYS),
    Binding("up", "move(-1)", show=False),
    Binding("down", "move(1)", show=False),
]


class SideBySide(BaseScreen):
    def __init__(self, timelines: Sequence[Timeline]) -> None:
        super().__init__()
        self.timelines = timelines
        self.sources = [LaneSource(index, timeline) for index, timeline in enumerate(timelines)]
        self.columns = Columns(timelines, self._columns_changed)
        self.lanes: Sequence[Lane] = ()
        self._ends = [timeline.state for timeline in timelines]
        self._patches = [PatchActions(self, timeline, self.landed) for timeline in timelines]
        self._stored = frozenset(session_ids())
        """A log from elsewhere has no patch on this machine, and its id must never be used as a path."""

    def show_lanes(self, lanes: Sequence[Lane], positions: Sequence[int]) -> None:
        self.lanes, self._ends = lanes, [timeline.state for timeline in self.timelines]
        self.columns.show(lanes, positions)
        self.offer_actions()

    def actions(self) -> dict[str, bool]:
        """Only one patch goes on the project: another is offered once that one is undone."""
        state = self._ends[self.columns.chosen]
        free = state.id in self._stored and not any(patch.status for patch in self._patches)
        taken = any(each.applied for each in self._ends)
        return {"apply": free and state.can_apply and not taken, "undo": free and state.applied}

    def _columns_changed(self) -> None:
        self.sync()
        if self.focused is None or self.focused in self.columns.walk_children():
            self.focus_pane()

    def focus_pane(self) -> None:
        """The chosen pane takes the focus, unless the person put it on another pane of that column."""
        column = self.columns.columns[self.columns.chosen]
        if not (self.columns.view == 0 and self.focused in column.panes and self.focused.display):
            self.set_focus(self.columns.pane)

    def action_column(self, direction: int) -> None:
        self.columns.choose(lane=self.columns.chosen + direction)

    def action_next_pane(self) -> None:
        self.columns.choose(view=self.columns.view + 1)

    def action_split_diff(self) -> None:
        self.columns.toggle_split()

    def action_move(self, direction: int) -> None:
        pane = self.columns.pane
        if isinstance(pane, Transcript):
            pane.action_select(direction)
        else:
            pane.action_move(direction)

    def action_page(self, direction: int) -> None:
        self.columns.pane.action_page(direction)

    def action_trace(self) -> None:
        chosen = self.columns.chosen
        transcript = self.columns.columns[chosen].transcript
        step = transcript.step if self.columns.pane is transcript else self.lanes[chosen].state.step
        self.post_message(OpenTrace(self.timelines[chosen], step))

    def action_apply(self) -> None:
        self._patches[self.columns.chosen].apply()

    def action_undo(self) -> None:
        self._patches[self.columns.chosen].undo()

    def landed(self) -> None:
        self.sync()
