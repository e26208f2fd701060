"""Tools whose results Tether does not read: it guesses their command, or protects their settings."""

import re
from pathlib import Path

from tether_tui.judge.runners.runner import Runner, text_or_empty


def _guess_make(project: Path) -> str | None:
    target = re.search(r"^(test|check) *:(?!=)", text_or_empty(project / "Makefile"), re.MULTILINE)
    return f"make {target[1]}" if target else None


MAKE = Runner("make", guess=_guess_make)
SETTINGS_ONLY = (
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
    Runner("ava", settings=("ava.config.*",), sections={"package.json": ("ava",)}),
    Runner("browser tests", settings=("karma.conf*", "playwright.config.*")),
)
