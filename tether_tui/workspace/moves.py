"""Telling which deleted file became which new one. A move is one change, so its halves are never parted."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping
from posixpath import basename

from tether_tui.core.files import Changes, File

_WORD = re.compile(rb"[\w\x80-\xff]+")
_MOST_COMPARISONS = 10_000

Moves = Mapping[str, str]
"""The new path of each moved file, by its old path."""


def find_moves(changes: Changes, original: Callable[[str], File | None]) -> Moves:
    """As in git, a file that was edited on the way still counts while half of it is the same."""
    gone = {path: old.data for path, file in changes.items() if file is None and (old := original(path))}
    if not gone:
        return {}

    new = {path: file.data for path, file in changes.items() if file and original(path) is None}
    moves: dict[str, str] = {}

    def pair(old_path: str, new_path: str) -> None:
        moves[old_path] = new_path
        del gone[old_path]
        del new[new_path]

    # The surest signs come first. Empty files are all alike, so only their names can pair them.
    keys: list[Callable[[str, bytes], object]] = [
        lambda path, data: (basename(path), data),
        lambda path, data: data or path,
    ]
    for key in keys:
        waiting = defaultdict(list)
        for path in sorted(new, reverse=True):
            waiting[key(path, new[path])].append(path)

        for path in sorted(gone):
            if equal := waiting[key(path, gone[path])]:
                pair(path, equal.pop())

    for old_path, new_path in _similar(gone, new):
        if old_path in gone and new_path in new:
            pair(old_path, new_path)

    return moves


def other_halves(paths: Collection[str], moves: Moves) -> set[str]:
    """The paths that are missing from `paths` for each move in it to be whole."""
    touched = (move for move in moves.items() if any(half in paths for half in move))
    return {half for move in touched for half in move if half not in paths}


def words_of(data: bytes) -> Counter[bytes]:
    return Counter(_WORD.findall(data))


def _similar(gone: Mapping[str, bytes], new: Mapping[str, bytes]) -> list[tuple[str, str]]:
    """The pairs that share half of their words, the most alike first."""
    if len(gone) * len(new) <= _MOST_COMPARISONS:
        pairs = [(old_path, new_path) for old_path in gone for new_path in new]
    else:
        by_name = defaultdict(list)
        for path in new:
            by_name[basename(path)].append(path)
        pairs = [(old_path, new_path) for old_path in gone for new_path in by_name[basename(old_path)]]
        pairs = pairs[:_MOST_COMPARISONS]

    contents = {**gone, **new}
    words = {path: words_of(contents[path]) for path in {path for pair in pairs for path in pair}}

    def likeness(pair: tuple[str, str]) -> float:
        before = words[pair[0]]
        after = words[pair[1]]
        return (before & after).total() / max(before.total(), after.total(), 1)

    scores = {pair: score for pair in pairs if (score := likeness(pair)) >= 0.5}
    return sorted(scores, key=scores.__getitem__, reverse=True)
