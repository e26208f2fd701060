"""The list of sessions, with a cursor. Only the rows in view are ever drawn."""

import time
from collections.abc import Sequence

from textual import events
from textual.message import Message

from tether_tui.core.result import Result
from tether_tui.render.home import session_row
from tether_tui.render.text.lines import Line, underlay
from tether_tui.render.text.viewport import Place
from tether_tui.ui.widgets.pager import Pager


class _Rows:
    """A document with one session to a block."""

    def __init__(self) -> None:
        self.sessions: Sequence[Result] = ()
        self.cursor = 0
        self.marked: list[str] = []

    def __len__(self) -> int:
        return len(self.sessions)

    def lines(self, index: int, width: int) -> list[Line]:
        session, chosen = self.sessions[index], index == self.cursor
        row = session_row(session, time.time(), width, chosen=chosen, marked=session.id in self.marked)
        return [underlay(row, "selection") if chosen else row]


class SessionList(Pager):
    ALLOW_SELECT = False

    class Moved(Message):
        pass

    def __init__(self) -> None:
        self._rows = _Rows()
        super().__init__(self._rows)

    @property
    def chosen(self) -> Result | None:
        return self._rows.sessions[self._rows.cursor] if self._rows.sessions else None

    @property
    def marked(self) -> list[str]:
        """Ids, in the order in which they were marked."""
        return self._rows.marked

    def show(self, sessions: Sequence[Result]) -> None:
        """The cursor stays on its session as others come and go, so a key never acts on the wrong one."""
        rows, chosen = self._rows, self.chosen
        ids = [session.id for session in sessions]
        cursor = ids.index(chosen.id) if chosen and chosen.id in ids else rows.cursor
        rows.sessions, rows.cursor = sessions, max(min(cursor, len(ids) - 1), 0)
        self.redraw()

    def choose(self, index: int) -> None:
        rows, top, height = self._rows, self.viewport.top.block, max(self.size.height, 1)
        rows.cursor = max(min(index, len(rows) - 1), 0)
        self.viewport.go_to(Place(max(min(top, rows.cursor), rows.cursor - height + 1)))
        self.redraw()
        self.post_message(self.Moved())

    def action_move(self, distance: int) -> None:
        self.choose(self._rows.cursor + distance)

    def action_jump(self, share: float) -> None:
        self.choose(int(share * len(self._rows)))

    async def on_click(self, event: events.Click) -> None:
        if row := self.row_at(event):
            self.choose(row[0].block)
            if event.chain == 2:
                await self.run_action("screen.open_session")
