"""How two patches of the same files differ in their results.

The logs hold hunks and no whole files. But where neither patch has a hunk the results are the same, and
where either has one, it shows the original lines, so the hunks are enough.
"""

import re
from collections.abc import Iterator, Mapping
from difflib import unified_diff
from typing import NamedTuple

from tether_tui.core.files import FileDiff

_HEADER = re.compile(r"@@ -(\d{1,9})(?:,(\d+))? \+(\d{1,9})(?:,(\d+))? @@")


class _Hunk(NamedTuple):
    start: int
    """The index of the first original line."""
    old: list[str]
    new: list[str]

    @property
    def end(self) -> int:
        return self.start + len(self.old)


def interdiff(first: Mapping[str, FileDiff], second: Mapping[str, FileDiff]) -> list[FileDiff]:
    """What would turn the first patch's result into the second's."""
    pairs = ((path, first.get(path), second.get(path)) for path in sorted({*first, *second}))
    return [diff for path, one, other in pairs if one != other and (diff := _between(path, one, other))]


def _between(path: str, first: FileDiff | None, second: FileDiff | None) -> FileDiff | None:
    sides = [_hunks(diff.hunks if diff else "") for diff in (first, second)]
    original: dict[int, str] = {}
    for hunk in sides[0] + sides[1]:
        for index, line in enumerate(hunk.old, hunk.start):
            if original.setdefault(index, line) != line:
                return FileDiff(path, "modified", note="they began from different files")
    lines = [line for region in _regions(sides[0] + sides[1]) for line in _compare(region, sides, original)]
    notes = [diff.note if diff else "" for diff in (first, second)]
    note = "" if notes[0] == notes[1] else " against ".join(each or "plain" for each in notes)
    if not (lines or note):
        return None
    added, removed = (sum(line.startswith(sign) for line in lines) for sign in "+-")
    return FileDiff(path, "modified", "".join(f"{line}\n" for line in lines), added, removed, note)


def _hunks(text: str) -> list[_Hunk]:
    hunks: list[_Hunk] = []
    for line in text.removesuffix("\n").split("\n"):
        if header := _HEADER.match(line):
            # A hunk with no original lines gives the line before it, not its own first.
            hunks.append(_Hunk(int(header[1]) - (header[2] != "0"), [], []))
        elif hunks:
            if line[:1] in " -":
                hunks[-1].old.append(line[1:])
            if line[:1] in " +":
                hunks[-1].new.append(line[1:])
    return hunks


def _regions(hunks: list[_Hunk]) -> list[range]:
    """The unbroken stretches of original lines that the hunks cover."""
    regions: list[range] = []
    for hunk in sorted(hunks):
        if regions and hunk.start <= regions[-1].stop:
            regions[-1] = range(regions[-1].start, max(regions[-1].stop, hunk.end))
        else:
            regions.append(range(hunk.start, hunk.end))
    return regions


def _result(region: range, hunks: list[_Hunk], original: Mapping[int, str]) -> tuple[int, list[str]]:
    """Where the region begins after these hunks, and its lines."""
    start, position, lines = region.start, region.start, []
    for hunk in hunks:
        if hunk.start < region.start:
            start += len(hunk.new) - len(hunk.old)
        elif hunk.start <= region.stop:
            lines += [original[index] for index in range(position, hunk.start)] + hunk.new
            position = hunk.end
    return start, lines + [original[index] for index in range(position, region.stop)]


def _compare(region: range, sides: list[list[_Hunk]], original: Mapping[int, str]) -> Iterator[str]:
    (old_start, old), (new_start, new) = (_result(region, hunks, original) for hunks in sides)
    for line in list(unified_diff(old, new, lineterm=""))[2:]:
        if header := _HEADER.match(line):
            old_range = f"{int(header[1]) + old_start},{header[2] or 1}"
            yield f"@@ -{old_range} +{int(header[3]) + new_start},{header[4] or 1} @@"
        else:
            yield line
