"""Choosing the suspect, the kind of request, the place and the temperature of the next attempt."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from tether_tui.workers.direct.excerpt import Excerpt, Place
from tether_tui.workers.direct.missing import MissingFunction
from tether_tui.workers.direct.prompts import Mode
from tether_tui.workers.direct.source import Function
from tether_tui.workers.direct.suspects import Suspect

RUN, EDIT_RUN = 3, 8
"""Attempts at one prompt in a row. The server has it cached, so only the first pays for reading it."""
FIRST_EDIT, COOLEST, HOTTEST, WARMING = 0.4, 0.8, 1.1, 0.1
SHORT, LONG = 3, 25
"""In lines. Up to the first, an edit saves nothing. Above the second, a new version is slow to write."""


@dataclass(frozen=True)
class Attempt:
    suspect: Suspect
    excerpt: Excerpt
    mode: Mode
    place: Place | None
    """Set for an edit."""
    temperature: float
    opens_run: bool

    @property
    def label(self) -> str:
        unit = self.suspect.unit
        where = "" if unit.name == unit.source.path else f" in {unit.source.path}"
        line = f", line {self.place.line}" if self.place and self.place.line else ""
        return f"{self.mode} {unit.name}{where}{line}"


class _Prompt:
    """One kind of request about one suspect, and what has come of it."""

    def __init__(self, suspect: Suspect, excerpt: Excerpt, mode: Mode, weight: float) -> None:
        self.suspect, self.excerpt, self.mode = suspect, excerpt, mode
        self.places = excerpt.places() if mode == "edit" else {}
        self.run = EDIT_RUN if mode == "edit" else RUN
        self.spent, self.wasted = Counter[Place | None](), Counter[Place | None]()
        # Flatter than the score, since a model that fails on the right suspect may well fail again.
        self.weight: float = weight * suspect.score**0.6

    @property
    def runs(self) -> float:
        """How many runs it has had. An attempt that brought nothing new counts twice."""
        return (self.spent.total() + self.wasted.total()) / self.run

    def best_place(self) -> Place | None:
        tries = self.spent + self.wasted + self.wasted
        return max(self.places, key=lambda place: self.places[place] / (1 + tries[place]), default=None)


class Schedule:
    """Shares attempts among suspects by score, and uses a prompt less when its replies repeat themselves."""

    def __init__(self, suspects: Sequence[Suspect]) -> None:
        self._prompts = [prompt for suspect in suspects for prompt in _prompts_for(suspect)]
        self._current, self._left_in_run = self._prompts[0], 0
        self.attempts = 0

    def next(self) -> Attempt:
        if self._left_in_run <= 0:
            self._current = max(self._prompts, key=self._priority)
            self._left_in_run = self._current.run
        prompt = self._current
        place = prompt.best_place()
        warmed = round(min(COOLEST + WARMING * prompt.wasted[place], HOTTEST), 2)
        temperature = FIRST_EDIT if place and not prompt.spent[place] else warmed
        return Attempt(
            prompt.suspect, prompt.excerpt, prompt.mode, place, temperature, self._left_in_run == prompt.run
        )

    def _priority(self, prompt: _Prompt) -> float:
        """Each failure on a suspect counts against it, whichever kind of request it was."""
        on_suspect = sum(other.runs for other in self._prompts if other.suspect is prompt.suspect)
        cost = 1 if on_suspect else 2  # Reading about a new suspect takes as long as a run of attempts.
        return prompt.weight / (1 + prompt.runs) / (1 + on_suspect / 2) / cost

    def record(self, attempt: Attempt, *, novel: bool) -> None:
        self.attempts += 1
        self._current.spent[attempt.place] += 1
        self._current.wasted[attempt.place] += not novel
        self._left_in_run -= 1 if novel else 2


def _prompts_for(suspect: Suspect) -> list[_Prompt]:
    unit, excerpt = suspect.unit, Excerpt(suspect)
    if isinstance(unit, MissingFunction):
        return [_Prompt(suspect, excerpt, "rewrite", 1.0)]

    size = len(excerpt.lines)
    edit_first = size > LONG or (suspect.partly_works and size > SHORT)
    weights: dict[Mode, float] = {"edit": 1.0 if edit_first else 0.5}
    if excerpt.is_whole or (unit.whole_file and not isinstance(unit, Function)):
        # A correction comes before a new version, because it gives a smaller patch.
        weights["correct"] = min(0.6, 6 / size) if edit_first else 1.0
    if excerpt.is_whole and isinstance(unit, Function):
        anew = weights["correct"] * (0.4 if edit_first else 0.8)
        weights |= {"rewrite": anew, "replace": anew} if unit.doc else {"replace": anew}
    return [_Prompt(suspect, excerpt, mode, weight) for mode, weight in weights.items()]
