"""The list of sessions, with a cursor. Only the rows in view are ever drawn."""

import time
from collections.abc import Callable, Sequence
from functools import partial

from textual import events

from tether_tui.core.result import Result
from tether_tui.report.home import session_row
from tether_tui.report.text.document import Blocks
from tether_tui.report.text.lines import Line, underlay
from tether_tui.report.text.viewport import Place
from tether_tui.ui.widgets.pager import Pager


class SessionList(Pager):
    ALLOW_SELECT = False

    def __init__(self, on_move: Callable[[], None]) -> None:
        super().__init__()
        self.marked: list[str] = []
        """Ids, in the order in which they were marked."""
        self._on_move = on_move
        self._sessions: Sequence[Result] = ()
        self._cursor = 0

    @property
    def chosen(self) -> Result | None:
        return self._sessions[self._cursor] if self._sessions else None

    def show(self, sessions: Sequence[Result]) -> None:
        """The cursor stays on its session as others come and go, so a key never acts on the wrong one."""
        ids, chosen = [session.id for session in sessions], self.chosen
        cursor = ids.index(chosen.id) if chosen and chosen.id in ids else self._cursor
        self._sessions, self._cursor = sessions, max(min(cursor, len(ids) - 1), 0)
        self.set_document(
            Blocks((partial(self._row, each) for each in sessions), cached=False), keep_place=True
        )

    def _row(self, session: Result, width: int) -> list[Line]:
        chosen = session is self.chosen
        row = session_row(session, time.time(), width, chosen=chosen, marked=session.id in self.marked)
        return [underlay(row, "selection") if chosen else row]

    def choose(self, index: int) -> None:
        top, height = self.viewport.top.block, max(self.size.height, 1)
        self._cursor = max(min(index, len(self._sessions) - 1), 0)
        self.viewport.go_to(Place(max(min(top, self._cursor), self._cursor - height + 1)))
        self.redraw()
        self._on_move()

    def choose_session(self, id: str) -> None:
        self.choose(next((index for index, each in enumerate(self._sessions) if each.id == id), self._cursor))

    def action_move(self, distance: int) -> None:
        self.choose(self._cursor + distance)

    def action_jump(self, share: float) -> None:
        self.choose(int(share * len(self._sessions)))

    async def on_click(self, event: events.Click) -> None:
        if row := self.row_at(event):
            self.choose(row[0].block)
            if event.chain == 2:
                await self.run_action("screen.open_session")
