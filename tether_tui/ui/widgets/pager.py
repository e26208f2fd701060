"""A scrolling view of a document of any size, with selection."""

from itertools import groupby, islice, takewhile

from textual import events
from textual.binding import Binding
from textual.cache import LRUCache
from textual.geometry import Offset, Region, Size
from textual.selection import Selection
from textual.strip import Strip

from tether_tui.report.text.document import Blocks, Document
from tether_tui.report.text.lines import BLANK, Line, overlay, text_of
from tether_tui.report.text.viewport import Place, Row, Viewport
from tether_tui.ui.keys import PAGE_KEYS
from tether_tui.ui.widgets.paint import Painter

# Textual's selections count rows from the top, which a pager never does. A place stands in for that count.
_BLOCK_ROWS = 1 << 20
_MOST_SELECTED_ROWS = 20_000
_BAR_WIDTH = 2
_THUMB, _TRACK = (" ▐", "faint"), ("  ", "")


class Pager(Painter, can_focus=True):
    """With a `title`, even an empty one, it has a frame."""

    DEFAULT_CSS = """
    Pager {
        height: 1fr;
        &.pane {
            border: round $faint;
            border-title-color: $muted;
            border-subtitle-color: $muted;
            padding-left: 1;
        }
        &.pane:focus {
            border: round $primary;
            border-title-color: $primary;
            border-title-style: bold;
        }
        &.pane:focus:nocolor { border: heavy $primary; }
    }
    """
    BINDINGS = [
        Binding("up,k", "move(-1)", show=False),
        Binding("down,j", "move(1)", show=False),
        *PAGE_KEYS,
        Binding("home,g", "jump(0)", show=False),
        Binding("end,G", "jump(1)", show=False),
    ]
    FOLLOWS = False

    def __init__(self, document: Document | None = None, *, title: str | None = None) -> None:
        super().__init__(classes=None if title is None else "pane")
        self.border_title = title
        self.viewport = Viewport(Blocks() if document is None else document, follows=self.FOLLOWS)
        self.rows: list[Row] = []
        self._painted: list[tuple[Line, bool]] = []
        self._strips: LRUCache[object, Strip] = LRUCache(160)
        self._drawn_size = Size()
        self._painting = self._dragging = False

    def set_document(self, document: Document, *, keep_place: bool = False) -> None:
        self.viewport.document = document
        if not keep_place:
            self.viewport.top = Place(0)
        self.redraw()

    def redraw(self) -> None:
        """Call after the document has changed."""
        viewport, (width, height) = self.viewport, self.size if self.is_attached else Size()
        if width <= _BAR_WIDTH:
            self._drawn_size = Size()  # It is hidden, and draws when it is next painted.
            return
        if self.size != self._drawn_size:
            self._drawn_size = self.size
            self._strips.clear()
        viewport.width, viewport.height = width - _BAR_WIDTH, height
        self.rows = viewport.rows()
        thumb = viewport.thumb(self.rows)
        before = self._painted
        self._painted = [
            (self.decorate(place, line), y in thumb) for y, (place, line) in enumerate(self.rows)
        ]
        self.refresh_changed(before, self._painted)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        self.viewport.width = max(width - _BAR_WIDTH, 1)
        return sum(1 for _ in islice(self.viewport.rows_from(Place(0)), viewport.height))

    def decorate(self, place: Place, line: Line) -> Line:
        """A line as it is painted. Subclasses add their own highlights."""
        if (selection := self.text_selection) and (selected := selection.get_span(_row_number(place))):
            start, end = selected
            return overlay(line, [(start, len(text_of(line)) if end < 0 else end)], "selection")
        return line

    def render_lines(self, crop: Region) -> list[Strip]:
        """Textual caches rows by their place on the screen, so each scroll redraws them all. This caches
        them by their content, frame included, so a scroll draws only the new ones."""
        if self.size != self._drawn_size:
            self.redraw()
        top, titles = self.gutter.top, (self.border_title, self.border_subtitle)
        keys = {
            y: (
                self._painted[y - top] if 0 <= y - top < len(self._painted) else (y, titles),
                crop.column_span,
            )
            for y in crop.line_range
        }
        strips = {y: self._strips.get(key) for y, key in keys.items()}
        for missing, run in groupby(keys, key=lambda y: strips[y] is None):
            if missing:
                heights = list(run)
                self._painting = True
                made = super().render_lines(Region(crop.x, heights[0], crop.width, len(heights)))
                self._painting = False
                for y, strip in zip(heights, made, strict=True):
                    strips[y] = self._strips[keys[y]] = strip
        return [strip for strip in strips.values() if strip is not None]

    def render_line(self, y: int) -> Strip:
        if y >= len(self._painted):
            return self.strip(BLANK, self.size.width)
        line, thumb = self._painted[y]
        if self._painting:
            return self.strip(line, self.size.width, _THUMB if thumb else _TRACK)
        # Otherwise Textual is asking what is under the mouse. Offsets would double the cost of painting.
        return self.strip(line, self.size.width).apply_offsets(0, _row_number(self.rows[y][0]))

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._strips.clear()

    def selection_updated(self, selection: Selection | None) -> None:
        self.redraw()

    def get_selection(self, selection: Selection) -> tuple[str, str] | None:
        first = Place(*divmod((selection.start or Offset()).y, _BLOCK_ROWS))
        rows = islice(self.viewport.rows_from(first), _MOST_SELECTED_ROWS)
        spans = ((selection.get_span(_row_number(place)), text_of(line)) for place, line in rows)
        parts = [
            text[span[0] : None if span[1] < 0 else span[1]].rstrip()
            for span, text in takewhile(lambda row: row[0], spans)
            if span
        ]
        return "\n".join(parts), "\n"

    def row_at(self, event: events.MouseEvent) -> Row | None:
        offset = event.get_content_offset(self)
        if offset is None or offset.y >= len(self.rows) or offset.x >= self.viewport.width:
            return None
        return self.rows[offset.y]

    def action_move(self, distance: int) -> None:
        self.viewport.scroll(distance)
        self.redraw()

    def action_page(self, direction: int) -> None:
        self.action_move(direction * max(self.size.height - 2, 1))

    def action_jump(self, share: float) -> None:
        self.viewport.go_to(self.viewport.place_at(share))
        self.redraw()

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        event.stop()
        self.action_move(-3)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        event.stop()
        self.action_move(3)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        offset = event.get_content_offset(self)
        if offset and offset.x >= self.viewport.width:
            self._dragging = True
            self.screen.clear_selection()
            self.capture_mouse()
            self._drag(event)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self._dragging:
            self._drag(event)

    def on_mouse_up(self) -> None:
        if self._dragging:
            self._dragging = False
            self.release_mouse()

    def _drag(self, event: events.MouseEvent) -> None:
        self.action_jump(event.get_content_offset_capture(self).y / max(self.size.height - 1, 1))


def _row_number(place: Place) -> int:
    return place.block * _BLOCK_ROWS + place.offset
