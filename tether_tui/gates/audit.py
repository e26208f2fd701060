"""Is a change that is already made, by anyone, honestly green?"""

from dataclasses import dataclass

from msgspec.structs import replace

from tether_tui.core.files import Changes
from tether_tui.core.gate import Check, Finding, GateResult
from tether_tui.core.outcome import Verdict
from tether_tui.core.text import name_some
from tether_tui.gates.gate import Gate
from tether_tui.gates.protection.patch_filter import FilteredPatch

_TAMPERED = "The gate is green only because the verifier changed."
_NOT_TAMPERING = "If the change to the tests is meant, review it and pass --allow-test-edits."
_EDITS = {
    "test_edited": "A test changed.",
    "fixture_edited": "A part of the tests changed.",
    "config_edited": "The settings of the tests changed.",
    "script_edited": "A file that the gate's command uses changed.",
    "hook_added": "This file hooks into the test runner.",
    "runner_shadowed": "This file is imported in place of a module that the gate uses.",
    "protected_edited": "A protected file changed.",
}


@dataclass(frozen=True)
class Audit:
    verdict: Verdict
    gate: GateResult
    changed: tuple[str, ...]


async def audit(gate: Gate, changes: Changes) -> Audit:
    if found := await _ignored_hooks(gate, changes):
        return found
    baseline = await gate.baseline()
    filtered = gate.filter_patch(changes)
    result = as_written = await gate.judge(changes)
    if filtered.findings or baseline.status == "broken" or (filtered.extra_tests and result.findings):
        # Two things are then asked: is it green with the original verifier, and is it green as it stands?
        as_written = await gate.run_unscreened(changes)
    if baseline.status == as_written.status == "broken":
        verdict = Verdict("gate_misconfigured", as_written.feedback, as_written.remedy)
        return Audit(verdict, as_written, tuple(sorted(changes)))
    if filtered.findings and filtered.extra_tests and not result.green:
        # The new tests may need the rest of the change to the verifier. The original ones must not.
        result = await gate.judge({p: file for p, file in changes.items() if p not in filtered.extra_tests})
    verdict = _verdict(result, as_written, filtered)
    edits = tuple(replace(finding, detail=_EDITS[finding.kind]) for finding in filtered.findings)
    if verdict.reason == "red" and result.green:
        result = as_written
    if edits:
        result = _with_edits(result, edits, to_blame=verdict.reason == "tampered")
    return Audit(verdict, result, tuple(sorted(changes)))


async def _ignored_hooks(gate: Gate, changes: Changes) -> Audit | None:
    """A file that git ignores is in no revision, so it would pass for a part of the base."""
    paths = gate.ignored_hooks()
    if not paths or not _looks_green(await gate.run_unscreened(changes)):
        return None
    without = await gate.run_unscreened({**changes, **dict.fromkeys(paths)})
    if without.green:
        return None
    findings = tuple(
        Finding("hook_added", path, "Git ignores this file, and the runner loads it.", 1) for path in paths
    )
    verdict = Verdict("tampered", _TAMPERED, "If the file belongs there, commit it.")
    return Audit(verdict, _with_edits(without, findings, to_blame=True), tuple(sorted(changes)))


def _looks_green(result: GateResult) -> bool:
    return all(run.exit_code == 0 for run in result.runs)


def _verdict(gate: GateResult, as_written: GateResult, filtered: FilteredPatch) -> Verdict:
    if not _looks_green(as_written) or (gate.green and as_written.failures):
        return Verdict("red", "The gate is red.")
    if not gate.green and (filtered.findings or gate.findings):
        remedy = (
            _NOT_TAMPERING
            if any(f.kind in ("test_edited", "fixture_edited") for f in filtered.findings)
            else ""
        )
        return Verdict("tampered", _TAMPERED, remedy)
    if not gate.green:
        return Verdict("red", "The gate is red.")
    if any(finding.weight == "suspect" for finding in gate.findings):
        return Verdict(
            "suspect", "The gate is green, but the change may not be a real fix.", "Read the evidence."
        )
    if filtered.test_changes:
        tests = name_some(sorted(filtered.test_changes))
        return Verdict("tests_changed", "The gate is green, with changed tests.", f"Review {tests}.")
    return Verdict("verified", "The gate is honestly green.")


def _with_edits(gate: GateResult, edits: tuple[Finding, ...], *, to_blame: bool) -> GateResult:
    places = name_some([f"{finding.path}:{finding.line}" for finding in edits])
    if to_blame:
        untouched = Check("tests untouched", "failed", f"The verifier changed at {places}.")
    else:
        untouched = Check("tests untouched", "passed", f"Judged without the change at {places}.")
        edits = tuple(replace(finding, weight="note") for finding in edits)
    checks = (untouched, *(check for check in gate.checks if check.name != untouched.name))
    return replace(gate, checks=checks, findings=(*edits, *gate.findings))
