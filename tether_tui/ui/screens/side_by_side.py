"""What the live and the recorded comparison share: choosing a column, its trace, and applying its patch."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from textual.binding import Binding
from textual.screen import Screen

from tether_tui.core.timeline import Timeline
from tether_tui.render.compare.lanes import Lane, LaneSource
from tether_tui.sessions.store import session_ids
from tether_tui.ui import live_actions
from tether_tui.ui.keys import bind
from tether_tui.ui.widgets.columns import Columns
from tether_tui.ui.widgets.transcript import Transcript


def borrow(bindings: Iterable[object], *ids: str, show: bool = True) -> list[Binding]:
    """Another screen's bindings for the same deeds, so that a key and its remapping hold on both."""
    by_id = {binding.id: binding for binding in bindings if isinstance(binding, Binding)}
    return [by_id[id] if show else replace(by_id[id], show=False) for id in ids]


BINDINGS = [
    bind(
        "next_column",
        "tab",
        "Next column",
        "Choose the next session",
        action="column(1)",
        priority=True,
        show=False,
    ),
    bind(
        "previous_column",
        "shift+tab",
        "Previous column",
        "Choose the session before",
        action="column(-1)",
        priority=True,
        show=False,
    ),
    *borrow(live_actions.BINDINGS, "trace", "apply", "undo", "next_pane", "split_diff", "help"),
    Binding("up", "move(-1)", show=False),
    Binding("down", "move(1)", show=False),
    Binding("pageup", "page(-1)", show=False),
    Binding("pagedown", "page(1)", show=False),
]


class SideBySide(Screen[None]):
    CONDITIONAL = frozenset({"apply", "undo"})
    """The actions that `actions` may leave out."""

    def __init__(self, timelines: Sequence[Timeline]) -> None:
        super().__init__()
        self.timelines = timelines
        self.sources = [LaneSource(index, timeline) for index, timeline in enumerate(timelines)]
        self.columns = Columns(timelines)
        self.lanes: Sequence[Lane] = ()
        self.offered: frozenset[str] = frozenset()
        self._stored = frozenset(session_ids())
        """A log from elsewhere has no patch on this machine, and its id must never be used as a path."""

    def sync(self) -> None:
        """Bring the screen up to date, through `show_lanes`."""
        raise NotImplementedError

    def show_lanes(self, lanes: Sequence[Lane], positions: Sequence[int]) -> None:
        self.lanes = lanes
        self.columns.show(lanes, positions)
        if (actions := self.actions()) != self.offered:
            self.offered = actions
            self.refresh_bindings()

    def actions(self) -> frozenset[str]:
        """Only one patch goes on the project: another is offered once that one is undone."""
        states = [timeline.state for timeline in self.timelines]
        state = states[self.columns.chosen]
        if state.id not in self._stored:
            return frozenset()
        offered = {
            "apply": state.can_apply and not any(each.applied for each in states),
            "undo": state.applied,
        }
        return frozenset(action for action, on in offered.items() if on)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        # Not `offered`, which lags behind a key that comes hard on the heels of Tab.
        return action not in self.CONDITIONAL or (bool(self.lanes) and action in self.actions())

    def on_columns_changed(self) -> None:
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

    def on_transcript_step_opened(self, message: Transcript.StepOpened) -> None:
        self._open_trace(message.transcript.document.timeline, message.step)

    def action_trace(self) -> None:
        chosen = self.columns.chosen
        transcript = self.columns.columns[chosen].transcript
        step = transcript.step if self.columns.pane is transcript else self.lanes[chosen].state.step
        self._open_trace(self.timelines[chosen], step)

    def _open_trace(self, timeline: Timeline, step: int) -> None:
        from tether_tui.ui.screens.trace import TraceScreen

        self.app.push_screen(TraceScreen(timeline, step))

    def action_apply(self) -> None:
        self.app.run_worker(self._land(undo=False), group="landing")

    def action_undo(self) -> None:
        self.app.run_worker(self._land(undo=True), group="landing")

    async def _land(self, *, undo: bool) -> None:
        from tether_tui.ui.landing import land

        timeline = self.timelines[self.columns.chosen]
        await land(self, timeline.state.id, timeline, undo=undo)
        self.landed()

    def landed(self) -> None:
        self.sync()
