"""The frame that every dialog shares."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Label, OptionList
from textual.widgets.option_list import Option

from tether_tui.core.text import one_line
from tether_tui.ui.keys import ABORT_BENEATH, CLOSE, key_for
from tether_tui.ui.widgets.controls import ActionButton

T = TypeVar("T")


class Dialog(ModalScreen[T | None]):
    """Escape closes it with no answer, and does nothing more."""

    DEFAULT_CSS = """
    Dialog {
        align: center middle;
        background: $background 60%;
        #frame {
            width: 100;
            max-width: 96%;
            height: auto;
            max-height: 92%;
            padding: 1 2;
            border: round $primary;
            border-title-style: bold;
            background: $background;
        }
        &.tall #frame { height: 40; }
        TextBox { margin-top: 1; padding: 0 1; }
        OptionList { margin-top: 1; background: $background; }
        .field { height: auto; margin-top: 1; }
        .field Label { width: 9; color: $muted; }
        .field TextBox { width: 1fr; margin-top: 0; }
        #buttons { height: 1; margin-top: 1; align-horizontal: right; }
    }
    """
    BINDINGS = [CLOSE, ABORT_BENEATH]
    HEADING = ""
    BUTTONS: dict[str, str] = {}
    """Labels, by the ids of the bindings that they stand for."""

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        with Vertical(id="frame") as frame:
            frame.border_title = self.HEADING
            yield from self.body()
            with Horizontal(id="buttons"):
                for id, label in self.BUTTONS.items():
                    yield ActionButton(Content(f"{label} ({key_for(self, id)})"), id, can_focus=True)

    async def on_input_submitted(self) -> None:
        await self.run_action("confirm")

    def ask(self, then: Callable[[T], object]) -> None:
        """Open the dialog. `then` is called only if it is answered."""

        def closed(answer: T | None) -> None:
            if answer is not None:
                then(answer)

        self.app.push_screen(self, closed)

    def action_close(self) -> None:
        self.dismiss(None)


def field(label: str, box: Widget) -> Horizontal:
    return Horizontal(Label(label), box, classes="field")


def menu(choices: Mapping[str, tuple[str, str]], refusals: Mapping[str, str | None] = {}) -> OptionList:
    """Each choice has an id, a name and what it does. One that is refused shows the reason instead."""
    options = (
        Option(
            Content.assemble((f" {name:<15}", "bold"), one_line(refusals.get(id) or what, 200)),
            id,
            bool(refusals.get(id)),
        )
        for id, (name, what) in choices.items()
    )
    return OptionList(*options, compact=True)
