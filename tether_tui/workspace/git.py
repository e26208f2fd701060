"""Running git on the user's repository. Only `commit.py` changes it."""

import os
import subprocess
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from tether_tui.core.files import File

# A hook that runs Tether sets these, and they would point git at another index or repository.
_LOCATING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")
_OPTIONS = ("--no-optional-locks", "-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}")


class GitFailed(Exception):
    """Holds what git said."""


def run_git(folder: Path, *arguments: str, data: bytes = b"", index: Path | None = None) -> bytes:
    """What git prints when it reads `data`. No hook runs."""
    env = {name: value for name, value in os.environ.items() if name not in _LOCATING}
    try:
        done = subprocess.run(
            ["git", *_OPTIONS, *arguments],
            cwd=folder,
            env=env | ({"GIT_INDEX_FILE": str(index)} if index else {}),
            input=data,
            capture_output=True,
        )
    except (OSError, ValueError) as error:
        raise GitFailed(f"git cannot run: {error}") from error
    if done.returncode:
        raise GitFailed(done.stderr.decode(errors="replace").strip())
    return done.stdout


def git(folder: Path, *arguments: str, index: Path | None = None) -> bytes | None:
    """What git prints. None if it fails or is not installed."""
    try:
        return run_git(folder, *arguments, index=index)
    except GitFailed:
        return None


def git_line(folder: Path, *arguments: str) -> str:
    return os.fsdecode(git(folder, *arguments) or b"").removesuffix("\n")


def git_records(folder: Path, *arguments: str, index: Path | None = None) -> list[str]:
    """The output of a command that was given `-z`."""
    return os.fsdecode(git(folder, *arguments, index=index) or b"").split("\0")[:-1]


def saved_files(folder: Path, names: Collection[str]) -> set[str]:
    """Those of these files of `folder` whose present content git could give back."""
    changed = set(git_records(folder, "ls-files", "--modified", "-z"))
    saved = set()
    for record in git_records(folder, "ls-files", "-v", "--stage", "-z"):
        details, _, name = record.partition("\t")
        tag, _, blob, _ = details.split()
        if name not in names or name in changed:
            continue

        # Git does not look at a file that is marked skip-worktree or assume-unchanged.
        if tag == "H" or git_line(folder, "hash-object", "--", name) == blob:
            saved.add(name)

    return saved


def is_in_head(project: Path, path: str, file: File | None) -> bool:
    stored = git(project, "cat-file", "--filters", f"HEAD:./{path}")
    return stored == (file.data if file else None)


def hidden_from_git(project: Path) -> set[str]:
    """The files that are marked skip-worktree or assume-unchanged."""
    records = git_records(project, "ls-files", "-v", "-z")
    return {record[2:] for record in records if record[0] == "S" or record[0].islower()}


def path_in_repository(project: Path) -> str:
    """What git puts before the project's paths in a patch: empty, or a path that ends in a slash."""
    return git_line(project, "rev-parse", "--show-prefix")


@dataclass(frozen=True)
class Checkout:
    top: Path
    tracked: frozenset[str]
    """Relative to the project, with the files of submodules."""
    exclude_files: tuple[Path, ...]
    """Ignore rules that are kept outside the working tree, weakest first."""


def find_checkout(project: Path) -> Checkout | None:
    """None also when the repository around the project tracks nothing of it, as one of dotfiles might."""
    top = git_line(project, "rev-parse", "--show-toplevel")
    if not top:
        return None
    tracked = git_records(project, "ls-files", "-z", "--recurse-submodules")
    if not tracked and Path(top) != project:
        return None
    default = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "git/ignore"
    personal = git_line(project, "config", "--path", "core.excludesFile") or default
    local = git_line(project, "rev-parse", "--git-path", "info/exclude")
    return Checkout(Path(top), frozenset(tracked), (project / personal, project / local))
