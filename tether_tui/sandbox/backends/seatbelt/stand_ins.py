"""Writable stand-ins for the borrowed folders that tools cannot use read-only."""

import os
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tether_tui.core.files import Tree
from tether_tui.sandbox.borrowing import is_plain, lendable
from tether_tui.sandbox.profile import MB
from tether_tui.sandbox.scratch import preparing, remove_folder
from tether_tui.sandbox.shadow import Budget, lay_shadow
from tether_tui.sandbox.toolchains import toolchain_homes, writable_caches
from tether_tui.sandbox.visible import hidden_in

_COPIED = Budget(2000, 64 * MB)


class PackageFolders:
    """A shadow of each `node_modules`, in the copy for as long as a command runs there.

    Vite writes inside it. And only from there do a workspace's relative links lead to the copy's packages.
    """

    def __init__(self) -> None:
        self._commands = Counter[Path]()
        self._lock = threading.Lock()

    @contextmanager
    def laid(self, tree: Tree) -> Iterator[None]:
        names = [
            name for name in lendable(tree, with_builds=False) if os.path.basename(name) == "node_modules"
        ]
        with self._lock, preparing():
            if not self._commands[tree.root]:
                _lay(tree, names)
            self._commands[tree.root] += 1
        try:
            yield
        finally:
            with self._lock:
                self._commands[tree.root] -= 1
                if not self._commands[tree.root]:
                    _remove(tree, names)


def _places(tree: Tree, names: list[str]) -> list[str]:
    """The worker may have deleted a parent, or put a symlink in its place."""
    return [
        name
        for name in names
        if is_plain(tree.root, os.path.dirname(name)) and (tree.root / name).parent.is_dir()
    ]


def _lay(tree: Tree, names: list[str]) -> None:
    _remove(tree, names)
    for name in _places(tree, names):
        source = tree.lender(name) / name
        budget = Budget(_COPIED.entries // len(names), _COPIED.size // len(names))
        # Where this fails, the usual symlink is made instead.
        with suppress(FileExistsError):
            lay_shadow(source, tree.root / name, source, hidden_in(source, tree), budget)


def _remove(tree: Tree, names: list[str]) -> None:
    for name in _places(tree, names):
        if os.path.lexists(tree.root / name):
            remove_folder(tree.root / name)


def shadow_caches(tree: Tree, scratch: Path) -> dict[str, str]:
    """Shadow the dependency caches that a build tool writes locks into. Returns their variables."""
    caches = writable_caches(tree)
    variables = {}
    for toolchain, folder in toolchain_homes():
        stand_in = scratch / "toolchains" / toolchain.variable
        for part in toolchain.parts if toolchain.variable else ():
            source = folder / part
            if (
                source in caches
                and not (stand_in / part).exists()
                and lay_shadow(source, stand_in / part, source, (), _COPIED)
            ):
                variables[toolchain.variable] = str(stand_in)
    return variables
