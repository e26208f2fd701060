"""Comparing and merging lists of lines, in close to linear time whatever they hold."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

# difflib takes up to cubic time, so it gets only the small gaps between lines that are known to match.
_SMALL = 2500
_MAX_DEPTH = 4


class Edit(NamedTuple):
    """Lines `start:end` of the old list become lines `new_start:new_end` of the new one."""

    start: int
    end: int
    new_start: int
    new_end: int


def edits(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Edit]:
    return list(_edits(old, new, Edit(0, len(old), 0, len(new)), _MAX_DEPTH))


def _edits(old: Sequence[Hashable], new: Sequence[Hashable], span: Edit, depth: int) -> Iterator[Edit]:
    start, end, new_start, new_end = span
    while start < end and new_start < new_end and old[start] == new[new_start]:
        start, new_start = start + 1, new_start + 1
    while start < end and new_start < new_end and old[end - 1] == new[new_end - 1]:
        end, new_end = end - 1, new_end - 1
    ours, theirs = old[start:end], new[new_start:new_end]
    if not ours or not theirs:
        if ours or theirs:
            yield Edit(start, end, new_start, new_end)
    elif len(ours) * len(theirs) <= _SMALL:
        for tag, i, j, k, m in SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes():
            if tag != "equal":
                yield Edit(start + i, start + j, new_start + k, new_start + m)
    elif depth and (anchors := _anchors(ours, theirs)):
        for (i, k), (j, m) in pairwise([(-1, -1), *anchors, (len(ours), len(theirs))]):
            gap = Edit(start + i + 1, start + j, new_start + k + 1, new_start + m)
            yield from _edits(old, new, gap, depth - 1)
    else:
        yield Edit(start, end, new_start, new_end)


def _anchors(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int]]:
    """The longest run, in order, of lines that occur once on each side: the patience method."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: index for index, line in enumerate(new) if in_new[line] == 1 == in_old[line]}
    old_place = {places[line]: index for index, line in enumerate(old) if line in places}
    tops: list[int] = []
    previous: dict[int, int | None] = {}
    for place in old_place:
        pile = bisect_left(tops, place)
        previous[place] = tops[pile - 1] if pile else None
        tops[pile : pile + 1] = [place]
    run = []
    link = tops[-1] if tops else None
    while link is not None:
        run.append((old_place[link], link))
        link = previous[link]
    return run[::-1]


def merge(base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """Both sides' edits of `base`. None if two differing edits overlap or touch, as in git."""
    lines = base.splitlines(keepends=True)
    replacements = set()
    for side in (ours.splitlines(keepends=True), theirs.splitlines(keepends=True)):
        replacements |= {
            (e.start, e.end, b"".join(side[e.new_start : e.new_end])) for e in edits(lines, side)
        }
    merged: list[bytes] = []
    position = 0
    for start, end, text in sorted(replacements):
        if merged and start <= position:
            return None
        merged += [*lines[position:start], text]
        position = end
    return b"".join([*merged, *lines[position:]])
