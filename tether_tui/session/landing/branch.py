"""`--branch`: the patch lands as one commit on a new branch.

Such a session starts from a commit, and not from the working tree. So the files that the gate judges are
those of the new commit, whatever else the user has changed or does meanwhile.
"""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from tether_tui.core import events as ev
from tether_tui.core.errors import TetherError
from tether_tui.core.files import Changes
from tether_tui.core.outcome import Verdict
from tether_tui.core.state import State
from tether_tui.core.text import name_some
from tether_tui.core.threads import abandonable, to_the_end, uncancelled
from tether_tui.patch.apply import Landing
from tether_tui.patch.commit import commit_to_branch
from tether_tui.session.after import stored_state
from tether_tui.session.journal import Journal
from tether_tui.session.landing.commit_message import message_for
from tether_tui.session.landing.doubts import NeedsConfirmation, check_doubts
from tether_tui.workspace.git import git_line
from tether_tui.workspace.workspace import Workspace


async def start_from_commit(journal: Journal, folder: Path) -> Workspace:
    state = journal.state
    project = Path(state.job.project)
    stacked_on = _earlier_commit(state)
    commit = git_line(project, "rev-parse", "--verify", "--quiet", f"{stacked_on or 'HEAD'}^{{commit}}")
    if not commit:
        raise TetherError(f"Git has no commit {stacked_on or 'HEAD'} to start from.", "Start a new session.")

    workspace = await abandonable(lambda: Workspace.create(project, folder, revision=commit))
    uncommitted = sorted(await abandonable(workspace.changes))
    await to_the_end(lambda: workspace.restore({}))

    journal.emit(ev.BranchStarted(commit))
    if uncommitted and not stacked_on:
        text = f"The branch starts from HEAD, without your uncommitted changes to {name_some(uncommitted)}."
        journal.emit(ev.Noted(text, warning=True))
    return workspace


def _earlier_commit(state: State) -> str:
    """A session that goes on from one that landed on a branch builds on that branch, as it is now."""
    for id in filter(None, [state.follows, *reversed(state.settings.after)]):
        earlier = stored_state(id)
        if earlier and earlier.branch and earlier.job.project == state.job.project:
            tip = f"refs/heads/{earlier.branch}"
            return (
                git_line(Path(state.job.project), "rev-parse", "--verify", "--quiet", tip) or earlier.commit
            )
    return ""


async def branch_at_end(journal: Journal, workspace: Workspace, verdict: Verdict) -> Verdict:
    """Commit the patch of a session that has passed. Gives the final verdict."""
    try:
        await land_on_branch(journal, workspace, workspace.load(journal.state.snapshot))
    except NeedsConfirmation as waiting:
        return waiting.as_verdict(journal)
    except TetherError as error:
        remedy = f"{error.remedy} `tether resume {journal.id} --branch NAME` tries again."
        return Verdict("apply_conflict", error.cause, remedy)
    return verdict


async def land_on_branch(
    journal: Journal,
    workspace: Workspace,
    changes: Changes,
    message: str = "",
    confirmed: Collection[str] = (),
) -> None:
    state = journal.state
    branch = state.settings.branch
    assert branch

    patch = {path: (workspace.original(path), file) for path, file in changes.items()}
    landing = Landing(changes, merged=False, patch=patch, swaps=patch, undo={})
    await asyncio.to_thread(check_doubts, journal, workspace, landing, confirmed)

    text = message_for([state], message)
    committing = asyncio.ensure_future(
        asyncio.to_thread(commit_to_branch, workspace.project, state.base_commit, patch, branch, text)
    )

    # Once git has begun, a signal is too late to change the result.
    with suppress(asyncio.CancelledError):
        await uncancelled(committing)
    journal.emit(ev.PatchCommitted(committing.result(), branch))
