"""Recorded sessions side by side, on one timeline."""

from collections.abc import Sequence

from textual.app import ComposeResult

from tether_tui.core.events import Event
from tether_tui.core.timeline import Timeline
from tether_tui.report.compare.lockstep import TRACK_LABEL, Lockstep, parting_words
from tether_tui.report.session.timeline import LEGEND
from tether_tui.report.text.lines import BLANK, Line, join, span, spread
from tether_tui.ui.keys import LEAVE, bind, hidden
from tether_tui.ui.screens.base import FASTER, PLAYBACK_KEYS, PlaybackScreen
from tether_tui.ui.screens.side_by_side import BINDINGS, SideBySide
from tether_tui.ui.widgets.columns import SCOREBOARD, TALL
from tether_tui.ui.widgets.controls import SeekBar
from tether_tui.ui.widgets.keybar import KeyBar
from tether_tui.ui.widgets.paint import Lines

_WITH_LEGEND = 120


class CompareScreen(SideBySide, PlaybackScreen):
    """It opens at the end of the sessions, with their verdicts."""

    DEFAULT_CSS = "CompareScreen #cursor { padding: 0 2; }"
    BINDINGS = [
        *PLAYBACK_KEYS,
        bind("parting", "p", "Parting", "Go to the step where the sessions part"),
        *(*BINDINGS, LEAVE, hidden(FASTER)),
    ]
    cursor: Lockstep

    def __init__(self, sessions: Sequence[Sequence[Event]]) -> None:
        super().__init__([Timeline(events) for events in sessions])
        self.cursor = Lockstep(self.timelines)
        self._track = SeekBar(lambda cell, width: self.cursor.scale(width).step_at(cell - TRACK_LABEL))
        self._status = Lines(id="cursor")
        self._parting = parting_words(self.timelines, self.cursor.parting)

    def compose(self) -> ComposeResult:
        yield from (self.columns, self._track, self._status, KeyBar())

    def on_mount(self) -> None:
        self.focus_pane()

    def sync(self) -> None:
        positions = self.cursor.positions
        each = zip(self.sources, self.timelines, positions, strict=True)
        self.show_lanes([source.at(at, lost=at == len(timeline)) for source, timeline, at in each], positions)
        self._track.display = self.columns.view != SCOREBOARD or self.app.size.height >= TALL
        self._track.show(self.cursor.track)
        self._status.show(self._status_line)

    def _status_line(self, width: int) -> list[Line]:
        pace = f"{'▶ playing' if self.cursor.playing else '‖ paused'} {self.cursor.speed}×"
        place = (("step ", "muted"), (str(self.cursor.step), "bold"), (f"/{self.cursor.last}", "muted"))
        parting = (("◇ " if self.cursor.parting else "", "warn"), span(self._parting))
        legend = LEGEND if width >= _WITH_LEGEND else BLANK
        return [spread(parting, join([legend, ((pace, "accent"),), place], ("    ", "")), width)]

    def landed(self) -> None:
        self.action_to_end()

    def action_parting(self) -> None:
        self.action_seek(self.cursor.parting or self.cursor.last)
