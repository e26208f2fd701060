"""Files, changes to them, and the trees that commands run in. Paths are relative and use slashes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from tether_tui.core.record import Record

FileKind = Literal["file", "executable", "symlink"]


class File(Record, frozen=True):
    data: bytes
    """The content, or a symlink's target."""
    kind: FileKind = "file"


Changes = Mapping[str, File | None]
"""Each path that differs from the originals, with what it now holds. None means deleted."""
Versions = Mapping[str, tuple[File | None, File | None]]
"""Each path, before and after."""
ChangedLine = tuple[str, int]
"""A line of a diff: "-" and its old number, or "+" and its new one."""


class FileDiff(Record, frozen=True):
    """One file's change, for people to read. The exact bytes stay in the workspace."""

    path: str
    status: Literal["added", "modified", "deleted", "unchanged"]
    hunks: str = ""
    """A unified diff from its first `@@` line on. Empty for a binary file or a change of mode."""
    added: int = 0
    removed: int = 0
    note: str = ""
    """What the hunks cannot show, such as "binary" or "now executable"."""


LeftOutReason = Literal["test_output", "scratch", "ignored", "too_large", "bad_name", "dropped", "not_needed"]
_WHY = {
    "test_output": "changed by the tests",
    "scratch": "scratch",
    "ignored": "ignored by git, or a leftover",
    "bad_name": "its name is not text, or is too long",
    "not_needed": "not needed",  # Only in stored logs.
    "too_large": "too large, or too many",
    "dropped": "dropped by you",
}


class LeftOut(Record, frozen=True):
    """A change that was kept out of the patch."""

    path: str
    reason: LeftOutReason
    diff: FileDiff | None = None

    @property
    def why(self) -> str:
        return _WHY[self.reason]


@dataclass(frozen=True)
class Layer:
    """Libraries that were installed for a session. Commands see them in front of the user's own."""

    folder: Path
    replaces: tuple[str, ...] = ()
    """Borrowed folders, such as `node_modules`, that are taken from `project` here."""

    @property
    def project(self) -> Path:
        """The copy of the project in which the package manager ran."""
        return self.folder / "project"

    @property
    def python(self) -> Path:
        return self.folder / "python"

    @property
    def caches(self) -> dict[str, Path]:
        """Download caches, each under the variable that names it."""
        return {"GOMODCACHE": self.folder / "go", "CARGO_HOME": self.folder / "cargo"}


@dataclass(frozen=True)
class Tree:
    """A copy of the project in which a command can run."""

    root: Path
    project: Path
    """Where the original is. Editable installs and virtual environments point there."""
    borrowed: tuple[str, ...] = ()
    """Ignored paths such as `.venv`, which are used from the project, read-only, and never copied."""
    repository: Path | None = None
    """The monorepo that the project is a folder of. The rest of it is visible, read-only."""
    git: Callable[[bool, bool], Path | None] | None = field(default=None, compare=False)
    """Makes the copy's own repository. See `Repository.prepare`."""
    layer: Layer | None = None
    private: tuple[Path, ...] = ()
    """What git ignores in the project and its monorepo, and no command may see unless the user lets it in."""

    def lender(self, path: str) -> Path:
        """The folder that a borrowed path is taken from."""
        if self.layer and any(f"{path}/".startswith(f"{folder}/") for folder in self.layer.replaces):
            return self.layer.project
        return self.project
