"""The gate pane."""

from functools import partial

from tether_tui.core.state import State
from tether_tui.render.session.gates import gate_panel
from tether_tui.render.text.document import Blocks
from tether_tui.ui.widgets.pager import Pager


class GatePane(Pager):
    def __init__(self, *, id: str | None = None, classes: str | None = "pane") -> None:
        super().__init__(id=id, classes=classes)
        self.border_title = "Gates"
        self._shown: object = None

    def show(self, state: State) -> None:
        shown = (
            state.id,
            state.gate,
            state.gate_stale,
            state.gate_history,
            state.findings,
            state.frozen_test,
            state.frozen_test_result,
        )
        if shown != self._shown:
            self._shown = shown
            self.set_document(Blocks([partial(gate_panel, state)]), keep_place=True)
