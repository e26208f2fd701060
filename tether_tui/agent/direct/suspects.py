"""Which code is likely to hold the bug, judged from tracebacks, from what the tests ran, and from names."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from tether_tui.agent.direct.source import CodeFile, Function, Unit
from tether_tui.core.gate import Failure
from tether_tui.gates.gate import LineCoverage
from tether_tui.languages.code import first_line

MOST_SUSPECTS = 12
MOST_FILES = 200
LONGEST_FUNCTION = 150
LONGEST_FILE = 80
"""In lines. Small models do not copy more than this without new mistakes."""
EXCERPT = 12
CALL_DEPTH = 4

_CODE_FILE = re.compile(r"\.(py|[mc]?js|[jt]sx|ts|rs|go|rb|java|kt|c|h|cc|cpp|cs|php|lua|swift|sh)$")
_WORD = re.compile(r"[A-Za-z_]\w*")


@dataclass(frozen=True)
class Suspect:
    unit: Unit
    score: float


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
        return [path for word in dict.fromkeys(_WORD.findall(text)) for path in self._by_stem.get(word, ())]

    def test_of(self, failure: Failure) -> Function | None:
        """The test code that holds the failing line."""
        for frame in reversed(failure.frames):
            function = (
                self.source(frame.path).function_around(frame.line) if frame.path in self.paths else None
            )
            if function and (self.off_limits(frame.path) or function.is_test):
                return function
        return None

    def units_at(self, path: str, line: int) -> list[Function]:
        return [unit for unit in self.source(path).units if unit.start <= line <= unit.end]


def find_suspects(project: Project, clues: Clues) -> list[Suspect]:
    """The likeliest first."""
    paths = [path for path in _files_in_reach(project, clues) if not project.off_limits(path)]
    sources = [project.source(path) for path in paths]
    functions = [
        unit
        for source in sources
        for unit in source.units
        if len(unit.lines) <= LONGEST_FUNCTION and not unit.is_test
    ]
    depths = _call_depths(project, functions, clues)
    suspects = [Suspect(unit, _function_score(unit, depths.get(unit.key), clues)) for unit in functions]
    best = max((suspect.score for suspect in suspects), default=0.0)
    for rank, source in enumerate(sources):
        if unit := _run_of_lines(source, clues):
            suspects.append(Suspect(unit, _file_score(unit, rank, best, clues)))
    ranked = sorted(
        (suspect for suspect in suspects if suspect.score > 0), key=lambda suspect: -suspect.score
    )
    return ranked[:MOST_SUSPECTS]


def _files_in_reach(project: Project, clues: Clues) -> list[str]:
    """Files that the failures and the goal point at, then those that they import, nearest first."""
    known = set(project.paths)
    reached = [frame.path for failure in clues.failures for frame in reversed(failure.frames)]
    if clues.line_coverage:
        reached += [path for ran in clues.line_coverage.failing.values() for path in ran]
    reached += project.named_in(" ".join([clues.goal, *(failure.test for failure in clues.failures)]))
    if not clues.failures:
        reached += project.named_in(clues.output[-4000:])
    reached = [path for path in dict.fromkeys(reached) if path in known]
    for path in reached:  # Grows as it goes, which makes the search breadth first.
        imports = (
            line
            for line in project.source(path).lines
            if re.search(r"\b(import|require|use|include|mod)\b", line)
        )
        reached += [found for found in project.named_in(" ".join(imports)) if found not in reached]
        if len(reached) > MOST_FILES:
            break
    if len(project.paths) <= MOST_FILES and all(map(project.off_limits, reached)):
        return project.paths
    return reached[:MOST_FILES]


def _call_depths(project: Project, functions: Sequence[Function], clues: Clues) -> dict[tuple[str, str], int]:
    """How many calls lie between the failing tests and each function, going by names alone."""
    names = set(_WORD.findall(clues.goal))
    if not clues.failures:  # The runner is unknown, so any test may be the one that fails.
        tests = [path for path in project.paths[:MOST_FILES] if project.off_limits(path)]
        names.update(*(_WORD.findall(project.source(path).text) for path in tests))
    for failure in clues.failures[:5]:
        names |= set(_WORD.findall(failure.assertion))
        for frame in failure.frames:
            if frame.path in project.paths:
                units = project.units_at(frame.path, frame.line)
                names.update(*(unit.names for unit in units))
    depths: dict[tuple[str, str], int] = {}
    for depth in range(CALL_DEPTH):
        called = [unit for unit in functions if unit.key not in depths and _is_called(unit, names)]
        depths |= {unit.key: depth for unit in called}
        names = set[str]().union(*(unit.names for unit in called))
    return depths


def _is_called(unit: Function, names: set[str]) -> bool:
    name = unit.own_name
    return name in names or (name.startswith("__") and unit.definition.owner in names)


def _function_score(unit: Function, depth: int | None, clues: Clues) -> float:
    score = 0.0 if depth is None else 0.4 * 0.8**depth
    if clues.line_coverage and clues.line_coverage.failing:
        spectrum = _spectrum(unit, clues.line_coverage)
        score = spectrum + score / 4
    for failure in clues.failures[:5]:
        for distance, frame in enumerate(reversed(failure.frames)):
            if frame.path == unit.source.path and unit.start <= frame.line <= unit.end:
                # Code that raises on purpose usually reports a bug that is elsewhere.
                blame = 0.1 if failure.frames[-1].code.lstrip().startswith("raise ") else 0.8
                score += blame * 0.5**distance / len(clues.failures[:5])
                break
    if _names(clues.goal, unit.own_name):
        score = 2 * score + 0.5
    return score * (1.2 if score and PurePosixPath(unit.source.path).name in clues.goal else 1)


def _names(text: str, function: str) -> bool:
    """Whether prose names the function as code, and does not merely use the same word."""
    name = re.escape(function)
    plain = rf"|\b{name}\b" if "_" in function.strip("_") or not function.islower() else ""
    return re.search(rf"`{name}\b|\b{name}\(|\b{name} function|function {name}\b{plain}", text) is not None


def _spectrum(unit: Function, line_coverage: LineCoverage) -> float:
    """Ochiai's measure of the most telling line: high when failing tests run it and passing ones do not."""
    body = range(first_line(unit.body), unit.end + 1)

    def runs(tests: Mapping[str, Mapping[str, frozenset[int]]], line: int) -> int:
        return sum(line in ran.get(unit.source.path, ()) for ran in tests.values())

    failing = {line: count for line in body if (count := runs(line_coverage.failing, line))}
    scores = (
        count / math.sqrt(len(line_coverage.failing) * (count + runs(line_coverage.passing, line)))
        for line, count in failing.items()
    )
    return max(scores, default=0.0)


def _blamed_line(source: CodeFile, clues: Clues) -> int | None:
    """The line at which a failure was raised, when that is outside every function of this file."""
    innermost = (failure.frames[-1] for failure in clues.failures if failure.frames)
    lines = (frame.line for frame in innermost if frame.path == source.path)
    return next((line for line in lines if not any(u.start <= line <= u.end for u in source.units)), None)


def _run_of_lines(source: CodeFile, clues: Clues) -> Unit | None:
    if len(source.lines) <= LONGEST_FILE:
        return Unit(source, 1, len(source.lines)) if source.text.strip() else None
    if line := _blamed_line(source, clues):
        return Unit(source, max(1, line - EXCERPT), min(len(source.lines), line + EXCERPT))
    return None


def _file_score(unit: Unit, rank: int, best_function: float, clues: Clues) -> float:
    source = unit.source
    if _blamed_line(source, clues):
        return best_function + 1
    nearness = 0.85**rank * (1.5 if PurePosixPath(source.path).name in clues.goal else 1)
    if source.module is None or not best_function:
        return 0.5 * nearness
    # A constant or a table may be what is wrong, and no function's rewrite would reach it.
    return 0.2 * best_function * nearness if source.constants else 0.0
