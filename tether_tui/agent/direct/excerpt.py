"""The lines of a suspect as the model sees them, and the places in them where an edit can go."""

import json
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from tether_tui.agent.direct.source import Function, indent_of
from tether_tui.agent.direct.suspects import Suspect

MOST_LINES = 32
ENOUGH = 0.9
"""Of a long suspect, no more lines are shown once the bug is this likely to be among them."""
CONTEXT_LINES = 3
MOST_REMOVED, MOST_ADDED = 3, 7
LINES_TRIED = 8
_OPENING = "```diff\n"


@dataclass(frozen=True)
class Place:
    kind: Literal["anywhere", "change", "insert", "wrap"]
    line: int = 0
    """The line to change, the first one to wrap, or the one after which to insert."""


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

    def places(self) -> dict[Place, float]:
        """Each with the rough chance that the fix goes there."""
        ranked = sorted(self.lines.keys() & self._chances, key=lambda line: (-self._chances[line], line))
        places = {Place("anywhere"): 0.2}
        for place, chance in self._weighted_places(ranked[:LINES_TRIED]):
            if place.line in self.lines:
                places[place] = places.get(place, 0) + chance
        return places

    def _weighted_places(self, likeliest: Sequence[int]) -> Iterator[tuple[Place, float]]:
        yield from ((Place("change", line), 0.45 * self._chances[line]) for line in likeliest)
        if not (likeliest and isinstance(self.unit, Function)):
            return
        # A check of the arguments goes at the top, whichever line it is that fails.
        yield self._before(min(self._chances)), 0.1
        for line in likeliest:
            (start, end), chance = self._statement_at(line), self._chances[line]
            yield self._before(start), 0.18 * chance
            yield Place("insert", end), 0.07 * chance
            if self.unit.source.editing.try_line and line == likeliest[0]:
                yield Place("wrap", start), 0.06 * chance

    def beginning(self, place: Place) -> str:
        """How a reply that edits this place starts."""
        if place.kind == "anywhere":
            return ""
        line = self.lines[place.line]
        if place.kind == "wrap":
            start, end = self._statement_at(place.line)
            removed = "".join(f"-{text}\n" for number, text in self.lines.items() if start <= number <= end)
            return f"{_OPENING}{removed}+{indent_of(line)}{self.unit.source.editing.try_line}\n"
        return f"{_OPENING}-{line}\n" if place.kind == "change" else f"{_OPENING} {line}\n"

    def grammar(self, place: Place) -> str:
        """In llama.cpp's GBNF: one short hunk at this place, whose old lines are real ones."""
        if place.kind == "anywhere":
            numbers = [number for number in self.lines if number in self._chances] or list(self.lines)
            starts = [self._hunk_start(Place("change", number)) for number in numbers]
        else:
            starts = [self._hunk_start(place)]
        # A model ends a hunk with a fence or with a line of context. Only the spaces of that are let through.
        added = f'("+" [^\\n]* "\\n"){{{int(place.kind != "change")},{MOST_ADDED}}}'
        return f'root ::= ({" | ".join(starts)}) {added} ("```" | " "{{1,60}})'

    def _hunk_start(self, place: Place) -> str:
        following = [text for number, text in self.lines.items() if number > place.line][: MOST_REMOVED - 1]
        more = ""
        for text in reversed(following if place.kind == "change" else []):
            more = " (" + _quoted(f"-{text}\n") + more + ")?"
        return _quoted(self.beginning(place)) + more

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

    def _before(self, line: int) -> Place:
        return Place("insert", max((number for number in self._all if number < line), default=0))

    def _statement_at(self, line: int) -> tuple[int, int]:
        """Its first and last lines. For a long one, such as a loop, only the first."""
        start, end = self.unit.source.statement_at(line)
        if start < self.unit.start:
            return line, line
        return start, end if end - start <= MOST_REMOVED else start


def _quoted(text: str) -> str:
    """GBNF has the escapes of JSON, except for these two."""
    return json.dumps(text.replace("\f", " ").replace("\b", " "), ensure_ascii=False)
