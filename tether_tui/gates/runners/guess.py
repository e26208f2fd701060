"""The test command that a project appears to use."""

import json
import os
import re
import shlex
import shutil
from itertools import islice
from pathlib import Path

from tether_tui.config.files import read_text
from tether_tui.core.errors import TetherError

_TEST_FILES = ("test*.py", "*_test.py")
_TEST_FOLDERS = (".", "tests", "test", "tests/*", "*/tests", "src/*/tests")
_SAMPLED_FILES = 20


def guess_gate(project: Path) -> str | None:
    # A runner of its own comes before `make test`, which often installs things, and the gate has no network.
    if python := _python_gate(project):
        return python
    if _has_npm_test(project):
        return "npm test"
    for marker, command in (("Cargo.toml", "cargo test"), ("go.mod", "go test ./...")):
        if (project / marker).is_file():
            return command
    target = re.search(r"^(test|check) *:(?!=)", _text(project / "Makefile"), re.MULTILINE)
    if target:
        return f"make {target[1]}"
    return "node --test" if any(project.glob("*.test.*js")) or any(project.glob("test/*.*js")) else None


def _text(path: Path) -> str:
    try:
        return read_text(path) if path.is_file() else ""
    except TetherError:
        return ""


def _has_npm_test(project: Path) -> bool:
    try:
        return "no test specified" not in json.loads(_text(project / "package.json"))["scripts"]["test"]
    except (ValueError, KeyError, TypeError):
        return False


def _python_gate(project: Path) -> str | None:
    environments = (f"{name}/bin/python" for name in (".venv", "venv"))
    python = next((path for path in environments if os.access(project / path, os.X_OK)), None)
    python = python or ("python3" if shutil.which("python3") else "python")
    found = (
        path for folder in _TEST_FOLDERS for name in _TEST_FILES for path in project.glob(f"{folder}/{name}")
    )
    tests = list(islice(found, _SAMPLED_FILES))
    if tests and _uses_pytest(project, tests):
        return f"{python} -m pytest -q"
    if (project / "manage.py").is_file():
        return f"{python} manage.py test"
    if not tests:
        return None
    folder = tests[0].parent.relative_to(project)
    is_found = folder == Path() or all(
        (project / part / "__init__.py").is_file() for part in (folder, *folder.parents[:-1])
    )
    return (
        f"{python} -m unittest -q"
        if is_found
        else f"{python} -m unittest discover -q -s {shlex.quote(str(folder))}"
    )


def _uses_pytest(project: Path, tests: list[Path]) -> bool:
    settings = "".join(_text(project / name) for name in ("pyproject.toml", "setup.cfg", "tox.ini"))
    if "pytest" in settings or any((project / name).is_file() for name in ("pytest.ini", "conftest.py")):
        return True
    return any(
        re.search(r"^(import pytest|def test)|^class Test\w*:", _text(path), re.MULTILINE) for path in tests
    )
