"""Frees the disk space that sessions use."""

import time
from contextlib import suppress
from dataclasses import dataclass

from tether_tui.core.errors import TetherError
from tether_tui.patch.apply import recover
from tether_tui.session import store
from tether_tui.session.index import list_sessions
from tether_tui.session.shared_runs import forget_shared_runs
from tether_tui.workers.hosted.loan import end_abandoned_loans
from tether_tui.workspace.bases import drop_bases
from tether_tui.workspace.workspace import Workspace, disk_use, reclaim

_DAY = 86_400
# A folder with no log may be a session that another process made a moment ago.
_GRACE_SECONDS = 3_600


@dataclass
class Cleaned:
    freed: int = 0
    """Bytes."""
    reclaimed: int = 0
    deleted: int = 0
    recent: int = 0
    running: int = 0


def clean(days: float, *, delete: bool) -> Cleaned:
    """Sessions idle for `days` lose their copy of the project, or with `delete`, everything."""
    recover()  # An apply that was killed is finished from its session's folder.
    end_abandoned_loans()
    cleaned = Cleaned()
    for id in store.session_ids():
        # A missing file here is another process, cleaning too.
        with suppress(FileNotFoundError):
            try:
                _clean_session(id, days, delete, cleaned)
            except store.SessionBusy:
                cleaned.running += 1
    forget_shared_runs(days * _DAY)
    list_sessions()  # This drops the deleted ones from the index.
    return cleaned


def _clean_session(id: str, days: float, delete: bool, cleaned: Cleaned) -> None:
    folder, log, workspace = store.session_folder(id), store.log_path(id), store.workspace_folder(id)
    begun = log.exists() and log.stat().st_size > 0
    idle = time.time() - (log if begun else folder).stat().st_mtime
    old = idle >= (days * _DAY if begun else _GRACE_SECONDS)
    if not (begun or old):
        return
    if old and (delete or not begun):
        size = disk_use(folder)
        store.delete_session(id)
        cleaned.deleted += begun
        cleaned.freed += size
        return
    with store.locked(id):
        size = disk_use(workspace)
        if old and workspace.exists():
            reclaim(workspace)
            drop_bases(workspace)
        else:
            with suppress(TetherError):  # It never had a workspace, or that is already reclaimed.
                Workspace.open(workspace).release()
        freed = max(size - disk_use(workspace), 0)
    cleaned.freed += freed
    cleaned.reclaimed += old and freed > 0
    cleaned.recent += not old
