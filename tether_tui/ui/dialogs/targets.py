"""Which of the tests that were red at the start are the job."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.widgets import OptionList

from tether_tui.core.state import State
from tether_tui.core.steering import SetTargets
from tether_tui.core.text import one_line, plural
from tether_tui.report.account import failure_reason
from tether_tui.report.text.document import fixed
from tether_tui.report.text.lines import BLANK, keep_end
from tether_tui.ui.dialogs.base import Dialog
from tether_tui.ui.keys import CONFIRM, bind, key_for
from tether_tui.ui.widgets.paint import Lines, paragraph

_LONGEST_NAME = 64


def red_at_start(state: State) -> list[str]:
    """The tests to choose from. There are none where the job is fixed in another way, or is over."""
    settings = state.settings
    if not state.baseline or state.passed or state.applied or state.job.task_id or state.imported_from:
        return []
    if settings.write_test or settings.frozen_check:
        return []

    red = set(state.baseline.known_failures)
    for run in state.baseline.runs:
        red.update(test for test, outcome in run.tests.items() if outcome in ("failed", "error"))
    return sorted(red) if len(red) > 1 or state.baseline.known_failures else []


class _Tests(OptionList):
    BINDINGS = [Binding("enter", "screen.confirm", show=False)]


class TargetsDialog(Dialog[SetTargets]):
    DEFAULT_CSS = """
    TargetsDialog OptionList {
        max-height: 45vh;
        text-wrap: nowrap;
        text-overflow: ellipsis;
        scrollbar-size: 1 1;
    }
    """
    BINDINGS = [
        CONFIRM,
        bind("tick", "space", "Tick", "Make the test part of the job, or leave it out"),
        bind("tick_all", "a", "All", "Tick every test, or none"),
    ]
    HEADING = "Which red tests are the job?"
    BUTTONS = {"tick_all": "All or none", "confirm": "Go on", "close": "Cancel"}

    def __init__(self, state: State) -> None:
        super().__init__()
        assert state.baseline
        self._names = red_at_start(state)
        self._reasons = {failure.test: failure_reason(failure) for failure in state.baseline.failures}
        self._ticked = set(self._names) - set(state.baseline.known_failures)
        self._list = _Tests(*map(self._label, self._names), compact=True)
        self._tally = Lines()

    def body(self) -> ComposeResult:
        yield paragraph(
            "Those that you tick must turn green. The others may stay red, and excuse nothing else."
        )
        yield self._list
        yield self._tally

    def on_mount(self) -> None:
        self._show_tally()

    def _label(self, name: str) -> Content:
        ticked = name in self._ticked
        return Content.assemble(
            (" [✓] " if ticked else " [ ] ", "bold"),
            keep_end(one_line(name, 1000), _LONGEST_NAME),
            (f"  {one_line(self._reasons.get(name, ''))}", "dim"),
        )

    def _show_tally(self) -> None:
        count = f" {len(self._ticked):,} of {plural(len(self._names), 'test')}"
        self._tally.show(
            fixed(BLANK, ((count, ""), (f"   {key_for(self, 'tick')}", "accent"), (" ticks", "muted")))
        )

    def _set_ticked(self, ticked: set[str]) -> None:
        changed = ticked ^ self._ticked
        self._ticked = ticked
        for index, name in enumerate(self._names):
            if name in changed:
                self._list.replace_option_prompt_at_index(index, self._label(name))
        self._show_tally()

    def on_option_list_option_selected(self) -> None:
        self.action_tick()

    def action_tick(self) -> None:
        if self._list.highlighted is not None:
            self._set_ticked(self._ticked ^ {self._names[self._list.highlighted]})

    def action_tick_all(self) -> None:
        self._set_ticked(set() if len(self._ticked) == len(self._names) else set(self._names))

    def action_confirm(self) -> None:
        self.dismiss(SetTargets(tuple(sorted(self._ticked))))
