"""The nudge box: where a nudge is written, and where a queued one is edited or taken back."""

from collections.abc import Callable, Mapping

from tether_tui.core import steering
from tether_tui.ui.keys import NUDGE, bind_hidden
from tether_tui.ui.widgets.controls import TextBox


class NudgeBox(TextBox):
    BINDINGS = [
        NUDGE,
        bind_hidden("edit_nudge", "up", "Edit nudge", "Edit a queued nudge"),
    ]

    def __init__(self, steer: Callable[[steering.Steer], None]) -> None:
        super().__init__(id="nudge-box")
        self._steer = steer
        self.queued: Mapping[int, str] = {}
        self.editing: int | None = None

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
        if self.queued and self.text in ("", self.queued.get(self.editing or 0)):
            earlier = [id for id in self.queued if self.editing is None or id < self.editing]
            self.editing = max(earlier or self.queued)
            self.text = self.queued[self.editing]
