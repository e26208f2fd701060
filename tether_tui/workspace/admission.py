"""New files that an ignore rule would keep out of the patch, but that are plainly a part of the change."""

import os
import re
from collections.abc import Collection, Iterator, Set
from itertools import islice
from pathlib import Path, PurePosixPath
from posixpath import basename, dirname, splitext

from tether_tui.core.files import Changes
from tether_tui.workspace import limits
from tether_tui.workspace.ignore import is_backup, is_noise
from tether_tui.workspace.moves import find_moves
from tether_tui.workspace.nofollow import is_within, read_file, status_of
from tether_tui.workspace.originals import Originals
from tether_tui.workspace.source import text_of

_MOST_FILES = 10_000
_MOST_COMPARED = 100
_IMPORT = re.compile(r"^.{0,200}\b(?:import|from|require)\b.{0,200}", re.MULTILINE)
"""Without `use` and `include`, which are common in prose: a match lets an ignored file into the patch."""
_TESTING = re.compile(r"(?i)(?<![a-z])(?:test|spec|fixture)")


def admitted(
    root: Path, ignored: Collection[str], changes: Changes, originals: Originals, barred: Set[str]
) -> set[str]:
    """Of the files at and under the `ignored` paths of the copy at `root`, those that belong to the patch.

    What is within `barred` does so only as the other half of a move.
    """
    has_deletions = None in changes.values()
    new_rules = {path: file for path, file in changes.items() if basename(path) == ".gitignore"}
    imports = _new_imports(changes, originals) if ignored else ""
    places = [
        path
        for path in ignored
        if has_deletions or new_rules or _TESTING.search(path) or basename(path) in imports
    ]
    inside = islice(_files_under(root, places), _MOST_FILES)
    sizes = dict(_sizes(root, [*ignored, *inside]))

    found = _moved(root, sizes, changes, originals) if has_deletions else set()
    candidates = [path for path in sizes if not (is_backup(basename(path)) or is_within(path, barred))]
    near_tests = [path for path in candidates if path in ignored or _TESTING.search(path)]
    found.update(path for path in near_tests if _is_fixture(path, changes, originals))
    found.update(path for path in candidates if _is_imported(path, imports))
    found.update(path for path in candidates if _has_tracked_like(path, originals))

    if new_rules:
        rules = originals.rules.edited(new_rules, originals.read)
        were_ignored = (path for path in candidates if originals.rules.ignores_within(path))
        found.update(path for path in were_ignored if not rules.ignores_within(path))

    return found


def _files_under(root: Path, folders: Collection[str]) -> Iterator[str]:
    for top in folders:
        if (root / top).is_symlink():
            continue

        for folder, subfolders, names in os.walk(root / top):
            subfolders[:] = [name for name in subfolders if not is_noise(name)]
            yield from (os.path.relpath(f"{folder}/{name}", root) for name in names if not is_noise(name))


def _sizes(root: Path, paths: Collection[str]) -> Iterator[tuple[str, int]]:
    """Of the files that a patch can hold."""
    for path in paths:
        status = status_of(root, path) if path.isprintable() else None
        if status and status.st_size <= limits.MAX_FILE_BYTES and os.path.isfile(root / path):
            yield path, status.st_size


def _moved(root: Path, sizes: dict[str, int], changes: Changes, originals: Originals) -> set[str]:
    # A build may hold a copy of a file that was moved among the source.
    explained = find_moves(changes, originals.read) if sizes else changes
    unexplained = {path: None for path, file in changes.items() if file is None and path not in explained}
    if not unexplained:
        return set()

    # Of a large build, only the files with a deleted one's name or size are read.
    names = set(map(basename, unexplained))
    lengths = {originals.manifest.entries[path][1] for path in unexplained}
    likely = {path for path, size in sizes.items() if size in lengths or basename(path) in names}
    likely.update(islice(sizes, _MOST_COMPARED))

    files = {path: read_file(root, path) for path in likely}
    return set(find_moves({**unexplained, **files}, originals.read).values())


def _is_fixture(path: str, changes: Changes, originals: Originals) -> bool:
    """A changed test names it, or it is a log among the tests that git does not ignore."""
    if path.endswith(".log") and _TESTING.search(dirname(path)) and not originals.rules.ignores_within(path):
        return True

    name = re.compile(rb"""["'`/]%s["'`]""" % re.escape(os.fsencode(basename(path))))
    return any(file and _TESTING.search(test) and name.search(file.data) for test, file in changes.items())


def _new_imports(changes: Changes, originals: Originals) -> str:
    lines: list[str] = []
    for path, file in changes.items():
        old = set(_IMPORT.findall(text_of(originals.read(path))))
        lines += (line for line in _IMPORT.findall(text_of(file)) if line not in old)
    return "\n".join(lines)


def _is_imported(path: str, imports: str) -> bool:
    """A stock `.gitignore` has `lib/`, which also matches a new folder of source."""
    file = PurePosixPath(path)
    if not file.parent.name or file.parent.name in ("build", "dist"):
        return False
    module = "" if file.stem in ("index", "__init__") else rf"(?:[/.]| import ){re.escape(file.stem)}"
    return bool(re.search(rf"\b{re.escape(file.parent.name)}{module}\b", imports))


def _has_tracked_like(path: str, originals: Originals) -> bool:
    """The project keeps such files in that folder, whatever its rules say."""
    suffix = splitext(path)[1]
    siblings = originals.paths_in.get(dirname(path), ()) if suffix else ()
    alike = (other for other in siblings if other.endswith(suffix) and other not in originals.carried)
    return any(originals.rules.drops(other, is_folder=False) for other in alike)
