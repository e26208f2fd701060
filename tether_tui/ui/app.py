"""The app: themes, keys and the sessions that are playing. Everything else belongs to a screen."""

import asyncio
import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any, cast

from textual import events
from textual.app import App, SystemCommand
from textual.dom import DOMNode
from textual.screen import Screen

from tether_tui.config.user import UserConfig, load_config, save_setting
from tether_tui.core.errors import TetherError
from tether_tui.core.feed import Feed
from tether_tui.core.text import clip, plural, printable
from tether_tui.ui.driver import Driver
from tether_tui.ui.feeds import Player
from tether_tui.ui.keys import bind, keymap
from tether_tui.ui.pacer import pacer
from tether_tui.ui.themes import (
    DEFAULT_THEME,
    NO_COLOR_THEME,
    Palette,
    load_theme,
    own_themes_folder,
    theme_files,
)

HELP = bind("help", "f1,question_mark", "Help", "List the keys", action="app.help")
QUIT = bind(
    "quit", "ctrl+q", "Quit", "Quit, aborting what runs in this process", action="app.quit", priority=True
)
LEAVE = bind("leave", "q,ctrl+l", "Leave", "Leave this screen", action="app.back")
ABORT = bind("abort", "ctrl+x", "Abort", "End the session at once", priority=True)
ABORT_BENEATH = replace(ABORT, action="app.abort", show=False, priority=False)

_MOST_COPIED = 500_000
"""Terminals drop a much longer sequence, or hang on it."""


class TetherApp(App[None]):
    TITLE = "tether"
    BINDINGS = [
        HELP,
        replace(QUIT, show=False),
        bind(
            "copy_or_quit",
            "ctrl+c",
            "Copy or quit",
            "Copy the selection; with none, quit",
            show=False,
            priority=True,
        ),
        bind(
            "command_palette",
            "ctrl+p",
            "Commands",
            "Search every command and theme",
            show=False,
            priority=True,
        ),
    ]
    CSS = """
    #header { background: $surface; padding: 0 1; }
    Toast { background: $panel; }
    App:nocolor Button:focus { text-style: bold reverse; }
    """

    def __init__(self, first_screen: Callable[[], Screen[Any]]) -> None:
        if os.environ.get("NO_COLOR") == "":
            del os.environ["NO_COLOR"]  # The convention ignores an empty value, and Textual does not.
        super().__init__(Driver, ansi_color=True if "NO_COLOR" in os.environ else None)
        self.animation_level = "none"
        self.players: list[Player] = []
        self.shown_feed: Feed | None = None
        self._first_screen = first_screen
        self._complaints: list[TetherError] = []
        self._theme_name = DEFAULT_THEME
        self._configure()

    def _configure(self) -> None:
        """A slip in a theme or a key is reported, but does not keep a session from being shown."""
        config = UserConfig()
        try:
            config = load_config()
            self._keymap = self._normalize_keymap(keymap(config.keys))
        except TetherError as error:
            self._complaints.append(error)
        try:
            self.use_theme(NO_COLOR_THEME if self.no_color else config.theme or DEFAULT_THEME)
        except TetherError as error:
            self._complaints.append(error)
            self._wear(load_theme(DEFAULT_THEME, bundled_only=True))

    def on_mount(self) -> None:
        self.push_screen(self._first_screen())
        for complaint in self._complaints:
            self.complain(complaint)
        if own_themes_folder().is_dir():
            self.call_after_refresh(self.run_worker, self._reload_themes, group="themes", exit_on_error=False)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key):
            pacer().give_way()
        await super().on_event(event)

    def say(self, text: str) -> None:
        """A passing message, which may hold any text."""
        self.notify(printable(clip(text, 600)), markup=False)

    def complain(self, error: Exception) -> None:
        self.notify(printable(clip(str(error), 600)), severity="error", timeout=12, markup=False)

    def play(self, feed: Feed, *, owned: bool = True) -> Player:
        """Play `feed`, unless it already is. It outlives the screen that asked, and stops with the app."""
        player = next((player for player in self.players if player.feed is feed), None)
        if player is None:
            player = Player(self, feed, owned, self._played)
            self.players.append(player)
        return player

    def _played(self, player: Player) -> None:
        if player.error:
            self.complain(player.error)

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

    async def action_abort(self) -> None:
        """Abort works through any overlay: it goes to the nearest screen that can do it."""
        screen = next(
            (screen for screen in reversed(self.screen_stack) if hasattr(screen, "action_abort")), None
        )
        if screen:
            await self.run_action("abort", screen)

    async def action_copy_or_quit(self) -> None:
        if text := self.screen.get_selected_text() or getattr(self.focused, "selected_text", ""):
            self.copy(text)
            self.screen.clear_selection()
        else:
            await self.action_quit()

    def copy(self, text: str) -> None:
        """The terminal does the copying (OSC 52), so it works over SSH."""
        self.copy_to_clipboard(printable(text[:_MOST_COPIED]))
        part = f"the first {_MOST_COPIED:,} of " if len(text) > _MOST_COPIED else ""
        self.say(f"Copied {part}{plural(len(text), 'character')}.")

    def action_help(self) -> None:
        from tether_tui.ui.dialogs.help import HelpDialog

        if not isinstance(self.screen, HelpDialog):
            self.push_screen(HelpDialog(self.screen))

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        active = {entry.binding.id: entry for entry in screen.active_bindings.values() if entry.enabled}
        for id, (node, binding, _, _) in active.items():
            if id and id not in ("command_palette", "copy_or_quit"):
                help = f"{binding.tooltip} ({self.get_key_display(binding)})"
                yield SystemCommand(binding.description, help, partial(self.run_action, binding.action, node))
        for name in () if self.no_color else theme_files():
            yield SystemCommand(f"Theme: {name}", "Use it from now on", partial(self._choose_theme, name))

    def use_theme(self, name: str) -> None:
        self._theme_name = name
        self._wear(load_theme(name))

    def _wear(self, palette: Palette) -> None:
        self.palette = palette
        self.register_theme(palette.theme)
        self.theme = palette.theme.name
        self.mutate_reactive(App.theme)  # A theme that was edited has the name that it had.

    def _choose_theme(self, name: str) -> None:
        try:
            self.use_theme(name)
            save_setting("theme", name)
        except (TetherError, OSError) as error:
            self.complain(error)

    async def _reload_themes(self) -> None:
        from watchfiles import awatch

        async for _ in awatch(own_themes_folder(), debounce=200, recursive=False):
            try:
                self.use_theme(self._theme_name)
            except TetherError as error:
                self.complain(error)


def app_of(node: DOMNode) -> TetherApp:
    return cast(TetherApp, node.app)
