"""The pinned base of one agent session: a copy of the project as it was when the agent began."""

import fcntl
import hashlib
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from tether_tui.config.files import write_atomically
from tether_tui.config.folders import private_folder
from tether_tui.core.files import Changes, File
from tether_tui.workspace.listing import list_project
from tether_tui.workspace.nofollow import read_file
from tether_tui.workspace.workspace import Workspace

_KEPT = 8
_IN_USE_SECONDS = 24 * 3600
_NOTES = "notes.json"


class Notes(msgspec.Struct):
    """What the hook remembers between its runs."""

    flags: dict[str, Any] = {}
    """The options of `hook start`."""
    blocks: int = 0
    """How often the agent has been sent back since it was last let go."""
    released: str | None = None
    """Names the files and the options with which the agent was let go. None while it is at work."""


class Base:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.notes = msgspec.json.decode((folder / _NOTES).read_bytes(), type=Notes)
        self.workspace = Workspace.open(folder / "workspace")

    @classmethod
    def find(cls, session: str, cwd: Path) -> "Base | None":
        """The agent may have moved into a subfolder since it began."""
        folders = (_folder(session, project) for project in (cwd, *cwd.parents))
        return next((cls(folder) for folder in folders if (folder / _NOTES).exists()), None)

    @classmethod
    def pin(cls, session: str, project: Path, flags: dict[str, Any], revision: str | None = None) -> "Base":
        folder = _folder(session, project)
        shutil.rmtree(folder, ignore_errors=True)
        _remove_old()
        Workspace.create(project, folder / "workspace", revision=revision).release()
        write_atomically(folder / _NOTES, msgspec.json.encode(Notes(flags)))
        return cls(folder)

    def save_notes(self) -> None:
        write_atomically(self.folder / _NOTES, msgspec.json.encode(self.notes))

    def changes(self) -> Changes:
        """The files are compared with the copy, so a commit hides nothing."""
        originals = self.workspace.originals
        listing = list_project(originals.project, tracked=originals.sources)
        changes: dict[str, File | None] = dict.fromkeys(set(originals.sources) - listing.sources.keys())
        for path, status in listing.sources.items():
            if originals.manifest.stamps.get(path) != status.st_ctime_ns:
                file = read_file(originals.project, path)
                if not originals.holds(path, file):
                    changes[path] = file
        return changes


@contextmanager
def one_at_a_time() -> Iterator[None]:
    """An agent may start several hooks at once."""
    handle = os.open(private_folder("hooks"), os.O_RDONLY)
    try:
        fcntl.flock(handle, fcntl.LOCK_EX)
        yield
    finally:
        os.close(handle)


def _folder(session: str, project: Path) -> Path:
    key = hashlib.sha256(f"{session}\0{project}".encode(errors="replace")).hexdigest()[:16]
    return private_folder("hooks") / key


def _remove_old() -> None:
    """No hook says reliably that a session is over."""
    used = sorted((folder.stat().st_mtime, folder) for folder in private_folder("hooks").iterdir())
    for when, folder in used[:-_KEPT]:
        if time.time() - when > _IN_USE_SECONDS:
            shutil.rmtree(folder, ignore_errors=True)
