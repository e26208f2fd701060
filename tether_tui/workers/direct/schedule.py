"""Choosing the suspect, the kind of request, the lines and the temperature of the next attempt."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tether_tui.workers.direct.excerpt import Excerpt
from tether_tui.workers.direct.missing import MissingFunction
from tether_tui.workers.direct.prompts import Mode
from tether_tui.workers.direct.small_edit import first_change
from tether_tui.workers.direct.source import Function
from tether_tui.workers.direct.suspects import Suspect

RUN, EDIT_RUN = 3, 8
"""Attempts at one prompt in a row. The server has it cached, so only the first pays for reading it."""
FIRST_EDIT = 0.3
COOLEST = 0.8
HOTTEST = 1.1
WARMING = 0.1
SHORT, LONG = 3, 25
"""In lines. Up to the first, an edit saves nothing. Above the second, a new version is slow to write."""


@dataclass(frozen=True)
class Attempt:
    suspect: Suspect
    excerpt: Excerpt
    mode: Mode
    lines: Mapping[int, Sequence[str]]
    """Those with which an edit may begin, the likeliest first, and what was tried in the place of each."""
    cause_first: bool
    temperature: float
    opens_run: bool

    @property
    def label(self) -> str:
        unit = self.suspect.unit
        where = "" if unit.name == unit.source.path else f" in {unit.source.path}"
        return f"{self.mode} {unit.name}{where}"


class _Prompt:
    """One kind of request about one suspect, and what has come of it."""

    def __init__(self, suspect: Suspect, excerpt: Excerpt, mode: Mode, weight: float) -> None:
        self.suspect, self.excerpt, self.mode = suspect, excerpt, mode
        self.run = EDIT_RUN if mode == "edit" else RUN
        self.spent = 0
        self.wasted = 0
        self.tried: dict[int, list[str]] = {line: [] for line in excerpt.likeliest()}
        # Flatter than the score, since a model that fails on the right suspect may well fail again.
        self.weight: float = weight * suspect.score**0.6

    @property
    def runs(self) -> float:
        """How many runs it has had. An attempt that brought nothing new counts twice."""
        return (self.spent + self.wasted) / self.run

    @property
    def rounds(self) -> int:
        """In each round the model edits every likely line once, in an order of its choice."""
        return min(map(len, self.tried.values()), default=0)

    @property
    def is_new(self) -> bool:
        """Where no grammar holds the model to the open lines, its first round may never end."""
        return self.rounds == 0 and self.spent + self.wasted < len(self.tried)

    def open_lines(self) -> dict[int, Sequence[str]]:
        return {line: tuple(tried) for line, tried in self.tried.items() if len(tried) == self.rounds}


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
        is_edit = prompt.mode == "edit"
        warmed = round(min(COOLEST + WARMING * prompt.wasted, HOTTEST), 2)
        return Attempt(
            prompt.suspect,
            prompt.excerpt,
            prompt.mode,
            prompt.open_lines(),
            cause_first=is_edit and prompt.rounds % 2 == 1,
            temperature=FIRST_EDIT if is_edit and prompt.is_new else warmed,
            opens_run=self._left_in_run == prompt.run,
        )

    def _priority(self, prompt: _Prompt) -> float:
        """Each failure on a suspect counts against it, whichever kind of request it was."""
        on_suspect = sum(other.runs for other in self._prompts if other.suspect is prompt.suspect)
        cost = 1 if on_suspect else 2  # Reading about a new suspect takes as long as a run of attempts.
        return prompt.weight / (1 + prompt.runs) / (1 + on_suspect / 2) / cost

    def record(self, reply: str, *, novel: bool) -> None:
        prompt = self._current
        line, replacement = first_change(prompt.excerpt, reply, list(prompt.open_lines()))
        if line in prompt.tried:
            prompt.tried[line].append(replacement)

        self.attempts += 1
        prompt.spent += 1
        prompt.wasted += not novel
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
    if excerpt.is_whole and isinstance(unit, Function) and unit.doc:
        weights["rewrite"] = weights["correct"] * (0.4 if edit_first else 0.8)
    return [_Prompt(suspect, excerpt, mode, weight) for mode, weight in weights.items()]
