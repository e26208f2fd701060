"""What the direct strategy knows of the bug: the best code so far, its failures, and the suspects."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tether_tui.core.chat import Reply
from tether_tui.core.events import ActivityChanged
from tether_tui.core.files import Changes, File
from tether_tui.core.gate import Failure, GateResult
from tether_tui.core.threads import to_the_end
from tether_tui.judge.run.line_coverage import LineCoverage, trace_line_coverage
from tether_tui.judge.run.named_tests import run_tests
from tether_tui.patch.shrink import parts_of, with_parts
from tether_tui.workers.direct.candidate import meaning, rewritten
from tether_tui.workers.direct.progress import Progress, gets_further, progress, ran_to_end
from tether_tui.workers.direct.project import Clues, Project
from tether_tui.workers.direct.prompts import Problem
from tether_tui.workers.direct.schedule import Attempt
from tether_tui.workers.direct.splice import Unusable
from tether_tui.workers.direct.suspects import Suspect, find_suspects
from tether_tui.workers.work_area import WorkArea
from tether_tui.workspace.source import decode

NEW_FAILURES_SHOWN = 2
QUICK_SECONDS = 1.5
"""A gate that takes less is run whole for every candidate."""


@dataclass
class Start:
    """What every attempt starts from, and what has been learned about it."""

    changes: Changes
    gate: GateResult
    line_coverage: LineCoverage | None = None
    suspects: list[Suspect] = field(default_factory=list)
    new_failures: dict[tuple[str, str], Failure] = field(default_factory=dict)
    tried: set[tuple[str, str]] = field(default_factory=set)


class Investigation:
    def __init__(self, area: WorkArea) -> None:
        baseline = area.log.state.baseline
        assert baseline is not None
        self._area = area
        self.usual_seconds = baseline.seconds if ran_to_end(baseline) else None
        """How long the tests take, once they have been seen to run to their end."""
        self.start_from(Start({}, baseline))

    @property
    def kept(self) -> Changes:
        return self.start.changes

    @property
    def suspects(self) -> list[Suspect]:
        return self.start.suspects

    def start_from(self, start: Start) -> None:
        self.start = start
        self._project = self._read_project()

    async def open(self, nudges: Sequence[str]) -> bool:
        """Take over any work so far, and look for suspects. False if there are none."""
        area = self._area
        if area.changes:
            gate = await area.run_gate()
            if self.progress(gate) is Progress.MORE_PASS:
                self.start_from(Start(area.changes, gate, suspects=self.suspects))

        await self._trace()
        await self.rank(nudges)
        return bool(self.suspects)

    async def keep(self, changes: Changes, gate: GateResult) -> None:
        """The tests may now run code that they did not get to before, so they are traced again."""
        self.start_from(Start(changes, gate, suspects=self.suspects))
        await self._trace()

    async def rank(self, nudges: Sequence[str]) -> None:
        start = self.start
        goal = " ".join([self._area.log.state.job.goal, *nudges])
        output = "\n".join(run.output for run in start.gate.runs)
        clues = Clues(goal, start.gate.failures, output, start.line_coverage)
        start.suspects = await to_the_end(lambda: find_suspects(self._project, clues)) or start.suspects

    def problem(self) -> Problem:
        shown = [*self.start.gate.failures[:1], *self.start.new_failures.values()]
        failures = [(failure, self._project.test_of(failure)) for failure in shown]
        return Problem(self._area.log.state.job.goal, failures, self.start.gate.feedback)

    def learn_from(self, gate: GateResult) -> None:
        if self.usual_seconds is None and ran_to_end(gate):
            self.usual_seconds = gate.seconds
        if gate.failures:
            self.show_later(gate.failures[0])

    def show_later(self, failure: Failure) -> None:
        """If a candidate fails an assertion that the original passed, later prompts show that one too."""
        start = self.start
        known = {(each.test, each.assertion) for each in start.gate.failures[:1]}
        key = failure.test, failure.assertion
        is_new = failure.assertion and not failure.collection and key not in known
        if is_new and len(start.new_failures) < NEW_FAILURES_SHOWN:
            start.new_failures.setdefault(key, failure)

    def candidate(self, attempt: Attempt, reply: Reply) -> Changes:
        """The changes that a reply proposes, or `Unusable` if they are not worth a run of the gate."""
        new = rewritten(attempt, reply, self.suspects)
        key = new.path, meaning(new)
        if key in self.start.tried:
            raise Unusable("this code was tried before")
        self.start.tried.add(key)

        parts = list(parts_of(new.path, self._project.source(new.path).text, new.text))
        return {**self.kept, new.path: with_parts(self._file(new.path), parts)}

    async def helps_no_test(self, changes: Changes) -> bool:
        """Found by running only the failing tests, which is much quicker. Most candidates end here."""
        gate = self.start.gate
        red = sorted(gate.failing)
        if not ran_to_end(gate) or gate.seconds < QUICK_SECONDS or not 0 < len(red) * 10 <= gate.total:
            return False

        self._area.log.emit(ActivityChanged("gate", "the failing tests"))
        result = await run_tests(self._area.gate.trials, changes, red, usual_seconds=self.usual_seconds)
        if any(run.exit_code is None for run in result.runs):
            return True

        outcomes = [outcome for run in result.runs for outcome in run.tests.values()]
        all_fail = result.status == "red" and all(outcome in ("failed", "error") for outcome in outcomes)
        return all_fail and not gets_further(gate, result, self._area.gate.is_test_file)

    def progress(self, gate: GateResult) -> Progress:
        return progress(self.start.gate, gate, self._area.gate.is_test_file)

    async def _trace(self) -> None:
        if not self.start.gate.green:
            self._area.log.emit(ActivityChanged("gate", "finding what the failing tests run"))
            self.start.line_coverage = await trace_line_coverage(self._area.gate, self.kept)

    def _read_project(self) -> Project:
        workspace = self._area.workspace
        paths = [path for path in sorted({*workspace.files(), *self.kept}) if self.kept.get(path, True)]
        gate = self._area.gate
        return Project(
            paths,
            lambda path: decode(self._file(path).data),
            lambda path: gate.is_protected(path) or gate.is_test_file(path),
        )

    def _file(self, path: str) -> File:
        file = self.kept.get(path) or self._area.workspace.original(path)
        return file if file and file.kind != "symlink" else File(b"")
