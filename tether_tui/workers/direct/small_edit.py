"""Applying a reply that is a diff of the lines that the model was shown."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import product

from tether_tui.workers.direct.comments import keep_comments
from tether_tui.workers.direct.excerpt import Excerpt
from tether_tui.workers.direct.helpers import with_helpers
from tether_tui.workers.direct.reply import MOST_TRIMS, code_blocks
from tether_tui.workers.direct.source import Function, indent_of
from tether_tui.workers.direct.splice import Unusable, checked

TAB = 4
_HEADER = re.compile(r"diff |index |--- |\+\+\+ |@@|\\ No newline")


def is_diff(reply: str) -> bool:
    marks = {line[:1] for line in code_blocks(reply)[0].split("\n")}
    return "```diff" in reply or {"+", "-"} <= marks


def first_change(excerpt: Excerpt, reply: str, likeliest: Sequence[int]) -> tuple[int | None, str]:
    """The number of the first line that the reply removes, and the line that it puts there."""
    found = re.search(r"^-(.*)(?:\n\+(.*))?", reply, re.MULTILINE)
    if not found:
        return None, ""
    return _locate(excerpt, [found[1]], likeliest)[0], found[2] or ""


def apply_diff(excerpt: Excerpt, reply: str, likeliest: Sequence[int]) -> str:
    """The file's new text, with as much of the diff as fits and parses. Small models ramble on."""
    lines = (line.removesuffix("```") for line in code_blocks(reply)[0].split("\n"))
    diff = [line for line in lines if line.strip() and not _HEADER.match(line)]
    shorter = [diff[:end] for end in range(len(diff) - 1, 0, -1) if diff[end - 1][0] == "+"]

    problems = []
    for part, trusts_margin in product([diff, *shorter[:MOST_TRIMS]], (True, False)):
        try:
            return _applied(excerpt, part, likeliest, trusts_margin=trusts_margin)
        except Unusable as problem:
            problems.append(problem)
    raise problems[0]


def _applied(excerpt: Excerpt, diff: list[str], likeliest: Sequence[int], *, trusts_margin: bool) -> str:
    """Lines are found by their text. Of equal ones, the likeliest is taken."""
    unit, source = excerpt.unit, excerpt.unit.source
    old = [(at, line[1:] if line[0] in "- " else line) for at, line in enumerate(diff) if line[0] != "+"]
    located = _locate(excerpt, [text for _, text in old], likeliest)
    numbers = dict(zip((at for at, _ in old), located, strict=True))
    if any(diff[at][0] == "-" and not number for at, number in numbers.items()) or not any(numbers.values()):
        raise Unusable("the diff does not fit the code")

    found = {at: number for at, number in numbers.items() if number}
    added: dict[int, list[str]] = defaultdict(list)
    for at, line in enumerate(diff):
        if line[0] == "+":
            above = max((other for other in found if other < at), default=None)
            after = found[min(found)] - 1 if above is None else found[above]
            added[unit.docstring_lines[-1] if after + 1 in unit.docstring_lines else after].append(line[1:])
    for after, block in added.items():
        # Small models go on by copying the code that follows, as if they were adding it.
        following = excerpt.line_after(after).strip()
        if (
            after + 1 not in found.values()
            and following[1:]
            and following in (code := [*map(str.strip, block)])
        ):
            del block[code.index(following) :]
    removed = {number for at, number in found.items() if diff[at][0] == "-"}
    # The model's diff has its own margin, which its copy of the nearest old line shows.
    shifts = {
        number: _column(source.lines[number - 1]) - _column(dict(old)[at]) for at, number in found.items()
    }
    shift = shifts[min(shifts)]
    lines = _indented(added[0], shift, excerpt)
    for number, line in enumerate(source.lines, 1):
        shift = shifts.get(number, shift)
        if number in removed and added[number] and not trusts_margin:
            shift = _column(line) - _column(added[number][0])
        lines += [line] * (number not in removed) + _indented(added[number], shift, excerpt)

    new = checked(source, lines)
    if source.module:
        new = checked(source, keep_comments(unit, new))
    if isinstance(unit, Function) and (edited := new.function_around(unit.start)):
        new = checked(source, with_helpers(unit, edited, new.lines))
    return new.text


def _locate(excerpt: Excerpt, texts: list[str], likeliest: Sequence[int]) -> list[int | None]:
    """The number of each old line of a diff, in order. None for one that is not there."""
    shown = [(number, "".join(text.split())) for number, text in excerpt.lines.items()]

    def match_from(start: int) -> list[int | None]:
        numbers: list[int | None] = []
        for text in ("".join(text.split()) for text in texts):
            at = next((at for at in range(start, len(shown)) if shown[at][1] == text), None)
            numbers.append(None if at is None else shown[at][0])
            start = start if at is None else at + 1
        return numbers

    def misfit(numbers: list[int | None]) -> tuple[int, int, int]:
        found = [number for number in numbers if number] or [0]
        rank = likeliest.index(found[0]) if found[0] in likeliest else len(likeliest)
        return numbers.count(None), found[-1] - found[0], rank

    return min(map(match_from, range(len(shown) or 1)), key=misfit)


def _indented(added: list[str], shift: int, excerpt: Excerpt) -> list[str]:
    """Moved right by `shift`. A block that would be one space off the code around it is lined up with it."""
    code = [line for line in added if line.strip()]
    if not code:
        return []

    around = [line for line in excerpt.unit.lines if line.strip()]
    columns = set(map(_column, around))
    first = _column(code[0]) + shift
    shift += next((step for step in (0, -1, 1) if first + step in columns), 0)

    if any("\t" in indent_of(line) for line in around):
        return ["\t" * ((_column(line) + shift + TAB // 2) // TAB) + line.strip() for line in code]
    return [" " * (_column(line) + shift) + line.strip() for line in code]


def _column(line: str) -> int:
    """A model writes spaces for a file's tabs."""
    return len(indent_of(line).expandtabs(TAB))
