"""The gate pane and the patch pane."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial

from tether_tui.core.files import ChangedLine, FileDiff
from tether_tui.core.state import State
from tether_tui.report.session.gates import gate_panel
from tether_tui.report.text.diff import diff_blocks, diff_stat
from tether_tui.report.text.document import Blocks, fixed
from tether_tui.report.text.lines import BLANK, prose, text_of
from tether_tui.ui.widgets.pager import Pager


class GatePane(Pager):
    def __init__(self) -> None:
        super().__init__(title="Gates")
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


class PatchPane(Pager):
    """The cumulative patch, with the frozen check's own patch apart from it."""

    def __init__(self) -> None:
        super().__init__(title="Patch")
        self.split = False
        self.unneeded: Mapping[str, Collection[ChangedLine]] = {}
        self._searching = False
        self._patch: Sequence[FileDiff] = ()
        self._check: Sequence[FileDiff] = ()
        self._uncovered: Mapping[str, Collection[int]] = {}
        self._rebuild()

    def show(self, state: State) -> None:
        patch, check = tuple(state.patch.values()), state.frozen_test.diffs if state.frozen_test else ()
        uncovered = state.gate.uncovered if state.gate and not state.gate_stale else {}
        if (patch, check, uncovered) != (self._patch, self._check, self._uncovered):
            self._patch, self._check, self._uncovered = patch, check, uncovered
            self.border_subtitle = text_of(diff_stat(patch)) if patch else ""
            self._rebuild()

    def mark(self, unneeded: Mapping[str, Collection[ChangedLine]], *, searching: bool) -> None:
        """Mark the lines that the tests do not need, or say that they are being looked for."""
        if (unneeded, searching) != (self.unneeded, self._searching):
            self.unneeded, self._searching = unneeded, searching
            self._rebuild()

    def toggle_split(self) -> None:
        """Change between a unified and a side-by-side diff."""
        self.split = not self.split
        self._rebuild()

    def _rebuild(self) -> None:
        blocks = diff_blocks(self._patch, split=self.split, uncovered=self._uncovered, unneeded=self.unneeded)
        blocks = blocks or [partial(prose, "No changes.", roles="muted")]
        if self._searching:
            blocks += [
                fixed(BLANK),
                partial(prose, "Looking for changes that the tests do not need…", roles="muted"),
            ]
        if self._check:
            blocks.append(fixed(BLANK, (("◆ Frozen check: a patch of its own", "heading"),)))
            blocks += diff_blocks(self._check, split=self.split)
        self.set_document(Blocks(blocks), keep_place=True)
