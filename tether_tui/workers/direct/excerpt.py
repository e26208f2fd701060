"""The lines of a suspect as the model sees them."""

from bisect import bisect_left

from tether_tui.workers.direct.source import indent_of
from tether_tui.workers.direct.suspects import Suspect

MOST_LINES = 32
ENOUGH = 0.9
"""Of a long suspect, no more lines are shown once the bug is this likely to be among them."""
CONTEXT_LINES = 3
LINES_TRIED = 8


class Excerpt:
    """It has no docstring or blank lines. Of a long suspect, it has only the likeliest lines of code."""

    def __init__(self, suspect: Suspect) -> None:
        self.unit, self._chances = suspect.unit, suspect.lines
        unit = suspect.unit
        self.margin = min((indent_of(line) for line in unit.lines if line.strip()), key=len, default="")
        self._all = [
            n
            for n, line in enumerate(unit.lines, unit.start)
            if line.strip() and n not in unit.docstring_lines
        ]
        if len(self._all) > MOST_LINES and unit.source.module:
            comment = unit.source.module.language.line_comment
            self._all = [n for n in self._all if not unit.source.lines[n - 1].lstrip().startswith(comment)]
        self.is_whole = len(self._all) <= MOST_LINES
        self.lines = {n: unit.source.lines[n - 1].removeprefix(self.margin) for n in self._choose_lines()}

    @property
    def text(self) -> str:
        shown: list[str] = []
        for number in self._all:
            if number in self.lines or shown[-1:] != ["..."]:
                shown.append(self.lines.get(number, "..."))
        return "\n".join(shown)

    def line_after(self, number: int) -> str:
        return next((text for other, text in self.lines.items() if other > number), "")

    def likeliest(self) -> list[int]:
        """A line that ends by opening a bracket is left out, since it cannot change without the rest."""
        whole = {n for n, line in self.lines.items() if not line.rstrip().endswith(("(", "["))}
        ranked = sorted(whole & self._chances.keys(), key=lambda n: (-self._chances[n], n))
        return ranked[:LINES_TRIED] or list(self.lines)

    def _choose_lines(self) -> list[int]:
        if self.is_whole:
            return self._all
        chosen, covered = {0}, 0.0
        for number in sorted(self._chances, key=lambda n: -self._chances[n]) or self._all:
            at = bisect_left(self._all, number)
            near = set(range(max(0, at - CONTEXT_LINES), min(len(self._all), at + CONTEXT_LINES + 1)))
            if covered < ENOUGH and len(chosen | near) <= MOST_LINES:
                chosen, covered = chosen | near, covered + self._chances.get(number, 0)
        return [self._all[index] for index in sorted(chosen)]
