"""The limit on how many sessions work at once."""

from tether_tui.config.queues import Ticket, is_full
from tether_tui.config.user import load_config
from tether_tui.core import events as ev
from tether_tui.session.after import until_landed
from tether_tui.session.journal import Journal
from tether_tui.session.store import is_running

_QUEUE = "sessions"


class Slot:
    """A session's leave to work. It gives that up while it waits for a person, who may be away for hours."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._ticket: Ticket | None = None
        self._limit = load_config().max_sessions
        # An eval or a comparison has its own number of sessions, and must run them side by side.
        self._exempt = journal.state.job.group is not None

    def log_if_queued(self) -> None:
        """For a result that is printed before the session's own process has looked at the queue."""
        unfinished = [id for id in self._journal.state.settings.after if is_running(id)]
        if unfinished:
            self._journal.emit(ev.Queued(until_landed(unfinished[0])))
        elif not self._exempt and is_full(_QUEUE, self._limit):
            self._log_queued()

    async def take(self) -> None:
        if self._exempt:
            return
        if self._ticket is None:
            self._ticket = Ticket(_QUEUE, self._journal.id)

        try:
            await self._ticket.wait(self._limit, lambda _: self._log_queued())
        finally:
            if self._journal.state.queued:
                self._journal.emit(ev.Dequeued())

    def release(self) -> None:
        if self._ticket:
            self._ticket.close()
            self._ticket = None

    def _log_queued(self) -> None:
        why = f"until another session ends or waits (max_sessions is {self._limit})"
        if self._journal.state.queued != why:
            self._journal.emit(ev.Queued(why))
