"""The home folder that a hosted agent gets in place of the user's.

It holds copies of the agent's login and settings, so nothing that the agent writes there ever runs outside
the sandbox. The agent has had write access to this folder, so no symlink in it is followed.
"""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from tether_tui.workers.hosted.loan import Loan, lending, make_room

# Places in the home folder, and where they are when users move them with a variable.
_MOVED_BY = {
    ".config": ("XDG_CONFIG_HOME", ""),
    ".local/share": ("XDG_DATA_HOME", ""),
    ".local/state": ("XDG_STATE_HOME", ""),
    ".claude": ("CLAUDE_CONFIG_DIR", ""),
    ".claude.json": ("CLAUDE_CONFIG_DIR", ".claude.json"),
    ".codex": ("CODEX_HOME", ""),
    ".gemini": ("GEMINI_CLI_HOME", ".gemini"),
    ".pi/agent": ("PI_CODING_AGENT_DIR", ""),
    ".qwen": ("QWEN_HOME", ""),
    ".vibe": ("VIBE_HOME", ""),
}
_CACHES = (".cache", ".npm")


@dataclass(frozen=True)
class Contents:
    """What goes into an agent's home, each under its path there."""

    logins: Mapping[str, Path] = field(default_factory=dict)
    settings: Mapping[str, Path] = field(default_factory=dict)
    links: Mapping[str, Path] = field(default_factory=dict)
    written: Mapping[str, str] = field(default_factory=dict)
    temporary: Sequence[str] = ()
    """Where the agent may itself store a secret, which must not outlast it."""


def users_files(patterns: Iterable[str]) -> dict[str, Path]:
    """What the user has that matches, by the path at which the agent looks for it in its home."""
    return {path: file for pattern in patterns for path, file in _matches(pattern).items()}


def _matches(pattern: str) -> dict[str, Path]:
    folder, slash, name = pattern.rpartition("/")
    if "*" in name:
        return {folder + slash + file.name: file for file in sorted(_users_place(folder).glob(name))}
    place = _users_place(pattern)
    return {pattern: place} if os.path.exists(place) else {}


def _users_place(path: str) -> Path:
    for usual, (variable, inner) in _MOVED_BY.items():
        if Path(path).is_relative_to(usual) and os.environ.get(variable):
            return Path(os.environ[variable]).expanduser() / inner / Path(path).relative_to(usual)
    return Path.home() / path


@contextmanager
def temporary_agent_home(home: Path, contents: Contents) -> Iterator[Loan]:
    """Put `contents` in `home`, and remove them afterwards. The agent's own conversations stay for a resume.

    No process of the agent may be running when this is entered or left.
    """
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    others = [*contents.settings, *contents.links, *contents.written, *contents.temporary, *_CACHES]
    with lending(home, contents.logins, others) as loan:
        for path, source in contents.settings.items():
            _copy(source, make_room(home, path))
        for path, source in contents.links.items():
            make_room(home, path).symlink_to(source)
        for path, text in contents.written.items():
            make_room(home, path).write_text(text, encoding="utf-8")
        yield loan


def _copy(source: Path, target: Path, around: tuple[Path, ...] = ()) -> None:
    """Links are followed, because dotfile managers link to the real files, which the sandbox hides."""
    if source.is_file():
        shutil.copyfile(source, target)
        target.chmod(source.stat().st_mode | 0o600)
    elif source.is_dir() and source.name != ".git" and source.resolve() not in around:
        target.mkdir()
        for inner in source.iterdir():
            _copy(inner, target / inner.name, (*around, source.resolve()))
