"""Approval mode's question: may this command run, or this edit be made?"""

from functools import partial

from textual.app import ComposeResult

from tether_tui.core.events import ApprovalRequested
from tether_tui.core.steering import Answer
from tether_tui.report.session.entries import call_line
from tether_tui.report.session.sections import call_sections
from tether_tui.report.text.diff import diff_blocks
from tether_tui.report.text.document import Blocks, fixed
from tether_tui.report.text.lines import BLANK, prose
from tether_tui.ui.dialogs.base import Dialog
from tether_tui.ui.keys import bind
from tether_tui.ui.widgets.controls import TextBox
from tether_tui.ui.widgets.pager import Pager

_NOT_ISOLATED = "⚠ Commands are not isolated: this one can reach your files and the network."
_INSTALL = "The patch declares new libraries. They would be downloaded for this session alone."


class ApprovalDialog(Dialog[Answer]):
    DEFAULT_CSS = "ApprovalDialog Pager { height: auto; max-height: 55vh; }"
    BINDINGS = [
        bind("allow", "y", "Allow", "Let the call run"),
        bind("refuse", "n", "Refuse", "Refuse the call, with a reason if you like"),
    ]
    HEADING = "Allow this?"
    BUTTONS = {"allow": "Allow", "refuse": "Refuse", "close": "Later"}

    def __init__(self, request: ApprovalRequested, *, isolated: bool) -> None:
        super().__init__()
        self._request, self._isolated = request, isolated
        self._reason = TextBox(placeholder="To refuse: say why, or nothing, and press Enter")

    def body(self) -> ComposeResult:
        call, diffs = self._request.call, self._request.diffs
        if diffs:
            blocks = [fixed(call_line(call), BLANK), *diff_blocks(diffs)]
        else:
            blocks = [block for section in call_sections(call) for block, _ in section.parts()]
        if call.name == "install":
            blocks.insert(0, partial(prose, _INSTALL + "\n"))
        if call.name in ("bash", "install") and not self._isolated:
            blocks.insert(0, partial(prose, _NOT_ISOLATED + "\n", roles="warn"))
        yield Pager(Blocks(blocks))
        yield self._reason

    def action_allow(self) -> None:
        self.dismiss(Answer(True, call_id=self._request.call.id))

    def action_refuse(self) -> None:
        if self._reason.text or self._reason.has_focus:
            self.action_confirm()
        else:
            self.set_focus(self._reason)

    def action_confirm(self) -> None:
        self.dismiss(Answer(False, self._reason.text, self._request.call.id))
