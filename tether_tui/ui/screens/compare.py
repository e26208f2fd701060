"""Recorded sessions side by side, on one timeline."""

from collections.abc import Sequence
from dataclasses import dataclass
from time import monotonic

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.message import Message

from tether_tui.core.events import Event
from tether_tui.core.timeline import Timeline
from tether_tui.render.compare.lockstep import TRACK_LABEL, Lockstep, parting_words
from tether_tui.render.session.playback import SPEEDS
from tether_tui.render.session.timeline import LEGEND
from tether_tui.render.text.lines import BLANK, Line, join, span, spread
from tether_tui.ui.app import LEAVE
from tether_tui.ui.keys import bind
from tether_tui.ui.pacer import FRAME
from tether_tui.ui.screens.replay import ReplayScreen
from tether_tui.ui.screens.side_by_side import BINDINGS, SideBySide, borrow
from tether_tui.ui.widgets.columns import SCOREBOARD, TALL
from tether_tui.ui.widgets.keybar import KeyBar
from tether_tui.ui.widgets.paint import Lines

_WITH_LEGEND = 120


class Track(Lines):
    """A click or a drag goes to the step under the pointer."""

    @dataclass
    class Sought(Message):
        step: int

    def __init__(self, cursor: Lockstep) -> None:
        super().__init__()
        self._cursor = cursor

    def on_mouse_down(self, event: events.MouseEvent) -> None:
        cell = event.get_content_offset_capture(self).x - TRACK_LABEL
        self.post_message(self.Sought(self._cursor.scale(self.size.width).step_at(cell)))

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if event.button:
            self.on_mouse_down(event)


class CompareScreen(SideBySide):
    """It opens at the end of the sessions, with their verdicts."""

    DEFAULT_CSS = "CompareScreen { Track, #cursor { padding: 0 2; } }"
    BINDINGS = [
        *borrow(ReplayScreen.BINDINGS, "play", "step_back", "step_on", "to_start", "to_end"),
        bind("parting", "p", "Parting", "Go to the step where the sessions part"),
        *BINDINGS,
        LEAVE,
        Binding("escape", "app.back", show=False),
        *borrow(ReplayScreen.BINDINGS, "faster", "slower", show=False),
    ]

    def __init__(self, sessions: Sequence[Sequence[Event]]) -> None:
        super().__init__([Timeline(events) for events in sessions])
        self.cursor = Lockstep(self.timelines)
        self._track, self._status = Track(self.cursor), Lines(id="cursor")
        self._parting = parting_words(self.timelines, self.cursor.parting)
        self._playing, self._speed, self._ticked = False, 0, monotonic()

    def compose(self) -> ComposeResult:
        yield from (self.columns, self._track, self._status)
        yield KeyBar()

    def on_mount(self) -> None:
        self._timer = self.set_interval(FRAME, self._tick, pause=True)
        self.sync()
        self.focus_pane()

    def sync(self) -> None:
        positions = self.cursor.positions
        each = zip(self.sources, self.timelines, positions, strict=True)
        self.show_lanes([source.at(at, lost=at == len(timeline)) for source, timeline, at in each], positions)
        self._track.display = self.columns.view != SCOREBOARD or self.app.size.height >= TALL
        self._track.show(self.cursor.track)
        self._status.show(self._status_line)

    def _status_line(self, width: int) -> list[Line]:
        pace = f"{'▶ playing' if self._playing else '‖ paused'} {SPEEDS[self._speed]}×"
        place = (("step ", "muted"), (str(self.cursor.step), "bold"), (f"/{self.cursor.last}", "muted"))
        parting = (("◇ " if self.cursor.parting else "", "warn"), span(self._parting))
        legend = LEGEND if width >= _WITH_LEGEND else BLANK
        return [spread(parting, join([legend, ((pace, "accent"),), place], ("    ", "")), width)]

    def _tick(self) -> None:
        before, self._ticked = self._ticked, monotonic()
        if self.is_current:
            self.cursor.advance(min(self._ticked - before, 1) * SPEEDS[self._speed])
            self._play(not self.cursor.at_end)

    def _play(self, playing: bool) -> None:
        if playing != self._playing:
            self._playing, self._ticked = playing, monotonic()
            (self._timer.resume if playing else self._timer.pause)()
        self.sync()

    def _go_to(self, step: int) -> None:
        self.cursor.go_to(step)
        for column in self.columns.columns:
            column.transcript.follow()
        self._play(False)

    def landed(self) -> None:
        self.action_to_end()

    def on_track_sought(self, message: Track.Sought) -> None:
        self._go_to(message.step)

    def action_play(self) -> None:
        if self.cursor.at_end:
            self._go_to(0)
        self._play(not self._playing)

    def action_step(self, direction: int) -> None:
        self._go_to(self.cursor.step + direction)

    def action_to_start(self) -> None:
        self._go_to(0)

    def action_to_end(self) -> None:
        self._go_to(self.cursor.last)

    def action_parting(self) -> None:
        self._go_to(self.cursor.parting or self.cursor.last)

    def action_speed(self, change: int) -> None:
        self._speed = min(max(self._speed + change, 0), len(SPEEDS) - 1)
        self.sync()
