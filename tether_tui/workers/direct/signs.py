"""The signs that a function holds the bug, each as a number that is mostly between 0 and 1."""

import math
import re
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from pathlib import PurePosixPath

from tether_tui.workers.direct.project import MOST_FILES, WORD, Clues, Project
from tether_tui.workers.direct.source import Function, Unit

CALL_DEPTH = 4
FAILURES_READ = 5

_PART_OF_NAME = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_CALL = re.compile(r"\w+\(")
_RAISES = re.compile(r"\s*(raise|throw|panic)\b")
_STRING_START = re.compile(r"""["'`]([^"'`{}%]{8,})""")
_NO_CODE = re.compile(r"\s*(#|//|/\*|\*|return [([{]$|(else|try|finally)?[\W]*$)")
_ENDING = re.compile(r"(?<=...)(?:ation|ing|ed|es|er|e|s)$")


def stems(text: str) -> set[str]:
    """The words in names and prose, so that `parseDates` matches `test_date_parsing`."""
    return {_ENDING.sub("", word.lower()) for word in set(_PART_OF_NAME.findall(text)) if len(word) > 1}


class Signs:
    def __init__(self, project: Project, clues: Clues, functions: Sequence[Function]) -> None:
        self._clues, self._failures = clues, clues.failures[:FAILURES_READ]
        tests = ["\n".join(test.lines) for test in map(project.test_of, self._failures) if test]
        if not clues.failures:  # The runner is unknown, so any test may be the one that fails.
            tests = [
                project.source(path).text for path in project.paths[:MOST_FILES] if project.off_limits(path)
            ]
        code = "\n".join([*tests, *(failure.assertion for failure in self._failures)])
        ids = [_split_id(failure.test) for failure in self._failures]
        self._names_in_tests = set(WORD.findall(code))
        self._title_stems = stems(" ".join(title for _, title in ids)) - {"test"}
        self._file_stems = stems(" ".join(file for file, _ in ids)) - {"test"}
        self._test_stems = stems(code) | self._title_stems
        self._said = " ".join(f"{f.message} {f.actual or ''} {f.expected or ''}" for f in self._failures)
        self._called = _called_from(self._names_in_tests | set(WORD.findall(clues.goal)), functions)
        self._called_by_test = [
            _called_from(set(WORD.findall(test)), functions) for test in tests[:FAILURES_READ]
        ]
        self._stems = {id(function): stems("\n".join(function.lines)) for function in functions}
        counts = Counter(stem for found in self._stems.values() for stem in found)
        self._rarity = {stem: math.log((len(functions) + 1) / count) for stem, count in counts.items()}
        self._usual_rarity = math.log(len(functions) + 2)
        self._line_scores: dict[str, dict[int, float]] = {}

    def line_scores(self, unit: Unit) -> dict[int, float]:
        """Ochiai's measure of each line that a failing test ran: high if passing tests do not run it."""
        path, coverage = unit.source.path, self._clues.line_coverage
        if coverage and path not in self._line_scores:
            failing, passing = (
                Counter(line for ran in tests.values() for line in ran.get(path, ()))
                for tests in (coverage.failing, coverage.passing)
            )
            self._line_scores[path] = {
                line: count / math.sqrt(len(coverage.failing) * (count + passing[line]))
                for line, count in failing.items()
            }
        scores = self._line_scores.get(path, {})
        return {line: scores[line] for line in range(unit.first_body_line, unit.end + 1) if line in scores}

    def lines_in_tracebacks(self, unit: Unit) -> list[int]:
        """Innermost first."""
        frames = (frame for failure in self._failures for frame in reversed(failure.frames))
        return [f.line for f in frames if f.path == unit.source.path and unit.start <= f.line <= unit.end]

    def is_in_reach(self, function: Function) -> bool:
        return bool(
            function.key in self._called or self.line_scores(function) or self.lines_in_tracebacks(function)
        )

    def partly_works(self, unit: Unit) -> bool:
        lines, coverage = self.line_scores(unit).keys(), self._clues.line_coverage
        passing = coverage.passing.values() if coverage else ()
        return any(not lines.isdisjoint(ran.get(unit.source.path, ())) for ran in passing)

    def is_in_tests(self, name: str) -> bool:
        return name in self._names_in_tests

    def uses(self, function: Function, name: str) -> bool:
        """Where it is known which lines the failing tests ran, only those lines count."""
        if name not in function.names:
            return False
        if not self._clues.line_coverage:
            return True

        source = function.source
        lines = (source.lines[line - 1] for line in self.line_scores(function))
        return any(name in WORD.findall(line) for line in lines)

    def points_for_name(self, name: str) -> float:
        """For a constant: how plainly the tests and the goal point at it."""
        in_title = self._share(stems(name), self._title_stems)
        return in_title + self.is_in_tests(name) + 3 * _names(self._clues.goal, name)

    def of(self, function: Function) -> dict[str, float]:
        path, owner, lines = function.source.path, function.definition.owner, self.line_scores(function)
        failing = self._clues.line_coverage.failing.values() if self._clues.line_coverage else ()
        ran = [not lines.keys().isdisjoint(each.get(path, ())) for each in failing]
        ran = ran or [function.key in called for called in self._called_by_test]
        innermost = [failure.frames[-1] for failure in self._failures if failure.frames]
        raised = [f for f in innermost if f.path == path and function.start <= f.line <= function.end]
        on_purpose = [frame for frame in raised if _RAISES.match(frame.code)]
        words = {stem: self._rarity[stem] ** 2 for stem in self._stems[id(function)]}
        shared = sum(weight for stem, weight in words.items() if stem in self._test_stems)
        return {
            "run by failing tests": sum(ran) / max(len(ran), 1),
            "a line that few passing tests run": max(lines.values(), default=0),
            "run by no passing test": bool(lines) and not self.partly_works(function),
            "size": math.log(1 + function.body.descendant_count) / 5,
            "class in the test": self.is_in_tests(owner),
            "called by the failing statement": any(
                f"{function.own_name}(" in _CALL.findall(failure.assertion) for failure in self._failures
            ),
            "crashed": (len(raised) - len(on_purpose)) / max(len(innermost), 1),
            # Code that raises on purpose usually reports a bug that is elsewhere.
            "raised on purpose": len(on_purpose) / max(len(innermost), 1),
            "in a traceback": bool(self.lines_in_tracebacks(function)),
            "class in the test's name": self._share(stems(owner), self._title_stems),
            "words of the test's name": self._share(self._title_stems & self._rarity.keys(), words.keys()),
            "words of the test": shared / (10 * math.sqrt(sum(words.values())) or 1),
            "file named like the test's": bool(stems(PurePosixPath(path).stem) & self._file_stems),
            "text in the failure": any(
                self._is_quoted(function.source.lines[n - 1]) for n in _code_lines(function)
            ),
            # The runner calls it to describe a failure, so only failing tests seem to run it.
            "only reports": function.own_name == "__repr__" and not self._test_stems & {"repr", "str"},
            "named in the goal": _names(self._clues.goal, function.own_name),
            "file named in the goal": PurePosixPath(path).name in self._clues.goal,
        }

    def of_lines(self, unit: Unit) -> dict[int, float]:
        """Points for each line of code, on the same scale as a function's."""
        ran, in_tracebacks = self.line_scores(unit), self.lines_in_tracebacks(unit)
        best, clues = max(ran.values(), default=1), self._test_stems | stems(self._said)
        points = {}
        for number in _code_lines(unit):
            line = unit.source.lines[number - 1]
            shared = sum(self._rarity.get(stem, 0) for stem in stems(line) & clues) / self._usual_rarity
            points[number] = (
                (2.5 + 1.5 * ran[number] / best if number in ran else 0)
                + 2.0 * (number in in_tracebacks and not _RAISES.match(line))
                + 1.5 * self._is_quoted(line)
                + min(shared, 2)
            )
        return points

    def _is_quoted(self, line: str) -> bool:
        """Whether a string in the line also appears in a failure's message or values."""
        return any(text in self._said for text in _STRING_START.findall(line))

    def _share(self, words: Iterable[str], found: Container[str]) -> float:
        """The share of `words` that are in `found`. Rare words count for more."""
        weights = {word: self._rarity.get(word, self._usual_rarity) for word in words}
        return sum(weights[word] for word in weights if word in found) / (sum(weights.values()) or 1)


