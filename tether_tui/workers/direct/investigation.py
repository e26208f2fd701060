"""What the direct strategy knows of the bug: the best code so far, its failures, and the suspects."""

from collections.abc import Collection, Mapping, Sequence
from difflib import SequenceMatcher

from tether_tui.core.chat import Reply
from tether_tui.core.events import ActivityChanged
from tether_tui.core.files import Changes, File
from tether_tui.core.gate import Failure, GateResult
from tether_tui.core.threads import to_the_end
from tether_tui.judge.run.line_coverage import LineCoverage, trace_line_coverage
from tether_tui.judge.run.named_tests import run_tests
from tether_tui.patch.shrink import parts_of, with_parts
from tether_tui.workers.direct.project import Clues, Project
from tether_tui.workers.direct.prompts import Problem
from tether_tui.workers.direct.reply import find_definition
from tether_tui.workers.direct.schedule import Attempt
from tether_tui.workers.direct.small_edit import apply_diff, is_diff
from tether_tui.workers.direct.source import CodeFile, Function, Unit, tokens
from tether_tui.workers.direct.splice import NoCode, Unusable, splice
from tether_tui.workers.direct.suspects import Suspect, find_suspects
from tether_tui.workers.work_area import WorkArea
from tether_tui.workspace.source import decode

FAILURES_SHOWN = 2
NEW_FAILURES_SHOWN = 2
QUICK_SECONDS = 1.5
"""A gate that takes less is run whole for every candidate."""
"""A candidate whose tests take this many times as long as before is taken to hang."""


