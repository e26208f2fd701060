"""Reading a project's git history. Files are checked out from a scratch clone, never in the user's own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from tether_tui.core.errors import TetherError
from tether_tui.workspace.git import git, git_line, git_records

_START = "\x01"


@dataclass(frozen=True)
class Commit:
    id: str
    subject: str
    lines: dict[str, int]
    """For each changed file, the lines added plus the lines removed. 0 for a binary file."""
    deleted: frozenset[str]


class History:
    """Paths are relative to the project, which may be one folder of a larger repository."""

    def __init__(self, project: Path, scratch: Path) -> None:
        top = git_line(project, "rev-parse", "--show-toplevel")
        self._head = git_line(project, "rev-parse", "--verify", "--quiet", "HEAD")
        if not (top and self._head):
            raise TetherError(
                f"{project} has no git history to make tasks from.", "Run this where `git log` works."
            )
        self._project, self._clone = project, scratch / "history.git"
        self._prefix = git_line(project, "rev-parse", "--show-prefix")
        if git(scratch, "clone", "--bare", "--shared", "--template=", top, str(self._clone)) is None:
            raise TetherError(f"Git cannot clone {top}.", "Check that `git clone` works on it.")

    def commits(self, most: int) -> Iterator[Commit]:
        """The latest commits that have exactly one parent, newest first."""
        log = self._log(most, "--raw", "--numstat", f"--format={_START}%H %s")
        for entry in "\0".join(log).split(_START)[1:]:
            title, *records = entry.split("\0")
            id, _, subject = title.partition(" ")
            lines, deleted, fields = {}, set(), iter(filter(None, records))
            for field in fields:
                if field.lstrip().startswith(":"):  # A --raw record, whose path is the next field.
                    path = next(fields)
                    deleted |= {path} if field.endswith("D") else set()
                else:
                    added, removed, path = field.split("\t", 2)
                    lines[path] = int(added) + int(removed) if added != "-" else 0
            yield Commit(id, subject, lines, frozenset(deleted))

    def touching(self, pattern: str, most: int) -> set[str]:
        """The ids of the latest commits that add or remove a line that matches."""
        return set(self._log(most, f"-G{pattern}", "--format=%H"))

    def read(self, revision: str, path: str) -> bytes:
        return git(self._project, "cat-file", "blob", f"{revision}:./{path}") or b""

    def check_out(self, revision: str, folder: Path, paths: Sequence[str] | None = None) -> bool:
        """Write these files of `revision`, or all of them, into `folder`. False if git cannot."""
        folder.mkdir(parents=True, exist_ok=True)
        where = (f"--git-dir={self._clone}", f"--work-tree={folder}")
        which = ("--all",) if paths is None else ("--", *paths)
        steps = (("read-tree", f"{revision}:{self._prefix}"), ("checkout-index", "--force", *which))
        return all(git(folder, *where, *step) is not None for step in steps)

    def _log(self, most: int, *options: str) -> list[str]:
        always = ("-z", "--no-merges", "--min-parents=1", "--no-renames", "--no-show-signature", "--relative")
        return git_records(self._project, "log", *always, *options, f"-{most}", self._head, "--", ".")
