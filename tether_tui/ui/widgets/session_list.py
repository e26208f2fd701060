"""The home screen's list, with a cursor. Only the rows in view are ever drawn."""

import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from textual import events

from tether_tui.report.home import rows
from tether_tui.report.text.lines import BLANK, Line, Span, underlay
from tether_tui.report.text.viewport import Place
from tether_tui.session.board import Thread
from tether_tui.ui.widgets.pager import Pager


class _Rows:
    """A document with one block for each row. A group's heading is part of its first."""

    def __init__(self) -> None:
        self.threads: Sequence[Thread | None] = ()
        """None is the row for a new job."""
        self.counts: Mapping[Span, int] = {}
        self.excerpts: Mapping[str, str] = {}
        self.layout = rows.Layout()
        self.marked: list[str] = []
        self.cursor = 0

    def __len__(self) -> int:
        return len(self.threads)

    def lines(self, index: int, width: int) -> list[Line]:
        thread = self.threads[index]
        chosen = index == self.cursor
        if thread is None:
            own = [rows.new_row(width, chosen=chosen)]
        else:
            marked = thread.result.id in self.marked
            excerpt = self.excerpts.get(thread.result.id, "")
            own = rows.thread_rows(
                thread, self.layout, time.time(), width, chosen=chosen, marked=marked, excerpt=excerpt
            )

        if chosen:
            own = [underlay(line, "selection") for line in own]
        return [*self._above(index, width), *own]

    def _above(self, index: int, width: int) -> list[Line]:
        thread = self.threads[index]
        before = self.threads[index - 1] if index else None
        if thread is None or (before and rows.heading_of(before) == rows.heading_of(thread)):
            return []

        title = rows.heading_of(thread)
        heading = rows.heading(title, self.counts[title], width)
        return [BLANK, heading] if self.layout.roomy and index else [heading]


class SessionList(Pager, can_focus=False):
    ALLOW_SELECT = False

    def __init__(self, on_move: Callable[[], None]) -> None:
        self._rows = _Rows()
        super().__init__(self._rows)
        self._on_move = on_move

    @property
    def chosen(self) -> Thread | None:
        return self._rows.threads[self._rows.cursor] if self._rows.threads else None

    @property
    def marked(self) -> list[str]:
        """Ids, in the order in which they were marked."""
        return self._rows.marked

    def show(
        self, threads: Sequence[Thread | None], layout: rows.Layout, excerpts: Mapping[str, str]
    ) -> None:
        """The cursor stays on its thread as others come and go, so a key never acts on the wrong one."""
        chosen = self.chosen
        was_in_view = any(place.block == self._rows.cursor for place, _ in self.rows)

        self._rows.threads = threads
        self._rows.layout = layout
        self._rows.excerpts = excerpts
        self._rows.counts = Counter(rows.heading_of(thread) for thread in threads if thread)

        index = self._index_of(chosen.result.id) if chosen else 0
        self._put_cursor(self._rows.cursor if index is None else index)
        self.redraw()
        if was_in_view:
            self._reveal_cursor()

    def _index_of(self, id: str) -> int | None:
        """The session's own row, or else that of a follow-up to it."""
        threads = [(index, thread) for index, thread in enumerate(self._rows.threads) if thread]
        own = (index for index, thread in threads if thread.result.id == id)
        later = (index for index, thread in threads if thread.holds(id))
        index = next(own, None)
        return next(later, None) if index is None else index

    def _put_cursor(self, index: int) -> None:
        self._rows.cursor = max(min(index, len(self._rows) - 1), 0)

    def _reveal_cursor(self) -> None:
        cursor = self._rows.cursor
        if not self.rows or not self._rows.threads:
            return

        end = Place(cursor, len(self._rows.lines(cursor, self.viewport.width)) - 1)
        if Place(cursor) < self.viewport.top:
            self.viewport.go_to(Place(cursor))
        elif end > self.rows[-1][0]:
            self.viewport.go_to(end)
            self.viewport.scroll(1 - self.viewport.height)
        self.redraw()

    def choose(self, index: int) -> None:
        self._put_cursor(index)
        self._reveal_cursor()
        self._on_move()

    def choose_session(self, id: str) -> bool:
        """False if it is not in the list."""
        index = self._index_of(id)
        if index is not None:
            self.choose(index)
        return index is not None

    def move_cursor(self, distance: int) -> None:
        self.choose(self._rows.cursor + distance)

    def page_cursor(self, direction: int) -> None:
        in_view = len({place.block for place, _ in self.rows})
        self.move_cursor(direction * max(in_view - 1, 1))

    async def on_click(self, event: events.Click) -> None:
        if row := self.row_at(event):
            self.choose(row[0].block)
            if event.chain == 2:
                await self.run_action("screen.open_session")
