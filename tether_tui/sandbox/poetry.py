"""Poetry names a virtualenv after the project's path, so in a copy it would make a new, empty one."""

import base64
import hashlib
import os
import tomllib
from contextlib import suppress
from pathlib import Path

from tether_tui.sandbox.toolchains import toolchain_homes


def poetry_virtualenv(project: Path) -> Path | None:
    """The one that `poetry env use` chose, and otherwise the one that was made last."""
    digest = hashlib.sha256(os.fsencode(project.resolve())).digest()
    mark = base64.urlsafe_b64encode(digest).decode()[:8]

    homes = [folder for each, folder in toolchain_homes() if each.variable == "POETRY_VIRTUALENVS_PATH"]
    found = [file for home in homes for file in home.glob(f"*-{mark}-py*/pyvenv.cfg")]
    best = max(found, key=lambda file: (_is_chosen(file.parent), file.stat().st_mtime), default=None)
    return best.parent if best else None


def _is_chosen(virtualenv: Path) -> bool:
    name, _, version = virtualenv.name.rpartition("-py")
    with suppress(OSError, ValueError, KeyError):
        chosen = tomllib.loads((virtualenv.parent / "envs.toml").read_text(encoding="utf-8"))
        return bool(chosen[name]["minor"] == version)
    return False
