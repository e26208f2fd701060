"""A stalled session waits here for the person's choice."""

from collections.abc import Mapping
from functools import partial

from textual.app import ComposeResult
from textual.widgets import OptionList

from tether_tui.core.events import Ability, Stall
from tether_tui.core.steering import Abort, AddSteps, Nudge, Steer, SwitchModel
from tether_tui.core.text import one_line
from tether_tui.report.text.lines import BLANK, Line, fit, prose, span
from tether_tui.ui.dialogs.base import Dialog, menu
from tether_tui.ui.dialogs.forms import Fork, ForkDialog, QuestionDialog
from tether_tui.ui.widgets.paint import Lines

_MORE_STEPS = 5
_LOOP_ROWS = 5


class StallDialog(Dialog[Steer | Fork]):
    DEFAULT_CSS = """
    StallDialog {
        #frame { border: round $warning; }
    }
    """
    HEADING = "⚠ Stalled"
    BUTTONS = {"close": "Look around first"}

    def __init__(self, stall: Stall, model: str, cannot: Mapping[Ability, str]) -> None:
        super().__init__()
        self._stall, self._model = stall, model
        self._refusals = {"nudge": cannot.get("nudge"), "model": cannot.get("switch_model")}
        self._before = max(stall.first_step - 1, 0)

    def body(self) -> ComposeResult:
        yield Lines(partial(_loop_lines, self._stall))
        choices = {
            "nudge": ("Nudge", "tell the model what to try"),
            "fork": ("Fork", f"start again from before the loop, at step {self._before}"),
            "model": ("Another model", "go on from here with it"),
            "steps": ("More steps", f"let it go on, with {_MORE_STEPS} more"),
            "abort": ("Abort", "end the session as stalled"),
        }
        yield menu(choices, self._refusals)

    def on_option_list_option_selected(self, message: OptionList.OptionSelected) -> None:
        match message.option.id:
            case "nudge":
                question = QuestionDialog("Nudge", "What should the model try?")
                question.ask(lambda text: text and self.dismiss(Nudge(text)))
            case "model":
                question = QuestionDialog("Another model", "provider/name", self._model)
                question.ask(lambda name: name and self.dismiss(SwitchModel(name)))
            case "fork":
                ForkDialog(self._before, self._model).ask(self.dismiss)
            case "steps":
                self.dismiss(AddSteps(_MORE_STEPS))
            case "abort":
                self.dismiss(Abort())


def _loop_lines(stall: Stall, width: int) -> list[Line]:
    loop = [fit((("↻ ", "warn"), span(step, "muted")), width) for step in stall.loop[-_LOOP_ROWS:]]
    return [*prose(one_line(stall.description, 200), width, "bold"), *([BLANK, *loop] if loop else [])]
