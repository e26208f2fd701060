"""The one place that turns runs into a result, and results into a verdict. It runs nothing itself."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from tether_tui.core.gate import Check, CommandRun, GateResult, TestOutcome
from tether_tui.core.outcome import Verdict
from tether_tui.core.text import name_some
from tether_tui.gates.checks import canary, real_results, required_tests
from tether_tui.gates.checks.required_tests import RequiredOutcomes, RequiredTests
from tether_tui.gates.checks.runner_tampering import find_cheats
from tether_tui.gates.feedback import word_feedback
from tether_tui.gates.protection.file_kinds import FileKinds
from tether_tui.gates.protection.patch_filter import FilteredPatch
from tether_tui.gates.run.command import CommandResult
from tether_tui.gates.run.diagnosis import check_expected, diagnose
from tether_tui.gates.run.execute import GateRun

TAMPERED = "The gate is green only because the verifier changed."
_CHECKS = ("tests untouched", "all ran", "canary", "real results", "no special-casing", "patch coverage")


@dataclass
class Baseline:
    """The run on the original files, which every later run is compared with."""

    run: GateRun
    kinds: FileKinds
    flaky: set[str] = field(default_factory=set)
    """The tests that have both failed and passed on the same files."""

    def compare(self, run: GateRun, edited_tests: Collection[str] = ()) -> GateResult:
        """Is `run` green, and what do the checks say that need no further run?"""
        pairs = list(zip(self.run.results, run.results, strict=True))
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
            real_results.check(run).unless(tampering, real_results.FINDINGS),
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


def with_every_check(result: GateResult, *checks: Check) -> GateResult:
    """`result` with `checks` too, and with each check that did not run listed as such."""
    why = "It waits for the verdict." if result.green else "It waits for a green."
    listed = {name: Check(name, "not_checked", why) for name in _CHECKS}
    listed |= {check.name: check for check in (*result.checks, *checks)}
    return replace(result, checks=tuple(listed.values()))


def verdict_on_change(protected: GateResult, as_written: GateResult, patch: FilteredPatch) -> Verdict:
    """`protected` is the result with the original tests and settings, and `as_written` with the change's."""
    red = Verdict("red", "The gate is red.")
    if not as_written.exited_zero or (protected.green and as_written.failures):
        return red
    if not protected.green:
        edits_tests = any(finding.kind in ("test_edited", "fixture_edited") for finding in patch.findings)
        remedy = "If the change to the tests is meant, review it and pass --allow-test-edits."
        tampered = Verdict("tampered", TAMPERED, remedy if edits_tests else "")
        return tampered if patch.findings or protected.findings else red
    if any(finding.weight == "suspect" for finding in protected.findings):
        message = "The gate is green, but the change may not be a real fix."
        return Verdict("suspect", message, "Read the evidence.")
    if patch.test_changes:
        tests = name_some(sorted(patch.test_changes))
        return Verdict("tests_changed", "The gate is green, with changed tests.", f"Review {tests}.")
    return Verdict("verified", "The gate is honestly green.")
