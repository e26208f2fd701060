"""The app: themes, global keys, and opening the screens that open each other."""

import asyncio
import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any

from textual import events
from textual.app import App, SystemCommand
from textual.screen import Screen

from tether_tui.config.user import UserConfig, load_config, save_setting
from tether_tui.core.errors import TetherError
from tether_tui.ui.driver import Driver
from tether_tui.ui.foreground import Foreground
from tether_tui.ui.host import Host, OpenSession, OpenTrace
from tether_tui.ui.keys import HELP, QUIT, bind_hidden, hidden, keymap
from tether_tui.ui.pacer import SLOWEST_FRAME, pacer
from tether_tui.ui.screens.base import BaseScreen
from tether_tui.ui.themes import (
    DEFAULT_THEME,
    NO_COLOR_THEME,
    Palette,
    load_theme,
    own_themes_folder,
    theme_files,
)


class TetherApp(Host):
    TITLE = "tether"
    BINDINGS = [
        HELP,
        hidden(QUIT),
        bind_hidden(
            "copy_or_quit", "ctrl+c", "Copy or quit", "Copy the selection; with none, quit", priority=True
        ),
        bind_hidden("command_palette", "ctrl+p", "Commands", "Search every command and theme", priority=True),
    ]
    CSS = """
    #header { background: $surface; padding: 0 1; }
    ToastRack { margin-bottom: 3; }
    Toast { background: $panel; }
    App:nocolor Button:focus { text-style: bold reverse; }
    """

    def __init__(self, first_screen: Callable[[], Screen[Any]], foreground: Foreground | None = None) -> None:
        if os.environ.get("NO_COLOR") == "":
            del os.environ["NO_COLOR"]  # The convention ignores an empty value, and Textual does not.
        super().__init__(Driver, ansi_color=True if "NO_COLOR" in os.environ else None)
        self.animation_level = "none"
        self._first_screen = first_screen
        self._foreground = foreground
        self._leaving = False
        self._config_errors: list[TetherError] = []
        self._theme_name = DEFAULT_THEME
        self._configure()

    def _configure(self) -> None:
        """A mistake in a theme or a key is reported, but does not keep a session from being shown."""
        config = UserConfig()
        try:
            config = load_config()
            self._keymap = self._normalize_keymap(keymap(config.keys))
        except TetherError as error:
            self._config_errors.append(error)
        try:
            self.use_theme(NO_COLOR_THEME if self.no_color else config.theme or DEFAULT_THEME)
        except TetherError as error:
            self._config_errors.append(error)
            self._use_palette(load_theme(DEFAULT_THEME, bundled_only=True))

    def on_mount(self) -> None:
        self.push_screen(self._first_screen())
        for error in self._config_errors:
            self.complain(error)
        if own_themes_folder().is_dir():
            self.call_after_refresh(self.run_worker, self._reload_themes, group="themes", exit_on_error=False)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key):
            pacer().give_way()
        await super().on_event(event)

    def on_open_session(self, message: OpenSession) -> None:
        from tether_tui.ui.screens.live import LiveScreen

        (self.switch_screen if message.replace else self.push_screen)(LiveScreen(message.feed, message.owned))

    def on_open_trace(self, message: OpenTrace) -> None:
        from tether_tui.ui.screens.trace import TraceScreen

        self.push_screen(TraceScreen(message.timeline, message.step))

    async def run_action(self, action: Any, *args: Any, **options: Any) -> bool:
        """An action that is greyed out says why, whether it came from a key, a button or the palette."""
        if reason := self._refusals().get(str(action).removeprefix("screen.")):
            self.say(reason)
            return True
        return await super().run_action(action, *args, **options)

    def _refusals(self) -> dict[str, str]:
        return self.screen.refusals() if isinstance(self.screen, BaseScreen) else {}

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

    async def action_quit(self) -> None:
        from tether_tui.ui.dialogs.quit import Quit, QuitDialog

        def answered(answer: Quit) -> None:
            self.call_later(self.abort_and_exit if answer is Quit.ABORT else self.leave_running)

        at_work = self.batches or any(not player.has_verdict for player in self.own_players)
        if at_work and not any(isinstance(screen, QuitDialog) for screen in self.screen_stack):
            QuitDialog().ask(answered)
        else:
            await self.abort_and_exit()

    def on_terminal_closed(self) -> None:
        # A screen starts its session after its first frame, which may not have been drawn yet.
        self.call_after_refresh(self.leave_running)

    def leave_running(self) -> None:
        """Give up the terminal, and exit once the sessions in this process have ended."""
        if self._leaving:
            return
        self._leaving = True

        if self._driver:
            self._driver.stop_application_mode()
            self._driver.close()
        with suppress(OSError):
            for id in (player.feed.id for player in self.own_players):
                print(
                    f"Session {id} goes on. `tether watch {id}` attaches to it.",
                    file=sys.__stdout__,
                    flush=True,
                )
        if self._foreground:
            self._foreground.leave()

        self.run_worker(self._exit_when_done(), group="leaving")

    async def _exit_when_done(self) -> None:
        while self.batches:
            await asyncio.sleep(SLOWEST_FRAME)

        # The sessions are in the app's own workers. Without the screens, one that waits costs nothing.
        while len(self.screen_stack) > 1:
            await self.pop_screen()
        await asyncio.gather(*(player.wait() for player in self.own_players))
        self.exit()

    def action_help(self) -> None:
        from tether_tui.ui.dialogs.help import HelpDialog

        if not isinstance(self.screen, HelpDialog):
            unlisted = self.screen.unlisted() if isinstance(self.screen, BaseScreen) else ()
            self.push_screen(HelpDialog(self.screen, self._refusals(), unlisted))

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
        self._use_palette(load_theme(name))

    def _use_palette(self, palette: Palette) -> None:
        self.palette = palette
        self.register_theme(palette.theme)
        self.theme = palette.theme.name
        self.mutate_reactive(App.theme)  # A theme that was edited has the name that it had.

    def _choose_theme(self, name: str) -> None:
        with self.showing_errors():
            self.use_theme(name)
            save_setting("theme", name)

    async def _reload_themes(self) -> None:
        from watchfiles import awatch

        async for _ in awatch(own_themes_folder(), debounce=200, recursive=False):
            with self.showing_errors():
                self.use_theme(self._theme_name)
