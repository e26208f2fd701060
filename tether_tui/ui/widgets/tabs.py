"""A row of tabs whose labels can change with every frame."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual import events
from textual.message import Message

from tether_tui.render.text.lines import BLANK, Line, join, spread, underlay, width_of
from tether_tui.ui.widgets.paint import Lines


class TabRow(Lines):
    @dataclass
    class Chosen(Message):
        index: int

    _tabs: Sequence[Line] = ()

    def show_tabs(self, labels: Sequence[Line], active: int, aside: Line = BLANK) -> None:
        self._tabs = [
            underlay((("▸", ""), *label, (" ", "")), "tab")
            if index == active
            else underlay(((" ", ""), *label, (" ", "")), "muted")
            for index, label in enumerate(labels)
        ]
        self.show(lambda width: [spread(join(self._tabs, (" ", "")), aside, width)])

    def on_click(self, event: events.Click) -> None:
        edge = self.gutter.left
        for index, tab in enumerate(self._tabs):
            edge += width_of(tab) + 1
            if event.x < edge:
                self.post_message(self.Chosen(index))
                return
