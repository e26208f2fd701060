"""A row of tabs whose labels can change with every frame."""

from collections.abc import Callable, Sequence

from textual import events

from tether_tui.report.text.lines import BLANK, Line, join, part_at, spread, underlay
from tether_tui.ui.widgets.paint import Lines


class TabRow(Lines):
    def __init__(self, on_choose: Callable[[int], None]) -> None:
        super().__init__()
        self._on_choose = on_choose
        self._tabs: Sequence[Line] = ()

    def show_tabs(self, labels: Sequence[Line], active: int, aside: Line = BLANK) -> None:
        self._tabs = [
            underlay((("▸", ""), *label, (" ", "")), "tab")
            if index == active
            else underlay(((" ", ""), *label, (" ", "")), "muted")
            for index, label in enumerate(labels)
        ]
        self.show(lambda width: [spread(join(self._tabs, (" ", "")), aside, width)])

    def on_click(self, event: events.Click) -> None:
        if (index := part_at(self._tabs, 1, event.x - self.gutter.left)) is not None:
            self._on_choose(index)
