"""Opens whatever can be read or replayed: a session, a log file, or another agent's trace."""

from pathlib import Path

from tether_tui.core.events import Event
from tether_tui.sessions import store
from tether_tui.sessions.log import read_log


def open_trace(id_or_file: str) -> list[Event]:
    path = Path(id_or_file)
    return read_log(path if path.is_file() else store.log_path(store.find_session(id_or_file)))
