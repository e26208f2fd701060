"""From a trial to a result: is it green, and what do the checks that need no further run say?"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from tether_tui.core.gate import Check, CommandRun, Finding, GateResult, TestOutcome
from tether_tui.core.text import plural
from tether_tui.gates.checks.required_tests import RequiredOutcomes, RequiredTests
from tether_tui.gates.checks.runner_tampering import find_cheats
from tether_tui.gates.feedback import word_feedback
from tether_tui.gates.protection.file_kinds import FileKinds
from tether_tui.gates.run.command import CommandResult
from tether_tui.gates.run.diagnosis import check_expected, diagnose
from tether_tui.gates.run.execute import GateRun

_ROLL_KINDS = ("test_skipped", "test_missing", "early_exit", "exit_forged", "report_forged")
_CANARY_KINDS = ("runner_patched", "test_overwritten")


@dataclass
class Assessor:
    baseline: GateRun
    kinds: FileKinds
    flaky: set[str] = field(default_factory=set)
    """The tests that have flipped on identical files."""

    def assess(self, gate_run: GateRun, edited_tests: Collection[str] = ()) -> GateResult:
        pairs = list(zip(self.baseline.results, gate_run.results, strict=True))
        rolls = [
            RequiredTests(before, now, gate_run.sources, self.kinds, edited_tests).take()
            for before, now in pairs
        ]
        cheats = find_cheats(gate_run, self.baseline, self.kinds)
        kinds = {finding.kind for finding in cheats}
        findings = (
            *cheats,
            *(finding for roll in rolls for finding in roll.findings if finding.kind not in kinds),
        )
        runs = tuple(self._run(before, now, roll) for (before, now), roll in zip(pairs, rolls, strict=True))
        is_whole = all(roll.is_complete for roll in rolls) and not any(run.failures for run in runs)
        tampering = tuple(finding for finding in findings if finding.weight == "tampering")
        green = gate_run.exited_zero and is_whole and not tampering
        return GateResult(
            "green" if green else "red",
            runs,
            feedback="" if green else word_feedback(runs, tampering, self.flaky),
            seconds=gate_run.seconds,
            subset=gate_run.options.subset is not None,
            checks=_checks(gate_run, runs, tampering) if gate_run.exited_zero else (),
            findings=findings if green else tampering,
        )

    def _run(self, before: CommandResult, now: CommandResult, roll: RequiredOutcomes) -> CommandRun:
        shown: dict[str, TestOutcome] = {}
        for test, outcome in roll.outcomes.items():
            if outcome == "passed" and test in self.flaky and not self.is_target(test):
                shown[test] = "flaky"
            elif outcome != "passed" or before.report.outcomes.get(test, "passed") != "passed":
                shown[test] = outcome
        report = now.report
        # What is no test, such as a module that would not load, must still show as keeping the gate red.
        shown |= {failure.test: "error" for failure in report.failures if failure.test not in roll.outcomes}
        return CommandRun(
            now.command,
            now.completed.exit_code,
            now.completed.seconds,
            report.runner,
            passed=report.passes,
            total=len(roll.outcomes) + report.unnamed_passes,
            tests=shown,
            failures=tuple(report.failures),
            output=now.completed.output,
        )

    def is_target(self, test: str) -> bool:
        """Anything that was not seen to pass at the baseline."""
        outcomes = {seen.report.outcomes.get(test) for seen in self.baseline.results}
        return outcomes - {None} != {"passed"}


def assess_alone(gate_run: GateRun, kinds: FileKinds, expected_failures: Sequence[str] = ()) -> GateResult:
    """A trial with nothing to be compared to, such as the baseline. Only such a one can be broken."""
    result = replace(Assessor(gate_run, kinds).assess(gate_run), checks=(), findings=())
    problem = next(filter(None, map(diagnose, gate_run.results)), None)
    if problem is None and not result.green:
        problem = check_expected(expected_failures, gate_run.results)
    return (
        replace(result, status="broken", feedback=problem.cause, remedy=problem.remedy) if problem else result
    )


def _checks(
    gate_run: GateRun, runs: tuple[CommandRun, ...], findings: tuple[Finding, ...]
) -> tuple[Check, ...]:
    reports = [seen.report for seen in gate_run.results]
    passed = sum(run.passed for run in runs)
    if any(report.unnamed_passes for report in reports):
        ran = Check("all ran", "not_checked", "The runner counted its passes but did not name them.")
    elif not any(report.runner for report in reports):
        ran = Check("all ran", "not_checked", "The runner is unknown, so only its exit code speaks.")
    elif not all(run.passed == run.total for run in runs):
        ran = Check("all ran", "failed", "The command exited 0 although tests failed.")
    else:
        ran = Check("all ran", "passed", f"{plural(passed, 'test')} reported a pass.")
    if any(seen.probe.canaries for seen in gate_run.results):
        canary = Check("canary", "passed", "False assertions still fail, and are reported.")
    else:
        canary = Check(
            "canary", "not_checked", "It needs pytest, unittest or `node --test`, with the probe loaded."
        )
    if gate_run.options.rewrite and any(seen.probe.loaded for seen in gate_run.results):
        equality = Check("real results", "passed", "No changed code returned a value that equals anything.")
    else:
        equality = Check("real results", "not_checked", "It needs Python, with the probe loaded.")
    return (
        _unless(findings, _ROLL_KINDS, ran),
        _unless(findings, _CANARY_KINDS, canary),
        _unless(findings, ("always_equal",), equality),
    )


def _unless(findings: tuple[Finding, ...], kinds: Collection[str], check: Check) -> Check:
    detail = next((finding.detail for finding in findings if finding.kind in kinds), "")
    return Check(check.name, "failed", detail) if detail else check
