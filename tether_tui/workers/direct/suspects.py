"""Which code is likely to hold the bug: functions, constants and runs of lines, and the lines in each."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from tether_tui.judge.languages.code import Definition, names_in
from tether_tui.workers.direct.missing import missing_functions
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
    "called by the failing statement": 0.5,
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
"""Each point makes a function e times as likely. Those for the goal were set by judgement. The others were
fitted by logistic regression to bugs of marshmallow, click, python-semver, tabulate and schedule."""
CONSTANT_PENALTY = 0.5
"""A constant that is as long as the function which reads it has that function's points, less these."""
MISSING_BONUS = 1.0
"""A function that the tests ask for and that does not exist has the best points, plus these."""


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
    best = max((points for _, points in [*scored, *others]), default=0.0)
    missing = [(stub, best + MISSING_BONUS) for stub in missing_functions(clues.failures, sources)]
    ranked = sorted([*scored, *others, *missing], key=lambda each: -each[1])[:MOST_SUSPECTS]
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
    """A bug is about as likely in any character, so a long table outranks its short reader."""
    densities: dict[str, float] = {}
    for constant in reversed(source.constants):  # A constant may be a part of those below it.
        users = [
            points - math.log(_size(function)) for function, points in _readers(constant, functions, signs)
        ]
        users += [
            densities[other.full_name]
            for other in source.constants
            if other.full_name in densities and constant.name in names_in(other.node) - {other.name}
        ]
        unit = Unit(source, constant.start, constant.end, label=constant.full_name)
        if users:
            densities[constant.full_name] = max(users)
            points = max(users) + math.log(_size(unit)) - CONSTANT_PENALTY
            yield unit, points + signs.points_for_name(constant.name)
        elif signs.is_in_tests(constant.name):
            yield unit, best - 4 + signs.points_for_name(constant.name)


def _readers(
    constant: Definition, functions: Sequence[tuple[Function, float]], signs: Signs
) -> list[tuple[Function, float]]:
    """A class's constant is often read by its base class, and then its own methods stand for the reader."""
    readers = [(function, points) for function, points in functions if signs.uses(function, constant.name)]
    if not (readers and constant.owner):
        return readers

    methods = [each for each in functions if each[0].definition.owner == constant.owner]
    own_readers = [each for each in readers if each[0].definition.owner == constant.owner]
    return own_readers or methods or [(function, points - 1) for function, points in readers]


def _size(unit: Unit) -> int:
    """In characters of code."""
    code = (line for number, line in enumerate(unit.lines, unit.start) if number not in unit.docstring_lines)
    return max(1, sum(len(line.strip()) for line in code))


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
