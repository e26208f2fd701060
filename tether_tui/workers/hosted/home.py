"""The home folder that a hosted agent gets in place of the user's.

It holds copies of the agent's login and settings, so nothing that the agent writes there ever runs outside
the sandbox. The agent has had write access to this folder, so no symlink in it is followed.
"""

import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tether_tui.config.files import write_atomically
from tether_tui.models.payload import parse_json
from tether_tui.workspace import nofollow

# Folders of the home folder, and the variables with which users move them.
_MOVED_BY = {
    ".config": "XDG_CONFIG_HOME",
    ".local/share": "XDG_DATA_HOME",
    ".local/state": "XDG_STATE_HOME",
    ".claude": "CLAUDE_CONFIG_DIR",
    ".codex": "CODEX_HOME",
    ".pi/agent": "PI_CODING_AGENT_DIR",
    ".vibe": "VIBE_HOME",
}
_CACHES = (".cache", ".npm")
_RENEWED_KEY = re.compile(r"(access|refresh|id)_?token|access|refresh|expir\w+|last_refresh", re.IGNORECASE)
_TOKEN = re.compile(r"\w[\w.~+/=:-]*")


def users_file(path: str) -> Path:
    """Where the user keeps what the agent finds at `path` in its home."""
    for folder, variable in _MOVED_BY.items():
        if path.startswith(f"{folder}/") and os.environ.get(variable):
            return Path(os.environ[variable]).expanduser() / path.removeprefix(f"{folder}/")
    return Path.home() / path


@contextmanager
def furnished(
    home: Path, login: Sequence[str], settings: Sequence[str], written: Mapping[str, str]
) -> Iterator[None]:
    """Put the files in `home`, and remove them afterwards. The agent's own conversations stay for a resume.

    No process of the agent may be running when this is entered or left.
    """
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    lent = {path: users_file(path).read_bytes() for path in login if users_file(path).is_file()}
    try:
        for path in (*settings, *login):
            _copy(users_file(path), _cleared(home, path))
        for path, text in written.items():
            _cleared(home, path).write_text(text, encoding="utf-8")
        yield
    finally:
        for path, original in lent.items():
            with suppress(OSError):
                _keep_renewed_tokens(home, path, original)
        for path in (*login, *settings, *written, *_CACHES):
            with suppress(OSError):
                nofollow.remove(home, path)


def _cleared(home: Path, path: str) -> Path:
    """`home / path`, with nothing there, inside real folders."""
    for folder in reversed(list(nofollow.parents(path))):
        if (home / folder).is_symlink() or not (home / folder).is_dir():
            nofollow.remove(home, folder)
            (home / folder).mkdir()
    nofollow.remove(home, path)
    return home / path


def _copy(source: Path, target: Path) -> None:
    if source.is_dir():
        # Dotfile managers link to the real files, which the sandbox hides.
        shutil.copytree(source, target, ignore_dangling_symlinks=True, ignore=shutil.ignore_patterns(".git"))
    elif source.is_file():
        shutil.copyfile(source, target)


def _keep_renewed_tokens(home: Path, path: str, original: bytes) -> None:
    """Renewing an OAuth token can revoke the old one, which would log the user out of their agent."""
    copy, real = nofollow.read_file(home, path), users_file(path).resolve()
    if copy is None or real.read_bytes() != original:
        return
    before = parse_json(original)
    if (after := _with_renewed_tokens(before, parse_json(copy.data))) != before:
        write_atomically(real, json.dumps(after, indent=2).encode())


def _with_renewed_tokens(old: Any, new: Any, key: str = "") -> Any:
    """`old` with the tokens and expiry times of `new`. Any other value of a login file may be a command."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: _with_renewed_tokens(value, new.get(name), name) for name, value in old.items()}
    is_plain = type(new) is type(old) and isinstance(new, str | int | float) and _TOKEN.fullmatch(str(new))
    return new if is_plain and _RENEWED_KEY.fullmatch(key) else old
