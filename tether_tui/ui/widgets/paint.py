"""The base of the widgets that draw `render`'s lines."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby, zip_longest

from rich.segment import Segment
from rich.style import Style
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from tether_tui.render.lines import BLANK, Line, pad, width_of
from tether_tui.ui.app import app_of


class Painter(Widget):
    _base: Style | None = None
    """`rich_style`, which Textual works out anew from every ancestor each time."""

    def strip(self, line: Line, width: int) -> Strip:
        base = self._base = self._base or self.rich_style
        style_of = app_of(self).palette.style
        segments = [Segment(text, base + style_of(roles)) for text, roles in pad(line, width) if text]
        return Strip(segments, max(width_of(line), width)).crop(0, width)

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._base = None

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
    """A few lines, as high as they are many. With none, it takes no room."""

    DEFAULT_CSS = "Lines { height: auto; }"
    ALLOW_SELECT = False

    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self._source: Callable[[int], Sequence[Line]] = lambda _: ()
        self._rows: Sequence[Line] = ()

    def show(self, source: Callable[[int], Sequence[Line]]) -> None:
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
