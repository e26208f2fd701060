"""The nudge box: where a nudge is written, and where a queued one is edited or taken back."""

from collections.abc import Callable, Mapping
from pathlib import Path

from tether_tui.core import steering
from tether_tui.ui.keys import NUDGE, bind_hidden
from tether_tui.ui.widgets.completion import PathBox
from tether_tui.ui.widgets.prompt import History


class NudgeBox(PathBox):
    BINDINGS = [
        NUDGE,
        bind_hidden("edit_nudge", "up", "Edit nudge", "Edit a queued nudge, or recall an earlier prompt"),
    ]

    def __init__(self, project: Path, steer: Callable[[steering.Steer], None], history: History) -> None:
        super().__init__(project, history=history, id="nudge-box")
        self._steer = steer
        self.queued: Mapping[int, str] = {}
        self.editing: int | None = None
        self.paused = False

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """Two keys are shared with the screen, which gets them while nothing new is being written."""
        if action == "undo" and self.queued:
            return bool(self.text) and self.editing is None
        if action == "editor" and self.paused:
            return bool(self.text)
        return super().check_action(action, parameters)

    def send(self, *, now: bool = False) -> None:
        """With `now`, the turn is interrupted for this nudge, or for those that are queued already."""
        text = self.prompt
        editing = self.editing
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
        self.prompt = ""
        self.editing = None

    def action_edit_nudge(self) -> None:
        """Each press goes one further back in the queue, unless that would lose what was typed."""
        untouched = self.prompt in ("", self.queued.get(self.editing or 0))
        if self.queued and untouched and not self.completing:
            earlier = [id for id in self.queued if self.editing is None or id < self.editing]
            self.editing = max(earlier or self.queued)
            self.prompt = self.queued[self.editing]
        else:
            self.action_up()
