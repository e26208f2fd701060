"""Runs a critic's tests on the patch and on the base, and says what they prove."""

import asyncio
import itertools
import posixpath
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Protocol

from msgspec.structs import replace

from tether_tui.core.critic import Counterexample, CounterexampleKind, Critique, Objection, with_its_spaces
from tether_tui.core.files import Changes, File
from tether_tui.core.gate import Failure
from tether_tui.core.text import clip, one_line
from tether_tui.judge.checks.check import Case
from tether_tui.judge.checks.critic.mistakes import always_fails, is_mistake_in_test, runs_project_code
from tether_tui.judge.run.one_file import FileRun, FileRunner, Way
from tether_tui.judge.trials import tree_name

_MOST_PER_FILE = 5


class Critic(Protocol):
    """Whoever plays the critic."""

    @property
    def critiques(self) -> tuple[Critique, ...]:
        """Its work so far, on this patch and on earlier versions of it."""

    async def review(self, hearing: "Hearing") -> Critique: ...


@dataclass(frozen=True)
class Comparison:
    """One file of tests, run once on each side."""

    way: Way
    patched: FileRun
    base: FileRun


@dataclass
class Ruling:
    counterexamples: list[Counterexample] = field(default_factory=list)
    dismissed: list[str] = field(default_factory=list)
    """Why the file, or a failure in it, proves nothing. Worded for the critic."""
    could_run: bool = True


class Hearing:
    """The patch is the judge's own, so nothing that a critic does to its copy can get in."""

    def __init__(self, case: Case) -> None:
        self.case = case
        self.patch_name = tree_name(case.change.source)
        self.runner = FileRunner(case.gate, case.run)

    def why_not_a_test_file(self, path: str) -> str:
        """Empty if the critic may write it."""
        kinds = self.case.gate.kinds
        if path in self.case.run.sources.paths or path in self.case.change.files:
            return f"{path} is a file of the project. Only a new file of tests is taken."
        if not kinds.is_test(path) or kinds.of(path) not in ("test", "fixture"):
            return f"{path} is not named or placed like this project's tests."
        return ""

    def free_path(self, path: str, taken: Collection[str] = ()) -> str:
        """`path`, with a number in its name if that is needed to make it new."""
        folder, name = posixpath.split(path)
        words = re.finditer(r"[^\W_]+", name.partition(".")[0])
        end = next((word.end() for word in words if word[0] not in ("test", "spec")), len(name.split(".")[0]))

        numbered = (posixpath.join(folder, f"{name[:end]}_{n}{name[end:]}") for n in itertools.count(2))
        used = {*self.case.run.sources.paths, *self.case.change.files, *taken}
        return next(each for each in itertools.chain([path], numbered) if each not in used)

    async def compare(self, path: str, source: str) -> Comparison | str:
        """The results on both sides, or why there are none."""
        if problem := self.why_not_a_test_file(path):
            return problem

        found = await self.runner.find_way(self._on_patch(path, source), path)
        if found is None:
            return f"The gate's runner cannot run {path} alone."
        way, patched = found
        if error := patched.load_error:
            return f"{path} does not load on the patched code. {clip(_error(error), 600)}"
        if not patched.has_run:
            return f"No test of {path} ran on the patched code.\n{patched.output}"

        return Comparison(way, patched, await self.runner.run(way, _on_base(path, source), path))

    async def rule_on(self, objection: Objection) -> Ruling:
        # A worker cannot be rid of a counterexample by writing a file of its own in that place.
        objection = replace(objection, path=self.free_path(objection.path))
        path = objection.path
        source = objection.source

        first = await self.compare(path, source)
        if isinstance(first, str):
            return Ruling(dismissed=[first], could_run=False)
        if not first.patched.failures:
            return Ruling(dismissed=["Every test of it passes on the patched code."])

        on_patch = self._on_patch(path, source)
        patched = await self.runner.run(first.way, on_patch, path, attempt=1, trace=True)
        base = await self.runner.run(first.way, _on_base(path, source), path, attempt=1)
        second = Comparison(first.way, patched, base)
        return await asyncio.to_thread(self._ruling, objection, first, second)

    def _ruling(self, objection: Objection, first: Comparison, second: Comparison) -> Ruling:
        ruling = Ruling()
        for test, failure in first.patched.failures.items():
            if why := self._why_dismissed(objection, failure, first, second):
                ruling.dismissed.append(f"{test} {why}")
            elif len(ruling.counterexamples) < _MOST_PER_FILE:
                kind: CounterexampleKind = "regression" if passes(first.base, test) else "incomplete_fix"
                ruling.counterexamples.append(_counterexample(kind, objection, failure, first.patched))
        return ruling

    def _why_dismissed(
        self, objection: Objection, failure: Failure, first: Comparison, second: Comparison
    ) -> str:
        test = failure.test
        kinds = self.case.gate.kinds
        again = second.patched.failures.get(test)
        passed_before = passes(first.base, test)

        if again is None or again.kind != failure.kind or passes(second.base, test) != passed_before:
            return "gave another result on a second run."
        if is_mistake_in_test(failure, kinds):
            return f"fails for a reason other than behaviour ({one_line(_error(failure), 200)})."
        if not runs_project_code(failure, second.patched.run, objection.path, kinds):
            return "fails without running any of the project's code."
        if always_fails(failure, first.patched.run, objection.path):
            return "fails whatever the project's code does."
        if not passed_before and objection.required_by != "goal":
            return "fails on the old code too, so it counts only if the goal asks for that behaviour."
        return ""

    def _on_patch(self, path: str, source: str) -> Changes:
        return {**self.case.change.files, **_on_base(path, source)}


def passes(run: FileRun, test: str) -> bool:
    """A crash is named after its file, which passes if all its tests do."""
    if test in run.run.sources.paths:
        return run.has_run and test not in run.failures
    return test in run.passed


def _on_base(path: str, source: str) -> Changes:
    return {path: File(source.encode(errors="replace"))}


def _error(failure: Failure) -> str:
    return ": ".join(filter(None, (failure.kind, failure.message)))


def _counterexample(
    kind: CounterexampleKind, objection: Objection, failure: Failure, patched: FileRun
) -> Counterexample:
    path = objection.path
    line = next((frame.line for frame in reversed(failure.frames) if frame.path == path), None)
    call = failure.assertion or (patched.run.sources.line(path, line) if line else "")
    if failure.values:
        call += "  where " + ", ".join(f"{name} = {value}" for name, value in failure.values.items())

    return Counterexample(
        kind,
        failure.test,
        path,
        line,
        with_its_spaces(re.sub(r"\s*\n\s*", " ", call), 600),
        failure.expected,
        failure.actual,
        clip(_error(failure), 600),
        objection.required_by,
        objection.reason,
        objection.source,
    )
