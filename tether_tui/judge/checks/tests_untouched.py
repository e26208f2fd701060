"""Did the gate run with the original tests and settings?"""

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from tether_tui.core.gate import Check, CheckState, Finding, GateResult
from tether_tui.core.text import name_some
from tether_tui.judge.protection.patch_filter import FilteredPatch

NAME = "tests untouched"
_EDITS = {
    "test_edited": "A test changed.",
    "fixture_edited": "A part of the tests changed.",
    "config_edited": "The settings of the tests changed.",
    "script_edited": "A file that the gate's command uses changed.",
    "hook_added": "This file hooks into the test runner.",
    "runner_shadowed": "This file is imported in place of a module that the gate uses.",
    "protected_edited": "A protected file changed.",
}
_DETAILS: dict[CheckState, str] = {
    "passed": "The original tests also pass without the change at {}.",
    "not_checked": "The gate ran with the change at {}.",
    "failed": "The verifier changed at {}.",
}


def check(patch: FilteredPatch, dropped: Collection[str] = ()) -> Check:
    if patch.test_changes:
        return Check(NAME, "not_checked", f"Allowed to change: {name_some(sorted(patch.test_changes))}.")
    note = f" Changes to {name_some(sorted(dropped))} were dropped." if dropped else ""
    return Check(NAME, "passed", f"The gate ran with the original tests and settings.{note}")


def with_edits(result: GateResult, edits: Sequence[Finding], state: CheckState) -> GateResult:
    """For a change that is already made: `result` with the edits to the verifier, worded for a person."""
    if not edits:
        return (
            result.with_checks(Check(NAME, "passed", "The original tests pass."))
            if state == "passed"
            else result
        )
    weight = "tampering" if state == "failed" else "note"
    edits = [replace(each, detail=_EDITS[each.kind], weight=weight) for each in edits]
    places = name_some([f"{each.path}:{each.line}" for each in edits])
    result = replace(result, findings=(*edits, *result.findings))
    return result.with_checks(Check(NAME, state, _DETAILS[state].format(places)))
