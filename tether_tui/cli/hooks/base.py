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
from tether_tui.core.critic import Critique
from tether_tui.core.files import Changes, File
from tether_tui.workspace.git import git_line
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
    head: str = ""
    """The commit that was checked out. A worktree that the agent makes later is judged against it."""
    prompts: list[str] = []
    """What the user last asked of the agent, which is the critic's goal."""
    critiques: tuple[Critique, ...] = ()
    refuted: list[str] = []
    """Names the files at each time in this turn that the agent was shown a counterexample."""


class Pinned:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.notes = msgspec.json.decode((folder / _NOTES).read_bytes(), type=Notes)
        self.workspace = Workspace.open(folder / "workspace")

    @classmethod
    def find(cls, session: str, cwd: Path) -> list["Pinned"]:
        """The agent may have moved into a subfolder since it began, or into a git worktree of the project.

        Such a worktree gets a base of its own here, and the project's follows it in the list.
        """
        worktree, checkout = _worktree_and_checkout(cwd)
        if worktree is None or checkout is None:
            return list(filter(None, [cls._above(session, cwd)]))

        own = cls._above(session, cwd, worktree)
        outer = cls._above(session, checkout / cwd.relative_to(worktree))
        if outer and not own:
            project = worktree
            if outer.workspace.project.is_relative_to(checkout):
                project /= outer.workspace.project.relative_to(checkout)
            start = git_line(worktree, "merge-base", "HEAD", outer.notes.head or "HEAD") or "HEAD"
            own = cls.pin(session, project, outer.notes.flags, start)
        return list(filter(None, [own, outer]))

    @classmethod
    def _above(cls, session: str, cwd: Path, top: Path | None = None) -> "Pinned | None":
        projects = (path for path in (cwd, *cwd.parents) if top is None or path.is_relative_to(top))
        folders = (_folder(session, project) for project in projects)
        return next((cls(folder) for folder in folders if (folder / _NOTES).exists()), None)

    @classmethod
    def pin(cls, session: str, project: Path, flags: dict[str, Any], revision: str | None = None) -> "Pinned":
        folder = _folder(session, project)
        shutil.rmtree(folder, ignore_errors=True)
        _remove_old()

        # A new worktree has no installed libraries, and its tests find those of the checkout around it.
        worktree, checkout = _worktree_and_checkout(project)
        has_own = any((project / name).exists() for name in (".venv", "node_modules"))
        lender = checkout / project.relative_to(worktree) if worktree and checkout and not has_own else None
        Workspace.create(project, folder / "workspace", revision=revision, environment=lender).release()

        notes = Notes(flags, head=git_line(project, "rev-parse", "HEAD"))
        write_atomically(folder / _NOTES, msgspec.json.encode(notes))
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


def _worktree_and_checkout(folder: Path) -> tuple[Path | None, Path | None]:
    """The top of the linked git worktree that `folder` is in, and that of the main checkout."""
    found = git_line(
        folder, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir"
    )
    if found.count("\n") != 2:
        return None, None
    top, own, common = map(Path, found.split("\n"))
    if own == common or common.name != ".git" or not folder.is_relative_to(top):
        return None, None
    return top, common.parent


def _folder(session: str, project: Path) -> Path:
    key = hashlib.sha256(f"{session}\0{project}".encode(errors="replace")).hexdigest()[:16]
    return private_folder("hooks") / key


def _remove_old() -> None:
    """No hook says reliably that a session is over."""
    used = sorted((folder.stat().st_mtime, folder) for folder in private_folder("hooks").iterdir())
    for when, folder in used[:-_KEPT]:
        if time.time() - when > _IN_USE_SECONDS:
            shutil.rmtree(folder, ignore_errors=True)
