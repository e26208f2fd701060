"""Quitting while work is under way in this process."""

from enum import Enum

from textual.app import ComposeResult
from textual.widgets import OptionList

from tether_tui.ui.dialogs.base import Dialog, menu
from tether_tui.ui.widgets.paint import paragraph


class Quit(Enum):
    LEAVE_RUNNING = "leave"
    ABORT = "abort"


class QuitDialog(Dialog[Quit]):
    DEFAULT_CSS = "QuitDialog { #frame { width: 76; } }"
    HEADING = "Quit"
    BUTTONS = {"close": "Stay"}

    def body(self) -> ComposeResult:
        yield paragraph("The work is not finished.", "bold")
        yield menu(
            {
                Quit.LEAVE_RUNNING.value: ("Leave running", "it goes on, and `tether` shows it again"),
                Quit.ABORT.value: ("Abort", "end it; so does quitting a second time"),
            }
        )

    def on_option_list_option_selected(self, message: OptionList.OptionSelected) -> None:
        self.dismiss(Quit(message.option.id))
