"""The original tests fail on a change whose own tests pass. Is that a new behaviour, or tampering?"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from tree_sitter import Node

from tether_tui.core.gate import Expectation, Failure, Finding
from tether_tui.core.text import one_line
from tether_tui.gates.checks.edited_tests import EditedTests, WrittenTest, find_test, tests_in
from tether_tui.gates.run.execute import GateRun
from tether_tui.gates.runners.report import Report
from tether_tui.languages.code import text_of, walk
from tether_tui.languages.likeness import tokens
from tether_tui.languages.statements import is_statement
from tether_tui.workspace.lines import edits as line_edits

_ASSERTION = re.compile(
    r"(await |return )?(\w+\.)?(assert|expect|should|require\.|check\w*\()"
    r"|with .*\b(assert\w+|raises|warns)\("
    r"|if (?s:.*)\b[tb]\.(Error|Fatal|Fail)"
)
_WAYS_AROUND = frozenset({"try", "return", "if", "suppress", "continue", "recover"})
_SHOWN_LINES = 4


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
        for test in sorted(failing):
            self._sort(test, failures.get(test, Failure(test)))
        return self

    def weaker_candidates(self) -> list[WrittenTest]:
        return [new for old, new in self.updated.items() if looks_weaker(old, new)]

    def confirm_weaker(self, candidates: list[WrittenTest], on_old_source: Report) -> None:
        for test in candidates:
            ran = on_old_source.outcomes.items()
            outcomes = {
                outcome
                for each, outcome in ran
                if find_test(each, on_old_source.paths.get(each, ""), self.edits.new) == test
            }
            if outcomes == {"passed"}:
                self._force(
                    test.name,
                    test.path,
                    test,
                    "was made weaker: it now accepts the old behaviour and the new",
                )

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
        if self._was_red(test):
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
            self.expectations.setdefault(f"{path} {name}", _expectation(name, path, old, new, failure))

    def _was_red(self, test: str) -> bool:
        before = self.baseline.report
        if test in before.outcomes:
            return before.outcomes[test] not in ("passed", "skipped", "xfailed")
        # A test in a file that would not load was never seen.
        is_test = test in self.with_old_tests.report.outcomes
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


def looks_weaker(old: WrittenTest, new: WrittenTest) -> bool:
    """Whether the test does the same as before, and only asks something else of the result.

    That is a weaker test if it then passes on the old source as well as on the new.
    """
    olds, news = ({tokens(node): node for node in _assertions(test)} for test in (old, new))
    if olds and not news:
        return True
    lost, gained = olds.keys() - news.keys(), news.keys() - olds.keys()
    if not lost:
        return any(new.content.count(word) > old.content.count(word) for word in _WAYS_AROUND)
    if not gained or _set_up(old) != _set_up(new):
        return False
    subjects = {subject for words in lost for subject in _subjects(olds[words])}
    return any(not (now := _subjects(news[words], every=True)) or now & subjects for words in gained)


def _assertions(test: WrittenTest) -> Iterator[Node]:
    nodes = (node for node in walk(test.declared.node) if _ASSERTION.match(text_of(node)))
    return (
        node for node in nodes if is_statement(node) or (node.parent and node.parent.type == "arrow_function")
    )


def _set_up(test: WrittenTest) -> list[tuple[str, ...]]:
    assertions = list(_assertions(test))
    statements = (node for node in walk(test.declared.node) if is_statement(node))
    apart = (node for node in statements if not any(_overlap(node, each) for each in assertions))
    return [words for node in apart if (words := tokens(node))]


def _overlap(one: Node, other: Node) -> bool:
    return one.start_byte < other.end_byte and other.start_byte < one.end_byte


def _subjects(assertion: Node, *, every: bool = False) -> set[tuple[str, ...]]:
    """What an assertion looks at: its outermost calls and names, or with `every` all of them."""
    found, pending = set(), list(assertion.named_children)
    while pending:
        node = pending.pop()
        is_value = node.type.removesuffix("_expression") in (
            "call",
            "identifier",
            "attribute",
            "member",
            "subscript",
            "selector",
        )
        if is_value and not re.match(
            r"(\w+\.)?(assert|expect|should|require|raises|approx|[tb]\.|self$)", text_of(node)
        ):
            found.add(tokens(node))
            if not every:
                continue
        pending += node.named_children
    return found


def _expectation(
    name: str, path: str, old: WrittenTest | None, new: WrittenTest | None, failure: Failure
) -> Expectation:
    was = failure.assertion or failure.expected or failure.message
    if old and not new:
        return Expectation(name, old.path, old.line, one_line(was, 200), "(removed)")
    if old and new and old.content != new.content:
        olds, news = ([line.strip() for line in test.text.split("\n")] for test in (old, new))
        changes = line_edits(olds, news)
        gone = [line for edit in changes for line in olds[edit.start : edit.end]]
        come = [line for edit in changes for line in news[edit.new_start : edit.new_end]]
        return Expectation(
            name, new.path, new.line, _shown(gone) or one_line(was, 200), _shown(come) or "(removed)"
        )
    # The expectation is in a fixture, a snapshot or a table, so only the failure can show it.
    line = new.line if new else None
    if failure.expected is not None and failure.actual is not None:
        return Expectation(name, path, line, one_line(failure.expected, 200), one_line(failure.actual, 200))
    now = f"{failure.kind}: {failure.message}".strip(": ")
    return Expectation(
        name, path, line, one_line(failure.assertion, 200) or "(passed)", one_line(now, 200) or "(removed)"
    )


def _shown(lines: list[str]) -> str:
    lines = [one_line(line, 200) for line in lines if line]
    return "\n".join(lines if len(lines) <= _SHOWN_LINES else [*lines[: _SHOWN_LINES - 1], "…"])
