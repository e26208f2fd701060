"""Ask for a commit's message."""

from textual.app import ComposeResult
from textual.widgets import TextArea

from tether_tui.ui.dialogs.base import Dialog, field
from tether_tui.ui.keys import CONFIRM
from tether_tui.ui.widgets.controls import TextBox
from tether_tui.ui.widgets.paint import paragraph


class CommitDialog(Dialog[str]):
    DEFAULT_CSS = """
    CommitDialog {
        #frame { width: 90; }
        TextArea { height: 8; margin: 1 0 0 9; background: $surface; scrollbar-size: 1 1; }
    }
    """
    BINDINGS = [CONFIRM]
    HEADING = "Commit"
    BUTTONS = {"confirm": "Commit", "close": "Cancel"}

    def __init__(self, message: str) -> None:
        super().__init__()
        subject, _, rest = message.partition("\n")
        self._subject = TextBox(subject, "One line", suggested=True)
        self._rest = TextArea(rest.strip(), compact=True, highlight_cursor_line=False)

    def body(self) -> ComposeResult:
        yield paragraph("Only Tether's changes go in. Your other work stays as it is.", "muted")
        yield from (field("Message", self._subject), self._rest)

    def action_confirm(self) -> None:
        if self._subject.text:
            self.dismiss(f"{self._subject.text}\n\n{self._rest.text}".strip())
