"""Ask before something that cannot be taken back."""

from functools import partial

from textual.app import ComposeResult

from tether_tui.render.text.lines import prose
from tether_tui.ui.dialogs.base import Dialog
from tether_tui.ui.keys import bind
from tether_tui.ui.widgets.paint import Lines


class ConfirmDialog(Dialog[bool]):
    DEFAULT_CSS = "ConfirmDialog #frame { width: 70; }"
    AUTO_FOCUS = "#close"
    BINDINGS = [bind("yes", "y", "Yes", "Go ahead")]

    def __init__(self, deed: str, consequence: str) -> None:
        super().__init__()
        self.HEADING = deed
        self.BUTTONS = {"yes": deed, "close": "Cancel"}
        self._consequence = consequence

    def body(self) -> ComposeResult:
        lines = Lines()
        lines.show(partial(prose, self._consequence))
        yield lines

    def action_yes(self) -> None:
        self.dismiss(True)
