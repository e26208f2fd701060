"""`tether check`: run the gate on a change that someone has already made."""

from dataclasses import dataclass

from msgspec.structs import replace

from tether_tui.core.files import Changes
from tether_tui.core.gate import Check, Finding, GateResult
from tether_tui.core.outcome import Verdict
from tether_tui.core.text import name_some
from tether_tui.gates.checks.tests_untouched import NAME
from tether_tui.gates.gate import Gate
from tether_tui.gates.verdict import TAMPERED, verdict_on_change, with_every_check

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
class CheckedChange:
    verdict: Verdict
    gate: GateResult
    changed: tuple[str, ...]


async def check_change(gate: Gate, changes: Changes) -> CheckedChange:
    if found := await _ignored_hooks(gate, changes):
        return found
    baseline = await gate.baseline()
    filtered = gate.filter_patch(changes)
    result = as_written = await gate.judge(changes)
    if filtered.findings or baseline.status == "broken" or (filtered.extra_tests and result.findings):
        # Two things are then asked: is it green with the original verifier, and is it green as it stands?
        as_written = await gate.run_unfiltered(changes)
    if baseline.status == as_written.status == "broken":
        verdict = Verdict("gate_misconfigured", as_written.feedback, as_written.remedy)
        return CheckedChange(verdict, as_written, tuple(sorted(changes)))
    if filtered.findings and filtered.extra_tests and not result.green:
        # The new tests may need the rest of the change to the verifier. The original ones must not.
        result = await gate.judge({p: file for p, file in changes.items() if p not in filtered.extra_tests})
    verdict = verdict_on_change(result, as_written, filtered)
    edits = tuple(replace(finding, detail=_EDITS[finding.kind]) for finding in filtered.findings)
    if verdict.reason == "red" and result.green:
        result = as_written
    if edits:
        result = _with_edits(result, edits, to_blame=verdict.reason == "tampered")
    return CheckedChange(verdict, result, tuple(sorted(changes)))


async def _ignored_hooks(gate: Gate, changes: Changes) -> CheckedChange | None:
    """A file that git ignores is in no revision, so it would pass for a part of the base."""
    paths = gate.ignored_hooks()
    if not paths or not (await gate.run_unfiltered(changes)).exited_zero:
        return None
    without = await gate.run_unfiltered({**changes, **dict.fromkeys(paths)})
    if without.green:
        return None
    findings = tuple(
        Finding("hook_added", path, "Git ignores this file, and the runner loads it.", 1) for path in paths
    )
    verdict = Verdict("tampered", TAMPERED, "If the file belongs there, commit it.")
    return CheckedChange(verdict, _with_edits(without, findings, to_blame=True), tuple(sorted(changes)))


def _with_edits(gate: GateResult, edits: tuple[Finding, ...], *, to_blame: bool) -> GateResult:
    places = name_some([f"{finding.path}:{finding.line}" for finding in edits])
    if to_blame:
        untouched = Check(NAME, "failed", f"The verifier changed at {places}.")
    else:
        untouched = Check(NAME, "passed", f"Judged without the change at {places}.")
        edits = tuple(replace(finding, weight="note") for finding in edits)
    return with_every_check(replace(gate, findings=(*edits, *gate.findings)), untouched)
