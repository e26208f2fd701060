"""The sessions of one project land one at a time, so that each is judged on the result of those before."""

import hashlib
import os
from contextlib import AbstractAsyncContextManager

from tether_tui.config.queues import Ticket, turn
from tether_tui.core import events as ev
from tether_tui.session.journal import Journal


def landing_turn(journal: Journal) -> AbstractAsyncContextManager[None]:
    def tell(ahead: list[str]) -> None:
        if journal.state.verdict is None:
            journal.emit(ev.ActivityChanged("in_line", f"to land, after session {ahead[0]}"))

    return turn(_queue("landing", journal), 1, journal.id, tell)


class MendingTurn:
    """Sessions that mend at the same time would only conflict again, so they take turns too.

    This is a queue of its own: a patch that merges cleanly need not wait for a model.
    """

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._ticket: Ticket | None = None
        journal.subscribe(self._give_up_while_waiting)

    async def take(self) -> bool:
        """Whether it had to wait, in which case the project has probably changed again."""
        waited = False

        def tell(ahead: list[str]) -> None:
            nonlocal waited
            waited = True
            self._journal.emit(ev.ActivityChanged("in_line", f"to mend its patch, after session {ahead[0]}"))

        if self._ticket is None:
            self._ticket = Ticket(_queue("mending", self._journal), self._journal.id)
        await self._ticket.wait(1, tell)
        return waited

    def close(self) -> None:
        if self._ticket:
            self._ticket.close()
            self._ticket = None

    def _give_up_while_waiting(self, _: ev.Event) -> None:
        if self._journal.state.waiting:
            self.close()


def _queue(purpose: str, journal: Journal) -> str:
    project = os.fsencode(os.path.realpath(journal.state.job.project))
    return f"{purpose}-{hashlib.sha256(project).hexdigest()[:16]}"
