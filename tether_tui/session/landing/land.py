"""Getting a session's patch to the user: as files to read, onto the project, and into a commit."""

import asyncio
from collections.abc import Awaitable, Collection, Iterator
from contextlib import closing, contextmanager, suppress

from tether_tui.config.files import write_atomically
from tether_tui.core import events as ev
from tether_tui.core.errors import TetherError
from tether_tui.core.files import Changes, LeftOutReason
from tether_tui.core.gate import GateResult
from tether_tui.core.outcome import Verdict
from tether_tui.core.state import State
from tether_tui.core.threads import uncancelled
from tether_tui.patch import apply
from tether_tui.patch.commit import check_can_commit
from tether_tui.patch.diff import patch_bytes
from tether_tui.patch.merge import Conflict
from tether_tui.patch.selection import Selection as Selection
from tether_tui.session.journal import Journal
from tether_tui.session.landing.branch import land_on_branch
from tether_tui.session.landing.commit_message import commit_patches
from tether_tui.session.landing.doubts import NeedsConfirmation as NeedsConfirmation
from tether_tui.session.landing.doubts import check_doubts
from tether_tui.session.landing.merged import verify
from tether_tui.session.landing.turns import landing_turn
from tether_tui.session.patches import parse_patch, patch_prefix
from tether_tui.session.store import session_folder, workspace_folder
from tether_tui.workers.work_area import WorkArea, describe_change, describe_left_out
from tether_tui.workspace.receipts import applied_forks
from tether_tui.workspace.workspace import Workspace

FIX_PATCH, TESTS_PATCH = "fix.patch", "tests.patch"
_GATE_RUNS = 3


class NotLanded(TetherError):
    """The patch does not fit the project, the merged result is in doubt, or it cannot be committed."""


class DoesNotFit(NotLanded):
    """The patch conflicts with newer edits to the project, or is red on them. A worker can mend that."""


def save_patches(area: WorkArea) -> None:
    tests = area.gate.filter_patch(area.changes).test_changes
    _save_patches(area.log.state, area.workspace, area.changes, tests)


def save_patches_again(state: State, workspace: Workspace) -> None:
    """For a patch that was replaced after the session's gate had told its tests from the rest."""
    saved = session_folder(state.id) / TESTS_PATCH
    tests = parse_patch(saved.read_text("utf-8", "replace")) if saved.exists() else ()
    test_paths = [test.path.removeprefix(patch_prefix(state)) for test in tests]
    _save_patches(state, workspace, workspace.load(state.snapshot), test_paths)


def _save_patches(state: State, workspace: Workspace, changes: Changes, test_paths: Collection[str]) -> None:
    """The fix, and apart from it any authorised changes to tests or the frozen regression test."""
    fix = {path: file for path, file in changes.items() if path not in test_paths}
    tests = {path: file for path, file in changes.items() if path in test_paths}
    tests |= workspace.load(state.frozen_test.snapshot if state.frozen_test else "")
    for name, part in ((FIX_PATCH, fix), (TESTS_PATCH, tests)):
        path = session_folder(state.id) / name
        if part:
            write_atomically(path, patch_bytes(workspace, part, patch_prefix(state)))
        else:
            path.unlink(missing_ok=True)


async def land_at_end(journal: Journal, workspace: Workspace, verdict: Verdict) -> Verdict:
    """Apply, and if asked commit, the patch of a session that has passed.

    Gives the final verdict, or raises `DoesNotFit`.
    """
    state = journal.state
    try:
        changes = workspace.load(state.snapshot)
        await _land(journal, workspace, changes, commit="" if state.settings.commit else None)
    except NeedsConfirmation as waiting:
        return waiting.as_verdict(journal)
    except DoesNotFit:
        raise
    except TetherError as error:
        return Verdict("apply_conflict", error.cause, error.remedy)
    return verdict


