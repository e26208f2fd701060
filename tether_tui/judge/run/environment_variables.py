"""Recognise failures that come from a variable which the user has and the sandbox keeps out."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from tether_tui.core.access import Access
from tether_tui.core.settings import Settings
from tether_tui.core.text import name_some
from tether_tui.judge.sources import Sources
from tether_tui.sandbox.environment import is_withheld

_NAME = r"[A-Za-z_]\w*"
_IS_UNSET = re.compile(
    r"(?i)KeyError|\benv\b|environ|variable|not (?:set|defined|present|found)"
    r"|unset|missing|required|must be|configur"
)
_IS_EMPTY = re.compile(r"\bNone(?:Type)?\b|\bundefined\b|\bnil\b|NotPresent")
_ACCESS = r"""(?:(?i:environ|env|getenv|LookupEnv|env::var)(?:\.get|\.fetch)?[\[(]\s*["']|\benv\.)"""
_READ = re.compile(rf"{_ACCESS}({_NAME})")
_READ_WITHOUT_DEFAULT = re.compile(rf"""{_ACCESS}({_NAME})\b(?!["']?[\])]?\s*(?:,|\|\||\?\?|or\b|=[^=]))""")
_LOADS_FILE = re.compile(r"(?i)dotenv|env.file|decouple|django.environ|environs|vitest")
_MANIFESTS = ("pyproject.toml", "requirements.txt", "package.json", "go.mod", "Cargo.toml", "conftest.py")


@dataclass(frozen=True)
class Symptom:
    """One failure, or a command's output."""

    text: str
    code: str = ""
    """The lines at which it failed."""
    files: tuple[str, ...] = ()
    is_output: bool = False
    is_skip: bool = False
    """Nothing failed, but every test was skipped."""


@dataclass(frozen=True)
class Need:
    cause: str
    access: Access = field(default_factory=Access)
    remedy: str = ""
    """What to do beside giving that access."""


def missing_variables(sources: Sources, symptoms: Sequence[Symptom], settings: Settings) -> Iterator[Need]:
    suspects = {name for symptom in symptoms for name in _suspects(symptom, sources)}
    suspects = {name for name in suspects if is_withheld(name, settings)}
    if exported := sorted(suspects & os.environ.keys()):
        cause = f"The tests need {name_some(exported)} from your environment, which the sandbox keeps out."
        yield Need(cause, Access(env=tuple(exported)))
    file = sources.workspace.project / ".env"
    if (
        suspects
        and str(file) not in settings.allow_path
        and (names := sorted(suspects & _defined_in(file) - {*exported}))
    ):
        cause = f"The tests need {name_some(names)} from .env, which the sandbox keeps out."
        files = {*_MANIFESTS, *(path for symptom in symptoms for path in symptom.files)} & sources.paths
        if any(_LOADS_FILE.search(sources.text(path)) for path in files):
            yield Need(cause, Access(allow_path=(str(file),)))
        else:
            yield Need(cause, remedy=f"Export the values, and pass {Access(env=tuple(names)).flags}.")


def _suspects(symptom: Symptom, sources: Sources) -> set[str]:
    """The names that the failure could be about."""
    files = "\n".join(map(sources.text, symptom.files))
    names = set(_READ.findall(symptom.code))
    for text in symptom.text.splitlines() if symptom.is_output else [symptom.text]:
        if _IS_UNSET.search(text):
            # Settings libraries report DATABASE_URL as the field `database_url`.
            is_field = "validation error" in text
            words = (word.upper() if is_field else word for word in re.findall(_NAME, text))
            names.update(word for word in words if word.isupper() or "_" in word)
    if symptom.is_skip or _IS_EMPTY.search(symptom.text):
        names.update(_READ_WITHOUT_DEFAULT.findall(files))
    return {name for name in names if not _is_set_in(files, name)}


def _is_set_in(code: str, name: str) -> bool:
    """A test that sets or removes the variable itself does not need the user's."""
    call = rf"""(?i:setenv|delenv|stubEnv|set_var|environ\.pop|patch\.dict)\([^)]{{0,80}}\b{name}\b"""
    return bool(re.search(rf"""{call}|{_ACCESS}{name}["']?\]?\s*=[^=]""", code))


def _defined_in(file: Path) -> set[str]:
    with suppress(OSError):
        text = file.read_text(encoding="utf-8-sig", errors="replace")
        return set(re.findall(rf"(?m)^[ \t]*(?:export[ \t]+)?({_NAME})[ \t]*=", text))
    return set()
