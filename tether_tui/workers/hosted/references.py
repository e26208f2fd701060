"""The scripts and variables that an agent's settings refer to.

Settings are JSON, JSON with comments, or TOML, and their schemas change often. All of them spell a field as a
key and then a string or a list of strings, so this reads only that.
"""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

_STRING = r""""(?:[^"\\\n]|\\.)*"|'[^'\n]*\'"""
_FIELD = re.compile(rf"""\b(\w+)["']?\s*[:=]\s*({_STRING}|\[(?:\s*(?:{_STRING})\s*,?)+)""")
# Paths in other fields, such as a rule that denies reading a key, are nothing that the agent needs.
_RUNS = re.compile(r"\w*(command|helper|refresh|export)|args|notify|plugin|extensions", re.IGNORECASE)
_NAMES_KEY = re.compile(r"env_?key|api_?key(_env_var)?", re.IGNORECASE)
_VARIABLE = re.compile(r"(?:^|\$\{?|\{env:)([A-Z][A-Z0-9_]+)\b")
_HOME = re.compile(r"^(?:~|\$HOME|\$\{HOME\}|file://(?=/))")
_FOLDER = re.compile(r"\$\{?(\w+)\}?(?=\\?\"?/)")
_OF_THE_SESSION = re.compile(r"HOME|PWD|TMPDIR|\w+_PROJECT_DIR|\w+_PLUGIN_ROOT")
"""The agent has its own values of these."""
_SCRIPT_ENDINGS = (".sh", ".bash", ".zsh", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".jar")
_LONGEST_READ = 500_000


@dataclass
class References:
    scripts: set[Path] = field(default_factory=set)
    data: set[Path] = field(default_factory=set)
    """The other files and folders that commands are given."""
    keys: set[str] = field(default_factory=set)
    """Exported variables that hold the key of a model's provider."""
    variables: set[str] = field(default_factory=set)
    """The other exported variables."""
    folders: set[str] = field(default_factory=set)
    """Exported variables with which a command's path begins."""
    fields: set[str] = field(default_factory=set)
    """The names of the fields that hold any text."""
    switches: set[str] = field(default_factory=set)
    """Fields that are set to "1" or "true"."""


def references_in(files: Iterable[Path], texts: Iterable[str] = ()) -> References:
    found = References()
    for text in (*map(_start_of, files), *texts):
        for key, value in _fields(text):
            names = {name for name in _VARIABLE.findall(value) if name in os.environ}
            (found.keys if _NAMES_KEY.fullmatch(key) else found.variables).update(names)
            if value:
                found.fields.add(key)
            if value in ("1", "true"):
                found.switches.add(key)
            if _RUNS.fullmatch(key):
                _add_command(value, found)
    return found


def spell_out(text: str, variables: set[str]) -> str:
    """`text` with the values of these variables wherever they begin a path."""
    return _FOLDER.sub(lambda match: os.environ[match[1]] if match[1] in variables else match[0], text)


def _fields(text: str) -> Iterator[tuple[str, str]]:
    for key, strings in _FIELD.findall(text):
        for string in re.findall(_STRING, strings):
            yield key, re.sub(r'\\(["\\/])', r"\1", string[1:-1])


def _add_command(command: str, found: References) -> None:
    names = (name for name in _FOLDER.findall(command) if not _OF_THE_SESSION.fullmatch(name))
    found.folders.update(name for name in names if os.path.isabs(os.environ.get(name, "")))

    for path in _paths_in(spell_out(command, found.folders)):
        if _is_script(path):
            _add_script(path, found)
        else:
            found.data.add(path)


def _add_script(script: Path, found: References) -> None:
    """With the scripts beside it that it mentions, which it may import."""
    if script in found.scripts:
        return
    found.scripts.add(script)

    text = _start_of(script)
    words = set() if "\0" in text else set(re.findall(r"[\w-]+", text))
    for other in script.parent.glob("*.*"):
        if other.stem in words and other.suffix in _SCRIPT_ENDINGS and other.is_file():
            _add_script(other, found)


def _paths_in(command: str, *, nested: bool = False) -> Iterator[Path]:
    """A word may be a path, an option with one, or a command for `sh -c`."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        words = list(lexer)
    except ValueError:
        words = command.split()

    for word in (command, *words):
        path = _HOME.sub(lambda start: "" if start[0] == "file://" else str(Path.home()), word.split("=")[-1])
        if os.path.isabs(path) and os.path.exists(path):
            yield Path(os.path.normpath(path))
        elif " " in word and not nested:
            yield from _paths_in(word, nested=True)


def _is_script(path: Path) -> bool:
    if not path.is_file():
        return False
    # Some file systems mark every file as executable, so the mark alone would also lend a key.
    return path.suffix in _SCRIPT_ENDINGS or (os.access(path, os.X_OK) and _is_program(_start_of(path)))


def _is_program(text: str) -> bool:
    return text.startswith("#!") or "\0" in text[:16]


def _start_of(file: Path) -> str:
    try:
        with file.open(encoding="utf-8", errors="replace") as opened:
            return opened.read(_LONGEST_READ)
    except OSError:
        return ""
