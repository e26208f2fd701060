"""Turning a path that a model wrote into one that stays inside the copy."""

import os
import stat
from collections.abc import Container

from tether_tui.core.errors import EditError
from tether_tui.core.files import Tree
from tether_tui.core.text import one_line
from tether_tui.workspace.ignore import is_secret
from tether_tui.workspace.nofollow import read_file, status_of

_MAX_LINKS = 16
_MAX_LENGTH = 1024
_MAX_NAME_BYTES = 255


def resolve(tree: Tree, path: str, tracked: Container[str] = ()) -> str:
    """The real place of `path` in the tree, symlinks followed. The root is the empty string."""
    path = path.strip()
    if not _is_usable(path):
        raise EditError(f"{one_line(path)!r} is not a usable path.")
    outside = EditError(f"{path} is outside the project. Use a path relative to the project's root.")
    resolved: list[str] = []
    pending, links = _parts(tree, path, resolved, outside), 0
    while pending:
        name = pending.pop(0)
        if name == "..":
            if not resolved:
                raise outside
            resolved.pop()
        elif (target := _link_target(tree, "/".join([*resolved, name]))) is None:
            resolved.append(name)
        elif (links := links + 1) > _MAX_LINKS:
            raise EditError(f"{path} is a loop of symlinks.")
        else:
            pending[:0] = _parts(tree, target, resolved, outside)

    real = "/".join(resolved)
    is_named_so = any(is_secret(name, is_folder=at < len(resolved) - 1) for at, name in enumerate(resolved))
    is_private = tree.project / real in tree.private and not os.path.lexists(tree.root / real)
    if is_private or (is_named_so and real not in tracked):
        raise EditError(f"{path} is private, and is kept out of this session.")
    return real


def _is_usable(path: str) -> bool:
    if len(path) > _MAX_LENGTH or not path.replace(" ", "").isprintable():
        return False
    return all(len(name.encode()) <= _MAX_NAME_BYTES for name in path.split("/"))


def _parts(tree: Tree, path: str, resolved: list[str], outside: EditError) -> list[str]:
    """An absolute path starts again from the root, which commands may know by either name."""
    if path.startswith(("/", "~/")):
        roots = [str(root) for root in (tree.root, tree.project) if f"{path}/".startswith(f"{root}/")]
        if not roots:
            raise outside
        path = path[len(roots[0]) :]
        resolved.clear()
    return [name for name in path.split("/") if name not in ("", ".")]


def _link_target(tree: Tree, path: str) -> str | None:
    if path in tree.borrowed:
        return None
    status = status_of(tree.root, path)
    link = read_file(tree.root, path) if status and stat.S_ISLNK(status.st_mode) else None
    return os.fsdecode(link.data) if link else None
