"""Reading files that people write by hand, and replacing files whole."""

import codecs
import os
import tempfile
import tomllib
from pathlib import Path
from typing import Any

from tether_tui.core.errors import TetherError


def read_text(path: Path) -> str:
    """The text as it was meant, whatever byte order mark or line ends the editor gave it."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise TetherError(f"Cannot read {path}: {error.strerror}.", "Check the path.") from error
    utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if utf16 else "utf-8-sig")
    except UnicodeDecodeError:
        text = data.decode("cp1252", "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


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
