"""Mount points and symlinks for what a tree uses from the project, such as `.venv`."""

import os
from contextlib import suppress
from pathlib import Path

from tether_tui.core.files import Tree

# Builds write all over these. Unless an overlay can take the writes, each tree must build its own.
_BUILD_FOLDERS = ("build", "target", "_build", ".gradle")


def lendable(tree: Tree, *, with_builds: bool) -> list[str]:
    paths = [path for path in tree.borrowed if os.path.exists(f"{tree.lender(path)}/{path}")]
    return [path for path in paths if with_builds or os.path.basename(path) not in _BUILD_FOLDERS]


def is_plain(root: Path, path: str) -> bool:
    """Whether there is no symlink on the way from `root` to `path`. Earlier commands could have left one."""
    expected = os.path.normpath(os.path.join(os.path.realpath(root), path))
    return os.path.realpath(expected) == expected


def is_free(path: Path) -> bool:
    """Whether nothing is at `path`, or only the mount point of an earlier command."""
    if path.is_symlink():
        return False
    return not (any(path.iterdir()) if path.is_dir() else path.exists() and path.stat().st_size)


def make_mount_point(root: Path, path: str, *, is_folder: bool, with_parents: bool) -> bool:
    """Put an empty folder or file at `path`. False if something else is in the way."""
    if not is_plain(root, os.path.dirname(path)):
        return False
    point = root / path
    try:
        if with_parents:
            point.parent.mkdir(parents=True, exist_ok=True)
        if point.is_symlink():
            point.unlink()
        if is_folder:
            point.mkdir(exist_ok=True)
        elif not point.exists():
            point.touch()
    except OSError:
        return False
    return is_folder or point.is_file()


def link(root: Path, path: str, target: Path) -> None:
    """Make `path` a symlink to `target`, in the place of a file or an empty folder."""
    place = root / path
    with suppress(OSError):
        if os.readlink(place) == str(target):
            return
    if is_plain(root, os.path.dirname(path)):
        with suppress(OSError):
            # A session that is resumed in another sandbox still has its mount points.
            if place.is_dir() and not place.is_symlink():
                place.rmdir()
            place.unlink(missing_ok=True)
            place.symlink_to(target)
