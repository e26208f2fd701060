"""Small dialogs: a confirmation, one line of text, and how a fork should differ from its parent."""

from dataclasses import dataclass

from textual.app import ComposeResult

from tether_tui.ui.dialogs.base import Dialog, field
from tether_tui.ui.keys import CONFIRM, bind
from tether_tui.ui.widgets.controls import TextBox
from tether_tui.ui.widgets.paint import paragraph


class ConfirmDialog(Dialog[bool]):
    DEFAULT_CSS = "ConfirmDialog #frame { width: 70; }"
    AUTO_FOCUS = "#close"
    BINDINGS = [bind("yes", "y", "Yes", "Go ahead")]

    def __init__(self, action: str, consequence: str) -> None:
        super().__init__()
        self.HEADING = action
        self.BUTTONS = {"yes": action, "close": "Cancel"}
        self._consequence = consequence

    def body(self) -> ComposeResult:
        yield paragraph(self._consequence)

    def action_yes(self) -> None:
        self.dismiss(True)


class QuestionDialog(Dialog[str]):
    DEFAULT_CSS = "QuestionDialog #frame { width: 76; padding: 0 2 1 2; }"
    BINDINGS = [CONFIRM]
    BUTTONS = {"confirm": "OK", "close": "Cancel"}

    def __init__(self, heading: str, placeholder: str, value: str = "", *, suggested: bool = True) -> None:
        super().__init__()
        self.HEADING = heading
        self._box = TextBox(value, placeholder, suggested=suggested)

    def body(self) -> ComposeResult:
        yield self._box

    def action_confirm(self) -> None:
        self.dismiss(self._box.text)


@dataclass(frozen=True)
class Fork:
    step: int
    nudge: str = ""
    model: str = ""
    """Empty to keep the parent's."""


class ForkDialog(Dialog[Fork]):
    DEFAULT_CSS = "ForkDialog #frame { width: 76; }"
    BINDINGS = [CONFIRM]
    HEADING = "Fork"
    BUTTONS = {"confirm": "Fork", "close": "Cancel"}

    def __init__(self, step: int, model: str) -> None:
        super().__init__()
        self._step, self._parent_model = step, model
        self._nudge = TextBox(placeholder="What it should do otherwise, if you like")
        self._model = TextBox(model, "provider/name", suggested=True)

    def body(self) -> ComposeResult:
        when = f"at the end of step {self._step}" if self._step else "before the first step"
        text = f"A new session, with the files and history as they were {when}. This one stays as it is."
        yield from (paragraph(text), field("Nudge", self._nudge), field("Model", self._model))

    def action_confirm(self) -> None:
        model = self._model.text
        self.dismiss(Fork(self._step, self._nudge.text, "" if model == self._parent_model else model))
