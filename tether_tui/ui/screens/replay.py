"""Replay: a log played back and scrubbed through. It needs no project and no server, and runs nothing."""

from collections.abc import Sequence
from functools import partial

from textual.app import ComposeResult

from tether_tui.core.events import Event
from tether_tui.core.timeline import Timeline
from tether_tui.report.session.playback import Playback
from tether_tui.report.session.status import status_line
from tether_tui.report.session.timeline import LEGEND, Ruler
from tether_tui.report.text.figures import clock
from tether_tui.report.text.lines import Line, join, spread
from tether_tui.ui.keys import EXPORT, FORK, HELP, LEAVE, NEXT_PANE, SPLIT_DIFF, TRACE, bind_hidden
from tether_tui.ui.pacer import FRAME
from tether_tui.ui.screens.base import FASTER, PLAYBACK_KEYS, PlaybackScreen
from tether_tui.ui.screens.session import SessionScreen
from tether_tui.ui.widgets.controls import SeekBar
from tether_tui.ui.widgets.keybar import KeyBar
from tether_tui.ui.widgets.paint import Lines

_FOLDED_PER_FRAME = 2000


class ReplayScreen(SessionScreen, PlaybackScreen):
    """Plays from the start, unless it opens `at_end`, as a trace with no times always does."""

    AUTO_FOCUS = "Transcript"
    DEFAULT_CSS = "ReplayScreen #transport { padding: 0 2; }"
    BINDINGS = [
        *PLAYBACK_KEYS,
        bind_hidden("event_back", "shift+left,comma", "Event back", "Go back one event", action="event(-1)"),
        bind_hidden("event_on", "shift+right,full_stop", "Event on", "Go on one event", action="event(1)"),
        *(FASTER, TRACE, FORK, EXPORT, NEXT_PANE, SPLIT_DIFF, HELP, LEAVE),
    ]
    cursor: Playback

    def __init__(self, events: Sequence[Event], *, at_end: bool = False) -> None:
        super().__init__(Timeline(events))
        self.cursor = Playback(self.timeline)
        if at_end or not self.cursor.timed:
            self.cursor.go_to(len(self.timeline))
        self.cursor.playing = not self.cursor.at_end
        self._status, self._transport = Lines(id="status"), Lines(id="transport")
        self._ruler = Ruler(self.timeline)
        self._bar = SeekBar(self._ruler.position_at)

    def compose(self) -> ComposeResult:
        yield from (*super().compose(), self._status, self._bar, self._transport, KeyBar())

    def on_mount(self) -> None:
        self.call_after_refresh(self._fold_ahead, 0)

    def _fold_ahead(self, position: int) -> None:
        """Make the checkpoints between frames, so that the first far seek is as quick as any other."""
        self.timeline.state_at(min(position, len(self.timeline)))
        if position < len(self.timeline):
            self.set_timer(FRAME / 5, partial(self._fold_ahead, position + _FOLDED_PER_FRAME))

    def sync(self) -> None:
        position, now = self.cursor.position, self.cursor.now
        self.show(position, self.timeline.state_at(position), now)
        self._status.show(partial(status_line, self.state, now))
        self._bar.show(partial(self._ruler.lines, position))
        self._transport.show(self._transport_line)

    def _transport_line(self, width: int) -> list[Line]:
        cursor = self.cursor
        mode = "▶ Replaying" if cursor.playing else "■ End of replay" if cursor.at_end else "‖ Replay paused"
        time = f"{clock(cursor.now)} of {clock(self.timeline.seconds)}" if cursor.timed else "no times"
        left = join([((mode, "accent bold"),), ((f"{cursor.speed}×", ""),), ((time, "muted"),)])
        return [spread(left, LEGEND, width)]

    def action_event(self, direction: int) -> None:
        self.action_seek(self.cursor.position + direction)

    def action_fork(self) -> None:
        self.cursor.playing = False
        super().action_fork()
