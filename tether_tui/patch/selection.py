"""The part of a patch that the user chose: by file, by hunk, and from what was left out."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from posixpath import normpath

from tether_tui.core.errors import TetherError
from tether_tui.core.files import Changes
from tether_tui.core.text import name_some, plural
from tether_tui.patch.diff import count_hunks, diff_file, without_hunks
from tether_tui.workspace.moves import find_moves, other_halves
from tether_tui.workspace.nofollow import parents
from tether_tui.workspace.workspace import Workspace


@dataclass(frozen=True)
class Selection:
    only: Sequence[str] = ()
    """Paths, folders or globs of the files to keep. Empty keeps them all."""
    take: Sequence[str] = ()
    """The same, for changes that were left out of the patch."""
    dropped: Mapping[str, Collection[int]] = field(default_factory=dict)
    """The hunks of each file to leave out, counted from 0. A file that shows no hunks has hunk 0."""

    def of(self, workspace: Workspace, patch: Changes, left_out: Changes) -> Changes:
        """A move is kept, dropped or taken whole, whichever half is named."""
        known = {**left_out, **patch}
        moves = find_moves(known, workspace.original)

        kept = _matching(self.only, patch, "in") if self.only else set(patch)
        kept |= other_halves(kept, moves) & patch.keys()
        chosen = {path: patch[path] for path in kept}
        for name, hunks in self.dropped.items():
            for path in _matching([name], chosen, "in"):
                before = workspace.original(path)
                count = count_hunks(diff_file(path, before, chosen[path]))
                if not set(hunks) <= set(range(count)):
                    raise TetherError(f"{path} has {plural(count, 'hunk')}.", "`tether diff` shows them.")
                chosen[path] = without_hunks(before, chosen[path], hunks)

        dropped = {path for path, file in chosen.items() if file == workspace.original(path)}
        dropped |= other_halves(dropped, moves)
        chosen = {path: file for path, file in chosen.items() if path not in dropped}

        taken = _matching(self.take, left_out, "left out of")
        chosen |= {path: left_out[path] for path in taken}
        chosen |= {path: known[path] for path in other_halves(taken, moves) - chosen.keys()}
        if not chosen:
            raise TetherError(
                "Nothing of the patch is left.", "Keep some of it. `tether undo` takes all off."
            )
        return dict(sorted(chosen.items()))


def _matching(patterns: Iterable[str], paths: Collection[str], where: str) -> set[str]:
    """As in git, a folder stands for all that is in it, and `*` matches slashes too."""
    found = set()
    for pattern in map(normpath, patterns):
        matches = {pattern}.intersection(paths) or {
            path for path in paths if any(fnmatchcase(name, pattern) for name in (path, *parents(path), "."))
        }
        if not matches:
            known = f"Choose from {name_some(sorted(paths), 10)}." if paths else "There is no such file."
            raise TetherError(f"{pattern} matches no file {where} the patch.", known)
        found |= matches
    return found
