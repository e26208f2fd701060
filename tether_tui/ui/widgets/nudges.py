"""The nudge box: where a nudge is written, and where a queued one is edited or taken back."""

from collections.abc import Callable, Mapping
from pathlib import Path

from tether_tui.core import steering
from tether_tui.ui.keys import NUDGE, bind_hidden
from tether_tui.ui.widgets.completion import PathBox

_EDITING = ("home", "end", "delete_right", "delete_right_word", "delete_left_all", "delete_right_all")


class NudgeBox(PathBox):
    BINDINGS = [
        NUDGE,
        bind_hidden("edit_nudge", "up", "Edit nudge", "Edit a queued nudge"),
    ]

    def __init__(self, project: Path, steer: Callable[[steering.Steer], None]) -> None:
        super().__init__(project, id="nudge-box")
        self._steer = steer
        self.queued: Mapping[int, str] = {}
        self.editing: int | None = None
        self._was_empty = True

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """An empty box has nothing to edit, so it leaves those keys to the screen."""
        return bool(self.value) if action in _EDITING else super().check_action(action, parameters)

    def on_input_changed(self) -> None:
        if self._was_empty != (not self.value):
            self.refresh_bindings()
        self._was_empty = not self.value

    def send(self, *, now: bool = False) -> None:
        """With `now`, the turn is interrupted for this nudge, or for those that are queued already."""
        text, editing = self.text, self.editing
        self.reset()
        if editing is not None and editing in self.queued:
            self._steer(steering.EditNudge(editing, text) if text else steering.WithdrawNudge(editing))
        elif text:
            self._steer(steering.Nudge(text, now))
            return
        if now and self.queued:
            self._steer(steering.Interrupt())

    def withdraw(self) -> None:
        """Take back the nudge that is being edited, or else the latest."""
        if self.editing is not None and self.editing in self.queued:
            self._steer(steering.WithdrawNudge(self.editing))
            self.reset()
        elif self.queued:
            self._steer(steering.WithdrawNudge(max(self.queued)))

    def reset(self) -> None:
        self.text, self.editing = "", None

    def action_edit_nudge(self) -> None:
        """Each press goes one further back in the queue, unless that would lose what was typed."""
        if self.check_action("choose", ()):
            self.action_choose(-1)
        elif self.queued and self.text in ("", self.queued.get(self.editing or 0)):
            earlier = [id for id in self.queued if self.editing is None or id < self.editing]
            self.editing = max(earlier or self.queued)
            self.text = self.queued[self.editing]
