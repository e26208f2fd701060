"""Tools whose results Tether does not read: it guesses their command, or protects their settings."""

import json
import re
from pathlib import Path

from tether_tui.gates.runners.runner import Runner, text_or_empty


def _guess_npm(project: Path) -> str | None:
    try:
        script = json.loads(text_or_empty(project / "package.json"))["scripts"]["test"]
        return None if "no test specified" in script else "npm test"
    except (ValueError, KeyError, TypeError):
        return None


def _guess_make(project: Path) -> str | None:
    target = re.search(r"^(test|check) *:(?!=)", text_or_empty(project / "Makefile"), re.MULTILINE)
    return f"make {target[1]}" if target else None


def _linter(name: str, *settings: str) -> Runner:
    sections = {"pyproject.toml": (f"tool.{name}",), "setup.cfg": (name,)}
    return Runner(name, (name,), is_linter=True, settings=settings, sections=sections)


def _javascript(name: str, *settings: str) -> Runner:
    files = (f"{name}.{word}.*" for word in ("config", "conf", "setup", "workspace"))
    return Runner(name, settings=(*files, *settings), sections={"package.json": (name,)})


NPM = Runner("npm", guess=_guess_npm, settings=(".npmrc",))
GO = Runner("go", guess=lambda project: "go test ./..." if (project / "go.mod").is_file() else None)
MAKE = Runner("make", guess=_guess_make)
SETTINGS_ONLY = (
    Runner(
        "task runners",
        settings=("tox.ini", "tox.toml", "noxfile.py"),
        sections={
            "pyproject.toml": tuple(
                f"tool.{key}" for key in ("tether", "tox", "poe", "taskipy", "hatch.envs", "pdm.scripts")
            ),
            "setup.cfg": ("tox", "testenv"),
        },
    ),
    Runner(
        "coverage",
        settings=(".coveragerc",),
        sections={
            "pyproject.toml": ("tool.coverage",),
            "setup.cfg": ("coverage",),
            "package.json": ("c8", "nyc"),
        },
    ),
    Runner("rspec", settings=(".rspec",)),
    Runner("phpunit", settings=("phpunit.xml*",)),
    *map(_javascript, ("jest", "vitest", "ava", "karma", "playwright")),
    _javascript("mocha", ".mocharc*"),
    _linter("ruff", "ruff.toml", ".ruff.toml"),
    _linter("mypy", "mypy.ini", ".mypy.ini"),
    _linter("flake8", ".flake8"),
    _linter("pylint", "pylintrc", ".pylintrc"),
    _linter("pyright", "pyrightconfig.json"),
    _linter("eslint", "eslint.config.js", "eslint.config.mjs", ".eslintrc.json", ".eslintignore"),
    *map(_linter, ("black", "isort")),
)
