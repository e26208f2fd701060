"""The box in which a person writes to a worker: several lines, history, and their own editor."""

from collections.abc import Callable, Sequence

import click
from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.widgets import TextArea

from tether_tui.core.errors import TetherError
from tether_tui.core.text import one_line, printable
from tether_tui.core.threads import abandonable
from tether_tui.ui.host import app_of
from tether_tui.ui.keys import bind_hidden

History = Callable[[], Sequence[str]]
"""Gives what was written before, oldest first."""

# The screens use these keys, and the editor's meaning for them is of little use in a prompt.
_LEFT_TO_THE_SCREEN = ("cursor_page_up", "cursor_page_down", "select_line", "select_all", "cut", "redo")
_NEED_TEXT = ("cursor_line_start", "cursor_line_end", "cursor_right", "delete_right")


class PromptBox(TextArea):
    """It grows with its text. Enter is for a subclass to bind, and a paste never sends anything."""

    DEFAULT_CSS = """
    PromptBox {
        height: auto;
        max-height: 30vh;
        min-width: 12;
        background: $surface;
        scrollbar-size: 0 1;
        &.-textual-compact { padding: 0 1; }
        &:focus { background: $panel; }
        & .text-area--placeholder { color: $muted; }
    }
    """
    BINDINGS = [
        bind_hidden("new_line", "ctrl+j,shift+enter,alt+enter", "New line", "Begin a new line in the box"),
        bind_hidden("editor", "ctrl+g", "Editor", "Write the text in your $EDITOR"),
        Binding("up", "up", show=False),
        Binding("down", "down", show=False),
    ]

    def __init__(self, hint: str = "", *, history: History = tuple, id: str | None = None) -> None:
        super().__init__(id=id, compact=True, highlight_cursor_line=False)
        self.cursor_blink = False
        self.match_cursor_bracket = False
        self.show_hint(hint)
        self._history = history
        self._recalled: list[str] = []
        """While the history is gone through: the draft, then each earlier prompt, newest first."""
        self._place = 0
        self._was_empty = True

    @property
    def prompt(self) -> str:
        """The text without the blanks around it, except for a tab that it begins with."""
        return self.text.rstrip().lstrip(" \n")

    @prompt.setter
    def prompt(self, text: str) -> None:
        self._place = 0
        self._put(text)

    def show_hint(self, hint: str) -> None:
        self.placeholder = Content(one_line(hint, 200))

    def _put(self, text: str) -> None:
        """As an edit, so that it can be undone."""
        self.history.checkpoint()
        self.replace(printable(text), (0, 0), self.document.end)
        self.move_cursor(self.document.end)

    def _type(self, text: str) -> None:
        self.replace(text, *self.selection, maintain_selection_offset=False)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in _NEED_TEXT:
            return bool(self.text)
        return action not in _LEFT_TO_THE_SCREEN

    def on_text_area_changed(self) -> None:
        if self._was_empty != (not self.text):
            self.refresh_bindings()
        self._was_empty = not self.text
        self.call_after_refresh(self.scroll_cursor_visible)

    async def on_key(self, event: events.Key) -> None:
        """Textual runs a binding later than it inserts a letter, which reorders keys that come quickly."""
        if self.check_consume_key(event.key, event.character):
            return

        bound = self.screen.active_bindings.get(event.key)
        if bound or not event.is_printable:
            event.prevent_default()
            event.stop()
        if bound and self.screen is self.app.screen:  # An earlier key may have opened another.
            await self.app.run_action(bound.binding.action, bound.node)

    def on_paste(self, event: events.Paste) -> None:
        event.prevent_default()
        event.stop()
        self._type(printable(event.text).rstrip("\n"))

    def action_new_line(self) -> None:
        self._type("\n")

    @property
    def on_first_row(self) -> bool:
        return self.navigator.is_first_wrapped_line(self.cursor_location)

    @property
    def on_last_row(self) -> bool:
        return self.navigator.is_last_wrapped_line(self.cursor_location)

    @property
    def in_history(self) -> bool:
        return self._place > 0

    @property
    def recalling(self) -> bool:
        """The box shows an earlier prompt, unchanged."""
        return self.in_history and self.text == self._recalled[self._place]

    def action_up(self) -> None:
        if self.on_first_row or self.recalling:
            self._recall(1)
        else:
            self.action_cursor_up()

    def action_down(self) -> None:
        if self.in_history and (self.on_last_row or self.recalling):
            self._recall(-1)
        else:
            self.action_cursor_down()

    def _recall(self, direction: int) -> None:
        """The draft, and any change to an earlier prompt, are still there on the way back."""
        if not self.in_history:
            earlier = dict.fromkeys(printable(text) for text in reversed(self._history()) if text)
            self._recalled = [self.text, *earlier]

        self._recalled[self._place] = self.text
        if self._place + direction < len(self._recalled):
            self._place += direction
            self._put(self._recalled[self._place])

    def action_editor(self) -> None:
        self.run_worker(self._edit_outside(), group="editor")

    async def _edit_outside(self) -> None:
        """The editor is waited for in a thread, since the sessions of this process go on meanwhile."""
        app = app_of(self)
        failure = None
        with app.batch_update(), app.suspend():
            try:
                edited = await abandonable(lambda: click.edit(self.text, extension=".md"))
            except (click.ClickException, OSError, UnicodeError) as error:
                failure = TetherError(f"{error}.", "Your text is as it was. Check $VISUAL and $EDITOR.")

        if failure:
            app.complain(failure)
        elif edited is not None:
            self.prompt = edited.rstrip()
