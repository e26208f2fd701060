"""Keeps the home screen's sessions up to date, and tells the user when one needs them or ends."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from textual.screen import Screen

from tether_tui.core.result import Result
from tether_tui.session.board import Group, Thread, arrange
from tether_tui.session.index import Index
from tether_tui.session.listing import Listing
from tether_tui.ui.host import app_of

_SECONDS = 0.5
_SECONDS_WHEN_HIDDEN = 2.0


class BoardWatch:
    """It polls, since a session whose process is killed changes no file."""

    def __init__(self, screen: Screen[None], folder: str, on_change: Callable[[], None]) -> None:
        self._screen = screen
        self._folder = folder
        self._on_change = on_change
        self._index = Index()
        self._asked = asyncio.Event()
        self._listings = self._index.listings()
        self.threads: list[Thread] = []
        self.waiting: list[Thread] = []
        """Those that need the user or, when none does, those that are ready to review."""
        self._take(arrange(self._listings, folder))

    def _take(self, threads: list[Thread]) -> None:
        self.threads = threads
        needing = [thread for thread in threads if thread.group == Group.NEEDS_YOU]
        self.waiting = needing or [thread for thread in threads if thread.group == Group.TO_REVIEW]

    @property
    def sessions(self) -> list[Result]:
        return [listing.result for listing in self._listings]

    def look_now(self) -> None:
        self._asked.set()

    async def run(self) -> None:
        while True:
            with suppress(TimeoutError):
                seconds = _SECONDS if self._screen.is_current else _SECONDS_WHEN_HIDDEN
                await asyncio.wait_for(self._asked.wait(), seconds)
            self._asked.clear()

            with app_of(self._screen).showing_errors():
                await self._look()
            self._on_change()

    async def _look(self) -> None:
        listings = await asyncio.to_thread(self._index.listings)
        if listings != self._listings:
            self._take(await asyncio.to_thread(arrange, listings, self._folder))
            self._announce(listings)
            self._listings = listings

    def _announce(self, listings: list[Listing]) -> None:
        """The app itself announces the sessions that it shows live."""
        app = app_of(self._screen)
        playing = {player.feed.id for player in app.players if not player.ended}
        before = {listing.result.id: listing.result for listing in self._listings if listing.result.active}

        for listing in listings:
            now = listing.result
            earlier = before.get(now.id)
            changed = earlier and (earlier.waiting, earlier.status) != (now.waiting, now.status)
            if changed and not listing.batch and now.id not in playing:
                app.announce(now)