async def apply_session(
    id: str,
    *,
    force: bool = False,
    selection: Selection | None = None,
    confirmed: bool | None = False,
    commit: bool = False,
    message: str = "",
) -> tuple[str, ...]:
    """Put a finished session's patch on its project, and give the paths that it changes.

    `force` takes a patch that the gate did not pass. A `selection` is verified again, and replaces the
    patch if that is applied. `confirmed` is the user's yes to what the patch destroys. None is a yes only
    to what the session's verdict named.
    """
    with closing(Journal(id)) as journal:
        state = journal.state
        if state.job.task_id is not None:
            raise TetherError(
                f"Session {id} worked on a task, which is never changed.", f"See `tether diff {id}`."
            )
        if not (state.patch or (selection and selection.take)):
            raise TetherError(f"Session {id} changed no file.", "There is nothing to apply.")
        workspace = Workspace.open(workspace_folder(id))
        changes = patch = workspace.load(state.snapshot)
        if selection:
            changes = selection.of(workspace, patch, workspace.load(state.left_out_snapshot))
        if commit:
            check_can_commit(workspace.project)
        if state.commit:
            raise TetherError(
                f"The patch of session {id} is already committed.", f"See `git show {state.commit}`."
            )
        if changes == patch and apply.is_whole(workspace):
            if not commit:
                raise TetherError(
                    f"The patch of session {id} is already applied.", f"`tether undo {id}` takes it off."
                )
            await _to_the_end(_commit(journal, message))
            return tuple(patch)
        if changes == patch and not (state.passed or force):
            raise TetherError(
                f"The patch of session {id} never passed the gate.",
                f"Go on with `tether resume {id}`, or take it as it is with `tether apply {id} --force`.",
            )

        everything = {*changes, *(file.path for file in state.left_out)}
        allowed = state.unconfirmed if confirmed is None else everything if confirmed else ()
        if state.settings.branch:
            if changes != patch:
                raise TetherError(
                    f"Session {id} lands on a branch, which takes only the whole patch.",
                    f"Run `tether apply {id}`, then edit the branch with git.",
                )
            await land_on_branch(journal, workspace, patch, message, allowed)
            return tuple(patch)

        await _land(journal, workspace, changes, not force, allowed, message if commit else None)
        return tuple(changes)


async def shrink_session(id: str, snapshot: str, smaller: Changes, *, confirmed: bool = False) -> None:
    """Verify `smaller`, and make it the patch in place of `snapshot`. It lands only if that one had."""
    with closing(Journal(id)) as journal:
        if journal.state.commit or journal.state.snapshot != snapshot:
            raise TetherError(
                f"The patch of session {id} was changed or committed meanwhile.", "Nothing was dropped."
            )
        workspace = Workspace.open(workspace_folder(id))
        if apply.is_applied(workspace):
            await _land(journal, workspace, smaller, confirmed=smaller if confirmed else ())
            return
        with _saying_where_the_patch_is(id, is_part=True):
            landing = await asyncio.to_thread(apply.plan, workspace, smaller)
            result = await _run_gate(journal, workspace, landing, is_part=True)
        _record_selection(journal, workspace, smaller, result)


async def commit_session(id: str, message: str = "") -> str:
    """Commit an applied patch, with the uncommitted ones that it builds on. Gives the short hash."""
    with closing(Journal(id)) as journal:
        await _to_the_end(commit_patches(journal, message))
        return journal.state.commit


async def undo_session(id: str) -> tuple[str, ...]:
    changed: list[str] = []

    async def undo() -> None:
        changed.extend(await asyncio.to_thread(apply.undo, workspace))
        if not changed and apply.is_applied(workspace):
            raise NotLanded(
                "Your files hold none of this patch, so nothing was undone.",
                "If you stashed it or switched branch, bring it back and undo again.",
            )

        journal.emit(ev.PatchUndone())

    with closing(Journal(id)) as journal:
        workspace = Workspace.open(workspace_folder(id))
        applied = applied_forks(workspace.folder)
        if workspace.folder in applied[1:] and apply.is_present(Workspace.open(applied[0])):
            later = applied[0].parent.name
            raise NotLanded(f"Session {later} has replaced this patch.", f"Run `tether undo {later}` first.")
        try:
            async with landing_turn(journal):
                await _to_the_end(undo())
        except Conflict as conflict:
            raise NotLanded(conflict.cause, conflict.remedy) from conflict
        return tuple(changed)


