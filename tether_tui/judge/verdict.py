"""The one place that turns runs into a result, and results into a verdict. It runs nothing itself."""

import dataclasses
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import partial

from msgspec.structs import replace

from tether_tui.core.gate import CommandRun, GateResult, TestOutcome, headline
from tether_tui.core.outcome import Verdict
from tether_tui.core.text import name_some
from tether_tui.judge.checks import canary, real_results, required_tests
from tether_tui.judge.checks.broken_tests import BrokenTests
from tether_tui.judge.checks.required_tests import RequiredOutcomes, RequiredTests
from tether_tui.judge.checks.runner_tampering import find_cheats
from tether_tui.judge.feedback import word_feedback
from tether_tui.judge.protection.file_kinds import FileKinds
from tether_tui.judge.protection.patch_filter import FilteredPatch
from tether_tui.judge.run.command import CommandResult
from tether_tui.judge.run.diagnosis import check_expected, diagnose
from tether_tui.judge.run.execute import GateRun

_RED = ("failed", "error", "missing")


@dataclass
class Baseline:
    """The run on the original files, which every later run is compared with."""

    run: GateRun
    kinds: FileKinds
    known_failures: set[str] = field(default_factory=set)
    """The tests, and the commands, that failed at the baseline and may go on failing."""
    flaky: set[str] = field(default_factory=set)
    """The tests that have both failed and passed on the same files."""

    def compare(
        self, run: GateRun, edited_tests: Collection[str] = (), *, as_written: bool = False
    ) -> GateResult:
        """Is `run` green, and what do the checks say that need no further run?

        `as_written` is for a run with a change's own verifier, which does not owe the baseline's tests.
        """
        if self.known_failures:
            run = dataclasses.replace(
                run, results=list(map(partial(_without, self.known_failures), self.run.results, run.results))
            )
        pairs = list(zip((run if as_written else self.run).results, run.results, strict=True))
        required = [RequiredTests(*pair, run.sources, self.kinds, edited_tests).outcomes() for pair in pairs]
        findings = find_cheats(run, self.run, self.kinds)
        kinds = {finding.kind for finding in findings}
        findings += [finding for each in required for finding in each.findings if finding.kind not in kinds]
        runs = tuple(self._summary(*pair, each) for pair, each in zip(pairs, required, strict=True))
        all_passed = all(each.all_passed for each in required) and not any(each.failures for each in runs)
        tampering = tuple(finding for finding in findings if finding.weight == "tampering")
        green = run.exited_zero and all_passed and not tampering
        checks = (
            required_tests.check(run, runs).unless(tampering, required_tests.FINDINGS),
            canary.check(run).unless(tampering, canary.FINDINGS),
            real_results.check(run, self.kinds).unless(tampering, real_results.FINDINGS),
        )
        return GateResult(
            "green" if green else "red",
            runs,
            feedback="" if green else word_feedback(runs, tampering, self.flaky),
            seconds=run.seconds,
            subset=run.options.subset is not None,
            checks=checks if run.exited_zero else (),
            findings=tuple(findings) if green else tampering,
        )

    def is_target(self, test: str) -> bool:
        """A target is any test that was not seen to pass at the baseline."""
        outcomes = {seen.report.outcomes.get(test) for seen in self.run.results}
        return outcomes - {None} != {"passed"}

    def _summary(self, before: CommandResult, now: CommandResult, required: RequiredOutcomes) -> CommandRun:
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
            now.completed.exit_code,
            now.completed.seconds,
            report.runner,
            passed=report.passes,
            total=len(required.outcomes) + report.unnamed_passes,
            tests=shown,
            failures=tuple(report.failures),
            output=now.completed.output,
            linter=report.linter,
            problems=report.problems,
        )


def red_in(run: GateRun) -> set[str]:
    """The tests and the commands that failed."""
    tests = {test for test, outcome in run.report.outcomes.items() if outcome in _RED}
    commands = {seen.command for seen in run.results if seen.completed.exit_code}
    return tests | commands | {failure.test for failure in run.report.failures}


def _without(known: set[str], before: CommandResult, now: CommandResult) -> CommandResult:
    """`now` as if the `known` failures had been left out."""
    if now.command not in known or not now.completed.exit_code:
        return now
    was, report = before.report, now.report
    old = {failure.test for failure in was.failures} & {failure.test for failure in report.failures}
    old |= {test for test, outcome in report.outcomes.items() if was.outcomes.get(test) == outcome in _RED}
    old &= known
    outcomes = {test: outcome for test, outcome in report.outcomes.items() if test not in old}
    failures = [failure for failure in report.failures if failure.test not in old]
    if not report.runner and len(report.failures) <= len(was.failures):
        failures = []  # A linter's diagnostics move with their lines, so only their number is compared.
    is_worse = failures or any(outcome in _RED for outcome in outcomes.values())
    return dataclasses.replace(
        now,
        completed=now.completed if is_worse else dataclasses.replace(now.completed, exit_code=0),
        report=dataclasses.replace(report, outcomes=outcomes, failures=failures),
        probe=dataclasses.replace(now.probe, left_out=now.probe.left_out | dict.fromkeys(old, "")),
    )


def result_of(run: GateRun, kinds: FileKinds, expected_failures: Sequence[str] = ()) -> GateResult:
    """The result of a run that has no baseline to be compared with. Only such a result can be broken."""
    result = replace(Baseline(run, kinds).compare(run), checks=(), findings=())
    problem = next(filter(None, map(diagnose, run.results)), None)
    if problem is None and not result.green:
        problem = check_expected(expected_failures, run.results)
    if problem is None:
        return result
    return replace(result, status="broken", feedback=problem.cause, remedy=problem.remedy)


def on_result(result: GateResult, tests_to_review: Sequence[str] = ()) -> Verdict:
    """The verdict on a change that is already made."""
    if result.status == "broken":
        return Verdict("gate_misconfigured", result.feedback, result.remedy)
    weights = {finding.weight for finding in result.findings}
    if not result.green:
        return (
            tampered() if result.exited_zero and "tampering" in weights else Verdict("red", headline(result))
        )
    if "suspect" in weights:
        message = "The gate is green, but the change may not be a real fix."
        return Verdict("suspect", message, "Read the evidence.")
    if tests_to_review:
        remedy = f"Review {name_some(tests_to_review)}."
        return Verdict("tests_changed", "The gate is green, with changed tests.", remedy)
    return Verdict("verified", headline(result))


def tampered(remedy: str = "") -> Verdict:
    return Verdict("tampered", "The gate is green only because the verifier changed.", remedy)


def tampering_with_tests(
    original: GateResult,
    as_written: GateResult,
    patch: FilteredPatch,
    broken: BrokenTests,
    *,
    allows_edits: bool,
) -> Verdict | None:
    """For a change that exits 0 as it is written, and is red with the `original` verifier.

    None if the new behaviour explains that, or `--allow-test-edits` allows it.
    """
    if not as_written.green or any(finding.kind != "test_missing" for finding in original.findings):
        return tampered()
    tests = broken.edits.paths
    changes_runner = any(finding.path not in tests for finding in patch.findings)
    # With no test named, only the exit codes and the kinds of the edited files are known.
    is_blind = not broken.with_old_tests.report.runner
    if is_blind and (changes_runner or not tests):
        return tampered()
    if not broken.forced and not broken.unexplained and (not is_blind or broken.baseline.exited_zero):
        return None
    if changes_runner or not tests:
        return tampered()
    remedy = "If the change to the tests is meant, review it and pass --allow-test-edits."
    return None if allows_edits else tampered(remedy if patch.findings else "")
