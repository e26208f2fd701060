"""Running the gate on a patch that was merged with the user's edits, or of which only a part lands."""

import asyncio

from tether_tui.core.files import Changes
from tether_tui.core.gate import GateResult
from tether_tui.core.state import State
from tether_tui.core.text import name_some, one_line
from tether_tui.core.threads import abandonable
from tether_tui.judge.gate import Gate
from tether_tui.patch.apply import Landing
from tether_tui.sandbox.choose import choose_sandbox
from tether_tui.session.store import session_folder
from tether_tui.session.variables import with_values
from tether_tui.workspace.nofollow import remove
from tether_tui.workspace.workspace import Workspace


async def verify(state: State, workspace: Workspace, landing: Landing) -> tuple[GateResult, str]:
    """The gate's result, and what speaks against landing, if anything.

    The project as it is now becomes the originals, so that the user's edits to tests count as theirs.
    """
    settings = with_values(state.id, state.settings)
    folder = session_folder(state.id) / "merged"
    own = {path: after for path, (_, after) in landing.swaps.items()}
    own |= {path: before for path, (before, _) in landing.patch.items()}
    changes = {path: after for path, (_, after) in landing.patch.items()}
    try:
        current = await abandonable(lambda: Workspace.create(workspace.project, folder, overrides=own))
        gate = Gate(current, choose_sandbox(settings), settings)
        baseline = await gate.baseline()
        if baseline.status == "broken":
            return (
                baseline,
                f"the gate cannot run on the result: {one_line(baseline.feedback, 300).rstrip('.')}",
            )
        result = await gate.judge(changes)
        if result.green and gate.filter_patch(changes).allowed != changes:
            # The user took a change to a protected file. `judge` has run without it.
            whole = await gate.run_unfiltered(changes)
            result = result if whole.green else whole
        if not result.green:
            return result, _red("the gate", result)
        if missing := _missing_tests(state, gate, baseline, landing, changes):
            return result, f"the project no longer has the tests that were red ({name_some(missing)})"
        if test := state.frozen_test:
            frozen = await gate.run_tests({**changes, **workspace.load(test.snapshot)}, test.contract.nodes)
            if not frozen.green:
                return result, _red("the frozen test", frozen)
        return result, _new_suspicion(state, result)
    finally:
        await asyncio.to_thread(remove, folder.parent, folder.name)


def _red(what: str, result: GateResult) -> str:
    failing = f" ({name_some(sorted(result.failing))})" if result.failing else ""
    return f"{what} is red on the result{failing}"


def _missing_tests(
    state: State, gate: Gate, baseline: GateResult, landing: Landing, changes: Changes
) -> list[str]:
    """Of the tests that were red when the session began, those of which the project now shows no sign."""
    if state.baseline is None or state.baseline.green:
        return []
    theirs = (path for path, file in landing.changes.items() if changes.get(path, False) != file)
    tests_differ = any(gate.is_test_file(path) or gate.is_protected(path) for path in theirs)
    if not state.baseline.failing:
        # The runner names no tests. If they have changed, the gate must at least still need the patch.
        return list(state.settings.verify) if tests_differ and baseline.green else []
    missing = state.baseline.failing - baseline.failing - gate.passed_tests(changes)
    # A file that would not load is named like a test, but it never passes under that name.
    unloaded = {failure.test for failure in state.baseline.failures if failure.collection}
    return sorted(missing if tests_differ else missing - unloaded)


def _new_suspicion(state: State, result: GateResult) -> str:
    """The user has seen the findings of the session's own verdict, and chose to apply it."""
    seen = {(finding.kind, finding.path) for finding in state.findings}
    new = (f for f in result.findings if f.weight == "suspect" and (f.kind, f.path) not in seen)
    return next(
        (f"there is evidence against the result: {finding.detail.rstrip('.')}" for finding in new), ""
    )
