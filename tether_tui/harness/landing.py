"""Getting a session's patch to the user: as files to read, and onto the project."""

import asyncio

from msgspec.structs import replace

from tether_tui.config.files import write_atomically
from tether_tui.core import events as ev
from tether_tui.core.errors import TetherError
from tether_tui.core.files import Changes
from tether_tui.core.gate import GateResult
from tether_tui.core.threads import abandonable, uncancelled
from tether_tui.gates.gate import Gate
from tether_tui.sandbox.choose import choose_sandbox
from tether_tui.sessions.journal import Journal
from tether_tui.sessions.store import session_folder, workspace_folder
from tether_tui.tools.work_area import WorkArea
from tether_tui.workspace import apply
from tether_tui.workspace.diff import patch_bytes
from tether_tui.workspace.nofollow import remove
from tether_tui.workspace.workspace import Workspace

FIX_PATCH, TESTS_PATCH = "fix.patch", "tests.patch"


def save_patches(id: str, area: WorkArea) -> None:
    """The fix, and apart from it any authorised changes to tests or the frozen regression test."""
    workspace, check = area.workspace, area.log.state.frozen_test
    edits = area.gate.filter_patch(area.changes).test_changes
    fix = {path: file for path, file in area.changes.items() if path not in edits}
    tests = {**edits, **workspace.load(check.snapshot if check else "")}
    for name, changes in ((FIX_PATCH, fix), (TESTS_PATCH, tests)):
        path = session_folder(id) / name
        if changes:
            write_atomically(path, patch_bytes(workspace, changes))
        else:
            path.unlink(missing_ok=True)


async def land_patch(journal: Journal, workspace: Workspace, changes: Changes, *, gated: bool = True) -> None:
    """Apply `changes`. If the user has edited meanwhile, the gate must pass on the merged files first."""
    saved = f"The patch is in {session_folder(journal.id) / FIX_PATCH}"
    remedy = f"Your files were left as they are. {saved}; once they agree, run `tether apply {journal.id}`."

    async def land(landing: apply.Landing) -> None:
        await asyncio.to_thread(apply.land, workspace, landing)
        journal.emit(ev.PatchApplied(landing.merged))

    try:
        landing = await asyncio.to_thread(apply.plan, workspace, changes)
        if landing.merged and gated and not (await _gate_merged(journal, workspace, landing)).green:
            raise NotLanded("The patch merges with your edits, but the gate is red on the result.", remedy)
        journal.emit(ev.ActivityChanged("applying"))
        await uncancelled(land(landing))
    except apply.Conflict as conflict:
        raise NotLanded(conflict.cause, remedy) from conflict
    except NotLanded:
        raise
    except TetherError as error:
        again = f"{error.remedy} {saved}, and `tether apply {journal.id}` puts it on."
        raise TetherError(error.cause, again) from error


class NotLanded(TetherError):
    """The patch conflicts with the user's own edits."""


async def _gate_merged(journal: Journal, workspace: Workspace, landing: apply.Landing) -> GateResult:
    """The project as it is now becomes the originals, so that the user's edits to tests count as theirs."""
    settings, folder = (
        replace(journal.state.settings, allow_green=True),
        session_folder(journal.id) / "merged",
    )
    journal.emit(ev.ActivityChanged("gate", "on the patch merged with your edits"))
    journal.emit(ev.GateStarted("merged"))
    try:
        current = await abandonable(lambda: Workspace.create(workspace.project, folder))
        gate = Gate(current, choose_sandbox(settings), settings)
        result = await gate.baseline()
        if result.status != "broken":
            result = await gate.judge({path: after for path, (_, after) in landing.swaps.items()})
    finally:
        await asyncio.to_thread(remove, folder.parent, folder.name)
    journal.emit(ev.GateFinished("merged", result))
    return result


async def apply_session(id: str, *, force: bool = False) -> tuple[str, ...]:
    """Put a finished session's patch on its project. `force` takes one that the gate did not pass."""
    async with Journal(id) as journal:
        state = journal.state
        if state.job.task_id is not None:
            raise TetherError(
                f"Session {id} worked on a task, which is never changed.", f"See `tether diff {id}`."
            )
        if not state.patch:
            raise TetherError(f"Session {id} changed no file.", "There is nothing to apply.")
        workspace = Workspace.open(workspace_folder(id))
        if apply.is_applied(workspace):
            raise TetherError(
                f"The patch of session {id} is already applied.", f"`tether undo {id}` takes it off."
            )
        if not (state.passed or force):
            raise TetherError(
                f"The patch of session {id} never passed the gate.",
                f"Go on with `tether resume {id}`, or take it as it is with `tether apply {id} --force`.",
            )
        await land_patch(journal, workspace, workspace.load(state.snapshot), gated=not force)
        return tuple(state.patch)


async def undo_session(id: str) -> tuple[str, ...]:
    async with Journal(id) as journal:
        try:
            await uncancelled(asyncio.to_thread(apply.undo, Workspace.open(workspace_folder(id))))
        except apply.Conflict as conflict:
            raise NotLanded(conflict.cause, conflict.remedy) from conflict
        journal.emit(ev.PatchUndone())
        return tuple(journal.state.patch)