async def _land(
    journal: Journal,
    workspace: Workspace,
    changes: Changes,
    gated: bool = True,
    confirmed: Collection[str] = (),
    commit: str | None = None,
) -> None:
    """Apply `changes`, once the gate has passed on the very files that the project will then hold."""
    state = journal.state
    is_part = changes != workspace.load(state.snapshot)

    async def write() -> None:
        replaced = [folder.parent.name for folder in applied_forks(workspace.folder)[:1]]
        with _saying_where_the_patch_is(state.id, is_part):
            await asyncio.to_thread(apply.land, workspace, landing)
        if is_part:
            _record_selection(journal, workspace, changes, result)
        if replaced and replaced != [state.id]:
            journal.emit(
                ev.Noted(f"This replaces the patch of session {replaced[0]}. Undo brings that back.")
            )
        journal.emit(ev.PatchApplied(landing.merged))
        if commit is not None:
            await _commit(journal, commit)

    async def plan_and_judge() -> tuple[apply.Landing, GateResult | None]:
        result: GateResult | None = None
        verified: Changes | None = None
        for _ in range(1 + _GATE_RUNS):
            landing = await asyncio.to_thread(apply.plan, workspace, changes)
            await asyncio.to_thread(check_doubts, journal, workspace, landing, confirmed)
            if not (gated and (is_part or landing.merged)) or landing.changes == verified:
                return landing, result
            result = await _run_gate(journal, workspace, landing, is_part)
            verified = landing.changes
        raise NotLanded("Your files changed again each time that the gate ran on them.")

    async with landing_turn(journal):
        with _saying_where_the_patch_is(state.id, is_part):
            landing, result = await plan_and_judge()
        if state.verdict is None:
            journal.emit(ev.ActivityChanged("applying"))
        await _to_the_end(write())


async def _run_gate(
    journal: Journal, workspace: Workspace, landing: apply.Landing, is_part: bool
) -> GateResult:
    """A part that is refused changes nothing, so its result is not logged as the session's."""
    state = journal.state
    if state.verdict is None:
        journal.emit(ev.ActivityChanged("gate", "on the patch merged with newer edits"))
    if not is_part:
        journal.emit(ev.GateStarted("merged"))
    result, problem = await verify(state, workspace, landing)
    if not is_part:
        journal.emit(ev.GateFinished("merged", result))
    if problem:
        start = "That part of the patch applies" if is_part else "The patch merges with newer edits"
        lost_its_tests = result.named("not_run") and not result.failing
        refusal = DoesNotFit if result.status == "red" and not lost_its_tests else NotLanded
        raise refusal(f"{start}, but {problem}.")
    return result


def _record_selection(
    journal: Journal, workspace: Workspace, changes: Changes, result: GateResult | None
) -> None:
    """The session's patch is now `changes`. The rest is left out, from where it can be taken again."""
    state = journal.state
    former = workspace.load(state.snapshot)
    known = {**former, **workspace.load(state.left_out_snapshot)}
    left = {path: file for path, file in known.items() if changes.get(path, False) != file}
    reasons: dict[str, LeftOutReason] = dict.fromkeys(left, "dropped")
    reasons |= {file.path: file.reason for file in state.left_out if file.path not in changes}
    with suppress(TetherError, OSError):  # The patch has landed, whether or not the disk takes more.
        journal.emit(describe_change(workspace, former, changes, since=changes))
        journal.emit(describe_left_out(workspace, left, reasons))
        save_patches_again(journal.state, workspace)
    if result:
        journal.emit(ev.GateStarted("merged"))
        journal.emit(ev.GateFinished("merged", result))


async def _commit(journal: Journal, message: str) -> None:
    try:
        await commit_patches(journal, message)
    except TetherError as error:
        raise NotLanded(f"The patch is applied, but not committed. {error.cause}", error.remedy) from error


async def _to_the_end(writing: Awaitable[None]) -> None:
    """Once the user's files begin to change, a signal is too late to change the result."""
    task = asyncio.ensure_future(writing)
    with suppress(asyncio.CancelledError):
        await uncancelled(task)
    task.result()


@contextmanager
def _saying_where_the_patch_is(id: str, is_part: bool) -> Iterator[None]:
    saved = f"The patch is in {session_folder(id) / FIX_PATCH}"
    try:
        yield
    except NeedsConfirmation:
        raise
    except (Conflict, NotLanded) as error:
        again = "Choose another part." if is_part else f"{saved}. To try again, `tether apply {id}`."
        if isinstance(error, Conflict) and not is_part:
            again += f" To have the worker mend it, `tether resume {id}`."
        refusal = DoesNotFit if isinstance(error, Conflict | DoesNotFit) else NotLanded
        raise refusal(error.cause, f"Your files were left as they are. {again}") from error
    except TetherError as error:
        raise TetherError(
            error.cause, f"{error.remedy} {saved}, and `tether apply {id}` puts it on."
        ) from error
