"""Choosing the suspect, the kind of request and the temperature of the next attempt."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from tether_tui.agent.direct.prompts import Mode, modes_for
from tether_tui.agent.direct.source import Function, Unit
from tether_tui.agent.direct.suspects import Suspect

RUN = 3
"""Attempts at one prompt in a row. The server has it cached, so only the first pays for reading it."""
COOLEST, HOTTEST, WARMING = 0.8, 1.1, 0.1

PromptKey = tuple[tuple[str, str], Mode]


@dataclass(frozen=True)
class Attempt:
    unit: Unit
    mode: Mode
    temperature: float
    opens_run: bool

    @property
    def label(self) -> str:
        where = f" in {self.unit.source.path}" if isinstance(self.unit, Function) else ""
        return f"{self.mode} {self.unit.name}{where}"


class Schedule:
    """Shares attempts among suspects by score, and uses a prompt less when its replies repeat themselves."""

    def __init__(self, suspects: Sequence[Suspect]) -> None:
        self._choices = [(suspect, mode) for suspect in suspects for mode in modes_for(suspect.unit)]
        self._spent: Counter[PromptKey] = Counter()
        self._wasted: Counter[PromptKey] = Counter()
        self._current = self._choices[0]
        self._left_in_run = RUN

    @property
    def begun(self) -> bool:
        return bool(self._spent)

    def next(self) -> Attempt:
        if self._left_in_run <= 0:
            self._current, self._left_in_run = max(self._choices, key=self._priority), RUN
        suspect, mode = self._current
        warmed = COOLEST + WARMING * self._wasted[suspect.unit.key, mode]
        return Attempt(suspect.unit, mode, round(min(warmed, HOTTEST), 2), self._left_in_run == RUN)

    def record(self, attempt: Attempt, *, novel: bool) -> None:
        self._spent[attempt.unit.key, attempt.mode] += 1
        self._wasted[attempt.unit.key, attempt.mode] += not novel
        self._left_in_run -= 1 if novel else 2

    def _priority(self, choice: tuple[Suspect, Mode]) -> float:
        suspect, mode = choice
        key = suspect.unit.key, mode
        # A correction comes first, because it gives the smallest patch.
        prior = suspect.score**2 * (1.0 if mode == "correct" else 0.8)
        return prior / (1 + (self._spent[key] + self._wasted[key]) / RUN)
