"""The table of languages."""

from pathlib import PurePosixPath

from tether_tui.judge.languages.go import GO
from tether_tui.judge.languages.javascript import JAVASCRIPT, TSX, TYPESCRIPT
from tether_tui.judge.languages.language import Language
from tether_tui.judge.languages.python import PYTHON
from tether_tui.judge.languages.rust import RUST

LANGUAGES = (PYTHON, JAVASCRIPT, TYPESCRIPT, TSX, GO, RUST)
_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes}


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(PurePosixPath(path).suffix.lower())


def is_python(path: str) -> bool:
    """Whether the probes that enter a Python test run can see this file."""
    return language_of(path) is PYTHON
