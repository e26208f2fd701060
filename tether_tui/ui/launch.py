"""Open a screen, and block until the person quits."""

import asyncio
import gc
import signal
import sys
from collections.abc import Callable, Sequence
from typing import Any

import textual.screen
from textual.screen import Screen

from tether_tui.core.events import Event
from tether_tui.core.feed import Feed
from tether_tui.ui.app import TetherApp
from tether_tui.ui.driver import TerminalClosed
from tether_tui.ui.foreground import Foreground


def show_live(feed: Feed, *, owned: bool = True) -> Feed:
    """An `owned` feed runs in this process, and quitting asks whether to abort it.

    Returns the last feed that was shown, which may be a fork of this one.
    """
    from tether_tui.ui.screens.live import LiveScreen

    return show(lambda: LiveScreen(feed, owned=owned)).shown_feed or feed


def show_replay(events: Sequence[Event]) -> None:
    from tether_tui.ui.screens.replay import ReplayScreen

    show(lambda: ReplayScreen(events))


def show(screen: Callable[[], Screen[Any]]) -> TetherApp:
    _tune()
    foreground = Foreground()
    app = TetherApp(screen, foreground)
    asyncio.run(_serve(app, foreground))
    if app.return_code:
        raise SystemExit(app.return_code)
    for player in app.players:
        if player.error and player.feed is app.shown_feed:
            raise player.error
    return app


def _tune() -> None:
    """Each of these was a measured part of the wait between a key and its frame."""
    # The collector would walk the modules and the log again and again, each time for longer than a frame.
    gc.freeze()
    gc.set_threshold(5_000, 20, 100)
    # Streams are paced by their followers, so Textual's own pause between frames would only delay keys.
    textual.screen.UPDATE_PERIOD = 1 / 1000  # type: ignore[misc]
    # A key passes through the driver's two threads, each of which waits this long for a busy interpreter.
    sys.setswitchinterval(0.0005)


async def _serve(app: TetherApp, foreground: Foreground) -> None:
    loop = asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, app.call_later, app.abort_and_exit)
    foreground.on_hang_up(lambda: app.post_message(TerminalClosed()))

    try:
        await app.run_async()
    finally:
        await app.stop_feeds()
