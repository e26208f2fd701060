"""Tests that were red on the base and may stay red. Each excuses itself and nothing else."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from tether_tui.core.files import Changes
from tether_tui.core.gate import Failure
from tether_tui.judge.run.command import CommandResult
from tether_tui.judge.run.execute import GateRun
from tether_tui.judge.runners.report import Report

_RED = ("failed", "error", "missing")
_ADDRESS_OR_PATH = re.compile(r"0x[0-9a-f]+|/\S+")


@dataclass(frozen=True)
class KnownFailures:
    tests: frozenset[str] = frozenset()
    """These include what fails outside a test: a file that does not load, a class's set-up."""
    commands: frozenset[str] = frozenset()
    """Those that may go on exiting with an error, as long as nothing more in them fails."""

    def still_red_in(self, before: GateRun, run: GateRun) -> "KnownFailures":
        failed = {seen.command for seen in run.results if seen.completed.exit_code != 0}
        still_red = failing_as_before(before.report, run.report, run.sources.changes).values()
        return KnownFailures(self.tests.intersection(still_red), self.commands & failed)

    def leave_out(self, before: CommandResult, now: CommandResult, changes: Changes) -> CommandResult:
        """`now` as if the known failures had not run."""
        if now.command not in self.commands or now.completed.exit_code == 0:
            return now

        report = now.report
        alike = failing_as_before(before.report, report, changes)
        old = {test: was for test, was in alike.items() if was in self.tests}
        left_out = dict.fromkeys([*old, *old.values()], "")
        outcomes = {test: outcome for test, outcome in report.outcomes.items() if test not in old}
        failures = [failure for failure in report.failures if failure.test not in old]
        if not _has_more_problems(before.report, report, changes):
            failures = [failure for failure in failures if report.runner and not failure.diagnostic]

        is_worse = (
            failures
            or any(outcome in _RED for outcome in outcomes.values())
            or (now.completed.limit and not before.completed.limit)
            or _fails_for_a_new_reason(before, now)
        )
        return replace(
            now,
            completed=now.completed if is_worse else replace(now.completed, exit_code=0),
            report=replace(report, outcomes=outcomes, failures=failures, cut_short=False),
            probe=replace(now.probe, left_out=now.probe.left_out | left_out, unfinished=[]),
        )


def red_tests(report: Report) -> frozenset[str]:
    tests = {test for test, outcome in report.outcomes.items() if outcome in _RED}
    if report.runner:
        tests.update(failure.test for failure in report.failures if not failure.diagnostic)
    return frozenset(tests)


def red_names(run: GateRun) -> frozenset[str]:
    """The red tests. A failing command that names no test counts as one."""
    return red_tests(run.report) | {seen.command for seen in run.results if _fails_without_tests(seen)}


def failing_as_before(before: Report, now: Report, changed: Collection[str]) -> dict[str, str]:
    """Each red test that is no worse than it was, with the name that it had.

    A test in one of the `changed` files gets a new name when it moves, or when a row is put before it.
    """
    was_red = red_tests(before)
    is_red = red_tests(now)
    names = {test: test for test in is_red & was_red}

    gone = sorted(was_red - is_red)
    for test in sorted(is_red - was_red):
        if _path_of(test, now) in changed:
            was = next((each for each in gone if _is_renamed(each, before, test, now)), None)
            if was:
                names[test] = was
                gone.remove(was)

    return {test: was for test, was in names.items() if not _is_worse(test, now, was, before)}


def known_failures(run: GateRun, must_fix: Sequence[str]) -> KnownFailures:
    """All that is red in `run` and that `must_fix` does not name."""
    targets = {name for text in must_fix for name in named_by(text, run)}
    commands = {seen.command for seen in run.results if seen.completed.exit_code != 0}
    return KnownFailures(red_tests(run.report) - targets, frozenset(commands - targets))


def named_by(text: str, run: GateRun) -> Collection[str]:
    """Those of `red_names` that `text` names."""
    names = red_names(run)
    if text in names:
        return {text}  # The whole name of `test_tax` is also a part of `test_tax_rounds`.

    unloaded = {failure.test for failure in run.report.failures if _holds(failure, text, run)}
    return unloaded | {name for name in names if text in name}


def _fails_without_tests(seen: CommandResult) -> bool:
    return seen.completed.exit_code != 0 and not red_tests(seen.report)


def _holds(failure: Failure, text: str, run: GateRun) -> bool:
    """The tests of a file that does not load have no names yet, but its source has them."""
    if not failure.collection:
        return False
    name = text.rpartition("::")[2].rpartition(".")[2]
    paths = [failure.test, *(frame.path for frame in failure.frames[:1])]
    return bool(name) and any(name in run.sources.text(path) for path in paths)


def _failure_of(test: str, report: Report) -> Failure:
    return next((failure for failure in report.failures if failure.test == test), Failure(test))


def _path_of(test: str, report: Report) -> str:
    frames = _failure_of(test, report).frames
    return report.paths.get(test) or (frames[0].path if frames else test)


def _is_renamed(was: str, before: Report, test: str, now: Report) -> bool:
    """Failing alike is not enough: one row of a table may have been fixed, and another broken."""
    old = _failure_of(was, before)
    new = _failure_of(test, now)
    has_new_name = was not in now.outcomes and test not in before.outcomes
    has_same_inputs = bool(old.values) and old.values == new.values
    return _symptom(old) == _symptom(new) and (has_new_name or has_same_inputs)


def _symptom(failure: Failure) -> tuple[str, str]:
    has_sides = failure.actual is not None
    text = f"{failure.actual} {failure.expected}" if has_sides else failure.message.partition("\n")[0]
    return failure.kind, _ADDRESS_OR_PATH.sub("", text)


def _is_worse(test: str, now: Report, was: str, before: Report) -> bool:
    if before.outcomes.get(was) == "missing":
        # A test that the base never got to is not known to fail.
        return before.cut_short and now.outcomes.get(test) != "missing"
    return now.times_failed[test] > max(1, before.times_failed[was])


def _has_more_problems(before: Report, now: Report, changes: Changes) -> bool:
    """A linter's diagnostics move with their lines, so they are counted by file and rule."""
    added = now.problems_by_rule - before.problems_by_rule
    in_deleted_files = (
        key for key in before.problems_by_rule.elements() if changes.get(key[0], True) is None
    )
    unexplained = Counter(rule for _, rule in added.elements()) - Counter(
        rule for _, rule in in_deleted_files
    )
    return now.problems > before.problems or bool(unexplained)


def _fails_for_a_new_reason(before: CommandResult, now: CommandResult) -> bool:
    """Its red tests explained the exit code, and now there are none."""
    return bool(red_tests(before.report)) and not red_tests(now.report) and not now.report.problems
