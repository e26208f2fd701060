"""A writable stand-in for a folder, for systems that have no overlays.

It is made anew for each command, so it has to be cheap. The folders nearest the top are real folders with
copies of their files. The rest are symlinks into a read-only mount of the original.
"""

import os
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_MOST_AT_THE_TOP = 50_000
_MOST_FILES_COPIED = 200
"""Of one folder. More are a data set, which tests read and do not rewrite."""


class Budget(NamedTuple):
    entries: int
    size: int


def lay_shadow(source: Path, shadow: Path, original: Path, hidden: Collection[Path], budget: Budget) -> bool:
    """`original` is where commands will see `source`, absolute or from the top of the shadow.

    False if the folder is too large even for symlinks.
    """
    entries, size = budget
    is_small = _has_at_most(source, entries)
    queue = [Path()]
    for folder in queue:
        found = _listed(source / folder)
        # A workspace link such as `@scope/a -> ../../packages/a` works only from its real place.
        is_required = folder == Path() or (source.name == "node_modules" and folder.name.startswith("@"))
        if is_required and len(found) > _MOST_AT_THE_TOP:
            return False
        if not is_required and len(found) > entries:
            _link(shadow, original, folder)
            continue
        entries -= 0 if is_required else len(found)
        (shadow / folder).mkdir(parents=True)
        for entry, length in found:
            path = folder / entry.name
            with suppress(OSError):
                if source / path in hidden:
                    continue
                if entry.is_symlink():
                    (shadow / path).symlink_to(os.readlink(entry))
                elif entry.is_dir() and (is_small or not _is_installed(source / path)):
                    queue.append(path)
                elif entry.is_file() and length <= size and (is_small or len(found) <= _MOST_FILES_COPIED):
                    size -= length
                    shutil.copy2(entry, shadow / path)
                else:
                    _link(shadow, original, path)
    return True


def _link(shadow: Path, original: Path, path: Path) -> None:
    """A short target is stored in the inode, which is several times faster to make and to remove."""
    (shadow / path).symlink_to(Path(*[".."] * (len(path.parts) - 1)) / original / path)


def _listed(folder: Path) -> list[tuple[os.DirEntry[str], int]]:
    """Entries with their sizes. Names with a dot, which caches have, come first, and then the smallest."""
    found = []
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            found.append((entry, entry.stat().st_size if entry.is_file(follow_symlinks=False) else 0))
            if len(found) > _MOST_AT_THE_TOP:
                break
    return sorted(found, key=lambda item: (not item[0].name.startswith("."), item[1], item[0].name))


def _is_installed(folder: Path) -> bool:
    """Installed code is linked whole. If half of it were copied, Node would load some packages twice."""
    if folder.parent.name == "node_modules":
        return not folder.name.startswith((".", "@")) or folder.name in (".pnpm", ".store", ".bun", ".deno")
    signs = ("pyvenv.cfg", "conda-meta")
    return folder.parent.name.startswith("@") or any(os.path.exists(folder.parent / sign) for sign in signs)


def _has_at_most(folder: Path, entries: int) -> bool:
    for _, folders, files in os.walk(folder):
        entries -= len(folders) + len(files)
        if entries < 0:
            return False
    return True
