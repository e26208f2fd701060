"""The description of one test runner. Every part but the name is optional."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from tether_tui.config.files import read_text
from tether_tui.core.errors import TetherError
from tether_tui.gates.runners.frames import Locate
from tether_tui.gates.runners.report import Report
from tether_tui.gates.sources import Sources


@dataclass(frozen=True)
class Runner:
    name: str
    programs: tuple[str, ...] = ()
    """A command may start this runner if it, or a script that it calls, has one of these words."""
    guess: Callable[[Path], str | None] | None = None
    """The command for the project in this folder, if it appears to use this runner."""
    environment: Callable[[Path, Sources], dict[str, str]] | None = None
    """Variables that load a probe from this folder. A probe reports tests and lines, and runs subsets."""
    read: Callable[[str, Locate], Report] | None = None
    """Results from the command's output. It never raises, and gives `Report()` for another's output."""
    report_files: tuple[str, Callable[[bytes, Locate], Report]] | None = None
    """A suffix, and the reader for each such file that the command wrote."""
    is_fallback: bool = False
    """It is read only if no other runner reported."""
    is_linter: bool = False
    """Its settings are protected only if the gate runs it."""
    settings: tuple[str, ...] = ()
    """Its settings files, in any folder, as lower-case globs."""
    sections: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Its dotted keys in files that it shares with other tools, such as pyproject.toml."""


def text_or_empty(path: Path) -> str:
    try:
        return read_text(path) if path.is_file() else ""
    except TetherError:
        return ""
