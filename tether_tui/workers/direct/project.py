"""The project's files, and which of them a failure can lead to."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from tether_tui.core.gate import Failure
from tether_tui.core.text import import_lines
from tether_tui.judge.run.line_coverage import LineCoverage
from tether_tui.workers.direct.source import CodeFile, Function

MOST_FILES = 200

_CODE_FILE = re.compile(r"\.(py|[mc]?js|[jt]sx|ts|rs|go|rb|java|kt|c|h|cc|cpp|cs|php|lua|swift|sh)$")
_LITERAL = re.compile(r"""["'\[]|\b(\d|True|False|None)""")
WORD = re.compile(r"[A-Za-z_]\w*")


@dataclass(frozen=True)
class Clues:
    goal: str
    """With the person's nudges, which may well name the place."""
    failures: Sequence[Failure]
    output: str
    line_coverage: LineCoverage | None = None


class Project:
    """The files as they stand, read and parsed only when asked for."""

    def __init__(
        self, paths: Sequence[str], read: Callable[[str], str], off_limits: Callable[[str], bool]
    ) -> None:
        self.paths = [path for path in paths if _CODE_FILE.search(path)]
        self.off_limits = off_limits
        self._read = read
        self._sources: dict[str, CodeFile] = {}
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        for path in self.paths:
            file = PurePosixPath(path)
            is_package = file.stem in ("__init__", "index", "mod", "lib")
            self._by_stem[file.parent.name if is_package else file.stem].append(path)

    def source(self, path: str) -> CodeFile:
        if path not in self._sources:
            self._sources[path] = CodeFile(path, self._read(path))
        return self._sources[path]

    def named_in(self, text: str) -> list[str]:
        """The files whose module names appear in `text`."""
        return [path for word in dict.fromkeys(WORD.findall(text)) for path in self._by_stem.get(word, ())]

    def test_of(self, failure: Failure) -> Function | None:
        """The test code that holds the failing line, or that called a helper such as `assert_equal`."""
        found = None
        for frame in reversed(failure.frames):
            function = (
                self.source(frame.path).function_around(frame.line) if frame.path in self.paths else None
            )
            if function and (self.off_limits(frame.path) or function.is_test):
                found = function
                if _LITERAL.search(frame.code):
                    break
        return found


def files_in_reach(project: Project, clues: Clues) -> list[str]:
    """Files that the failures and the goal point at, then those that they import, nearest first."""
    known = set(project.paths)
    reached = [frame.path for failure in clues.failures for frame in reversed(failure.frames)]
    if clues.line_coverage:
        reached += [path for ran in clues.line_coverage.failing.values() for path in ran]
    reached += project.named_in(" ".join([clues.goal, *(failure.test for failure in clues.failures)]))
    if not clues.failures:
        reached += project.named_in(clues.output[-4000:])
    # In Go, the files of one folder use each other with no import.
    folders = {PurePosixPath(path).parent for path in reached if path.endswith("_test.go")}
    reached += [path for path in project.paths if PurePosixPath(path).parent in folders] if folders else []
    reached = [path for path in dict.fromkeys(reached) if path in known]
    for path in reached:  # Grows as it goes, which makes the search breadth first.
        imports = import_lines(project.source(path).text)
        reached += [found for found in project.named_in(imports) if found not in reached]
        if len(reached) > MOST_FILES:
            break
    if len(project.paths) <= MOST_FILES and all(map(project.off_limits, reached)):
        return project.paths
    return reached[:MOST_FILES]
