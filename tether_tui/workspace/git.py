"""Read-only git commands on the user's repository."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

# A hook that runs Tether sets these, and they would point git at another index or repository.
_LOCATING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")


def git(folder: Path, *arguments: str) -> bytes | None:
    """What git prints. None if it fails or is not installed."""
    env = {name: value for name, value in os.environ.items() if name not in _LOCATING}
    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", *arguments],
            cwd=folder,
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
    except OSError:
        return None
    return done.stdout if done.returncode == 0 else None


def git_line(folder: Path, *arguments: str) -> str:
    return os.fsdecode(git(folder, *arguments) or b"").removesuffix("\n")


def git_records(folder: Path, *arguments: str) -> list[str]:
    """The output of a command that was given `-z`."""
    return os.fsdecode(git(folder, *arguments) or b"").split("\0")[:-1]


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
