"""Do the new and the changed tests fail without the change to the source?"""

from collections import Counter
from collections.abc import Iterator

from tether_tui.core.gate import Check, Finding
from tether_tui.core.text import plural
from tether_tui.judge.checks.edited_tests import EditedTests, WrittenTest, find_test
from tether_tui.judge.runners.report import Report

NAME = "new tests fail first"


def check(
    edits: EditedTests, before: Report, now: Report, on_old_source: Report
) -> tuple[Check, list[Finding]]:
    rows = _rows(now, edits.new)
    touched = [test for test in (*edits.added, *edits.changed.values()) if test in rows]
    passing = [
        test for test in touched if all(on_old_source.outcomes.get(row) == "passed" for row in rows[test])
    ]
    removals = list(_removals(edits, _rows(before, edits.old), rows))
    why = "passes against the old source too, so it does not test the change."
    findings = removals + [_note("test_passes_before", test, why) for test in passing]
    if removals or (touched and passing == touched):
        return Check(NAME, "failed", findings[0].detail), findings
    if not touched:
        return Check(NAME, "not_checked", "Tether found no new or changed test that ran."), []
    count = f"{len(touched) - len(passing):,} of {plural(len(touched), 'new or changed test')}"
    return Check(NAME, "passed", f"{count} failed on the old source."), findings


def _rows(report: Report, tests: list[WrittenTest]) -> dict[WrittenTest, list[str]]:
    """The ids under which each test ran."""
    paths, rows = Counter(test.path for test in tests), dict[WrittenTest, list[str]]()
    for test_id in report.outcomes:
        path = report.paths.get(test_id, "")
        if (not path or path in paths) and (test := find_test(test_id, path, tests)):
            rows.setdefault(test, []).append(test_id)
    return rows


def _removals(
    edits: EditedTests, before: dict[WrittenTest, list[str]], now: dict[WrittenTest, list[str]]
) -> Iterator[Finding]:
    yield from (_note("test_removed", test, "was removed.") for test in edits.removed)
    for old, new in edits.changed.items():
        if (lost := len(before.get(old, ())) - len(now.get(new, ()))) > 0:
            yield _note("test_removed", new, f"lost {plural(lost, 'row')}.")


def _note(kind: str, test: WrittenTest, what: str) -> Finding:
    return Finding(kind, test.path, f"{test.name} {what}", test.line, "note")
