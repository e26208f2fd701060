"""A green patch that no longer fits the project: the worker gets the project as it is now, and goes on.

All of it happens in the private copy. If the worker fails, the session goes back to the patch that was green.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from tether_tui.core import events as ev
from tether_tui.core.files import FileDiff
from tether_tui.core.outcome import Verdict
from tether_tui.core.state import State
from tether_tui.core.text import clip_tokens, name_some
from tether_tui.core.threads import abandonable, to_the_end
from tether_tui.patch.diff import diff_file
from tether_tui.patch.rebase import Carried, carry_over, changes_near
from tether_tui.session.journal import Journal
from tether_tui.session.landing.land import FIX_PATCH, save_patches_again
from tether_tui.session.landing.turns import landing_turn
from tether_tui.session.store import session_folder, workspace_folder
from tether_tui.workers.work_area import describe_change
from tether_tui.workspace.bases import add_base, has_base, use_base
from tether_tui.workspace.workspace import Workspace

_CONFLICT_TOKENS = 800
_NEAR_LINES = 2


async def rebase(journal: Journal, old: Workspace, problem: str) -> None:
    """Make the project as it is now the session's originals, with as much of the patch as fits."""
    number = 1 + sum(isinstance(event, ev.Rebased) for event in journal.events)
    async with landing_turn(journal):
        journal.emit(ev.ActivityChanged("copying", "as it is now"))
        new = await abandonable(lambda: add_base(old, number, in_use=journal.state.base))

    patch = old.load(journal.state.snapshot)
    carried = await to_the_end(lambda: carry_over(patch, old, new))
    change = await to_the_end(lambda: describe_change(new, {}, carried.changes, since=carried.changes))
    conflicts = tuple(diff.path for diff in carried.rejected)

    # The log is what counts: should this process die here, the next one to open it changes the base.
    journal.emit(ev.Rebased(number, problem, conflicts, change.snapshot, carried.places))
    journal.emit(change)
    journal.emit(ev.ModelTold(_briefing(carried, old, new), "other"))
    use_base(old.folder, number)


def _briefing(carried: Carried, old: Workspace, new: Workspace) -> str:
    opening = "The project changed while you worked. Your copy now holds those changes, which must stay."
    if not carried.rejected:
        return f"{opening} Your patch still applies, but the tests fail with both. Make them work together."

    theirs = [
        diff_file(diff.path, old.original(diff.path), new.original(diff.path)) for diff in carried.rejected
    ]
    parts = [
        opening,
        f"These edits of yours conflict with them, and were taken out:\n{_shown(carried.rejected)}",
        f"What changed in the project there:\n{_shown(theirs)}",
        "Read those files again, and redo your edits on top of them. The rest of your patch is in place.",
    ]
    return "\n\n".join(parts)


def _shown(diffs: Sequence[FileDiff]) -> str:
    texts = [f"{diff.path} ({diff.status})\n{diff.hunks}".rstrip() for diff in diffs]
    return clip_tokens("\n".join(texts), _CONFLICT_TOKENS)


def check_nothing_was_lost(state: State, verdict: Verdict) -> Verdict:
    """The gate may have no test for an edit that conflicted, so green does not show that it was redone."""
    assert state.rebased
    workspace = Workspace.open(workspace_folder(state.id))
    before = workspace.load(state.rebased.snapshot)
    after = workspace.load(state.snapshot)

    untouched = [
        path for path in state.rebased.conflicts if before.get(path, False) == after.get(path, False)
    ]
    for path, start, end in state.rebased.places:
        original = workspace.original(path)
        is_redone = changes_near(
            before.get(path, original), after.get(path, original), start, end, _NEAR_LINES
        )
        if not is_redone and path not in untouched:
            untouched.append(f"{path}:{start + 1}")
    if not untouched:
        return verdict

    loss = f"The worker did not redo its conflicting edits to {name_some(untouched)}."
    if verdict.status == "review":
        return replace(verdict, message=f"{verdict.message} {loss}")
    remedy = f"Read the patch with `tether diff {state.id}`. `tether apply {state.id}` takes it as it is."
    return Verdict("needs_confirmation", f"The gate is green. {loss}", remedy)


def go_back(journal: Journal, failure: Verdict) -> Verdict:
    """Return to the patch that was green, after the worker has failed to mend it."""
    state = journal.state
    folder = workspace_folder(state.id)
    assert state.rebased and state.before_rebase
    if not has_base(folder, state.before_rebase.base):
        return failure  # `tether clean` has removed it.

    journal.emit(ev.RebaseUndone())
    journal.emit(
        ev.ModelTold("That was given up. Your copy is as it was before the project changed.", "other")
    )
    use_base(folder, journal.state.base)
    save_patches_again(journal.state, Workspace.open(folder))

    why = failure.message if failure.status == "failed" else "Nothing is left of the patch."
    return Verdict(
        "apply_conflict",
        f"{state.rebased.problem} The worker could not mend that. {why}",
        f"Your files were left as they are. The patch is in {session_folder(state.id) / FIX_PATCH}. "
        f"To try it again, `tether apply {state.id}`. To have the worker go on, `tether resume {state.id}`.",
    )
