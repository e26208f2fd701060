"""The paths that one command may read and write. They are those that bubblewrap would mount for it."""

import os
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

from tether_tui.config.folders import bundled
from tether_tui.core.files import Tree
from tether_tui.core.settings import Settings
from tether_tui.sandbox.backends.seatbelt.rules import Paths
from tether_tui.sandbox.borrowing import lendable
from tether_tui.sandbox.profile import profile
from tether_tui.sandbox.supervise import Setup
from tether_tui.sandbox.toolchains import CREDENTIAL, find_toolchains, settings_files
from tether_tui.sandbox.visible import Mount, hidden_in, surroundings, system_folders

_MOST_LOOSE_FILES = 50
"""Of one folder, to have a rule each. A profile has a size limit."""


class Reach:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._allowed = {Path(path) for path in settings.allow_path}
        self._surroundings: dict[Path, list[Mount]] = {}

    def of(self, setup: Setup, *, network: bool) -> Paths:
        command = setup.command
        tree = command.tree
        around = self._around(tree)
        lent, hidden = _borrowed(tree)

        readable = {mount.source for mount in around if mount.kind == "read"}
        readable |= {*system_folders(own_system=False), bundled("sandbox") / "site"}
        readable |= {*lent, *self._allowed, *command.readable, *command.python_path}
        if tree.layer:
            readable |= {tree.layer.python, *tree.layer.caches.values()}
        if network:
            named = (os.environ.get(name, "") for name in profile().network_variables)
            readable |= {Path(path) for path in named if os.path.isabs(path)}

        hidden |= {mount.source for mount in around if mount.kind == "hide"}
        hidden |= {file for file in settings_files() if CREDENTIAL.search(file.read_bytes())}

        writable = {tree.root, setup.scratch, command.home, command.tmp, *command.shared}
        if setup.cache and setup.cache.keep_writes:
            writable |= {setup.cache.tools, setup.cache.cargo}
        if setup.git:
            writable.add(setup.git.path)
            readable.add(setup.git.objects)

        allowed = _real(self._allowed)
        return Paths(
            readable=_real(readable),
            hidden=_real(hidden) - allowed,
            writable=_real(writable),
            sockets={path for path in allowed if path.is_socket()},
        )

    def _around(self, tree: Tree) -> list[Mount]:
        if tree.project not in self._surroundings:
            toolchains = find_toolchains(tree, self._settings)
            self._surroundings[tree.project] = surroundings(tree, toolchains, self._allowed, own_system=False)
        return self._surroundings[tree.project]


def _borrowed(tree: Tree) -> tuple[set[Path], set[Path]]:
    """What the copy's symlinks lead to, and what of the project must stay hidden."""
    paths = [tree.lender(name) / name for name in lendable(tree, with_builds=False)]
    lent = {path for path in paths if path.is_dir()}
    hidden = {path for folder in lent for path in hidden_in(folder, tree)}

    # A test that reached the user's own code would pass or fail whatever the patch says.
    originals = {tree.project}
    loose = sorted({*paths} - lent, key=lambda path: path.parent)
    for folder, group in groupby(loose, key=lambda path: path.parent):
        files = list(group)
        if len(files) <= _MOST_LOOSE_FILES:
            lent.update(files)
        else:
            lent.add(folder)
            hidden |= {path for path in hidden_in(folder, tree) if path.parent == folder}
            originals |= {path for path in folder.iterdir() if path.is_dir() and not path.is_symlink()}
    return lent, hidden | (originals - lent)


def _real(paths: Iterable[Path | None]) -> set[Path]:
    return {path.resolve() for path in paths if path and os.path.exists(path)}
