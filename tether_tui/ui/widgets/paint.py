"""The base of the widgets that draw `render`'s lines."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import groupby, zip_longest

from rich.segment import Segment
from rich.style import Style
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from tether_tui.report.text.document import NOTHING, Block
from tether_tui.report.text.lines import BLANK, Line, Span, fit, pad, prose, width_of
from tether_tui.ui.host import app_of


class Painter(Widget):
    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        self._role_styles: dict[str, Style] = {}
        """Cached, because Textual computes `rich_style` from every ancestor on each call."""
        super().__init__(id=id, classes=classes)

    def strip(self, line: Line, width: int, end: Span = ("", "")) -> Strip:
        """`line`, filled out or cut to `width` cells, the last of which are `end`'s."""
        room = width - len(end[0])
        spare = room - width_of(line)
        spans = (*line, (" " * spare, ""), end) if spare >= 0 else (*pad(fit(line, room), room), end)
        return Strip([Segment(text, self._style(roles)) for text, roles in spans if text], width)

    def _style(self, roles: str) -> Style:
        if roles not in self._role_styles:
            self._role_styles[roles] = self.rich_style + app_of(self).palette.style(roles)
        return self._role_styles[roles]

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._role_styles.clear()

    def refresh_changed(self, before: Iterable[object], after: Iterable[object]) -> None:
        """Repaint only the rows that differ, which is what keeps a stream cheap and free of flicker."""
        regions, y = [], 0
        for changed, run in groupby(old != new for old, new in zip_longest(before, after)):
            height = sum(1 for _ in run)
            regions += [Region(0, y, self.size.width, height)] if changed else []
            y += height
        if regions:
            self.refresh(*regions)


class Lines(Painter):
    """A few lines. Its height is their number, so with none it takes no room."""

    DEFAULT_CSS = "Lines { height: auto; }"
    ALLOW_SELECT = False

    def __init__(self, source: Block = NOTHING, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._source = source
        self._rows: Sequence[Line] = ()

    def show(self, source: Block) -> None:
        """`source` gives the lines at a width, and is asked again when the width changes."""
        self._source = source
        before, self._rows = self._rows, source(self.size.width or self.app.size.width)
        if len(before) == len(self._rows):
            self.refresh_changed(before, self._rows)
        else:
            self.refresh(layout=True)

    def on_resize(self) -> None:
        self.show(self._source)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        self._rows = self._source(width)
        return len(self._rows)

    def render_line(self, y: int) -> Strip:
        return self.strip(self._rows[y] if y < len(self._rows) else BLANK, self.size.width)


def paragraph(text: str, roles: str = "") -> Lines:
    return Lines(partial(prose, text, roles=roles))
