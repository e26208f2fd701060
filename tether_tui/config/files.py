"""Reading files that people write by hand, and replacing files whole."""

import json
import os
import tempfile
import tomllib
from pathlib import Path
from typing import Any

from tether_tui.core.errors import TetherError


def read_text(path: Path) -> str:
    """Unicode text, with or without a byte order mark. PowerShell saves UTF-16, so that must open too."""
    try:
        data = path.read_bytes()
        return data.decode(json.detect_encoding(data)).replace("\r\n", "\n")
    except OSError as error:
        raise TetherError(f"Cannot read {path}: {error.strerror}.", "Check the path.") from error
    except UnicodeDecodeError as error:
        raise TetherError(f"{path} is not UTF-8 text.", "Save it as UTF-8.") from error


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        unseen = " Look for a no-break space: the file has one." if "\xa0" in text else ""
        raise TetherError(f"{path} is not valid TOML: {error}.", f"Correct that line.{unseen}") from error


def plain_keys(table: dict[str, Any]) -> dict[str, Any]:
    """`Max-Steps` and `max_steps` are one key."""
    return {key.strip().lower().replace("-", "_").replace(" ", "_"): value for key, value in table.items()}


def write_atomically(path: Path, data: bytes) -> None:
    """Readers see the old content or the new, never a part. Only the owner can read the file."""
    handle, temporary = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(data)
        os.replace(temporary, path)
    except BaseException:
        Path(temporary).unlink(missing_ok=True)
        raise
