"""Test changes that were allowed: each new or changed test must fail against the old source."""

import ast
import re
from collections.abc import Collection, Iterator

from tether_tui.core.gate import Check, Finding
from tether_tui.core.text import plural
from tether_tui.gates.run.execute import GateRun
from tether_tui.gates.runners.report import Report
from tether_tui.gates.sources import Sources, parse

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
            definition = _definitions(sources.text(path)).get(_key(test, sources.text(path)))
            detail = f"{test} passes against the old source too, so it does not test the change."
            findings.append(
                Finding("test_passes_before", path, detail, definition.lineno if definition else None, "note")
            )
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
        lost = _definitions(sources.before(path)).keys() - _definitions(sources.text(path)).keys()
        gone |= {
            f"{path}::{name}": path for name in sorted(lost) if name.rpartition(".")[2].startswith("test")
        }
    for test, path in gone.items():
        definition = _definitions(sources.before(path)).get(_key(test, sources.before(path)))
        yield Finding(
            "test_removed", path, f"{test} was removed.", definition.lineno if definition else None, "note"
        )


def _is_touched(test: str, before: Report, after: Report, sources: Sources, edited: Collection[str]) -> bool:
    path = after.paths.get(test, "")
    if not path:
        return bool(before.outcomes) and test not in before.outcomes
    if path not in edited:
        return False
    if test not in before.outcomes and path in before.paths.values():
        return True
    key = _key(test, sources.text(path))
    old, new = (_definitions(text).get(key) for text in (sources.before(path), sources.text(path)))
    if old is None or new is None:
        return test not in before.outcomes
    if "[" in test:
        # One more row of parameters is a new test, and leaves the other rows as they were.
        return list(map(ast.dump, old.body)) != list(map(ast.dump, new.body))
    return ast.dump(old) != ast.dump(new)


def _key(test: str, text: str) -> str:
    parts = re.split(r"::|\.", test.partition("[")[0])
    method = ".".join(parts[-2:])
    return method if method in _definitions(text) else parts[-1]


def _definitions(text: str) -> dict[str, ast.FunctionDef | ast.AsyncFunctionDef]:
    found = {}
    for node in parse(text).body:
        members = (
            [(f"{node.name}.", member) for member in node.body]
            if isinstance(node, ast.ClassDef)
            else [("", node)]
        )
        for owner, member in members:
            if isinstance(member, ast.FunctionDef | ast.AsyncFunctionDef):
                found[owner + member.name] = member
    return found
