"""What screens, dialogs and widgets may ask of the app. It imports none of them."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import cast

from textual.app import App
from textual.dom import DOMNode
from textual.message import Message

from tether_tui.core.errors import TetherError
from tether_tui.core.feed import Feed
from tether_tui.core.text import clip, plural, printable
from tether_tui.core.timeline import Timeline
from tether_tui.ui.feeds import Player
from tether_tui.ui.themes import Palette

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

    def play(self, feed: Feed, *, owned: bool = True) -> Player:
        """Play `feed`, unless it already is. It outlives the screen that asked, and stops with the app."""
        player = next((player for player in self.players if player.feed is feed), None)
        if player is None:
            player = Player(self, feed, owned, self.complain)
            self.players += (player,)
        return player

    async def released(self, id: str) -> None:
        """Wait until this process no longer holds the lock of a session that has ended."""
        await asyncio.gather(*(player.wait() for player in self.players if player.feed.id == id))

    async def stop_feeds(self) -> None:
        await asyncio.gather(*(player.stop() for player in self.players))

    async def action_quit(self) -> None:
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
