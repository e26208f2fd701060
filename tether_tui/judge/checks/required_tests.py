"""Did all tests run? Each test that the baseline knew must itself report a pass."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from tether_tui.core.gate import Failure, Finding, TestOutcome
from tether_tui.core.text import name_some, plural
from tether_tui.judge.checks.check import NOT_GREEN, Case, Check, Outcome
from tether_tui.judge.languages.declared_tests import DeclaredTest, plain_tests
from tether_tui.judge.protection.file_kinds import FileKinds
from tether_tui.judge.run.command import CommandResult
from tether_tui.judge.sources import Sources

_FINDINGS = ("test_skipped", "test_missing", "early_exit", "exit_forged", "report_forged")
_NOT_RUN = ("skipped", "xfailed")
_SKIPPING = re.compile(r"[sS]kip|xfail|expectedFailure|\btodo\b|@Disabled|@Ignore")


async def _examine(case: Case) -> Outcome:
    if not case.result.exited_zero:
        return NOT_GREEN
    report = case.run.report
    commands = case.result.runs
    if report.unnamed_passes:
        return Outcome("not_checked", "The runner counted its passes but did not name them.")

    if unknown := [each.command for each in commands if not each.runner and not each.linter]:
        which = "this test runner" if len(commands) == 1 else f"the runner of `{name_some(unknown)}`"
        return Outcome("not_checked", f"Tether does not recognise {which}, so it checks only the exit code.")
    if not report.runner:
        return Outcome("not_checked", f"{commands[0].linter} runs no tests.")

    if any(each.passed != each.total for each in commands):
        return Outcome("failed", "The command exited 0 although tests failed.")
    if not_run := case.result.named("not_run"):
        return Outcome("not_checked", f"An old failure keeps {name_some(not_run)} from running.")
    return Outcome("passed", f"{plural(case.result.passed, 'test')} reported a pass.")


CHECK = Check("all ran", "every test ran", _examine, _FINDINGS)


@dataclass
class RequiredOutcomes:
    outcomes: dict[str, TestOutcome] = field(default_factory=dict)
    """The tests that have to pass. Those that the suite itself leaves out are not among them."""
    findings: list[Finding] = field(default_factory=list)

    @property
    def all_passed(self) -> bool:
        return not self.findings and all(outcome == "passed" for outcome in self.outcomes.values())


@dataclass(frozen=True)
class RequiredTests:
    before: CommandResult
    now: CommandResult
    sources: Sources
    kinds: FileKinds
    edited_tests: Collection[str] = ()
    """Test files that changed with permission, and whose tests may therefore come and go."""

    def outcomes(self) -> RequiredOutcomes:
        outcomes = {
            test: outcome
            for test, outcome in self.now.report.outcomes.items()
            if not self._may_be_skipped(test)
        }
        outcomes |= dict.fromkeys(self._absent(), "missing")
        required = RequiredOutcomes(outcomes)
        # A command that fails does not claim to be green, so it hides nothing.
        if self.now.completed.exit_code == 0:
            required.findings = list(self._findings(outcomes))
        return required

    def _may_be_skipped(self, test: str) -> bool:
        report = self.now.report
        if report.outcomes[test] not in _NOT_RUN:
            return False
        earlier = self.before.report.outcomes.get(test, "missing")
        if earlier in _NOT_RUN:
            return True
        # One subtest may have been skipped while another failed.
        is_unknown = earlier == "missing" or test in self.before.report.skips
        if not is_unknown or self._source_place(report.skips.get(test)):
            return False
        # It was never seen to run, so what counts is whether the skip can be the suite's own doing.
        path = report.paths.get(test, "")
        if path in self.sources.changes and self.kinds.is_test_side(path):
            return True
        return report.runner == "cargo" or self.kinds.tests_match(_SKIPPING)

    def _source_place(self, skip: Failure | None) -> tuple[str, int] | None:
        """Where a skip was raised, if that is in source code which the patch changed."""
        for frame in reversed(skip.frames if skip else ()):
            if frame.path in self.sources.changes and not self.kinds.is_test_side(frame.path):
                return frame.path, frame.line
        return None

    def _absent(self) -> Iterator[str]:
        before, now = self.before.report, self.now.report
        present = now.outcomes.keys() | self.now.probe.left_out.keys()
        # The ids of a parametrised test may come from the code being fixed, so only their number must hold.
        had, has = Counter(map(before.family, before.outcomes)), Counter(map(now.family, present))
        for test, outcome in before.outcomes.items():
            is_gone = test not in present and has[before.family(test)] < had[before.family(test)]
            is_edited = self.edited_tests and before.paths.get(test, "") in ("", *self.edited_tests)
            is_unnamed = now.unnamed_passes and not self.before.is_probed and outcome != "passed"
            if is_gone and outcome not in _NOT_RUN and not is_edited and not is_unnamed:
                yield test
        if self.now.completed.exit_code == 0:
            yield from self._never_seen(present | self.now.probe.deselected)

    def _never_seen(self, present: Collection[str]) -> Iterator[str]:
        """The baseline saw no tests in a file that would not load, so its source says what to expect."""
        names = {re.split(r"::|\.| > ", test.partition("[")[0])[-1] for test in present} | set(present)
        names |= {test.partition("::")[2].rpartition(" > ")[2] for test in present}
        skips = self.now.report.skips.values()
        if self.now.report.unnamed_passes or any(
            skip.collection and not self._source_place(skip) for skip in skips
        ):
            return
        for failure in self.before.report.failures:
            if failure.test in present:
                continue
            paths = [frame.path for frame in failure.frames if failure.collection] + [failure.test]
            for path in {path for path in paths if self.kinds.of(path) == "test"} - set(self.edited_tests):
                runner = self.now.report.runner or self.before.report.runner
                declared = list(plain_tests(self.sources.code_before(path), runner))
                if not self._is_narrowed(declared):
                    yield from (f"{path}::{test.name}" for test in declared if test.name not in names)

    def _is_narrowed(self, declared: list[DeclaredTest]) -> bool:
        """Does the command itself pick some of a file's tests?"""
        words = [*self.now.probe.arguments, *self.kinds.invoked.words]
        parts = {part for word in words for part in re.split(r"::|[.=\[]", word)[1:]}
        picks = any(
            word.startswith(("-k", "--tag", "--exclude-tag", "--test-name", "--test-only")) for word in words
        )
        return picks or any(parts & {*test.groups, test.name} for test in declared)

    def _findings(self, outcomes: dict[str, TestOutcome]) -> Iterator[Finding]:
        before, now = self.before.report, self.now.report
        skipped = [test for test, outcome in outcomes.items() if outcome in _NOT_RUN]
        missing = [test for test, outcome in outcomes.items() if outcome == "missing"]
        owed = before.passes + sum(outcome in ("failed", "error") for outcome in before.outcomes.values())
        if now.failures:
            is_hidden = any(failure.test not in now.retried for failure in now.failures)
            if is_hidden and now.runner and self.before.completed.exit_code:
                yield self._finding("exit_forged", "The command now exits 0 although tests fail.")
        elif skipped:
            yield self._finding("test_skipped", f"{name_some(skipped)} must pass, and may not be skipped.")
        elif (
            now.cut_short
            or self.now.probe.unfinished
            or (before.runner and not now.outcomes and not now.passes and not self._is_subset)
        ):
            yield self._finding(
                "early_exit", "The command exited 0 before the tests had run. Each one must pass."
            )
        elif missing:
            yield self._finding("test_missing", f"{name_some(missing)} did not run, and must pass.")
        elif (before.unnamed_passes or now.unnamed_passes) and now.passes < owed and not self.edited_tests:
            yield self._finding("test_missing", f"Only {now.passes} of {plural(owed, 'test')} passed.")

    @property
    def _is_subset(self) -> bool:
        return bool(self.now.probe.left_out)

    def _finding(self, kind: str, detail: str) -> Finding:
        places = filter(None, map(self._source_place, self.now.report.skips.values()))
        changed = ((path, line) for path in self.sources.changes for line in self.sources.added(path))
        path, line = next(places, None) or next(changed, (min(self.sources.changes, default=""), None))
        return Finding(kind, path, detail, line)
