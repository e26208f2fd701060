"""Which code is likely to hold the bug: functions, constants and runs of lines, and the lines in each."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from tether_tui.workers.direct.project import Clues, Project, files_in_reach
from tether_tui.workers.direct.signs import Signs
from tether_tui.workers.direct.source import CodeFile, Function, Unit

MOST_SUSPECTS = 12
LONGEST_FILE = 80
"""In lines. Small models do not copy more than this without new mistakes."""
EXCERPT = 12

WEIGHTS = {
    "run by failing tests": 2.5,
    "a line that few passing tests run": 3.5,
    "run by no passing test": 1.5,
    "size": 2.5,
    "class in the test": 1.0,
    "crashed": 3.0,
    "raised on purpose": -1.5,
    "in a traceback": 0.5,
    "class in the test's name": 1.5,
    "words of the test's name": 3.0,
    "words of the test": 4.0,
    "file named like the test's": 1.0,
    "text in the failure": 1.0,
    "only reports": -4.0,
    "named in the goal": 5.0,
    "file named in the goal": 1.0,
}
"""Each point makes a function e times as likely. See docs/direct.md for how they were chosen."""
CONSTANT_PENALTY = 2.0
"""A constant has the points of the likeliest function that uses it, less these."""


@dataclass(frozen=True)
class Suspect:
    unit: Unit
    score: float
    """Roughly the chance that the bug is here."""
    lines: Mapping[int, float]
    """The same for each of its lines, if the bug is here."""
    partly_works: bool = False
    """Tests that pass run it too, so a small edit is more likely to be right than a new version."""


def find_suspects(project: Project, clues: Clues) -> list[Suspect]:
    """The likeliest first."""
    sources = [
        project.source(path) for path in files_in_reach(project, clues) if not project.off_limits(path)
    ]
    functions = [function for source in sources for function in source.units if not function.is_test]
    signs = Signs(project, clues, functions)
    scored = [
        (function, sum(WEIGHTS[sign] * value for sign, value in signs.of(function).items()))
        for function in functions
        if signs.is_in_reach(function)
    ]
    others = [
        found
        for rank, source in enumerate(sources)
        for found in _outside_functions(source, rank, scored, signs, clues)
    ]
    ranked = sorted([*scored, *others], key=lambda each: -each[1])[:MOST_SUSPECTS]
    return [
        Suspect(unit, chance, _line_chances(unit, signs), signs.partly_works(unit))
        for (unit, _), chance in zip(ranked, _chances([points for _, points in ranked]), strict=True)
    ]


def _outside_functions(
    source: CodeFile, rank: int, functions: Sequence[tuple[Function, float]], signs: Signs, clues: Clues
) -> Iterator[tuple[Unit, float]]:
    """What no function's rewrite would reach. `rank` is the file's distance from the failure."""
    best = max((points for _, points in functions), default=0.0)
    whole = Unit(source, 1, len(source.lines))
    is_short = len(source.lines) <= LONGEST_FILE and bool(source.text.strip())
    if line := _failing_line_outside_functions(source, clues):
        excerpt = Unit(source, max(1, line - EXCERPT), min(whole.end, line + EXCERPT))
        yield whole if is_short else excerpt, best + 2
    elif is_short and not (source.parses and functions):
        yield whole, best - 0.3 * rank + (PurePosixPath(source.path).name in clues.goal)
    elif constants := list(_constants(source, functions, signs, best)):
        # A short file is shown whole, with the code that uses its constants.
        yield from [(whole, max(points for _, points in constants))] if is_short else constants


def _constants(
    source: CodeFile, functions: Sequence[tuple[Function, float]], signs: Signs, best: float
) -> Iterator[tuple[Unit, float]]:
    names = {constant.name for constant in source.constants}
    for constant in source.constants:
        # The constants that one function uses share its chance.
        users = [
            points - math.log(len(function.names & names))
            for function, points in functions
            if signs.uses(function, constant.name)
        ]
        if users or signs.is_in_tests(constant.name):
            points = max(users, default=best - 2) - CONSTANT_PENALTY + signs.points_for_name(constant.name)
            yield Unit(source, constant.start, constant.end, label=constant.full_name), points


def _failing_line_outside_functions(source: CodeFile, clues: Clues) -> int | None:
    innermost = (failure.frames[-1] for failure in clues.failures if failure.frames)
    lines = (frame.line for frame in innermost if frame.path == source.path)
    return next((line for line in lines if not any(u.start <= line <= u.end for u in source.units)), None)


def _line_chances(unit: Unit, signs: Signs) -> dict[int, float]:
    points = signs.of_lines(unit)
    return dict(zip(points, _chances(list(points.values())), strict=True))


def _chances(points: Sequence[float]) -> list[float]:
    odds = [math.exp(each - max(points)) for each in points]
    return [each / sum(odds) for each in odds]
