"""Reading a log again and again as it grows, each time only what is new."""

from pathlib import Path

from tether_tui.core.events import Event
from tether_tui.session.log import LogReader


class LogTail:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._reader = LogReader(str(path))
        self._offset = 0

    def read(self) -> list[Event]:
        """An unfinished line is left for the next time, as a resume may have cut it off by then."""
        with self._path.open("rb") as file:
            file.seek(self._offset)
            data = file.read()

        whole = data[: data.rfind(b"\n") + 1]
        events = self._reader.feed(whole)
        self._offset += len(whole)
        return events
