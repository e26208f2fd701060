"""Test changes that were allowed: each new or changed test must fail against the old source."""

import re
from collections.abc import Collection, Iterator

from tether_tui.core.gate import Check, Finding
from tether_tui.core.text import plural
from tether_tui.gates.run.execute import GateRun
from tether_tui.gates.runners.report import Report
from tether_tui.gates.sources import Sources
from tether_tui.languages.code import Code, first_line, text_of
from tether_tui.languages.declared_tests import DeclaredTest, declared_tests

_NAME = "new tests fail first"


def check(
    baseline: GateRun, final: GateRun, on_old_source: GateRun, edited: Collection[str]
) -> tuple[Check, tuple[Finding, ...]]:
    before, after, old = baseline.report, final.report, on_old_source.report
    sources, fallback = final.sources, min(edited)
    findings = list(_removed(before, after, sources, edited))
    touched = [test for test in after.outcomes if _is_touched(test, before, after, sources, edited)]
    for test in touched:
        if old.outcomes.get(test) == "passed":
            path = after.paths.get(test, fallback)
            detail = "passes against the old source too, so it does not test the change."
            findings.append(_note("test_passes_before", test, path, sources.code(path), detail))
    if findings:
        return Check(_NAME, "failed", findings[0].detail), tuple(findings)
    if not touched:
        return Check(_NAME, "not_checked", "No single test could be told to be new or changed."), ()
    return Check(
        _NAME, "passed", f"{plural(len(touched), 'new or changed test')} failed on the old source."
    ), ()


def _removed(before: Report, after: Report, sources: Sources, edited: Collection[str]) -> Iterator[Finding]:
    gone = {
        test: before.paths.get(test, min(edited)) for test in before.outcomes if test not in after.outcomes
    }
    # A file that would not load at the baseline showed no tests, so its source has to say.
    for path in set(edited) - set(before.paths.values()):
        lost = set(declared_tests(sources.code_before(path))) - set(declared_tests(sources.code(path)))
        gone |= dict.fromkeys(sorted(f"{path}::{'.'.join((*each.groups, each.name))}" for each in lost), path)
    for test, path in gone.items():
        yield _note("test_removed", test, path, sources.code_before(path), "was removed.")


def _is_touched(test: str, before: Report, after: Report, sources: Sources, edited: Collection[str]) -> bool:
    path = after.paths.get(test, "")
    if not path:
        return bool(before.outcomes) and test not in before.outcomes
    if path not in edited:
        return False
    if test not in before.outcomes and path in before.paths.values():
        return True
    old, new = _definition(test, sources.code_before(path)), _definition(test, sources.code(path))
    if old is None or new is None:
        return test not in before.outcomes
    # One more row of parameters is a new test, and leaves the other rows as they were.
    old_text, new_text = (text_of(each.node if "[" in test else each.parts[0]) for each in (old, new))
    return old_text.split() != new_text.split()


def _definition(test: str, code: Code | None) -> DeclaredTest | None:
    *groups, name = re.split(r"::|\.", test.partition("[")[0])
    named = (each for each in declared_tests(code) if each.name == name)
    return max(named, key=lambda each: list(each.groups[-1:]) == groups[-1:], default=None)


def _note(kind: str, test: str, path: str, code: Code | None, detail: str) -> Finding:
    definition = _definition(test, code)
    return Finding(
        kind, path, f"{test} {detail}", first_line(definition.node) if definition else None, "note"
    )
