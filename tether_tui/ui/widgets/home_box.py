"""The home screen's prompt box. It speaks to the chosen row, or searches, and keeps a draft for each."""

from functools import partial
from pathlib import Path

from tether_tui.session.board import Thread
from tether_tui.ui.prompt_history import earlier_prompts
from tether_tui.ui.widgets.completion import PathBox

_NEW_JOB = "+"
_SEARCH = "/"


class HomeBox(PathBox):
    def __init__(self, project: Path) -> None:
        super().__init__(project, history=partial(earlier_prompts, str(project)))
        self._addressee = _NEW_JOB
        self._drafts: dict[str, str] = {}

    @property
    def searching(self) -> bool:
        return self._addressee == _SEARCH

    def address(self, thread: Thread | None) -> None:
        """What was written for one row is put aside, so that it is never sent to another."""
        if thread and thread.holds(self._addressee):
            self._addressee = thread.result.id
        else:
            self._switch_to(thread.result.id if thread else _NEW_JOB)

    def begin_search(self) -> None:
        self._switch_to(_SEARCH)

    def forget_search(self) -> None:
        self._drafts.pop(_SEARCH, None)

    def _switch_to(self, addressee: str) -> None:
        if addressee != self._addressee:
            self._drafts[self._addressee] = self.text
            self._addressee = addressee
            self.prompt = self._drafts.pop(addressee, "")
            self.history.clear()

    def keep_for_new_job(self) -> None:
        """For a sentence that was begun on a session's row by mistake."""
        if self._addressee not in (_NEW_JOB, _SEARCH) and not self._drafts.get(_NEW_JOB):
            self._drafts[_NEW_JOB] = self.text
            self.prompt = ""

    def check_consume_key(self, key: str, character: str | None = None) -> bool:
        """In an empty box, a character that the screen has a use for, such as `/`, is the screen's."""
        return bool(self.text) and super().check_consume_key(key, character)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """The arrows move through the list, unless they are of use in the box."""
        if action == "up":
            return self.completing or not self.on_first_row or self._addressee == _NEW_JOB
        if action == "down":
            return self.completing or not self.on_last_row or self.in_history
        if action in ("cursor_up", "cursor_down"):
            return bool(self.text and parameters)  # With Shift, which selects.
        return super().check_action(action, parameters)
