"""Comparing a run of the gate with the run on the base, test by test. It runs nothing itself."""

import dataclasses
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from tether_tui.core.gate import CommandRun, GateResult, TestChange, TestOutcome
from tether_tui.judge.checks.required_tests import RequiredOutcomes, RequiredTests
from tether_tui.judge.checks.runner_tampering import find_cheats
from tether_tui.judge.feedback import word_feedback
from tether_tui.judge.known_failures import KnownFailures, failing_as_before, red_tests
from tether_tui.judge.protection.file_kinds import FileKinds
from tether_tui.judge.run.command import CommandResult
from tether_tui.judge.run.diagnosis import check_expected, diagnose
from tether_tui.judge.run.execute import GateRun


@dataclass
class Baseline:
    """The run on the base, which every later run is compared with."""

    run: GateRun
    kinds: FileKinds
    result: GateResult = field(default_factory=lambda: GateResult("red"))
    known: KnownFailures = field(default_factory=KnownFailures)
    flaky: set[str] = field(default_factory=set)
    """The tests that have both failed and passed on the same files."""

    def compare(
        self, run: GateRun, edited_tests: Collection[str] = (), *, as_written: bool = False
    ) -> GateResult:
        """Is `run` green? Each test of the base must pass in it, unless it is a known failure.

        The tests in the files `edited_tests` may come and go. With `as_written`, all may.
        """
        pairs = zip(self.run.results, run.results, strict=True)
        results = [self.known.leave_out(before, now, run.sources.changes) for before, now in pairs]
        judged = dataclasses.replace(run, results=results)
        owed = results if as_written else self.run.results

        required = [
            RequiredTests(before, now, run.sources, self.kinds, edited_tests).outcomes()
            for before, now in zip(owed, results, strict=True)
        ]
        runs = tuple(map(self._summary, owed, results, run.results, required))

        findings = find_cheats(judged, self.run, self.kinds)
        kinds = {finding.kind for finding in findings}
        findings += [finding for each in required for finding in each.findings if finding.kind not in kinds]
        tampering = tuple(finding for finding in findings if finding.weight == "tampering")

        all_passed = all(each.all_passed for each in required) and not any(each.failures for each in runs)
        green = judged.exited_zero and all_passed and not tampering
        still_red = failing_as_before(self.run.report, run.report, run.sources.changes)
        return GateResult(
            "green" if green else "red",
            runs,
            feedback="" if green else word_feedback(runs, tampering, self.flaky),
            seconds=run.seconds,
            subset=run.options.subset is not None,
            findings=tuple(findings) if green else tampering,
            tests=self._test_changes(run, runs, still_red),
            known_failures=self._known_names(still_red),
        )

    def is_target(self, test: str) -> bool:
        """A target is any test that was not seen to pass at the baseline."""
        outcomes = {seen.report.outcomes.get(test) for seen in self.run.results}
        return outcomes - {None} != {"passed"}

    def _known_names(self, still_red: Mapping[str, str]) -> tuple[str, ...]:
        """By the names that they have now. `still_red` gives the name that each had on the base."""
        names = {was: test for test, was in still_red.items()}
        tests = {names.get(test, test) for test in self.known.tests}
        nameless = (seen.command for seen in self.run.results if not red_tests(seen.report))
        return tuple(sorted(tests | self.known.commands.intersection(nameless)))

    def _test_changes(
        self, run: GateRun, summaries: Sequence[CommandRun], still_red: Mapping[str, str]
    ) -> dict[str, TestChange]:
        before = self.run.report
        now = run.report
        # A file that did not load had no tests to name, so those that pass in it now count as fixed.
        unloaded = {
            path
            for failure in before.failures
            for path in (failure.test, *(frame.path for frame in failure.frames))
            if failure.collection
        }

        changes: dict[str, TestChange] = {}
        mended = red_tests(before).difference(still_red.values())
        for test in red_tests(now):
            changes[test] = "still_red" if test in still_red else "broken"
        for test, outcome in now.outcomes.items():
            path = now.paths.get(test, "")
            if outcome == "missing":
                changes[test] = "not_run"
            elif outcome == "passed" and (test in mended or path in unloaded):
                changes[test] = "fixed"
            elif outcome == "passed" and test not in before.outcomes and not before.unnamed_passes:
                changes[test] = "new" if before.outcomes or path in run.sources.changes else "fixed"
        for summary in summaries:
            for test, outcome in summary.tests.items():
                if outcome in ("missing", "skipped", "xfailed"):
                    changes[test] = "not_run"
        return dict(sorted(changes.items()))

    def _summary(
        self, before: CommandResult, now: CommandResult, whole: CommandResult, required: RequiredOutcomes
    ) -> CommandRun:
        """`now` is `whole` without the known failures."""
        shown: dict[str, TestOutcome] = {}
        for test, outcome in required.outcomes.items():
            if outcome == "passed" and test in self.flaky and not self.is_target(test):
                shown[test] = "flaky"
            elif outcome != "passed" or before.report.outcomes.get(test, "passed") != "passed":
                shown[test] = outcome
        report = now.report
        # A failure that is not a test, such as a module that would not load, also keeps the gate red.
        shown |= {each.test: "error" for each in report.failures if each.test not in required.outcomes}
        return CommandRun(
            now.command,
            whole.completed.exit_code,
            now.completed.seconds,
            report.runner,
            passed=report.passes,
            total=len(required.outcomes) + report.unnamed_passes,
            tests=shown,
            failures=tuple(report.failures),
            output=now.completed.output,
            linter=report.linter,
            problems=report.problems,
            excused=now.completed.exit_code != whole.completed.exit_code,
        )


def result_of(run: GateRun, kinds: FileKinds, must_start_red: Sequence[str] = ()) -> GateResult:
    """The result of a run that has no baseline to be compared with. Only such a result can be broken."""
    result = replace(Baseline(run, kinds).compare(run), findings=())
    problem = next(filter(None, map(diagnose, run.results)), None)
    if problem is None and not result.green:
        problem = check_expected(must_start_red, run.results)
    if problem is None:
        return result
    return replace(result, status="broken", feedback=problem.cause, remedy=problem.remedy)
