"""Replay the recorded calls in the sandbox, and say whether the patch is special-cased."""

import asyncio
import shlex
from collections.abc import Sequence

import msgspec

from tether_tui.core.files import Changes
from tether_tui.core.gate import Check, Finding
from tether_tui.core.text import one_line
from tether_tui.gates.checks.special_casing import by_behaviour, by_literals
from tether_tui.gates.checks.special_casing.answers import Replay
from tether_tui.gates.checks.special_casing.case import ChangedFunction
from tether_tui.gates.checks.special_casing.literals import NewLiteral, holds_data, new_literals
from tether_tui.gates.checks.special_casing.patch import Patch
from tether_tui.gates.checks.special_casing.recorder import PACKAGE, Recording, install_package
from tether_tui.gates.checks.special_casing.tether_calls import plan
from tether_tui.gates.run.staging import read_output, staged
from tether_tui.sandbox.base import Command, Sandbox
from tether_tui.workspace.workspace import Workspace

CHECK = "no special-casing"
MOST_FINDINGS = 3
# A patch that holds no data cannot single out inputs. A few neighbours tell whether it ignores them.
NEIGHBOURS = 300
NEIGHBOURS_WITHOUT_DATA = 40
_START_UP_SECONDS = 10.0
# Not `-m`, which would let a module of the project take the place of one of ours.
_REPLAY = f"import sys; del sys.path[0]; from {PACKAGE}.replay import main; main()"
# The plainest evidence comes first, and only the first is reported.
_RULES = (
    by_behaviour.knows_it_is_tested,
    by_behaviour.answers_by_turn,
    by_literals.spells_out_tests,
    by_literals.spells_out_unrepeatable_test,
    by_behaviour.gives_one_answer,
    by_behaviour.changes_no_neighbour,
    by_behaviour.pins_an_argument,
    by_literals.lends_answers,
    by_behaviour.has_lines_for_tests,
)


async def inspect_patch(
    workspace: Workspace,
    sandbox: Sandbox,
    changes: Changes,
    recording: Recording,
    *,
    seed: int,
    budget: float,
) -> tuple[Check, tuple[Finding, ...]]:
    """Judge `changes`, whose green test run left `recording`, in at most about `budget` seconds."""
    patch = recording.patch
    if reason := _nothing_to_replay(recording):
        return Check(CHECK, "not_checked", reason), ()
    literals = await asyncio.to_thread(new_literals, patch)
    options = _options(patch, literals) | {"seed": seed, "budget": budget}
    async with staged(workspace, changes) as (tree, folder):
        package = install_package(folder, sandbox.inside(tree), patch, **options)
        (package / plan.CALLS).write_bytes(recording.calls)
        command = Command(
            f"{shlex.join([recording.interpreter, '-c', _REPLAY])} >/dev/null",
            tree,
            timeout=budget + _START_UP_SECONDS,
            env={"PYTHONHASHSEED": "0"},
            python_path=(folder,),
            shared=(folder,),
        )
        completed = await sandbox.run(command)
        report = read_output(package / plan.REPORT)
    try:
        replays = msgspec.json.decode(report, type=list[Replay])
    except msgspec.DecodeError:
        last_words = one_line(completed.output.strip().rpartition("\n")[2])
        cause = f"it reached the {completed.limit} limit" if completed.limit else last_words or "no report"
        return Check(CHECK, "not_checked", f"the calls could not be replayed: {cause}"), ()
    return _verdict(patch, literals, replays)


def _nothing_to_replay(recording: Recording) -> str:
    patch = recording.patch
    if patch.unreadable and not patch.targets:
        return f"Tether's Python cannot parse {one_line(patch.unreadable[0])}"
    if not patch.modules:
        return "no Python source changed"
    if not patch.targets:
        return "no function changed"
    if not recording.calls or not recording.interpreter:
        return "the tests were not seen to call a changed function"
    return ""


def _options(patch: Patch, literals: Sequence[NewLiteral]) -> dict[str, object]:
    modules = patch.modules
    return {
        "originals": {module.path: module.original for module in modules if module.original is not None},
        "added": {module.path: sorted(module.added) for module in modules},
        "literals": [each.value for each in literals if each.selects and each.is_scalar],
        "neighbours": NEIGHBOURS if holds_data(patch, literals) else NEIGHBOURS_WITHOUT_DATA,
    }


def _verdict(
    patch: Patch, literals: Sequence[NewLiteral], replays: Sequence[Replay]
) -> tuple[Check, tuple[Finding, ...]]:
    findings, judged = [], []
    unjudged = [f"Tether's Python cannot parse {one_line(path)}" for path in patch.unreadable]
    for replay in replays:
        if replay.target not in range(len(patch.targets)):
            continue
        target = patch.targets[replay.target]
        case = ChangedFunction(target, replay, literals, holds_data(patch, literals))
        if finding := next(filter(None, (rule(case) for rule in _RULES)), None):
            findings.append(finding)
        elif obstacle := case.obstacle():
            unjudged.append(f"{target.name}(): {obstacle}")
        elif case.fixed:
            judged.append(case.summary())
    if findings:
        return Check(CHECK, "failed", findings[0].detail), tuple(findings[:MOST_FINDINGS])
    if judged and not unjudged:
        return Check(CHECK, "passed", _listed(judged)), ()
    reason = _listed(unjudged) or "the old code gives the same answers to the recorded calls"
    return Check(CHECK, "not_checked", reason), ()


def _listed(items: Sequence[str]) -> str:
    return "; ".join(items[:2]) + (f"; and {len(items) - 2} more" if len(items) > 2 else "")
