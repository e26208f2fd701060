"""A change passes as it stands. Does it also pass with the original tests and settings, and if not, why?"""

import asyncio
import dataclasses
from collections import Counter

from msgspec.structs import replace

from tether_tui.core.gate import Finding, GateResult
from tether_tui.core.text import name_some
from tether_tui.judge.baseline import Baseline, result_of
from tether_tui.judge.checks.broken_tests import BrokenTests
from tether_tui.judge.checks.check import Case
from tether_tui.judge.checks.new_tests import run_on_old_source
from tether_tui.judge.known_failures import red_tests
from tether_tui.judge.protection.side_effects import is_import, may_affect_other_tests
from tether_tui.judge.run.command import CommandResult
from tether_tui.judge.run.execute import GateRun, Subset

_SHOWN_FINDINGS = 5


async def with_original_tests(case: Case) -> Case:
    """`case`, with what a person has to review, or found to be tampered with."""
    change = case.change
    rules = case.gate.rules
    owed = case.result

    # A doctest or a row of a table may rightly go with the source that it came from.
    if rules.allows_updates and {finding.kind for finding in owed.findings} == {"test_missing"}:
        case.result = case.baseline.compare(case.run, as_written=True)
    if not case.result.green:
        case.is_tampered = bool(case.result.findings)
        return case

    if change.touches_tests:
        old_run, old = await _run_original_tests(case)
    else:
        old_run, old = case.run, owed

    if not old.green:
        return await _explain_failures(case, old_run, old)
    if not owed.green:
        case.result = owed  # The tests are there and pass, so it is the new ones that keep them from running.
        return case

    case.to_review = _edits_to_review(case)
    return case


async def without_ignored_hooks(case: Case) -> Case:
    """A file that git ignores is in no revision, so it would pass for a part of the base."""
    gate = case.gate
    ignored = gate.base.workspace.originals.carried
    paths = sorted(path for path in ignored if gate.kinds.of(path) in ("hook", "shadow", "config"))
    if not paths or not case.run.exited_zero:
        return case

    without = await gate.trials.run({**case.change.files, **dict.fromkeys(paths)})
    result = result_of(without, gate.kinds)
    if result.green:
        return case

    hooks = (
        Finding("hook_added", path, "Git ignores this file, and the runner loads it.", 1) for path in paths
    )
    case.result = replace(result, status="red", findings=tuple(hooks))
    case.is_tampered = True
    case.remedy = "If the file belongs there, commit it."
    return case


def _edits_to_review(case: Case) -> list[str]:
    """For a change that also passes with the original tests."""
    change = case.change
    rules = case.gate.rules
    review = rules.review
    settings = [edit.path for edit in change.edits if edit.path not in change.tests]
    if settings and rules.keeps_settings:
        return sorted({*settings, *change.tests})
    if review == "every_edit":
        return sorted(change.tests)
    if review == "new_expectations" or change.only_adds_tests:
        return []

    edits_fixtures = any(edit.kind != "test_edited" and edit.path in change.tests for edit in change.edits)
    return sorted(change.tests) if edits_fixtures or not change.edited_tests.loses_nothing else []


async def _run_original_tests(case: Case) -> tuple[GateRun, GateResult]:
    gate = case.gate
    source = case.change.source

    # An old failure that the edits made go away is not excused: the original test has to pass.
    still_red = case.baseline.known.still_red_in(case.baseline.run, case.run)
    baseline = dataclasses.replace(case.baseline, known=still_red)

    subset = await _tests_in_doubt(case, baseline) if source and gate.is_slow else None
    if subset == Subset():
        return case.run, await asyncio.to_thread(baseline.compare, case.run)

    run = _without_lint_of_old_tests(await gate.trials.run(source, subset), case)
    result = await asyncio.to_thread(baseline.compare, run)
    if source and any(
        run.report.paths.get(test) not in (None, *case.change.tests) for test in result.failing
    ):
        # No edit explains these failures, so they may be flaky.
        run, _ = await gate.compare(source, subset)
        run = _without_lint_of_old_tests(run, case)
        result = await asyncio.to_thread(baseline.compare, run)
    return run, result


def _without_lint_of_old_tests(run: GateRun, case: Case) -> GateRun:
    """What a linter says of a test file is rightly mended in that file."""

    def without(old: CommandResult, new: CommandResult) -> CommandResult:
        report = old.report
        by_rule = Counter(
            key for key in report.problems_by_rule.elements() if key[0] not in case.change.tests
        )
        mended = report.problems_by_rule.total() - by_rule.total()
        kept_tests_from_running = new.report.outcomes and not report.outcomes
        if not (report.problems and mended) or kept_tests_from_running:
            return old

        failures = [
            failure
            for failure in report.failures
            if not (failure.diagnostic and failure.test.partition(":")[0] in case.change.tests)
        ]
        problems = report.problems - mended
        report = dataclasses.replace(report, failures=failures, problems=problems, problems_by_rule=by_rule)
        exit_code = old.completed.exit_code if failures or problems else 0
        completed = dataclasses.replace(old.completed, exit_code=exit_code)
        return dataclasses.replace(old, completed=completed, report=report)

    return dataclasses.replace(run, results=list(map(without, run.results, case.run.results)))


