"""A window onto a document. Its position is a block and an offset, so what is out of view is not laid out."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from tether_tui.report.text.document import Document
from tether_tui.report.text.lines import Line


class Place(NamedTuple):
    block: int
    offset: int = 0


Row = tuple[Place, Line]


class Viewport:
    """If it `follows`, it stays at the end of a growing document until it is scrolled up."""

    def __init__(self, document: Document, *, follows: bool = False) -> None:
        self.document = document
        self.width = self.height = 0
        self.top = Place(0)
        self.following = self._follows = follows

    def rows(self) -> list[Row]:
        """What is in view. If the position no longer exists, the nearest one is used."""
        rows = [] if self.following else list(islice(self.rows_from(self.top), self.height))
        if len(rows) < self.height:
            rows = list(islice(self._rows_before(Place(len(self.document))), self.height))[::-1]
            self.following = self._follows
        self.top = rows[0][0] if rows else Place(0)
        return rows

    def scroll(self, distance: int) -> None:
        if self.following:
            self.rows()
        onward = self.rows_from(self.top) if distance > 0 else self._rows_before(self.top)
        passed = list(islice(onward, distance + 1 if distance > 0 else -distance))
        if passed:
            self.go_to(passed[-1][0])

    def go_to(self, place: Place) -> None:
        self.top = place
        self.following = self._follows and self.at_end

    @property
    def at_end(self) -> bool:
        return next(islice(self.rows_from(self.top), self.height, None), None) is None

    def thumb(self, rows: list[Row]) -> range:
        """The rows that a scroll bar's thumb covers, judged by blocks. Empty if everything is in view."""
        at_start = next(self._rows_before(self.top), None) is None
        at_end = self.following or self.at_end
        if not rows or (at_start and at_end):
            return range(0)
        start, end = self._share(rows[0][0]), self._share(rows[-1][0])
        size = max(min(round((end - start) * self.height), self.height - 2), 1)
        room = self.height - size
        first = 0 if at_start else room if at_end else min(max(round(start * self.height), 1), room - 1)
        return range(first, first + size)

    def place_at(self, share: float) -> Place:
        block, part = divmod(max(share, 0) * len(self.document), 1)
        if block >= len(self.document):
            return Place(len(self.document))
        return Place(int(block), int(part * len(self.document.lines(int(block), self.width))))

    def rows_from(self, place: Place) -> Iterator[Row]:
        for block in range(place.block, len(self.document)):
            lines = self.document.lines(block, self.width)
            for offset in range(place.offset if block == place.block else 0, len(lines)):
                yield Place(block, offset), lines[offset]

    def _rows_before(self, place: Place) -> Iterator[Row]:
        for block in range(min(place.block, len(self.document) - 1), -1, -1):
            lines = self.document.lines(block, self.width)
            end = place.offset if block == place.block else None
            for offset in reversed(range(len(lines))[:end]):
                yield Place(block, offset), lines[offset]

    def _share(self, place: Place) -> float:
        height = len(self.document.lines(place.block, self.width))
        return (place.block + place.offset / height) / len(self.document)
