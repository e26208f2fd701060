"""The description of one test runner. Every part but the name is optional."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from tether_tui.config.files import read_text
from tether_tui.core.errors import TetherError
from tether_tui.judge.runners.frames import Locate
from tether_tui.judge.runners.probe_report import ProbeReport
from tether_tui.judge.runners.report import Report
from tether_tui.judge.sources import Sources


@dataclass(frozen=True)
class Subset:
    """Tests by id, by file, or by a name in any spelling. A runner may run more than these."""

    tests: Sequence[str] = ()
    files: Sequence[str] = ()
    nodes: Sequence[str] = ()


@dataclass(frozen=True)
class Orders:
    """What the probes are to do in one run."""

    root: str
    tests: Sequence[str]
    """The Python files that do the testing."""
    changed: Mapping[str, Sequence[int]]
    """The first lines of the changed statements in Python."""
    watched: Mapping[str, Sequence[int]]
    """The changed lines in other languages."""
    subset: Subset | None
    rewrite: bool
    line_coverage: bool
    patience: float
    packages: Mapping[str, str] = field(default_factory=dict)
    """The first file of each Python package that the project provides."""


@dataclass(frozen=True)
class Launch:
    """One run of the gate's commands, as a runner sees it."""

    folder: Path
    """Holds the probes and what they write. It has the same path inside the sandbox."""
    sources: Sources
    words: Set[str]
    """Every word of the commands, and of the scripts that they call."""
    orders: Orders
    locate: Locate


@dataclass(frozen=True)
class Imports:
    """How files find each other. A name too many only adds a test to a subset."""

    suffixes: tuple[str, ...]
    names_of: Callable[[str], Iterable[str]]
    """The names by which this path can be imported."""
    names_in: Callable[[str, str], Iterable[str]]
    """The names that this path, with this text, imports. A pattern is many times quicker than a parser."""


@dataclass(frozen=True)
class Runner:
    name: str
    programs: tuple[str, ...] = ()
    """The gate uses this runner if its command, or a script that it calls, has one of these words."""
    guess: Callable[[Path], str | None] | None = None
    """The command for the project in this folder, if it appears to use this runner."""

    environment: Callable[[Launch], dict[str, str]] | None = None
    """Variables that load a probe. A probe reports tests and lines, and runs subsets."""
    setup: Callable[[Launch], str] | None = None
    """Shell commands that run before the gate's own."""
    shims: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Variables that the gate may set too, and the programs that read each. `TETHER_<NAME>` goes first."""
    imports: Imports | None = None
    """For choosing the tests that a change can affect."""
    measuring_broke: str = ""
    """A pattern for a failure that measuring lines may have caused. The gate then runs again without that."""

    read: Callable[[str, Locate], Report] | None = None
    """Results from the command's output. It never raises, and gives `Report()` for another's output."""
    read_logs: Callable[[str, Mapping[str, str], Launch, ProbeReport], Report] | None = None
    """Results from the output and the files that its probe left in `logs/`. It also fills in the lines."""
    report_files: tuple[str, Callable[[bytes, Locate], Report]] | None = None
    """A suffix, and the reader for each such file that the command wrote."""
    prints: tuple[str, ...] = ()
    """Formats that it can print. They are not read when its probe reported, so that no test counts twice."""
    is_fallback: bool = False
    """It is read only if no other runner reported."""
    is_linter: bool = False
    """Its output is read, and its `sections` are protected, only if the gate uses it."""
    is_compiled: bool = False
    """Source cannot replace its assertions while the tests run, so it needs no canary."""
    family: Callable[[str], str] | None = None
    """Gives `Report.family`."""

    settings: tuple[str, ...] = ()
    """Its settings files, in any folder, as lower-case globs."""
    settings_if_used: tuple[str, ...] = ()
    """The same, for files that are protected only if the gate uses this runner."""
    sections: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Its dotted keys in files that it shares with other tools, such as pyproject.toml."""
    loading_keys: str = ""
    """A pattern for the keys of its settings that name files for it to load. Those are protected too."""

    def reads_settings(self, path: str, words: Set[str]) -> bool:
        globs = self.settings + (() if words.isdisjoint(self.programs) else self.settings_if_used)
        parts = path.lower().split("/")
        return any(fnmatchcase("/".join(parts[-1 - glob.count("/") :]), glob) for glob in globs)


def text_or_empty(path: Path) -> str:
    try:
        return read_text(path) if path.is_file() else ""
    except TetherError:
        return ""