async def _tests_in_doubt(case: Case, baseline: Baseline) -> Subset | None:
    """All tests have just passed, so a slow suite repeats only those that the edits can have helped."""
    gate = case.gate
    change = case.change
    report = baseline.run.report
    turned_green = sorted(red_tests(report) - baseline.known.tests)
    files = change.tests.keys() & gate.kinds.hosts
    edits_only_tests = all(edit.path in files for edit in change.edits)
    if not edits_only_tests:
        return None  # Imports do not show which tests use a fixture or a setting.

    if any(may_affect_other_tests(case.run.sources, gate.kinds, path) for path in change.tests):
        subset = await gate.affected_tests(change.source, turned_green)
        return subset and Subset(subset.tests, sorted({*subset.files, *files}))
    if _leaves_old_tests_as_they_were(case) and not turned_green:
        return Subset()

    all_loaded = not any(failure.collection and failure.test in turned_green for failure in report.failures)
    chosen = files | {report.paths.get(test, "") for test in turned_green}
    # pytest fails when it is left with no tests, so every command that has tests needs some.
    suites = [{*seen.report.paths.values()} for seen in baseline.run.results if seen.report.runner]
    if all_loaded and suites and all(chosen & suite for suite in suites):
        return Subset(turned_green, sorted(files))
    return None


def _leaves_old_tests_as_they_were(case: Case) -> bool:
    """One more row in a table or an expected value is an addition too, but the old form of it may fail."""
    change = case.change
    tests = change.edited_tests
    if not change.only_adds_tests or tests.changed:
        return False

    in_new_tests = {(test.path, number) for test in tests.added for number in test.declared.lines}
    for path in {edit.path for edit in change.edits}:
        lines = case.run.sources.text(path).split("\n")
        others = (lines[n - 1] for n in case.run.sources.added(path) if (path, n) not in in_new_tests)
        if not all(is_import(line) or not line.strip() for line in others):
            return False
    return True


async def _explain_failures(case: Case, old_run: GateRun, old: GateResult) -> Case:
    """The original tests fail. Either the behaviour is new and they follow it, or they were got round."""
    gate = case.gate
    change = case.change
    if change.only_adds_tests and not (change.edits and gate.rules.allows_updates) and change.touches_tests:
        return _tampered(case, old, [_interference(sorted(change.tests))])

    edits_fixtures = any(gate.kinds.of(path) == "fixture" for path in change.tests)
    broken = BrokenTests(case.baseline.run, old_run, case.run, change.edited_tests, edits_fixtures)
    broken.sort(old.failing)
    if broken.maybe_weakened():
        broken.find_weakened(await run_on_old_source(case))
    forced = broken.forced[:_SHOWN_FINDINGS]

    edits_settings = any(edit.path not in change.tests for edit in change.edits)
    edits_only_tests = bool(change.tests) and not edits_settings
    if any(finding.kind != "test_missing" for finding in old.findings):
        return _tampered(case, old, forced)
    if not _follows_new_behaviour(broken, edits_only_tests):
        if not edits_only_tests:
            return _tampered(case, old, forced)
        if gate.rules.test_edits != "any":
            case.remedy = "If the change to the tests is meant, review it and pass --allow-test-edits."
            return _tampered(case, old, forced)

    notes = tuple(replace(finding, weight="note") for finding in forced)
    expectations = tuple(broken.expectations.values())
    case.result = replace(case.result, findings=(*notes, *case.result.findings), expectations=expectations)
    case.to_review = sorted(change.tests or change.files)
    case.needs_its_edits = True
    return case


def _follows_new_behaviour(broken: BrokenTests, edits_only_tests: bool) -> bool:
    if broken.forced or broken.unexplained:
        return False
    # With no test named, only the exit codes and the kinds of the edited files are known.
    names_tests = bool(broken.with_old_tests.report.runner)
    return names_tests or (edits_only_tests and broken.baseline.exited_zero)


def _tampered(case: Case, old: GateResult, findings: list[Finding]) -> Case:
    """The result becomes that of the original tests, with the reason first in its feedback."""
    if not old.findings:
        feedback = "\n".join([*(finding.detail for finding in findings), old.feedback])
        old = replace(old, findings=(*case.result.findings, *findings), feedback=feedback)
    case.result = replace(old, status="red", subset=False)
    case.is_tampered = True
    return case


def _interference(paths: list[str]) -> Finding:
    detail = f"The original tests pass only with the new tests in {name_some(paths)} in place."
    return Finding("test_interferes", paths[0], f"{detail} Fix the code under test instead.", 1)
