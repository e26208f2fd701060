"""Mount points and symlinks for the ignored paths that a tree uses from the project, such as `.venv`."""

import os
from pathlib import Path

from tether_tui.core.files import Tree

# Builds write to these. Unless the writes can be thrown away, each tree must build its own.
_BUILD_FOLDERS = ("build", "target", "_build", ".gradle")


def lendable(tree: Tree, *, with_builds: bool) -> list[str]:
    paths = [path for path in tree.borrowed if os.path.exists(tree.project / path)]
    return [path for path in paths if with_builds or os.path.basename(path) not in _BUILD_FOLDERS]


def _is_plain(root: Path, path: str) -> bool:
    """Whether `path` exists under `root`, with no symlink on the way."""
    expected = os.path.normpath(os.path.join(os.path.realpath(root), path))
    return os.path.exists(expected) and os.path.realpath(expected) == expected


def make_mount_point(tree: Tree, path: str) -> bool:
    """Put an empty folder or file at `path`. False if something else is in the way."""
    if not _is_plain(tree.root, os.path.dirname(path)):
        return False
    point, is_folder = tree.root / path, (tree.project / path).is_dir()
    try:
        if point.is_symlink():
            point.unlink()
        if is_folder:
            point.mkdir(exist_ok=True)
        elif not point.exists():
            point.touch()
    except OSError:
        return False
    return is_folder or point.is_file()


def link_borrowed(tree: Tree) -> None:
    """Without mounts, symlinks stand in."""
    for path in lendable(tree, with_builds=False):
        link = tree.root / path
        if link.is_symlink() or not _is_plain(tree.root, os.path.dirname(path)):
            continue
        try:
            # A session that is resumed in another sandbox still has its mount points.
            if link.is_dir():
                link.rmdir()
            link.unlink(missing_ok=True)
            link.symlink_to(tree.project / path)
        except OSError:
            continue
