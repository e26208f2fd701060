"""The person reads the written test and its contract, and accepts, edits or rejects it."""

from functools import partial

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import TextArea

from tether_tui.core.events import CheckQualified
from tether_tui.core.steering import ReviewTest
from tether_tui.core.text import one_line, printable
from tether_tui.report.session.gates import contract_lines
from tether_tui.report.text.diff import diff_blocks
from tether_tui.report.text.document import Blocks, fixed
from tether_tui.report.text.lines import BLANK, prose
from tether_tui.session.store import workspace_folder
from tether_tui.ui.dialogs.base import Dialog
from tether_tui.ui.dialogs.forms import QuestionDialog
from tether_tui.ui.host import app_of
from tether_tui.ui.keys import bind
from tether_tui.ui.widgets.pager import Pager
from tether_tui.workspace.source import decode
from tether_tui.workspace.workspace import Workspace

_ADVICE = "The repair will be held to this test, and a wrong test makes it worse. Does it match the report?\n"


class ReviewDialog(Dialog[ReviewTest]):
    DEFAULT_CLASSES = "tall"
    BINDINGS = [
        bind("accept", "y", "Accept", "Freeze the test as it is"),
        bind("edit_test", "e", "Edit", "Change the test, and have it qualified again"),
        bind("reject", "n", "Reject", "Send the test back, with a reason"),
    ]
    HEADING = "Review the test"
    BUTTONS = {"accept": "Accept", "edit_test": "Edit", "reject": "Reject", "close": "Later"}

    def __init__(self, review: CheckQualified, session: str) -> None:
        super().__init__()
        self._review, self._session = review, session

    def body(self) -> ComposeResult:
        advice = partial(prose, _ADVICE, roles="muted")
        contract = partial(contract_lines, self._review.contract)
        yield Pager(Blocks([advice, contract, fixed(BLANK), *diff_blocks(self._review.diffs)]))

    def action_accept(self) -> None:
        self._answer(True)

    def action_reject(self) -> None:
        QuestionDialog("Reject the test", "What is wrong with it?").ask(partial(self._answer, False))

    def _answer(self, accepted: bool, reason: str = "", edits: dict[str, str] | None = None) -> None:
        self.dismiss(ReviewTest(accepted, reason, edits or {}, self._review.snapshot))

    def action_edit_test(self) -> None:
        with app_of(self).showing_errors():
            files = Workspace.open(workspace_folder(self._session)).load(self._review.snapshot)
            editable = {diff.path for diff in self._review.diffs if diff.hunks}
            texts = {path: decode(file.data) for path, file in files.items() if file and path in editable}
            EditDialog(texts).ask(partial(self._answer, True, ""))


class EditDialog(Dialog[dict[str, str]]):
    """Answers with the new text of each file that was changed."""

    DEFAULT_CSS = """
    EditDialog TextArea {
        height: 1fr;
        background: $background;
        border: round $faint;
        &:focus { border: round $primary; }
    }
    """
    DEFAULT_CLASSES = "tall"
    BINDINGS = [bind("save", "ctrl+s", "Accept", "Accept the test with these edits", priority=True)]
    HEADING = "Edit the test"
    BUTTONS = {"save": "Accept", "close": "Discard"}

    def __init__(self, texts: dict[str, str]) -> None:
        super().__init__()
        self._editors = {
            path: TextArea(printable(text), show_line_numbers=True) for path, text in texts.items()
        }
        self._originals = {path: editor.text for path, editor in self._editors.items()}

    def body(self) -> ComposeResult:
        for path, editor in self._editors.items():
            editor.border_title = Content(one_line(path))
            yield editor

    def action_save(self) -> None:
        texts = {path: editor.text for path, editor in self._editors.items()}
        self.dismiss({path: text for path, text in texts.items() if text != self._originals[path]})
