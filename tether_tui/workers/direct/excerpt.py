"""The lines of a suspect as the model sees them, and the places in them where an edit can go."""

import json
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from tether_tui.workers.direct.source import Function, indent_of
from tether_tui.workers.direct.suspects import Suspect

MOST_LINES = 32
ENOUGH = 0.9
"""Of a long suspect, no more lines are shown once the bug is this likely to be among them."""
CONTEXT_LINES = 3
MOST_WRAPPED, MOST_ADDED = 3, 5
LINES_TRIED = 8
_OPENING = "```diff\n"


@dataclass(frozen=True)
class Place:
    kind: Literal["anywhere", "change", "guard", "insert", "wrap"]
    line: int = 0
    """The line to change, the first one to wrap, or the one after which to insert. A guard is an `if`."""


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
        places = {Place("anywhere"): 0.1}
        for place, chance in self._weighted_places(self._likeliest()):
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
            yield self._before(start), 0.25 * chance
            yield Place("insert", end), 0.07 * chance
            if self.unit.source.editing.try_line and line == likeliest[0]:
                yield Place("wrap", start), 0.1 * chance

    def beginning(self, place: Place) -> str:
        """How a reply that edits this place starts. Spaces belong to the next token, so none end it."""
        if place.kind == "anywhere":
            return f"{_OPENING}-"
        line = self.lines[place.line]
        if place.kind == "change":
            return f"{_OPENING}-{line}\n+"
        if place.kind == "wrap":
            start, end = self._statement_at(place.line)
            removed = "".join(f"-{text}\n" for number, text in self.lines.items() if start <= number <= end)
            return f"{_OPENING}{removed}+{indent_of(line)}{self.unit.source.editing.try_line}\n+"
        following = self.line_after(place.line) or line
        return f"{_OPENING} {line}\n+" + (f"{indent_of(following)}if" if place.kind == "guard" else "")

    def grammar(self, place: Place) -> str:
        """What may follow the beginning, in llama.cpp's GBNF: the rest of one short hunk.

        Text that a grammar forces is written in odd tokens, which derail a small model, so it forces little.
        """
        old, least = (
            "",
            int(place.kind == "wrap" or (place.kind == "guard" and not self.unit.source.editing.braces)),
        )
        if place.kind == "anywhere":
            lines = (_quoted(self.lines[number].strip()) for number in self._likeliest() or self.lines)
            old = f'" "{{0,60}} ({" | ".join(lines)}) "\\n+" '
        # A model ends a hunk with a fence or with a line of context. Only the spaces of that are let through.
        rest = f'[^\\n]+ "\\n" ("+" [^\\n]* "\\n"){{{least},{MOST_ADDED - 1}}} ("```" | " "{{1,60}})'
        return f"root ::= {old}{rest}"

    def line_after(self, number: int) -> str:
        return next((text for other, text in self.lines.items() if other > number), "")

    def is_copying(self, place: Place, reply: str) -> bool:
        """Whether the reply has gone on to copy the code that follows, as small models do."""
        following = self.line_after(place.line).strip()
        added = (line[1:].strip() for line in reply.split("\n")[:-1] if line.startswith("+"))
        inserts = place.kind in ("guard", "insert") and reply.startswith(self.beginning(place))
        return inserts and len(following) > 1 and following in added

    def _likeliest(self) -> list[int]:
        return sorted(self.lines.keys() & self._chances, key=lambda n: (-self._chances[n], n))[:LINES_TRIED]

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
        return Place("guard", max((number for number in self._all if number < line), default=0))

    def _statement_at(self, line: int) -> tuple[int, int]:
        """Its first and last lines. For a long one, such as a loop, only the first."""
        start, end = self.unit.source.statement_at(line)
        if start < self.unit.start:
            return line, line
        return start, end if end - start <= MOST_WRAPPED else start


def _quoted(text: str) -> str:
    """GBNF has the escapes of JSON, except for these two."""
    return json.dumps(text.replace("\f", " ").replace("\b", " "), ensure_ascii=False)
