"""What a follow-up takes over from the session before it: the conversation, and a patch that never landed."""

import asyncio
import shutil
from collections.abc import Sequence

from tether_tui.core import events as ev
from tether_tui.core.errors import TetherError
from tether_tui.core.files import Changes
from tether_tui.core.history import History
from tether_tui.core.state import fold_all
from tether_tui.core.text import clip, name_some, one_line
from tether_tui.patch import apply
from tether_tui.patch.merge import Conflict
from tether_tui.patch.rebase import carry_over
from tether_tui.session.log import read_log
from tether_tui.session.store import log_path, session_folder, workspace_folder
from tether_tui.workers.work_area import WorkArea
from tether_tui.workspace.workspace import Workspace

RECAP_CHARACTERS = 1200


def hand_over(events: Sequence[ev.Event], id: str) -> ev.FollowUpStarted:
    """Give the new session `id` the conversation of the one that `events` record."""
    state = fold_all(events)
    agent_home = session_folder(state.id) / "agent"
    if agent_home.is_dir():
        shutil.copytree(agent_home, session_folder(id) / "agent", symlinks=True)
    history = History(events)
    # The direct strategy has no conversation, and a hidden test must not be passed on with a writer's.
    turns = history.turns if any(tool.name == "done" for tool in history.tools) else ()
    fate = "The user took that change back" if _was_undone(events) and not state.applied else "That changed"
    files = name_some(list(state.patch), 6) or "nothing"
    done = f"Earlier request: {one_line(state.job.goal, 300)}\n{fate}: {files}."
    return ev.FollowUpStarted(
        state.id, clip(f"{state.recap}\n{done}".strip(), RECAP_CHARACTERS), tuple(turns)
    )


async def carry_patch_over(area: WorkArea, earlier: str) -> None:
    """Begin with the earlier session's patch, unless it is in the project or the user took it off."""
    try:
        events = read_log(log_path(earlier))
        state = fold_all(events)
        if state.landed or _was_undone(events) or not state.patch:
            return
        workspace = Workspace.open(workspace_folder(earlier))
        changes = await asyncio.to_thread(_carried, workspace, workspace.load(state.snapshot), area)
    except TetherError as error:
        area.log.emit(
            ev.Noted(f"Going on without the patch of session {earlier}. {error.cause}", warning=True)
        )
        return
    await area.put(changes)


def _carried(earlier: Workspace, patch: Changes, area: WorkArea) -> Changes:
    if not area.log.state.settings.branch:
        return {path: after for path, (_, after) in apply.plan(earlier, patch).swaps.items()}

    # A branch starts from a commit, so the working tree has no say.
    carried = carry_over(patch, earlier, area.workspace)
    if carried.rejected:
        raise Conflict([diff.path for diff in carried.rejected])
    return carried.changes


def _was_undone(events: Sequence[ev.Event]) -> bool:
    return any(isinstance(event, ev.PatchUndone) for event in events)
