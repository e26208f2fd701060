"""The timeline bar, which a click or a drag seeks along."""

from dataclasses import dataclass
from functools import partial

from textual import events
from textual.message import Message

from tether_tui.core.timeline import Timeline
from tether_tui.render.session.timeline import Ruler
from tether_tui.ui.widgets.paint import Lines


class TimelineBar(Lines):
    DEFAULT_CSS = "TimelineBar { padding: 0 2; }"

    @dataclass
    class Sought(Message):
        position: int

    def __init__(self, timeline: Timeline) -> None:
        super().__init__()
        self._ruler = Ruler(timeline)

    def show_position(self, position: int) -> None:
        self.show(partial(self._ruler.lines, position))

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self.capture_mouse()
        self._seek(event)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self.app.mouse_captured is self:
            self._seek(event)

    def on_mouse_up(self) -> None:
        self.release_mouse()

    def _seek(self, event: events.MouseEvent) -> None:
        cell = event.get_content_offset_capture(self).x
        self.post_message(self.Sought(self._ruler.position_at(cell, self.size.width)))
