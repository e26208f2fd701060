"""Saved sets of changes, named by their content. Each version of a file is stored once."""

import hashlib
import json
import re
from pathlib import Path

from tether_tui.config.files import write_atomically
from tether_tui.core.errors import TetherError
from tether_tui.core.files import Changes, File

_SNAPSHOT = ".json"


class Snapshots:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def save(self, changes: Changes) -> str:
        if not changes:
            return ""
        index = {path: file and (file.kind, self._store(file.data)) for path, file in changes.items()}
        return self._store(json.dumps(index, sort_keys=True).encode(), _SNAPSHOT)

    def load(self, snapshot: str) -> Changes:
        if not snapshot:
            return {}
        try:
            index = json.loads(self._fetch(snapshot, _SNAPSHOT))
            return {path: entry and File(self._fetch(entry[1]), entry[0]) for path, entry in index.items()}
        except (OSError, ValueError) as error:
            raise TetherError(
                "The saved files of this session are missing or damaged.",
                "Start a new session. `tether read` still shows what this one did.",
            ) from error

    def paths(self) -> set[str]:
        """Every path that any snapshot changes."""
        return {path for file in self.folder.glob(f"*{_SNAPSHOT}") for path in json.loads(file.read_bytes())}

    def _store(self, data: bytes, suffix: str = "") -> str:
        name = _name(data)
        if not (self.folder / (name + suffix)).exists():
            self.folder.mkdir(exist_ok=True)
            write_atomically(self.folder / (name + suffix), data)
        return name

    def _fetch(self, name: str, suffix: str = "") -> bytes:
        data = (self.folder / (name + suffix)).read_bytes() if re.fullmatch("[0-9a-f]+", name) else b""
        if _name(data) != name:
            raise ValueError(name)
        return data


def _name(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]
