"""Tables of untrusted text, as aligned columns, Markdown and CSV."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rich.cells import cell_len

from tether_tui.core.text import one_line, printable

_LONGEST_CELL = 200
_MARKDOWN = re.compile(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])")
# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
_NOT_TEXT = re.compile(
    r"\s*[=+\-@]|[\d\s.,:/%$-]*\d[\d\s.,:/%-]*(e[+-]?\d+)?$|(true|false)$"
    r"|(\d+[-/ ]?)?(jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec)([-/ ]?\d+)+$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1
    """How many columns, from the left, hold words. The others hold numbers, and are right-aligned."""

    def _cells(self) -> list[list[str]]:
        return [[one_line(cell, _LONGEST_CELL) for cell in row] for row in (self.header, *self.rows)]

    def text(self) -> list[str]:
        rows = self._cells()
        widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

        def padded(column: int, cell: str) -> str:
            space = " " * (widths[column] - cell_len(cell))
            return cell + space if column < self.labels else space + cell

        return ["  ".join(padded(*each) for each in enumerate(row)).rstrip() for row in rows]

    def markdown(self) -> list[str]:
        header, *rows = ([markdown_text(cell) for cell in row] for row in self._cells())
        rule = ["---" if column < self.labels else "---:" for column in range(len(header))]
        return [f"| {' | '.join(row)} |" for row in (header, rule, *rows)]


def markdown_text(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", text)


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    """Numbers stay numbers. Text that a spreadsheet would take for anything else gets an apostrophe."""
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows([_csv_cell(cell) for cell in row] for row in rows)
    return out.getvalue()


def _csv_cell(cell: object) -> object:
    if isinstance(cell, bool):
        return int(cell)
    if not isinstance(cell, str):
        return cell
    text = " ".join(printable(cell).split())
    return f"'{text}" if _NOT_TEXT.match(text[:_LONGEST_CELL]) else text
