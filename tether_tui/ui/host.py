"""What screens, dialogs and widgets may ask of the app. It imports none of them."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import cast

from textual.app import App
from textual.dom import DOMNode
from textual.message import Message
from textual.worker import Worker

from tether_tui.core.errors import TetherError
from tether_tui.core.events import Event
from tether_tui.core.feed import Feed
from tether_tui.core.result import Result
from tether_tui.core.state import fold, fold_all
from tether_tui.core.text import clip, plural, printable
from tether_tui.core.timeline import Timeline
from tether_tui.report.terminal import notification, session_title, window_title
from tether_tui.session.notify import Notice, notice_of
from tether_tui.ui.feeds import Player
from tether_tui.ui.themes import Palette

BATCHES = "batches"
"""The group of the workers that start sessions one after another, for an eval or a comparison."""
_MOST_COPIED = 500_000
"""Terminals drop a much longer sequence, or hang on it."""


@dataclass
class OpenSession(Message):
    """Asks for the live screen of `feed`, on top of the present screen or in its place."""

    feed: Feed
    owned: bool = True
    replace: bool = False


@dataclass
class OpenTrace(Message):
    timeline: Timeline
    step: int


class Host(App[None]):
    palette: Palette
    players: tuple[Player, ...] = ()
    shown_feed: Feed | None = None
    _last_notice: Notice | None = None
    _terminal_title = ""

    def say(self, text: str) -> None:
        """Show a short-lived message in place of the last. `text` is never taken as markup."""
        self.clear_notifications()
        self.notify(printable(clip(text, 600)), markup=False)

    def complain(self, error: Exception) -> None:
        self.notify(printable(clip(str(error), 600)), severity="error", timeout=12, markup=False)

    @contextmanager
    def showing_errors(self) -> Iterator[None]:
        try:
            yield
        except (TetherError, OSError) as error:
            self.complain(error)

    def copy(self, text: str) -> None:
        """The terminal does the copying (OSC 52), so it works over SSH."""
        self.copy_to_clipboard(printable(text[:_MOST_COPIED]))
        part = f"the first {_MOST_COPIED:,} of " if len(text) > _MOST_COPIED else ""
        self.say(f"Copied {part}{plural(len(text), 'character')}.")

    def announce(self, result: Result) -> None:
        """Have the terminal notify the user, if the session needs them or has ended."""
        notice = notice_of(result)
        if notice and notice != self._last_notice and result.status != "aborted":
            self._write_to_terminal(notification(notice, os.environ))
        self._last_notice = notice

    def set_terminal_title(self, text: str) -> None:
        if text != self._terminal_title:
            self._terminal_title = text
            self._write_to_terminal(window_title(text))

    def _write_to_terminal(self, sequence: str) -> None:
        if self._driver and not self.is_headless:
            self._driver.write(sequence)

    def play(self, feed: Feed, *, owned: bool = True) -> Player:
        """Play `feed`, unless it already is. It outlives the screen that asked, and stops with the app."""
        player = next((player for player in self.players if player.feed is feed), None)
        if player is None:
            player = Player(self, feed, owned, self.complain)
            self.players += (player,)
            self._keep_user_posted(feed)
        return player

    def _keep_user_posted(self, feed: Feed) -> None:
        state = fold_all(feed.events)

        def follow(event: Event) -> None:
            nonlocal state
            before = state
            state = fold(state, event)
            if (state.waiting, state.status) != (before.waiting, before.status):
                self.announce(Result.of(state, ""))
                show_title()

        def show_title() -> None:
            if feed is self.shown_feed:
                self.set_terminal_title(session_title(Result.of(state, "")))

        show_title()
        feed.subscribe(follow)

    @property
    def batches(self) -> list[Worker[object]]:
        return [worker for worker in self.workers if worker.group == BATCHES and not worker.is_finished]

    @property
    def own_players(self) -> list[Player]:
        """Those whose sessions are still at work in this process."""
        return [player for player in self.players if player.owned and not player.ended]

    async def released(self, id: str) -> None:
        """Wait until this process no longer holds the lock of a session that has ended."""
        await asyncio.gather(*(player.wait() for player in self.players if player.feed.id == id))

    async def stop_feeds(self) -> None:
        await asyncio.gather(*(player.stop() for player in self.players))

    async def abort_and_exit(self) -> None:
        await self.stop_feeds()
        self.exit()

    @property
    def can_go_back(self) -> bool:
        return len(self.screen_stack) > 2

    async def action_back(self) -> None:
        """Leave the screen; leaving the first one quits."""
        if self.can_go_back:
            self.pop_screen()
        else:
            await self.action_quit()


def app_of(node: DOMNode) -> Host:
    return cast(Host, node.app)
