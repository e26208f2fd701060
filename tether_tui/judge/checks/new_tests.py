"""Do the new and the changed tests fail without the change to the source?"""

import asyncio
from collections import Counter
from collections.abc import Iterator

from tether_tui.core.gate import Finding
from tether_tui.core.text import plural
from tether_tui.judge.checks.check import Case, Check, Outcome
from tether_tui.judge.checks.edited_tests import EditedTests, WrittenTest, find_test
from tether_tui.judge.run.execute import Subset
from tether_tui.judge.runners.report import Report


async def run_on_old_source(case: Case) -> Report:
    """The new and changed tests, without the change to the source."""
    tests = case.change.tests_alone
    subset = None
    if case.gate.is_slow and (ids := _touched_ids(case)):
        subset = Subset(tests=ids)
    elif all(case.gate.kinds.of(path) == "test" for path in tests):
        subset = Subset(files=sorted(tests))
    return (await case.gate.trials.experiment(tests, subset)).report


async def _examine(case: Case) -> Outcome | None:
    """It costs a run and holds up no green, so it is asked only where tests are a part of the work."""
    rules = case.gate.rules
    if not case.change.tests or rules.test_edits == "none" or rules.review == "new_expectations":
        return None
    if case.gate.is_slow and not any(seen.is_probed for seen in case.run.results):
        return Outcome("not_checked", "It would take one more run of the whole suite.")

    edits = await asyncio.to_thread(lambda: case.change.edited_tests)
    on_old_source = await run_on_old_source(case) if _touched_ids(case) else Report()
    return _compare(edits, case.baseline.run.report, case.run.report, on_old_source)


def _touched_ids(case: Case) -> list[str]:
    edits = case.change.edited_tests
    rows = _rows(case.run.report, edits.new)
    return [row for test in (*edits.added, *edits.changed.values()) for row in rows.get(test, ())]


def _compare(edits: EditedTests, before: Report, now: Report, on_old_source: Report) -> Outcome:
    rows = _rows(now, edits.new)
    touched = [test for test in (*edits.added, *edits.changed.values()) if test in rows]
    passing = [
        test for test in touched if all(on_old_source.outcomes.get(row) == "passed" for row in rows[test])
    ]
    removals = list(_removals(edits, _rows(before, edits.old), rows))
    why = "passes against the old source too, so it does not test the change."
    findings = removals + [_note("test_passes_before", test, why) for test in passing]
    if removals or (touched and passing == touched):
        return Outcome("failed", findings[0].detail, findings)
    if not touched:
        return Outcome("not_checked", "Tether found no new or changed test that ran.")
    count = f"{len(touched) - len(passing):,} of {plural(len(touched), 'new or changed test')}"
    return Outcome("passed", f"{count} failed on the old source.", findings)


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


CHECK = Check(
    "new tests fail first",
    "new tests fail on the old code",
    _examine,
    needs_green=True,
    is_always_listed=False,
)
