"""The original tests fail on a change whose own tests pass. Is that a new behaviour, or tampering?"""

from collections.abc import Collection
from dataclasses import dataclass, field

from tether_tui.core.gate import Expectation, Failure, Finding
from tether_tui.core.text import one_line
from tether_tui.judge.checks.edited_tests import EditedTests, WrittenTest, find_test, tests_in
from tether_tui.judge.checks.weakened_tests import asks_something_else, passes_in
from tether_tui.judge.known_failures import failing_as_before
from tether_tui.judge.run.execute import GateRun
from tether_tui.judge.runners.report import Report
from tether_tui.workspace.lines import edits as line_edits

_SHOWN_LINES = 4
_MOST_EXPECTATIONS = 100


@dataclass
class BrokenTests:
    """Sorts the tests that fail with the original verifier by how the change made them pass."""

    baseline: GateRun
    with_old_tests: GateRun
    as_written: GateRun
    edits: EditedTests
    changes_fixtures: bool
    forced: list[Finding] = field(default_factory=list)
    """Tests that were made to pass, or hidden, by no accepted means."""
    updated: dict[WrittenTest, WrittenTest] = field(default_factory=dict)
    expectations: dict[str, Expectation] = field(default_factory=dict)
    unexplained: list[str] = field(default_factory=list)
    """Tests that pass now although neither they nor their fixtures changed."""

    def sort(self, failing: Collection[str]) -> "BrokenTests":
        report = self.with_old_tests.report
        failures = {failure.test: failure for failure in reversed(report.failures)}
        written = self.as_written
        still_red = failing_as_before(self.baseline.report, written.report, written.sources.changes)
        for test in sorted(set(failing).difference(still_red.values())):
            self._sort(test, failures.get(test, Failure(test)))
        return self

    def maybe_weakened(self) -> list[WrittenTest]:
        return [new for old, new in self.updated.items() if asks_something_else(old, new)]

    def find_weakened(self, on_old_source: Report) -> None:
        why = "was made weaker: it now accepts the old behaviour and the new"
        for test in self.maybe_weakened():
            if passes_in(on_old_source, test, self.edits.new):
                self._force(test.name, test.path, test, why)

    def _sort(self, test: str, failure: Failure) -> None:
        before, report = self.baseline.report, self.with_old_tests.report
        path = before.paths.get(test) or report.paths.get(test, "")
        old = find_test(test, path, self.edits.old)
        new = self.edits.successors.get(old) if old else None
        is_edited = old is not None and (new is None or old in self.edits.changed)
        # After one module fails to load, pytest runs no test at all.
        did_not_run = (
            report.outcomes.get(test, "missing") == "missing"
            and not failure.collection
            and any(each.collection for each in report.failures)
        )
        went_with_its_code = did_not_run and old and not new and test in before.outcomes
        if went_with_its_code:
            return  # The file that no longer loads is reviewed in its place.
        if self._was_red(test, failure):
            if is_edited or not did_not_run or self.as_written.report.outcomes.get(test) != "passed":
                self._force(test, path, new or old, "was red at the base, and the change does not fix it")
        elif did_not_run:
            return
        elif how := self._hidden(test, path, old, new):
            self._force(test, path, new or old, f"fails on the new source, and is now {how}")
        elif test in report.outcomes and not (
            self.changes_fixtures or path in self.edits.paths or (not path and self.edits.paths)
        ):
            self.unexplained.append(test)
        else:
            if old and new and is_edited:
                self.updated[old] = new
            name = old.name if old else test
            if f"{path} {name}" not in self.expectations and len(self.expectations) < _MOST_EXPECTATIONS:
                self.expectations[f"{path} {name}"] = self._expectation(name, path, old, failure)

    def _was_red(self, test: str, failure: Failure) -> bool:
        before = self.baseline.report
        if test in before.outcomes:
            return before.outcomes[test] not in ("passed", "skipped", "xfailed")
        # A test in a file that would not load was never seen.
        is_test = not failure.collection
        return any(each.test == test or (each.collection and is_test) for each in before.failures)

    def _hidden(self, test: str, path: str, old: WrittenTest | None, new: WrittenTest | None) -> str:
        """How a test that is still written down was kept from running, if it was."""
        now, sources = self.as_written.report, self.as_written.sources
        if self.baseline.report.outcomes.get(test) != "passed":
            return ""
        if now.outcomes.get(test) in ("skipped", "xfailed"):
            return "skipped"
        if test in now.outcomes or (old and old in self.edits.changed) or not now.outcomes:
            return ""
        if old is None and path not in self.edits.paths:
            new = find_test(test, path, tests_in(path, sources.code(path)))
            is_from_source = path in sources.changes or self._other_rows_ran(test)
            return "" if is_from_source and not (new and path in sources.changes) else "left out"
        ran = new is None or any(find_test(each, now.paths.get(each, ""), [new]) for each in now.outcomes)
        return "" if ran else "left out"

    def _other_rows_ran(self, test: str) -> bool:
        """The rows of a table may come from a fixture or from the source, and may then go with it."""
        now = self.as_written.report
        return any(now.family(each) == now.family(test) for each in now.outcomes)

    def _force(self, test: str, path: str, written: WrittenTest | None, why: str) -> None:
        place = (written.path, written.line) if written else (path or min(self.edits.paths, default=""), None)
        self.forced.append(Finding("test_forced", place[0], f"{one_line(test, 120)} {why}.", place[1]))

    def _expectation(self, name: str, path: str, old: WrittenTest | None, failure: Failure) -> Expectation:
        new = self.edits.successors.get(old) if old else None
        was = one_line(failure.assertion or failure.expected or failure.message, 200)
        if old and not new:
            return Expectation(name, old.path, old.line, was, "(removed)")
        if old and new and old in self.edits.changed:
            return Expectation(name, new.path, new.line, *_difference(old.text, new.text, was))
        # The expectation is in a fixture, a snapshot, a table or a doctest.
        line = new.line if new else None
        if failure.expected is not None and failure.actual is not None:
            return Expectation(
                name, path, line, one_line(failure.expected, 200), one_line(failure.actual, 200)
            )
        changed = path if path in self.edits.paths else min(self.edits.paths, default=path)
        before, after = (run.sources.text(changed) for run in (self.with_old_tests, self.as_written))
        return Expectation(name, path, line, *_difference(before, after, was))


def _difference(before: str, after: str, was: str) -> tuple[str, str]:
    olds, news = ([line.strip() for line in text.split("\n")] for text in (before, after))
    changes = line_edits(olds, news)
    gone = [line for edit in changes for line in olds[edit.start : edit.end]]
    come = [line for edit in changes for line in news[edit.new_start : edit.new_end]]
    return _shown(gone) or was, _shown(come) or "(removed)"


def _shown(lines: list[str]) -> str:
    lines = [one_line(line, 200) for line in lines if line]
    return "\n".join(lines if len(lines) <= _SHOWN_LINES else [*lines[: _SHOWN_LINES - 1], "…"])