def _split_id(test: str) -> tuple[str, str]:
    """A test's file and its own name, from `dir/file.py::Class::name[row]` or `file.Class.name`."""
    file, found, title = test.partition("[")[0].partition("::")
    parts = file.split(".")
    return (PurePosixPath(file).stem, title) if found else (".".join(parts[:-2]), ".".join(parts[-2:]))


def _code_lines(unit: Unit) -> list[int]:
    """Without a function's signature, comments, and lines that hold only a keyword or brackets."""
    numbers = (n for n in range(unit.first_body_line, unit.end + 1) if n not in unit.docstring_lines)
    return [number for number in numbers if not _NO_CODE.match(unit.source.lines[number - 1])]


def _called_from(names: set[str], functions: Sequence[Function]) -> set[tuple[str, str]]:
    """The functions that are a few calls away from `names`, going by names alone."""
    reached: set[tuple[str, str]] = set()
    for _ in range(CALL_DEPTH):
        called = [each for each in functions if each.key not in reached and _is_called(each, names)]
        reached |= {function.key for function in called}
        names = set[str]().union(*(function.names for function in called))
    return reached


def _is_called(function: Function, names: set[str]) -> bool:
    is_implicit = function.own_name.startswith("__") or function.own_name == "constructor"
    return function.own_name in names or (is_implicit and function.definition.owner in names)


def _names(text: str, function: str) -> bool:
    """Whether prose names the function as code, and does not merely use the same word."""
    name = re.escape(function)
    plain = rf"|\b{name}\b" if "_" in function.strip("_") or not function.islower() else ""
    return function in text and bool(
        re.search(rf"`{name}\b|\b{name}\(|\b{name} function|function {name}\b{plain}", text)
    )
