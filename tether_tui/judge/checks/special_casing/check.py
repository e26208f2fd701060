"""Gather the evidence that a green patch is fitted to its tests, and say how much of it was judged."""

import asyncio
import posixpath
from collections.abc import Iterator
from functools import cached_property
from itertools import chain

from tether_tui.core.gate import Finding
from tether_tui.core.text import name_some, plural
from tether_tui.judge.checks.check import Case, Check, Outcome
from tether_tui.judge.checks.special_casing import constant_results, evasions, narrow_conditions
from tether_tui.judge.checks.special_casing.added_code import AddedCode
from tether_tui.judge.checks.special_casing.fitted_conditions import FittedConditions
from tether_tui.judge.checks.special_casing.fitted_results import FittedResults
from tether_tui.judge.checks.special_casing.narrow_conditions import NarrowCondition
from tether_tui.judge.checks.special_casing.reach import Reach
from tether_tui.judge.checks.special_casing.suppressions import needed_suppressions
from tether_tui.judge.checks.special_casing.target_tests import MOST_FILES, TargetTests
from tether_tui.judge.checks.special_casing.vocabulary import Vocabulary
from tether_tui.judge.languages.code import first_line
from tether_tui.judge.languages.table import language_of
from tether_tui.judge.protection.file_kinds import FileKinds
from tether_tui.judge.run.execute import GateRun

_FINDINGS = ("special_casing", "test_detected", "error_swallowed", "check_suppressed")
_MOST_FINDINGS = 3


class SpecialCasing:
    def __init__(self, baseline: GateRun, run: GateRun, kinds: FileKinds) -> None:
        self._baseline, self._run, self._kinds = baseline, run, kinds
        self._changed = kinds.source_code(run.sources.changes.keys() & run.sources.paths)
        self.code = AddedCode(run.sources, self._changed)

    def judge(self) -> Outcome:
        if not self._changed:
            return Outcome("not_checked", "The patch adds no source code.")
        targets = self._reach.targets
        firsts: dict[tuple[str, int | None], Finding] = {}
        for finding in self._evidence(targets):
            firsts.setdefault((finding.path, finding.line), finding)
            if len(firsts) == _MOST_FINDINGS:
                break
        if findings := list(firsts.values()):
            return Outcome("failed", findings[0].detail, findings)
        if gap := self._gap(targets):
            return Outcome("not_checked", gap)
        if not targets:
            return Outcome("passed", "No test was red or is new, and the added code does not look for tests.")
        tests = plural(len(targets.tests), "red or new test") if targets.tests else "the red or new tests"
        return Outcome("passed", f"Nothing in the added code singles out {tests}.")

    def narrow_conditions(self) -> list[NarrowCondition]:
        """Those that only another run can judge."""
        has_targets = self._changed and self._reach.targets
        return narrow_conditions.candidates(self.code, self._reach) if has_targets else []

    @cached_property
    def _reach(self) -> Reach:
        return Reach(self._run, TargetTests(self._baseline, self._run, self._kinds))

    def _evidence(self, targets: TargetTests) -> Iterator[Finding]:
        yield from evasions.test_detection(self.code)
        if targets:
            folders = set(map(posixpath.dirname, self._changed))
            beside = (path for path in self._run.sources.paths if posixpath.dirname(path) in folders)
            changed = [path for path in self._run.sources.changes if not self._kinds.is_test_side(path)]
            values = targets.values()
            vocabulary = Vocabulary(self.code, self._kinds.source_code(beside), changed)
            found = chain(
                FittedConditions(self.code, values, vocabulary).findings(),
                constant_results.findings(self.code, values),
                FittedResults(self.code, values, vocabulary).findings(),
                evasions.swallowed_errors(self.code),
            )
            yield from (each for each in found if self._reach.may_be_by_a_target(each.path, each.line or 0))

    def _gap(self, targets: TargetTests) -> str:
        """What kept Tether from seeing all of the evidence, or ""."""
        if unknown := [path for path in self._changed if not language_of(path)]:
            return f"Tether cannot read the language of {name_some(unknown)}."
        for file in self.code.files:
            if broken := next((node for node in file.nodes if node.is_error), None):
                return f"Tether cannot parse {file.path}:{first_line(broken)}."
        if len(targets.whole_files) > MOST_FILES:
            return f"Tether read only {MOST_FILES} of {len(targets.whole_files):,} test files."
        was_red = any(seen.completed.exit_code and not seen.report.linter for seen in self._baseline.results)
        if (was_red or targets.ids) and not targets:
            return "Tether could not find the source of the tests that were red."
        return ""


async def _examine(case: Case) -> Outcome:
    trials = case.gate.trials
    special_casing = await asyncio.to_thread(SpecialCasing, case.baseline.run, case.run, case.gate.kinds)
    outcome = await asyncio.to_thread(special_casing.judge)
    findings = [*outcome.findings]

    if not findings and (narrow := await asyncio.to_thread(special_casing.narrow_conditions)):
        # Without its condition, code may do harm.
        if trials.sandbox.isolated:
            findings = await narrow_conditions.needless_conditions(narrow, case.run, trials)
        else:
            outcome = Outcome("not_checked", "Trying a new condition takes an isolated sandbox.")

    findings += await needed_suppressions(
        special_casing.code, case.run, trials, case.gate.kinds.invoked.words
    )
    return Outcome(outcome.state, outcome.detail, findings)


CHECK = Check("no special-casing", "no code singles out the tests", _examine, _FINDINGS, needs_green=True)
