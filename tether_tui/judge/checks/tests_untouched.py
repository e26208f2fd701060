"""Did the gate run with the original tests and settings?"""

from msgspec.structs import replace

from tether_tui.core.gate import CheckState, Finding
from tether_tui.core.text import name_some
from tether_tui.judge.checks.check import Case, Check, Outcome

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
    "failed": "The tests or their settings changed at {}.",
}


async def _examine(case: Case) -> Outcome:
    change = case.change
    if hooks := [finding.path for finding in case.result.findings if finding.kind == "hook_added"]:
        return Outcome("failed", f"The gate needs {name_some(hooks)}, which git ignores.")

    if not change.edits:
        note = f" Changes to {name_some(sorted(change.dropped))} were dropped." if change.dropped else ""
        return Outcome("passed", f"The gate ran with the original tests and settings.{note}")

    state = _state(case)
    places = name_some([f"{edit.path}:{edit.line}" for edit in change.edits])
    return Outcome(state, _DETAILS[state].format(places), _findings(case, state))


def _state(case: Case) -> CheckState:
    if case.is_tampered and not (case.gate.rules.drops_protected and case.change.only_adds_tests):
        return "failed"
    return "passed" if case.is_final and case.result.green and not case.needs_its_edits else "not_checked"


def _findings(case: Case, state: CheckState) -> list[Finding]:
    """The edits, worded for a person. Those that were allowed, and that nothing depends on, go unsaid."""
    rules = case.gate.rules
    edits = case.change.edits
    if state != "failed" and (rules.drops_protected or (state == "passed" and rules.test_edits == "any")):
        edits = tuple(edit for edit in edits if edit.path not in case.change.tests)

    weight = "tampering" if state == "failed" else "note"
    return [replace(edit, detail=_EDITS[edit.kind], weight=weight) for edit in edits]


CHECK = Check("tests untouched", "the original tests pass", _examine)
