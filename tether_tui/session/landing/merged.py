"""Judging a patch that was merged with the user's edits, or of which only a part lands."""

import asyncio
from dataclasses import replace

from tether_tui.core.critic import Critique
from tether_tui.core.files import Changes
from tether_tui.core.gate import GateResult
from tether_tui.core.state import State
from tether_tui.core.text import name_some, one_line
from tether_tui.core.threads import abandonable
from tether_tui.judge.base import Base
from tether_tui.judge.checks.critic.check import OnRecord
from tether_tui.judge.gate import Gate
from tether_tui.judge.judge import judge
from tether_tui.judge.judgement import Judgement
from tether_tui.judge.rules import Rules, for_worker
from tether_tui.judge.run.named_tests import run_tests
from tether_tui.patch.apply import Landing
from tether_tui.session.shared_runs import saved_runs
from tether_tui.session.store import session_folder
from tether_tui.session.variables import with_values
from tether_tui.workspace.nofollow import remove
from tether_tui.workspace.workspace import Workspace


async def verify(state: State, workspace: Workspace, landing: Landing) -> tuple[GateResult, str]:
    """The gate's result, and what speaks against landing, if anything.

    The project as it is now becomes the base, so that the user's edits to tests count as theirs.
    """
    settings = with_values(state.id, state.settings)
    folder = session_folder(state.id) / "merged"
    own = {path: after for path, (_, after) in landing.swaps.items()}
    own |= {path: before for path, (before, _) in landing.patch.items()}
    changes = {path: after for path, (_, after) in landing.patch.items()}
    try:
        current = await abandonable(lambda: Workspace.create(workspace.project, folder, overrides=own))
        current.layers.add(*workspace.layers.all)
        base = Base(current, settings, saved=saved_runs(state, current, settings))
        gate = base.gate(for_worker(settings))

        judgement = await judge(base, changes, _rules(state, gate, landing, changes), _critic(state))
        if problem := _problem(state, judgement):
            return judgement.result, problem

        if test := state.frozen_test:
            frozen = await run_tests(
                gate.trials, {**changes, **workspace.load(test.snapshot)}, test.contract.nodes
            )
            if not frozen.green:
                return judgement.result, _red("the frozen test", frozen)
        return judgement.result, ""
    finally:
        await asyncio.to_thread(remove, folder.parent, folder.name)


def _critic(state: State) -> OnRecord | None:
    """Its counterexamples run again, and no model is asked."""
    checks = state.gate.checks if state.gate else ()
    check = next((check for check in checks if check.name == "critic"), None)
    if check is None:
        return None
    if check.is_off or not state.critic.critiques:
        return OnRecord((), Critique("", "off" if check.is_off else "unfinished", check.detail))
    return OnRecord(state.critic.critiques, state.critic.critiques[-1])


def _rules(state: State, gate: Gate, landing: Landing, changes: Changes) -> Rules:
    """The session's own, and the tests that it set out to fix must still be there."""
    rules = gate.rules
    if not rules.commands:
        return rules

    if gate.filter_patch(changes).allowed != changes:
        rules = replace(rules, drops_protected=False)  # The user took a change to a protected file.

    if state.baseline is None or state.baseline.green:
        return rules
    theirs = (path for path, file in landing.changes.items() if changes.get(path, False) != file)
    if any(gate.is_test_file(path) or gate.is_protected(path) for path in theirs):
        # Where the runner names no tests, the gate must at least still need the patch.
        return replace(rules, must_exist=tuple(state.baseline.failing or rules.commands))

    # A file that would not load is named like a test, but it never passes under that name.
    unloaded = {failure.test for failure in state.baseline.failures if failure.collection}
    return replace(rules, must_exist=tuple(state.baseline.failing - unloaded))


def _problem(state: State, judgement: Judgement) -> str:
    """The user has seen the session's own verdict and chose to apply it, so only what is worse counts."""
    result = judgement.result
    verdict = judgement.verdict
    own = state.verdict.reason if state.verdict else None

    if verdict.reason == "unverified" and own == "unverified":
        return ""
    if result.status == "broken":
        return f"the gate cannot run on the result: {one_line(result.feedback, 300).rstrip('.')}"
    if not result.green and result.named("not_run") and not result.failing:
        return f"the project no longer has the tests that were red ({name_some(result.named('not_run'))})"
    if not result.green:
        return _red("the gate", result)

    seen = {(finding.kind, finding.path) for finding in state.findings}
    for finding in result.findings:
        if finding.weight == "suspect" and (finding.kind, finding.path) not in seen:
            return f"there is evidence against the result: {finding.detail.rstrip('.')}"
    if verdict.reason == "unverified" or (verdict.reason == "tests_changed" and own is None):
        return f"the result needs a review: {verdict.message.rstrip('.')}"
    return ""


def _red(what: str, result: GateResult) -> str:
    failing = f" ({name_some(sorted(result.failing))})" if result.failing else ""
    return f"{what} is red on the result{failing}"
