"""Finding the files that commands touched, from change times alone, which no command can forge."""

import os
import stat
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from tether_tui.workspace.nofollow import FOLDER_FLAGS

Stamp = tuple[int, int]


@dataclass
class Scan:
    touched: dict[str, os.stat_result] = field(default_factory=dict)
    """The files whose content is not known."""
    unchanged: set[str] = field(default_factory=set)
    """Folders in which nothing has happened since the last scan."""
    present: set[str] = field(default_factory=set)
    """The files in the other folders."""
    folders: list[str] = field(default_factory=list)
    """Those that were entered."""


@dataclass(frozen=True)
class _KnownFolder:
    """A folder whose files were all known. While its own stamp is the same, it need not be listed again."""

    stamp: Stamp
    names: list[str]
    times: list[int]
    subfolders: list[str]


class Scanner:
    def __init__(self, root: Path, clock: Path) -> None:
        self.busy = False
        """A command may be running in the tree. Then nothing is written, and no new stamp is trusted."""
        self._root = root
        self._clock = clock
        """A path outside the tree that is touched to read the file system's clock."""
        self._stamps: dict[str, Stamp] = {}
        self.pending: dict[str, Stamp] = {}
        self._folders: dict[str, _KnownFolder] = {}

    def know(self, path: str, status: os.stat_result) -> None:
        """The caller knows this file's content. It counts from the next `commit`."""
        self.pending[path] = _stamp(status)

    def forget(self, path: str) -> None:
        self._stamps.pop(path, None)

    def forget_folders(self) -> None:
        """After a scan that was not used to the end, so that the next one reports deletions again."""
        self._folders.clear()

    def allow(self, path: str, status: os.stat_result, rights: int) -> None:
        """Give ourselves back any of `rights` that a command took away."""
        if status.st_mode & rights != rights and not (self.busy or stat.S_ISLNK(status.st_mode)):
            (self._root / path).chmod(stat.S_IMODE(status.st_mode) | rights)

    def commit(self) -> None:
        """A file stamped in the clock's current tick could change again and keep its stamp."""
        now = 0 if self.busy else self._now()
        self._stamps.update((path, stamp) for path, stamp in self.pending.items() if stamp[0] < now)
        self.pending.clear()

    def scan(self, enters: Callable[[str], bool]) -> Scan:
        scan, now = Scan(folders=[""]), self._now()
        self.allow("", self._root.stat(), stat.S_IRWXU)
        root = os.open(self._root, FOLDER_FLAGS)
        try:
            for folder in scan.folders:
                status = os.lstat(folder or ".", dir_fd=root)
                self.allow(folder, status, stat.S_IRWXU)
                # Each folder on the way has just been seen to be a real one.
                handle = os.open(folder or ".", FOLDER_FLAGS, dir_fd=root)
                try:
                    scan.folders += filter(
                        enters, self._scan_folder(folder, handle, _stamp(status), now, scan)
                    )
                finally:
                    os.close(handle)
        finally:
            os.close(root)
        # A folder that has gone may come back with other content.
        for folder in self._folders.keys() - set(scan.folders):
            del self._folders[folder]
        for path in scan.touched:
            self.forget(path)
        return scan

    def _scan_folder(self, folder: str, handle: int, stamp: Stamp, now: int, scan: Scan) -> list[str]:
        """Note a folder's files in `scan`, and return its subfolders."""
        known = self._folders.pop(folder, None)
        if known and known.stamp == stamp:
            times = [os.lstat(name, dir_fd=handle).st_ctime_ns for name in known.names]
            if times == known.times:
                self._folders[folder] = known
                scan.unchanged.add(folder)
                return known.subfolders
        prefix, touched_before = folder and f"{folder}/", len(scan.touched)
        known = _KnownFolder(stamp, [], [], [])
        with os.scandir(handle) as entries:
            for entry in entries:
                path = prefix + entry.name
                if entry.is_dir(follow_symlinks=False):
                    known.subfolders.append(path)
                    continue
                status = entry.stat(follow_symlinks=False)
                scan.present.add(path)
                known.names.append(entry.name)
                known.times.append(status.st_ctime_ns)
                if self._stamps.get(path) != _stamp(status):
                    scan.touched[path] = status
        if len(scan.touched) == touched_before and stamp[0] < now:
            self._folders[folder] = known
        return known.subfolders

    def _now(self) -> int:
        os.utime(self._clock)
        return self._clock.stat().st_ctime_ns


def _stamp(status: os.stat_result) -> Stamp:
    return status.st_ctime_ns, status.st_ino