class Investigation:
    def __init__(self, area: WorkArea) -> None:
        assert area.log.state.baseline is not None
        self.kept: Changes = {}
        """What every attempt starts from: the originals, plus each change that turned more tests green."""
        self.suspects: list[Suspect] = []
        self._area = area
        self._gate = area.log.state.baseline
        self.usual_seconds = self._gate.seconds if _ran(self._gate) else None
        """How long the tests take, once they have been seen to run to their end."""
        self._line_coverage: LineCoverage | None = None
        self._new_failures: dict[tuple[str, str], Failure] = {}
        self._tried: set[tuple[str, str]] = set()
        self._project = self._read_project()

    async def open(self, nudges: Sequence[str]) -> bool:
        """Take over any work so far, and look for suspects. False if there are none."""
        area = self._area
        if area.changes:
            self.keep_if_better(area.changes, await area.run_gate())
        if not self._gate.green and not self.kept:
            area.log.emit(ActivityChanged("gate", "finding what the failing tests run"))
            self._line_coverage = await trace_line_coverage(area.gate)
        await self.rank(nudges)
        return bool(self.suspects)

    async def rank(self, nudges: Sequence[str]) -> None:
        goal = " ".join([self._area.log.state.job.goal, *nudges])
        output = "\n".join(run.output for run in self._gate.runs)
        clues = Clues(goal, self._gate.failures, output, self._line_coverage)
        self.suspects = await to_the_end(lambda: find_suspects(self._project, clues)) or self.suspects

    def problem(self) -> Problem:
        shown = [*self._gate.failures[:FAILURES_SHOWN], *self._new_failures.values()]
        failures = [(failure, self._project.test_of(failure)) for failure in shown]
        return Problem(self._area.log.state.job.goal, failures, self._gate.feedback)

    def learn_from(self, gate: GateResult) -> None:
        """If a candidate fails an assertion that the original passed, later prompts show that one too."""
        if self.usual_seconds is None and _ran(gate):
            self.usual_seconds = gate.seconds
        known = {(failure.test, failure.assertion) for failure in self._gate.failures[:FAILURES_SHOWN]}
        for failure in gate.failures[:1]:
            key = failure.test, failure.assertion
            if (
                failure.assertion
                and not failure.collection
                and key not in known
                and len(self._new_failures) < NEW_FAILURES_SHOWN
            ):
                self._new_failures.setdefault(key, failure)

    def candidate(self, attempt: Attempt, reply: Reply) -> Changes:
        """The changes that a reply proposes, or `Unusable` if they are not worth a run of the gate."""
        if not reply.text.strip():
            raise NoCode("the stream went silent" if reply.finish == "silent" else "the reply holds no code")
        if reply.finish != "stop":
            raise Unusable("the reply was cut off")
        unit, text = self._rewritten(attempt, reply.text)
        path, meaning = unit.source.path, _meaning(CodeFile(unit.source.path, text))
        if (path, meaning) in self._tried:
            raise Unusable("this code was tried before")
        self._tried.add((path, meaning))
        parts = list(parts_of(path, unit.source.text, text))
        return {**self.kept, path: with_parts(self._file(path), parts)}

    def _rewritten(self, attempt: Attempt, reply: str) -> tuple[Unit, str]:
        """The unit that the reply changes, and its file's new text. A model may pick another suspect."""
        asked, problems = attempt.suspect.unit, []
        functions = (each.unit for each in self.suspects if isinstance(each.unit, Function))
        others = [
            each for each in functions if each is not asked and find_definition(reply, each.own_name) >= 0
        ]
        for unit in [asked] if is_diff(reply) else [asked, *others]:
            try:
                near = attempt.place.line if attempt.place else 0
                text = apply_diff(attempt.excerpt, reply, near) if is_diff(reply) else splice(unit, reply)
                if _meaning(CodeFile(unit.source.path, text)) != _meaning(unit.source):
                    return unit, text
                problems.append(Unusable("the code came back unchanged"))
            except Unusable as problem:
                problems.append(problem)
        raise problems[0]

    async def fixes_no_test(self, changes: Changes) -> bool:
        """Found by running only the failing tests, which is much quicker. Most candidates end here."""
        gate, red = self._gate, sorted(self._gate.failing)
        if not _ran(gate) or gate.seconds < QUICK_SECONDS or not 0 < len(red) * 10 <= gate.total:
            return False
        self._area.log.emit(ActivityChanged("gate", "the failing tests"))
        result = await run_tests(self._area.gate.trials, changes, red, usual_seconds=self.usual_seconds)
        if any(run.exit_code is None for run in result.runs):
            return True
        outcomes = [outcome for run in result.runs for outcome in run.tests.values()]
        return result.status == "red" and all(outcome in ("failed", "error") for outcome in outcomes)

    def keep_if_better(self, changes: Changes, gate: GateResult) -> bool:
        """Better means that more tests pass and none broke, or that the tests now load at all."""
        fewer_fail = gate.failing < self._gate.failing and _ran(gate)
        loads_now = any(failure.collection for failure in self._gate.failures) and _ran(gate)
        if not (gate.green or fewer_fail or loads_now):
            return False
        before = {path: decode(self._file(path).data) for path in changes}
        self.kept, self._gate = changes, gate
        if self._line_coverage:
            moves = {path: _line_moves(text, decode(self._file(path).data)) for path, text in before.items()}
            self._line_coverage = _carried_over(self._line_coverage, moves, gate.failing)
        self._project = self._read_project()
        self._tried.clear()
        self._new_failures.clear()
        return True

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


def _ran(gate: GateResult) -> bool:
    """Whether the tests were loaded and ran to their end."""
    ended = all(run.exit_code is not None for run in gate.runs)
    return ended and gate.total > 0 and not any(failure.collection for failure in gate.failures)


def _line_moves(before: str, after: str) -> dict[int, int]:
    """The new number of each line that is still there."""
    blocks = SequenceMatcher(None, before.split("\n"), after.split("\n"), False).get_matching_blocks()
    return {old + step: new + step for old, new, size in blocks for step in range(1, size + 1)}


def _carried_over(
    coverage: LineCoverage, moves: Mapping[str, Mapping[int, int]], failing: Collection[str]
) -> LineCoverage | None:
    """What is still known after a change, without another slow run of the tests."""

    def moved(path: str, lines: frozenset[int]) -> frozenset[int]:
        return frozenset(moves[path][n] for n in lines if n in moves[path]) if path in moves else lines

    tests = {
        test: {path: moved(path, lines) for path, lines in ran.items()}
        for test, ran in {**coverage.failing, **coverage.passing}.items()
    }
    red = {test: tests.pop(test) for test in failing if test in tests}
    return LineCoverage(red, tests) if red else None


def _meaning(source: CodeFile) -> str:
    return " ".join(tokens(source.module.root) if source.module else source.text.split())
