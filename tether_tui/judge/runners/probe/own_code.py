"""Have the tests import the tree's own packages, where the environment leads to another copy of them.

That happens in a git worktree that shares the main checkout's editable install, and after a plain
`pip install .`. The tests would otherwise pass or fail whatever the change does.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import EXTENSION_SUFFIXES
from typing import Any

from . import channel


class Finder:
    """It finds nothing itself. It only puts the tree's folder first on the path, for the finders after it."""

    def __init__(self) -> None:
        self.unseen: dict[str, str] = dict(channel.orders["packages"])

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> None:
        own = self.unseen.pop(name, None)
        if own is None:
            return
        found = _origin(name)
        if not found or not _is_another_copy(found, own):
            return

        own = channel.orders["root"] + own
        if _has_more_compiled_parts(found, own):
            channel.send("other_copy", path=found)
        elif os.path.basename(own) == "__init__.py":
            sys.path.insert(0, os.path.dirname(os.path.dirname(own)))
        else:
            sys.path.insert(0, os.path.dirname(own))


def _origin(name: str) -> str:
    for finder in list(sys.meta_path):
        spec = finder.find_spec(name, None) if hasattr(finder, "find_spec") else None
        if spec is not None:
            return os.path.realpath(spec.origin) if spec.has_location and spec.origin else ""
    return ""


def _is_another_copy(found: str, own: str) -> bool:
    """A library may have the same name as a folder of the project, so the name is not enough."""
    if channel.project_path(found) or os.path.basename(found) != os.path.basename(own):
        return False
    if channel.is_just_installed(found):
        return False

    is_library = "-packages" + os.sep in found or found.startswith(os.path.dirname(os.__file__))
    if not is_library:
        return found.endswith(os.sep + own)

    ours = _files_beside(channel.orders["root"] + own, (".py",))
    return len(ours & _files_beside(found, (".py",))) > max(1, len(ours) // 2)


def _has_more_compiled_parts(found: str, own: str) -> bool:
    suffixes = tuple(EXTENSION_SUFFIXES)
    return bool(_files_beside(found, suffixes) - _files_beside(own, suffixes))


def _files_beside(path: str, suffixes: tuple[str, ...]) -> set[str]:
    """Those of the package whose `__init__.py` this is."""
    if os.path.basename(path) != "__init__.py":
        return set()
    return {name for name in os.listdir(os.path.dirname(path)) if name.endswith(suffixes)}
