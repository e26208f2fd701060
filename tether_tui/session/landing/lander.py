"""What follows a green verdict: the patch lands, or goes back to the worker."""

from contextlib import suppress

from tether_tui.core import events as ev
from tether_tui.core.errors import TetherError
from tether_tui.core.outcome import GREEN_REASONS, Verdict
from tether_tui.core.threads import abandonable
from tether_tui.patch import apply
from tether_tui.patch.merge import Conflict
from tether_tui.session.journal import Journal
from tether_tui.session.landing.branch import branch_at_end
from tether_tui.session.landing.land import DoesNotFit, land_at_end
from tether_tui.session.landing.mending import rebase
from tether_tui.session.landing.turns import MendingTurn
from tether_tui.session.store import workspace_folder
from tether_tui.workspace.receipts import applied_forks
from tether_tui.workspace.workspace import Workspace

MOST_ROUNDS = 5
"""Each round of mending follows a change to the project, so only a very busy one uses them up."""


class Lander:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._turn = MendingTurn(journal)
        self._rounds = 0

    async def land(self, workspace: Workspace, verdict: Verdict) -> Verdict | None:
        """The final verdict. None if the session is now on the project as it is, for its worker to mend."""
        if self._journal.state.settings.branch:
            return await branch_at_end(self._journal, workspace, verdict)

        try:
            return await land_at_end(self._journal, workspace, verdict)
        except DoesNotFit as problem:
            if self._rounds == MOST_ROUNDS or _replaces_a_fork(workspace):
                return Verdict("apply_conflict", problem.cause, problem.remedy)
            cause = problem.cause

        if await self._turn.take():
            return await self.land(workspace, verdict)

        self._rounds += 1
        await rebase(self._journal, workspace, cause)
        return None

    async def catch_up(self) -> None:
        """A resumed session whose green patch now conflicts with the project begins by mending that."""
        state = self._journal.state
        if state.job.task_id or state.settings.branch or not _had_passed(self._journal):
            return

        workspace = await abandonable(lambda: Workspace.open(workspace_folder(state.id)))
        if _replaces_a_fork(workspace):
            return
        if cause := await abandonable(lambda: conflict_of(workspace, state.snapshot)):
            await self._turn.take()
            await rebase(self._journal, workspace, cause)

    def close(self) -> None:
        self._turn.close()


def conflict_of(workspace: Workspace, snapshot: str) -> str:
    """How the patch overlaps the project as it is now. Empty if it does not, or if that cannot be told."""
    with suppress(TetherError):
        try:
            apply.plan(workspace, workspace.load(snapshot))
        except Conflict as conflict:
            return conflict.cause
    return ""


def _had_passed(journal: Journal) -> bool:
    endings = [event.verdict.reason for event in journal.events if isinstance(event, ev.SessionEnded)]
    return bool(endings) and endings[-1] in GREEN_REASONS


def _replaces_a_fork(workspace: Workspace) -> bool:
    """While a fork's patch is on the project, this one takes its place, and must not build on it."""
    return bool(applied_forks(workspace.folder))
