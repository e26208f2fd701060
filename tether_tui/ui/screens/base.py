"""The bases of screens whose actions come and go, and of those that play a recording."""

import sys
from collections.abc import Collection
from time import monotonic

from textual.binding import Binding
from textual.screen import Screen

from tether_tui.report.session.playback import Cursor
from tether_tui.ui.keys import STEP_KEYS, bind, bind_hidden
from tether_tui.ui.pacer import FRAME
from tether_tui.ui.widgets.transcript import Transcript

PLAYBACK_KEYS = [
    bind("play", "space", "Play", "Play or pause"),
    *STEP_KEYS,
    bind_hidden("to_start", "home", "Start", "Go to the start", action="seek(0)", priority=True),
    bind_hidden("to_end", "end", "End", "Go to the end", priority=True),
    bind_hidden("slower", "minus", "Slower", "Play slower", action="speed(-1)"),
    Binding("escape", "app.back", show=False),
]
FASTER = bind("faster", "plus,equals_sign", "Faster", "Play faster", action="speed(1)")


class BaseScreen(Screen[None]):
    offered: Collection[str] = ()

    def sync(self) -> None:
        """Bring everything on the screen up to date."""

    def actions(self) -> dict[str, bool]:
        """Whether each action works now. Those that are not named always do."""
        return {}

    def refusals(self) -> dict[str, str]:
        """The actions that are shown greyed out, each with the reason."""
        return {}

    def unlisted(self) -> Collection[str]:
        """The ids of the keys that the help leaves out for now."""
        return ()

    def offer_actions(self) -> bool:
        """Update `offered` and the footer. True if they changed."""
        before, self.offered = self.offered, {action for action, on in self.actions().items() if on}
        if self.offered != before:
            self.refresh_bindings()
        return self.offered != before

    async def action_leave(self) -> None:
        await self.app.action_back()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        # Not `offered`, which may be out of date when two keys come quickly.
        return self.actions().get(action, True)


class PlaybackScreen(BaseScreen):
    cursor: Cursor

    def on_mount(self) -> None:
        self._ticked = monotonic()
        self.set_interval(FRAME, self._tick)
        self.sync()

    def _tick(self) -> None:
        before, self._ticked = self._ticked, monotonic()
        if self.cursor.playing and self.is_active:
            self.cursor.advance(min(self._ticked - before, 1))
            self.sync()

    def _moved(self) -> None:
        self.cursor.playing = False
        for transcript in self.query(Transcript):
            transcript.follow()
        self.sync()

    def action_seek(self, place: int) -> None:
        self.cursor.go_to(place)
        self._moved()

    def action_to_end(self) -> None:
        self.action_seek(sys.maxsize)

    def action_step(self, direction: int) -> None:
        self.cursor.move(direction)
        self._moved()

    def action_play(self) -> None:
        if self.cursor.at_end:
            self.action_seek(0)
        self.cursor.toggle()
        self.sync()

    def action_speed(self, direction: int) -> None:
        self.cursor.change_speed(direction)
        self.sync()
