"""What pytest and unittest have in common."""

import os
import posixpath
import re
import shutil
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from tether_tui.core.gate import Failure
from tether_tui.judge.languages.python import PYTHON
from tether_tui.judge.runners.runner import Imports

ERROR = re.compile(r"^([A-Za-z_][\w.]{0,200})(?:: (.*))?$", re.MULTILINE)
_IMPORT = re.compile(r"^[ \t]*(?:from[ \t]+(\.*)([\w.]*)[ \t]+)?import[ \t]+(\([^()]*\)|.*)", re.MULTILINE)
_TEST_FILES = ("test*.py", "*_test.py")
_TEST_FOLDERS = (".", "tests", "test", "tests/*", "*/tests", "src/*/tests")


def interpreter(project: Path) -> str:
    own = (path for path in (".venv/bin/python", "venv/bin/python") if os.access(project / path, os.X_OK))
    return next(own, "python3" if shutil.which("python3") else "python")


def some_test_files(project: Path) -> list[Path]:
    globs = (f"{folder}/{name}" for folder in _TEST_FOLDERS for name in _TEST_FILES)
    return list(islice((path for glob in globs for path in project.glob(glob)), 20))


def with_sides(failure: Failure) -> Failure:
    operator = " == " if failure.message.startswith("assert ") else " != "
    actual, found, expected = failure.message.removeprefix("assert ").partition(operator)
    if found and failure.kind == "AssertionError":
        return replace(failure, expected=expected, actual=actual)
    return failure


def _module_names(path: str) -> list[str]:
    """Any folder on the way may be where imports start."""
    parts = path.removesuffix(".py").removesuffix("/__init__").split("/")
    return [".".join(parts[start:]) for start in range(len(parts))]


def _imported_names(path: str, text: str) -> Iterator[str]:
    for dots, module, names in _IMPORT.findall(text):
        if dots:
            package = posixpath.dirname(path).split("/")
            module = ".".join(filter(None, [*package[: len(package) - len(dots) + 1], module]))
        yield module
        yield from (f"{module}.{name}".lstrip(".") for name in re.findall(r"[\w.]+", names))


IMPORTS = Imports(PYTHON.suffixes, _module_names, _imported_names)
