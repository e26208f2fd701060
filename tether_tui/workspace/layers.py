"""The layers of libraries that were installed for a session.

A tree sees a layer only while its files declare all that the layer was made for. So the baseline does not
see what the patch added, and a patch cannot pass on a library that it no longer declares.
"""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from secrets import token_hex

import msgspec

from tether_tui.core.files import Changes, Layer, Tree
from tether_tui.core.record import Record
from tether_tui.workspace.originals import Originals
from tether_tui.workspace.requirements import Requirement, declared

_INDEX = "layers.json"
# What each package manager writes in node_modules whenever it installs.
_INSTALL_MARKS = (".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml")


class Installed(Record, frozen=True):
    folder: str
    requirements: tuple[Requirement, ...]
    replaces: tuple[str, ...]
    lock_files: tuple[str, ...]
    time: float

    @property
    def layer(self) -> Layer:
        return Layer(Path(self.folder), self.replaces)


class Layers:
    def __init__(self, folder: Path, originals: Originals) -> None:
        self._folder = folder
        self._originals = originals
        self.all = _load(folder)

    def find(self, changes: Changes) -> Installed | None:
        return next((each for each in reversed(self.all) if self._declares(changes, each)), None)

    def shown_in(self, tree: Tree, changes: Changes) -> Tree:
        if not (found := self.find(changes)):
            return tree
        return replace(tree, layer=found.layer, borrowed=tuple(sorted({*tree.borrowed, *found.replaces})))

    def new_folder(self) -> Path:
        folder = self._folder / "layers" / token_hex(4)
        folder.mkdir(parents=True)
        return folder

    def add(self, *layers: Installed) -> None:
        self.all += [each for each in layers if each not in self.all]
        if self.all:
            staged = self._folder / f"{_INDEX}.new"
            staged.write_bytes(msgspec.json.encode(self.all))
            staged.replace(self._folder / _INDEX)

    def inherit(self, earlier: Path) -> None:
        """Take over the layers of the workspace in `earlier`, but for those that the user has overtaken."""
        self.add(*(each for each in _load(earlier) if not self._user_installed_after(each)))

    def _declares(self, changes: Changes, installed: Installed) -> bool:
        for requirement in installed.requirements:
            path = requirement.manifest
            file = changes[path] if path in changes else self._originals.read(path)
            if requirement not in declared(path, file):
                return False
        return True

    def _user_installed_after(self, installed: Installed) -> bool:
        """A layer's `node_modules` would hide the user's, which is now the newer one."""
        for path in (f"{folder}/{mark}" for folder in installed.replaces for mark in _INSTALL_MARKS):
            with suppress(OSError):
                if os.path.getmtime(self._originals.project / path) > installed.time:
                    return True
        return False


def _load(folder: Path) -> list[Installed]:
    """A layer is gone once the session that made it has been removed."""
    try:
        layers = msgspec.json.decode((folder / _INDEX).read_bytes(), type=list[Installed])
    except (OSError, msgspec.DecodeError):
        return []
    return [each for each in layers if os.path.isdir(each.folder)]
