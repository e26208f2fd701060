"""A few choices on offer beneath an input, and a box to tick."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual import events
from textual.binding import Binding
from textual.message import Message

from tether_tui.render.text.lines import Line, fit, prose, span
from tether_tui.ui.widgets.paint import Lines

_SHOWN = 4


class Choices(Lines):
    """Shows a window of the choices, around the one that the input holds."""

    @dataclass
    class Picked(Message):
        choice: str

    _choices: Sequence[str] = ()
    _current = ""
    _first = 0

    def say(self, text: str, roles: str) -> None:
        self._choices = ()
        self.show(lambda width: prose(text, width, roles))

    def offer(self, choices: Sequence[str], current: str) -> None:
        self._choices, self._current = choices, current
        if current in choices:
            index = choices.index(current)
            self._first = max(min(self._first, index), index - _SHOWN + 1)
        self.show(self._lines)

    def step(self, direction: int) -> None:
        if choices := self._choices:
            index = choices.index(self._current) + direction if self._current in choices else 0
            self.post_message(self.Picked(choices[index % len(choices)]))

    def _lines(self, width: int) -> list[Line]:
        lines: list[Line] = [
            (span(f"● {choice}", "accent") if choice == self._current else span(f"○ {choice}", "muted"),)
            for choice in self._choices[self._first : self._first + _SHOWN]
        ]
        if len(self._choices) > 1:
            lines[-1] += ((f"   ↑↓ choose from {len(self._choices)}", "muted"),)
        return [fit(line, width) for line in lines]

    def on_click(self, event: events.Click) -> None:
        if self._first + event.y < len(self._choices):
            self.post_message(self.Picked(self._choices[self._first + event.y]))


class Tick(Lines, can_focus=True):
    DEFAULT_CSS = "Tick:focus { background: $panel; text-style: bold; }"
    BINDINGS = [Binding("space", "flip", show=False)]

    def __init__(self, label: str, value: bool) -> None:
        super().__init__()
        self._label, self.value = label, value
        self.show(self._line)

    def _line(self, width: int) -> list[Line]:
        return [fit((("[x] " if self.value else "[ ] ", "accent"), (self._label, "")), width)]

    def action_flip(self) -> None:
        self.value = not self.value
        self.show(self._line)

    def on_click(self) -> None:
        self.action_flip()
