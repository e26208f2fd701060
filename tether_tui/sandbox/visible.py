"""What an isolated command sees of the host around the project, and what is hidden inside that."""

import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

from tether_tui.config.folders import bundled, config_folder, state_folder
from tether_tui.core.files import Tree
from tether_tui.sandbox.profile import profile

_MAX_SEARCHED_FOLDERS = 2000
_MAX_BUILD_FOLDERS = 200
_TASK_ANSWERS = ("fix", "hidden", "correct", "wrong")


@dataclass(frozen=True)
class Mount:
    kind: Literal["read", "write", "overlay", "hide"]
    """What is written to an overlay is forgotten when the command ends."""
    source: Path
    target: Path


def system_folders(own_system: bool) -> list[Path]:
    """`own_system` is for a container, which has its image in the place of the host's system."""
    return [Path(folder) for folder in profile().system + (() if own_system else profile().add_ons)]


def surroundings(tree: Tree, toolchains: set[Path], allowed: set[Path], *, own_system: bool) -> list[Mount]:
    system = system_folders(own_system)
    # The toolchains of a Mac could not run in a container.
    wanted = allowed | (toolchains if sys.platform == "linux" or not own_system else set())
    wanted |= {tree.repository} if tree.repository else set()
    wanted |= {path.resolve() for path in wanted}
    wanted = {path for path in wanted if not path.is_relative_to(tree.project)}
    shown = _outermost({p for p in wanted if not within(p, system) or (own_system and p in allowed)})
    visible = shown if own_system else [*shown, *system]
    private = {*_private(tree), *_ignored(tree, allowed)}
    for path in shown:
        is_searched = path == tree.repository or path in allowed
        private.update(set(_secrets(path, folders=_MAX_SEARCHED_FOLDERS if is_searched else 1)) - allowed)
    hidden = _outermost({p for p in private if within(p, visible) and not p.is_relative_to(tree.project)})
    # A toolchain inside a hidden folder, such as a home folder under /opt, is shown again.
    again = _outermost({path for path in wanted - private if within(path, hidden)})
    again = [path for path in again if path.is_dir() or path in allowed]
    hidden += _outermost({path for path in private if within(path, again)})
    return [*(Mount("read", p, p) for p in (*shown, *again)), *(Mount("hide", p, p) for p in hidden)]


def hidden_in(folder: Path, tree: Tree) -> set[Path]:
    """What must stay out of sight in a folder of the project that is used in place."""
    private = (path for path in _private(tree) if path.is_relative_to(folder))
    ignored = (path for path in tree.private if path.parent == folder and path.exists())
    # Packages bring their own files, but a build may have copied the project's secrets to any depth.
    is_packages = folder.name == "node_modules" or (folder / "pyvenv.cfg").exists()
    is_build = folder.is_relative_to(tree.project) and not is_packages
    return {*private, *ignored, *_secrets(folder, folders=_MAX_BUILD_FOLDERS if is_build else 1)}


def _ignored(tree: Tree, allowed: set[Path]) -> Iterator[Path]:
    """What is private in the rest of a monorepo, unless the user has let it in."""
    for path in tree.private:
        if not (path.is_relative_to(tree.project) or within(path, allowed)) and path.exists():
            yield path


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


def within(path: Path, folders: Iterable[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)
