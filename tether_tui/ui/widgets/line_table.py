"""A table of styled lines, with a cursor."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from rich.text import Text
from textual.coordinate import Coordinate
from textual.widgets import DataTable

from tether_tui.report.text.lines import Line, fit, width_of
from tether_tui.ui.host import app_of
from tether_tui.ui.keys import bind

_SCROLLBAR = 1
_GAP = 2


@dataclass(frozen=True)
class Sheet:
    columns: Sequence[tuple[str, int]] = ()
    """Each one's heading and width."""
    rows: Sequence[Sequence[Line]] = ()


def room_for(columns: int, width: int) -> int:
    """How much of `width` is left for the cells of that many columns."""
    return width - columns * _GAP


class LineTable(DataTable[Text]):
    DEFAULT_CSS = """
    LineTable {
        height: 1fr;
        background: $background;
        border: round $faint;
        border-title-color: $muted;
        border-subtitle-color: $muted;
        scrollbar-size: 1 1;
        & > .datatable--header, & > .datatable--fixed, &:focus > .datatable--header {
            background: $background;
            background-tint: transparent;
        }
        & > .datatable--header { color: $muted; text-style: none; }
        & > .datatable--cursor, & > .datatable--fixed-cursor { background: $panel; text-style: none; }
        &:focus {
            background-tint: transparent;
            border: round $primary;
            border-title-color: $primary;
            border-title-style: bold;
            & > .datatable--cursor, & > .datatable--fixed-cursor {
                background: $screen-selection-background;
                text-style: bold;
            }
        }
        &:nocolor > .datatable--cursor { text-style: underline; }
        &:focus:nocolor > .datatable--cursor { text-style: reverse; }
    }
    """
    BINDINGS = [
        bind("open_selected", "enter", "Open", "Open what is under the cursor", action="select_cursor")
    ]

    def __init__(
        self,
        title: str,
        *,
        cursor: Literal["cell", "row"] = "row",
        header: bool = True,
        id: str | None = None,
    ) -> None:
        super().__init__(
            cursor_type=cursor, show_header=header, cursor_foreground_priority="renderable", id=id
        )
        self.border_title = title
        self._source: Callable[[int], Sheet] = lambda _: Sheet()
        self._sheet = Sheet()

    def on_mount(self) -> None:
        self.watch(self.app, "theme", self._repaint, init=False)

    def on_resize(self) -> None:
        self.show(self._source)

    def show(self, source: Callable[[int], Sheet]) -> None:
        """`source` gives the sheet at a width. Only the cells that differ are drawn again."""
        self._source = source
        before, self._sheet = self._sheet, source((self.size.width or self.app.size.width) - _SCROLLBAR)
        if before.columns != self._sheet.columns or len(before.rows) != len(self._sheet.rows):
            self._repaint()
            return
        for y, (old, new) in enumerate(zip(before.rows, self._sheet.rows, strict=True)):
            for x, line in enumerate(new):
                if line != old[x]:
                    self.update_cell_at(Coordinate(y, x), self._text(line, x))

    def _repaint(self) -> None:
        cursor = self.cursor_coordinate
        self.clear(columns=True)
        for heading, width in self._sheet.columns:
            self.add_column(Text(heading, no_wrap=True, overflow="ellipsis"), width=width)
        self.add_rows([self._text(line, x) for x, line in enumerate(row)] for row in self._sheet.rows)
        self.move_cursor(row=cursor.row, column=cursor.column)

    def _text(self, line: Line, column: int) -> Text:
        palette, (_, width) = app_of(self).palette, self._sheet.columns[column]
        return Text.assemble(
            *((text, palette.style(roles)) for text, roles in fit(line, width)), no_wrap=True
        )


def widest(lines: Sequence[Line], least: int = 0) -> int:
    return max([least, *map(width_of, lines)])
