"""What an isolated command sees of the host, as a list of mounts for bubblewrap or a container."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

from tether_tui.config.folders import bundled, config_folder, state_folder
from tether_tui.core.files import Tree
from tether_tui.sandbox.base import Command
from tether_tui.sandbox.borrowing import lendable, make_mount_point
from tether_tui.sandbox.profile import profile
from tether_tui.sandbox.toolchains import find_toolchains

_MAX_SEARCHED_FOLDERS = 2000
_TASK_ANSWERS = ("fix", "hidden", "correct", "wrong")


@dataclass(frozen=True)
class Mount:
    kind: Literal["read", "write", "borrow", "hide"]
    source: Path
    target: Path


class Planner:
    """Lists a command's mounts. What depends only on the project is worked out once."""

    def __init__(self, gates: Sequence[str], *, own_system: bool, overlays: bool = False) -> None:
        """`own_system` is for a container, which has its image in the place of the host's system."""
        self._gates = gates
        self._own_system = own_system
        self._overlays = overlays
        self._surroundings: dict[Path, list[Mount]] = {}

    def mounts(self, command: Command) -> list[Mount]:
        tree = command.tree
        if tree.project not in self._surroundings:
            self._surroundings[tree.project] = self._surround(tree)
        mounts = [*self._surroundings[tree.project], Mount("write", tree.root, tree.project)]
        mounts += self._borrowed(tree)
        mounts += [
            Mount("read", path, path)
            for path in command.python_path
            if path.exists() and not _within(path, (tree.project, *command.shared))
        ]
        mounts += [Mount("read", path, path) for path in command.readable if path.exists()]
        return mounts + [Mount("write", path, path) for path in command.shared]

    def _borrowed(self, tree: Tree) -> list[Mount]:
        paths = [path for path in lendable(tree, with_builds=self._overlays) if make_mount_point(tree, path)]
        sources = [tree.project / path for path in paths]
        private = [path for path in _private(tree) if _within(path, sources)] if sources else []
        secrets = (secret for source in sources for secret in _secrets(source, folders=1))
        return [*(Mount("borrow", source, source) for source in sources), *_hidden([*private, *secrets])]

    def _surround(self, tree: Tree) -> list[Mount]:
        system = [
            Path(folder) for folder in profile().system + (() if self._own_system else profile().add_ons)
        ]
        # The toolchains of a Mac could not run in a container.
        wanted = find_toolchains(tree, self._gates) if sys.platform == "linux" else set()
        wanted |= {tree.repository} if tree.repository else set()
        wanted |= {path.resolve() for path in wanted}
        wanted = {path for path in wanted if not path.is_relative_to(tree.project)}
        shown = _outermost({path for path in wanted if not _within(path, system)})
        visible = shown if self._own_system else [*shown, *system]
        private = set(_private(tree))
        for path in shown:
            private.update(_secrets(path, folders=_MAX_SEARCHED_FOLDERS if path == tree.repository else 1))
        hidden = _outermost(
            {p for p in private if _within(p, visible) and not p.is_relative_to(tree.project)}
        )
        # A toolchain inside a hidden folder, such as a home folder under /opt, is shown again.
        again = _outermost({path for path in wanted - private if _within(path, hidden) and path.is_dir()})
        hidden += _outermost({path for path in private if _within(path, again)})
        return [*(Mount("read", path, path) for path in (*shown, *again)), *_hidden(hidden)]


def outermost_first(mounts: Iterable[Mount]) -> list[Mount]:
    return sorted(mounts, key=lambda mount: len(mount.target.parts))


def _outermost(paths: set[Path]) -> list[Path]:
    return sorted(path for path in paths if paths.isdisjoint(path.parents))


def _private(tree: Tree) -> list[Path]:
    """What must stay out of sight even when it lies inside something that is shown."""
    paths = [Path.home(), state_folder(), config_folder(), bundled("tasks")]
    if os.getuid() == 0:
        paths += map(Path, profile().system_secrets)
    if tree.project.name.lower() == "repo":
        paths += (path for path in tree.project.parent.glob("*") if path.name.lower() in _TASK_ANSWERS)
    return sorted({path.resolve() for path in paths if os.path.exists(path)})


def _secrets(root: Path, *, folders: int) -> Iterator[Path]:
    """Secrets in the first `folders` folders under `root`, nearest first."""
    queue = [root]
    for folder in queue:
        try:
            entries = list(os.scandir(folder))
        except OSError:
            continue
        for entry in entries:
            is_folder = entry.is_dir(follow_symlinks=False)
            if _is_secret(entry):
                yield Path(entry.path)
            elif is_folder and len(queue) < folders and entry.name not in ("node_modules", ".venv"):
                queue.append(Path(entry.path))


def _is_secret(entry: os.DirEntry[str]) -> bool:
    if entry.name == ".git":
        return not entry.is_symlink()
    named = any(fnmatchcase(entry.name, pattern) for pattern in profile().secrets)
    return named and entry.is_file(follow_symlinks=False)


def _hidden(paths: Iterable[Path]) -> list[Mount]:
    return [Mount("hide", path, path) for path in paths]


def _within(path: Path, folders: Iterable[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)
