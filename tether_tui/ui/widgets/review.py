"""The review screen's two panes: the hunks, with a cursor, and the list of files."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import partial

from textual import events
from textual.binding import Binding

from tether_tui.report.session.review import Piece, Review, file_row, piece_body, piece_heading
from tether_tui.report.text.document import Block, Blocks
from tether_tui.report.text.lines import Line
from tether_tui.report.text.viewport import Place
from tether_tui.ui.widgets.pager import Pager


class HunkPager(Pager):
    """The cursor is always on a hunk that is in view, so a key never decides one that cannot be seen."""

    BINDINGS = [Binding("up,k", "hunk(-1)", show=False), Binding("down,j", "hunk(1)", show=False)]

    def __init__(self, on_move: Callable[[], None]) -> None:
        super().__init__(title="Hunks")
        self._on_move = on_move
        self._split = False
        self._chosen = 0
        self._owners: list[int] = []
        """For each block, the index of its piece."""

    @property
    def piece(self) -> Piece:
        return self._review.pieces[self._chosen]

    def show(self, review: Review) -> None:
        self._review, self._owners = review, []
        blocks: list[Block] = []
        for index, piece in enumerate(review.pieces):
            own: list[Block] = [
                partial(self._heading, piece),
                *piece_body(piece, review.state, split=self._split),
            ]
            blocks += own
            self._owners += [index] * len(own)
        self.viewport.document = Blocks(blocks, cached=False)
        self._go_to(min(self._chosen, len(review.pieces) - 1))

    def _heading(self, piece: Piece, width: int) -> list[Line]:
        return piece_heading(piece, piece is self.piece, width)

    def toggle_split(self) -> None:
        self._split = not self._split
        self.show(self._review)

    def choose(self, piece: Piece) -> None:
        self._go_to(self._review.pieces.index(piece))

    def choose_next(self) -> None:
        self._go_to(min(self._chosen + 1, self._owners[-1]))

    def _go_to(self, index: int) -> None:
        self._chosen = index
        if not (self._sees_edge(-1) and self._sees_edge(1)):
            self.viewport.go_to(Place(self._owners.index(index)))
        self._on_move()

    def _sees_edge(self, direction: int) -> bool:
        """Whether the first or the last row of the chosen hunk is in view."""
        edge = bisect_left(self._owners, self._chosen + (direction > 0)) - (direction > 0)
        return any(place == Place(edge) for place, _ in self.rows)

    def action_hunk(self, direction: int) -> None:
        """A hunk that is taller than the pane is scrolled through first."""
        if not self._sees_edge(direction):
            self.action_move(direction * max(self.size.height // 2, 1))
        elif 0 <= self._chosen + direction <= self._owners[-1]:
            self._go_to(self._chosen + direction)

    def action_move(self, distance: int) -> None:
        super().action_move(distance)
        self._stay_in_view(self._chosen)

    def action_jump(self, share: float) -> None:
        super().action_jump(share)
        self._stay_in_view(int(share * self._owners[-1]))

    def _stay_in_view(self, wanted: int) -> None:
        # A hunk's last block is the blank line after it, which does not count as seeing it.
        seen = [self._owners[place.block] for place, line in self.rows if line] or [wanted]
        self._chosen = min(max(wanted, seen[0]), seen[-1])
        self._on_move()

    def on_click(self, event: events.Click) -> None:
        if row := self.row_at(event):
            self._chosen = self._owners[row[0].block]
            self._on_move()


class FileList(Pager, can_focus=False):
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__(title="Files")
        self.chosen = 0

    def show(self, files: Sequence[Sequence[Piece]], piece: Piece) -> None:
        self.chosen = next(index for index, pieces in enumerate(files) if piece in pieces)
        rows = (partial(file_row, pieces, piece in pieces) for pieces in files)
        top = self.viewport.top.block
        self.viewport.top = Place(max(min(top, self.chosen), self.chosen - max(self.size.height, 1) + 1))
        self.set_document(Blocks(rows), keep_place=True)

    async def on_click(self, event: events.Click) -> None:
        if row := self.row_at(event):
            await self.run_action(f"screen.open_file({row[0].block})")
