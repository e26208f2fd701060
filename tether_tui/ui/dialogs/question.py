"""Ask for one line of text."""

from textual.app import ComposeResult

from tether_tui.ui.dialogs.base import Dialog
from tether_tui.ui.keys import bind
from tether_tui.ui.widgets.controls import TextBox

CONFIRM = bind("confirm", "enter", "Confirm", "Go ahead with what is filled in")


class QuestionDialog(Dialog[str]):
    DEFAULT_CSS = "QuestionDialog #frame { width: 76; padding: 0 2 1 2; }"
    BINDINGS = [CONFIRM]
    BUTTONS = {"confirm": "OK", "close": "Cancel"}

    def __init__(self, heading: str, placeholder: str, value: str = "") -> None:
        super().__init__()
        self.HEADING = heading
        self._box = TextBox(value, placeholder, suggested=True)

    def body(self) -> ComposeResult:
        yield self._box

    def on_input_submitted(self) -> None:
        self.action_confirm()

    def action_confirm(self) -> None:
        self.dismiss(self._box.text)
