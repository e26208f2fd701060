"""What can be done when the baseline keeps the work from starting."""

from dataclasses import dataclass
from typing import Any

from textual.app import ComposeResult
from textual.widgets import OptionList

from tether_tui.core.state import State
from tether_tui.core.text import one_line
from tether_tui.ui.dialogs.base import Dialog, menu
from tether_tui.ui.dialogs.forms import QuestionDialog
from tether_tui.ui.keys import bind
from tether_tui.ui.widgets.paint import paragraph

_CHOICES: dict[str, dict[str, Any]] = {
    "change": {"job": "change"},
    "write_test": {"write_test": True},
    "ask": {"job": "ask"},
}


@dataclass(frozen=True)
class Retry:
    """Start the work again with these settings changed."""

    overrides: dict[str, Any]
    goal: str = ""
    """Empty to keep the goal."""


class GreenBaselineDialog(Dialog[Retry]):
    DEFAULT_CSS = "GreenBaselineDialog #frame { width: 76; }"
    HEADING = "The tests already pass"
    BUTTONS = {"close": "Later"}

    def __init__(self, state: State) -> None:
        from tether_tui.evals.task import DEFAULT_PROMPT

        super().__init__()
        self._has_goal = state.job.goal != DEFAULT_PROMPT

    def body(self) -> ComposeResult:
        yield paragraph("No test fails, so none can show a fix. What kind of work is this?")
        yield menu(
            {
                "change": ("A change", "a feature or a refactor, with its own new tests"),
                "write_test": ("A bug", "have a failing test written first, then fix it"),
                "ask": ("A question", "have it answered, and change nothing"),
            }
        )

    def on_option_list_option_selected(self, message: OptionList.OptionSelected) -> None:
        overrides = _CHOICES[str(message.option.id)]
        if self._has_goal:
            self.dismiss(Retry(overrides))
        else:
            question = QuestionDialog("Goal", "What should be done?")
            question.ask(lambda goal: goal and self.dismiss(Retry(overrides, goal)))


class AccessDialog(Dialog[Retry]):
    DEFAULT_CSS = "AccessDialog #frame { width: 76; }"
    AUTO_FOCUS = "#close"
    BINDINGS = [bind("allow_access", "y", "Allow", "Let this into the sandbox, and run the tests again")]
    HEADING = "The tests need something from outside the sandbox"
    BUTTONS = {"allow_access": "Allow and go on", "close": "Later"}

    def __init__(self, state: State) -> None:
        super().__init__()
        assert state.gate and state.gate.access
        self._cause, self._access, self._settings = state.gate.feedback, state.gate.access, state.settings

    def body(self) -> ComposeResult:
        yield paragraph(f"{one_line(self._cause, 500)}\n")
        yield paragraph(self._access.flags, "accent bold")
        yield paragraph("\nThe worker's commands get the same access.", "muted")

    def action_allow_access(self) -> None:
        self.dismiss(Retry(self._access.overrides(self._settings)))
