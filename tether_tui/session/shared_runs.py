"""Which runs of the gate a session may take over from other sessions."""

from tether_tui.config.folders import private_folder
from tether_tui.core.settings import Settings
from tether_tui.core.state import State
from tether_tui.judge.saved_runs import SavedRuns, remove_old_runs
from tether_tui.session.store import is_running
from tether_tui.workspace.workspace import Workspace

_FOLDER = "runs"


def saved_runs(state: State, workspace: Workspace, settings: Settings) -> SavedRuns | None:
    """Those of the session that it follows, and of any that still works.

    An older run is not trusted, since the user may have mended the environment in between. A task takes over
    nothing, so that an eval's times do not depend on its order.
    """
    if state.job.task_id:
        return None

    def trusts(owner: str) -> bool:
        if owner == state.id:
            return state.step > 0  # Before its first step, a session is resumed to try the gate again.
        return owner == state.follows or owner in settings.after or is_running(owner)

    return SavedRuns(private_folder(_FOLDER), workspace, settings, state.id, trusts)


def forget_shared_runs(older_than_seconds: float) -> None:
    remove_old_runs(private_folder(_FOLDER), older_than_seconds)
