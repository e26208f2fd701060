"""Ask how a fork should differ from its parent."""

from dataclasses import dataclass

from textual.app import ComposeResult

from tether_tui.render.text.lines import prose
from tether_tui.ui.dialogs.base import Dialog, field
from tether_tui.ui.dialogs.question import CONFIRM
from tether_tui.ui.widgets.controls import TextBox
from tether_tui.ui.widgets.paint import Lines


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
        intro = Lines()
        intro.show(lambda width: prose(text, width))
        yield from (intro, field("Nudge", self._nudge), field("Model", self._model))

    def on_input_submitted(self) -> None:
        self.action_confirm()

    def action_confirm(self) -> None:
        model = self._model.text
        self.dismiss(Fork(self._step, self._nudge.text, "" if model == self._parent_model else model))
