"""Inputs, buttons and the seek bar."""

from collections.abc import Callable, Collection, Mapping

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Button, Input, Static

from tether_tui.core.text import printable
from tether_tui.ui.keys import label_of
from tether_tui.ui.widgets.paint import Lines
from tether_tui.ui.widgets.prompt import PromptBox

_NEWLINE = "↵"
_TAB = "⇥"


class TextBox(Input):
    """A one-line input that takes a paste of several lines whole, and never submits it."""

    DEFAULT_CSS = "TextBox { background: $surface; &:focus { background: $panel; background-tint: 0%; } }"

    def __init__(
        self, value: str = "", placeholder: str = "", *, id: str | None = None, suggested: bool = False
    ) -> None:
        """Typing replaces a value that is only `suggested`."""
        super().__init__(_flat(value), placeholder, id=id, compact=True, select_on_focus=suggested)
        self.cursor_blink = False

    @property
    def text(self) -> str:
        return self.value.replace(_NEWLINE, "\n").replace(_TAB, "\t").strip()

    @text.setter
    def text(self, text: str) -> None:
        self.value = _flat(text)
        self.cursor_position = len(self.value)

    async def on_key(self, event: events.Key) -> None:
        """Textual runs a binding later than it inserts a letter, which reorders keys that come quickly."""
        bound = None if event.is_printable else self.screen.active_bindings.get(event.key)
        if bound and bound.node is self and await self.app.run_action(bound.binding.action, self):
            event.prevent_default()
            event.stop()

    def on_paste(self, event: events.Paste) -> None:
        event.prevent_default()
        event.stop()
        self.replace(_flat(event.text.rstrip("\r\n")), *self.selection)


class ActionButton(Button):
    """A small button that runs one of its screen's actions, as its key does. Its id is the action."""

    DEFAULT_CSS = """
    ActionButton.-style-default {
        min-width: 0;
        margin-left: 1;
        padding: 0;
        background: $panel;
        text-style: none;
        &:hover { background: $faint; }
        &:focus { background: $primary; color: $background; text-style: bold; }
        &.greyed { color: $muted; background: $background; text-style: strike; }
        &:nocolor { text-style: underline; }
    }
    """

    def __init__(self, label: str | Content, action: str, *, can_focus: bool = False) -> None:
        super().__init__(label, id=action, action=f"screen.{action}", compact=True)
        self.can_focus = can_focus
        self.active_effect_duration = 0


class SeekBar(Lines):
    """A click or a drag runs the screen's `seek` action. `place_at` takes a cell and the bar's width."""

    DEFAULT_CSS = "SeekBar { padding: 0 2; }"

    def __init__(self, place_at: Callable[[int, int], int]) -> None:
        super().__init__()
        self._place_at = place_at

    async def on_mouse_down(self, event: events.MouseDown) -> None:
        self.capture_mouse()
        await self.on_mouse_move(event)

    async def on_mouse_move(self, event: events.MouseEvent) -> None:
        if self.app.mouse_captured is self:
            place = self._place_at(event.get_content_offset_capture(self).x, self.size.width)
            await self.run_action(f"screen.seek({place})")

    def on_mouse_up(self) -> None:
        self.release_mouse()


class Controls(Horizontal):
    DEFAULT_CSS = """
    Controls {
        height: auto;
        padding: 0 1;
        #prompt { width: 2; padding-left: 1; color: $primary; text-style: bold; }
    }
    """

    def __init__(self, box: PromptBox, buttons: str) -> None:
        """`buttons` names the bindings that get a button, in order."""
        super().__init__()
        self._box, self._order = box, buttons.split()
        self._buttons: dict[str, ActionButton] = {}

    def compose(self) -> ComposeResult:
        yield Static(">", id="prompt")
        yield self._box

    def show(self, actions: Collection[str], placeholder: str, refusals: Mapping[str, str] = {}) -> None:
        """Offer the buttons of `actions`. Each is made when it is first needed, which speeds the start."""
        self._box.show_hint(placeholder)
        previous: Widget = self._box
        for action in self._order:
            if action in actions and action not in self._buttons:
                self._buttons[action] = ActionButton(label_of(action), action)
                self.mount(self._buttons[action], after=previous)
            if action in self._buttons:
                previous = self._buttons[action]
                previous.display = action in actions
                previous.set_class(action in refusals, "greyed")


def _flat(text: str) -> str:
    return printable(text).replace("\n", _NEWLINE).replace("\t", _TAB)
