"""The question that a session waits on while it runs or after its end, and the dialog that asks it."""

from collections.abc import Callable
from typing import Any

from textual.screen import Screen

from tether_tui.core.state import State
from tether_tui.core.steering import Steer
from tether_tui.ui.dialogs.base import Dialog
from tether_tui.ui.dialogs.baseline import AccessDialog, GreenBaselineDialog, Retry
from tether_tui.ui.dialogs.forms import Fork
from tether_tui.ui.patch_actions import confirm_loss

Choice = Steer | Fork | Retry | bool
"""True is the yes to a patch that removes something."""


def question_of(state: State, *, running: bool) -> object:
    """What waits for an answer in a dialog. It is the same object for as long as it waits."""
    if running:
        return state.stall or state.approval or state.review
    reason = state.verdict.reason if state.verdict and not state.job.task_id else None
    needs_access = reason == "gate_misconfigured" and state.gate and state.gate.access
    waits = needs_access or reason == "gate_already_green" or (state.unconfirmed and state.can_apply)
    return state.verdict if reason and waits else None


class Questions:
    """Opens each question's dialog once. `open` shows it again after it was closed without an answer."""

    def __init__(self, screen: Screen[Any], state: State, on_answer: Callable[[Choice], None]) -> None:
        """A session that had already ended in `state` does not interrupt with its question."""
        self._screen, self._on_answer = screen, on_answer
        self._state = State()
        self._question = question_of(state, running=False)
        self._asked = True
        self._dialog: Dialog[Any] | None = None

    def show(self, state: State, *, running: bool, typing: bool) -> None:
        """While the person is `typing`, no dialog opens, as their next letter would answer it."""
        question = question_of(state, running=running)
        self._state = state
        if question is not self._question:
            self._question, self._asked = question, False
            self._withdraw()
            if question:
                self._screen.app.bell()
        if not self._asked and not typing:
            self.open()

    def open(self) -> None:
        if self._question and self._screen.app.screen is self._screen:
            self._asked = True
            self._dialog = dialog_for(self._state)
            self._dialog.ask(self._on_answer)

    def _withdraw(self) -> None:
        """The question was settled from elsewhere, so an answer now would go to the wrong one."""
        app = self._screen.app
        while self._dialog in app.screen_stack:
            app.pop_screen()
        self._dialog = None


def dialog_for(state: State) -> Dialog[Any]:
    if state.verdict and state.unconfirmed:
        return confirm_loss(state.verdict.message)
    if state.verdict:
        return (GreenBaselineDialog if state.verdict.reason == "gate_already_green" else AccessDialog)(state)
    if state.stall:
        from tether_tui.ui.dialogs.stall import StallDialog

        return StallDialog(state.stall, state.settings.model, state.agent.cannot if state.agent else {})
    if state.approval:
        from tether_tui.ui.dialogs.approval import ApprovalDialog

        return ApprovalDialog(state.approval, isolated=bool(state.sandbox and state.sandbox.isolated))
    from tether_tui.ui.dialogs.review import ReviewDialog

    assert state.review
    return ReviewDialog(state.review, state.id)
