"""Replay: a log played back and scrubbed through. It needs no project and no server, and runs nothing."""

from collections.abc import Sequence
from functools import partial
from time import monotonic

from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import Screen

from tether_tui.core.events import Event
from tether_tui.core.timeline import Timeline
from tether_tui.render.session.playback import Playback
from tether_tui.render.session.status import status_line
from tether_tui.render.session.timeline import LEGEND
from tether_tui.render.text.figures import clock
from tether_tui.render.text.lines import Line, join, spread
from tether_tui.ui.app import HELP, LEAVE
from tether_tui.ui.forking import FORK, ask_fork
from tether_tui.ui.keys import bind
from tether_tui.ui.live_actions import TRACE
from tether_tui.ui.pacer import FRAME
from tether_tui.ui.widgets.keybar import KeyBar
from tether_tui.ui.widgets.paint import Lines
from tether_tui.ui.widgets.session import NEXT_PANE, SPLIT_DIFF, STEP_KEYS, SessionView
from tether_tui.ui.widgets.timeline import TimelineBar
from tether_tui.ui.widgets.transcript import Transcript

_FOLDED_PER_FRAME = 2000


class ReplayScreen(Screen[None]):
    """Plays from the start, unless it opens `at_end`, as a trace with no times always does."""

    DEFAULT_CSS = "ReplayScreen { #status, #transport { padding: 0 2; } }"
    AUTO_FOCUS = "Transcript"
    BINDINGS = [
        bind("play", "space", "Play", "Play or pause"),
        *STEP_KEYS,
        bind(
            "event_back",
            "shift+left,comma",
            "Event back",
            "Go back one event",
            action="event(-1)",
            show=False,
        ),
        bind(
            "event_on", "shift+right,full_stop", "Event on", "Go on one event", action="event(1)", show=False
        ),
        bind("to_start", "home", "Start", "Go to the start", priority=True, show=False),
        bind("to_end", "end", "End", "Go to the end", priority=True, show=False),
        bind("faster", "plus,equals_sign", "Faster", "Play faster", action="speed(1)"),
        bind("slower", "minus", "Slower", "Play slower", action="speed(-1)", show=False),
        TRACE,
        FORK,
        NEXT_PANE,
        SPLIT_DIFF,
        HELP,
        LEAVE,
        Binding("escape", "app.back", show=False),
    ]

    def __init__(self, events: Sequence[Event], *, at_end: bool = False) -> None:
        super().__init__()
        self._timeline = Timeline(events)
        self.playback = Playback(self._timeline)
        if at_end or not self.playback.timed:
            self.playback.seek(len(self._timeline))
        self.playback.playing = not self.playback.at_end
        self.view = SessionView(self._timeline)
        self._status, self._transport = Lines(id="status"), Lines(id="transport")
        self._bar = TimelineBar(self._timeline)
        self._ticked = monotonic()

    def compose(self) -> ComposeResult:
        yield from (self.view, self._status, self._bar, self._transport)
        yield KeyBar()

    def on_mount(self) -> None:
        self.sync()
        self.set_interval(FRAME, self._tick)
        self.call_after_refresh(self._fold_ahead, 0)

    def _fold_ahead(self, position: int) -> None:
        """Make the checkpoints between frames, so that the first far seek is as quick as any other."""
        self._timeline.state_at(min(position, len(self._timeline)))
        if position < len(self._timeline):
            self.set_timer(FRAME / 5, partial(self._fold_ahead, position + _FOLDED_PER_FRAME))

    def _tick(self) -> None:
        before, self._ticked = self._ticked, monotonic()
        if self.playback.playing and self.is_active:
            self.playback.advance(self._ticked - before)
            self.sync()

    def sync(self) -> None:
        position, now = self.playback.position, self.playback.now
        state = self._timeline.state_at(position)
        self.view.show(position, state, now)
        self._status.show(partial(status_line, state, now))
        self._bar.show_position(position)
        self._transport.show(self._transport_line)

    def _transport_line(self, width: int) -> list[Line]:
        playback = self.playback
        mode = (
            "▶ Replaying" if playback.playing else "■ End of replay" if playback.at_end else "‖ Replay paused"
        )
        time = f"{clock(playback.now)} of {clock(self._timeline.seconds)}" if playback.timed else "no times"
        left = join([((mode, "accent bold"),), ((f"{playback.speed}×", ""),), ((time, "muted"),)])
        return [spread(left, LEGEND, width)]

    def _moved(self) -> None:
        self.playback.playing = False
        self.view.transcript.follow()
        self.sync()

    def seek(self, position: int) -> None:
        self.playback.seek(position)
        self._moved()

    def on_timeline_bar_sought(self, message: TimelineBar.Sought) -> None:
        self.seek(message.position)

    def action_step(self, direction: int) -> None:
        self.playback.step(direction)
        self._moved()

    def action_event(self, direction: int) -> None:
        self.seek(self.playback.position + direction)

    def action_to_start(self) -> None:
        self.seek(0)

    def action_to_end(self) -> None:
        self.seek(len(self._timeline))

    def action_play(self) -> None:
        self.playback.toggle()
        self.sync()

    def action_speed(self, direction: int) -> None:
        self.playback.change_speed(direction)
        self.sync()

    def action_next_pane(self) -> None:
        self.view.next_pane()

    def action_split_diff(self) -> None:
        self.view.patch.toggle_split()

    def action_fork(self) -> None:
        self.playback.playing = False
        ask_fork(self, self._timeline, self.view.transcript.step)

    def on_transcript_step_opened(self, message: Transcript.StepOpened) -> None:
        self.action_trace(message.step)

    def action_trace(self, step: int | None = None) -> None:
        from tether_tui.ui.screens.trace import TraceScreen

        self.app.push_screen(TraceScreen(self._timeline, self.view.transcript.step if step is None else step))
