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
    """Everything but folders whose content is not known."""
    quiet: set[str] = field(default_factory=set)
    """Folders in which nothing has happened since the last scan."""
    present: set[str] = field(default_factory=set)
    """What was found in the other folders, folders apart."""
    folders: list[str] = field(default_factory=list)
    """Those that were entered."""


@dataclass(frozen=True)
class _Settled:
    """A folder whose files were all known. While its own stamp holds, it need not be listed again."""

    stamp: Stamp
    names: list[str]
    times: list[int]
    subfolders: list[str]


class Scanner:
    """No command may be running in the tree while it is scanned."""

    def __init__(self, root: Path, clock: Path) -> None:
        self._root = root
        self._clock = clock
        """A path outside the tree that is touched to read the file system's clock."""
        self._stamps: dict[str, Stamp] = {}
        self._offered: dict[str, Stamp] = {}
        self._settled: dict[str, _Settled] = {}

    def know(self, path: str, status: os.stat_result) -> None:
        """The caller knows this file's content. It counts from the next `commit`."""
        self._offered[path] = _stamp(status)

    def know_stamps(self, stamps: dict[str, Stamp]) -> None:
        self._offered.update(stamps)

    def forget(self, path: str) -> None:
        self._stamps.pop(path, None)

    def commit(self) -> None:
        """A file stamped in the clock's current tick could change again and keep its stamp."""
        now = self._now()
        self._stamps.update((path, stamp) for path, stamp in self._offered.items() if stamp[0] < now)
        self._offered.clear()

    def scan(self, enters: Callable[[str], bool]) -> Scan:
        scan, now = Scan(folders=[""]), self._now()
        allow(self._root, self._root.stat(), stat.S_IRWXU)
        root = os.open(self._root, FOLDER_FLAGS)
        try:
            for folder in scan.folders:
                status = os.lstat(folder or ".", dir_fd=root)
                if status.st_mode & stat.S_IRWXU != stat.S_IRWXU:
                    allow(self._root / folder, status, stat.S_IRWXU)
                # Each folder on the way has just been seen to be a real one.
                handle = os.open(folder or ".", FOLDER_FLAGS, dir_fd=root)
                try:
                    scan.folders += filter(enters, self._look(folder, handle, _stamp(status), now, scan))
                finally:
                    os.close(handle)
        finally:
            os.close(root)
        # What is known of a folder that has gone must not pass for news of it, should it come back.
        for folder in self._settled.keys() - set(scan.folders):
            del self._settled[folder]
        for path in scan.touched:
            self.forget(path)
        return scan

    def _look(self, folder: str, handle: int, stamp: Stamp, now: int, scan: Scan) -> list[str]:
        """Note a folder's files in `scan`, and return its subfolders."""
        settled = self._settled.pop(folder, None)
        if settled and settled.stamp == stamp:
            times = [os.lstat(name, dir_fd=handle).st_ctime_ns for name in settled.names]
            if times == settled.times:
                self._settled[folder] = settled
                scan.quiet.add(folder)
                return settled.subfolders
        prefix, touched_before = folder and f"{folder}/", len(scan.touched)
        settled = _Settled(stamp, [], [], [])
        with os.scandir(handle) as entries:
            for entry in entries:
                path = prefix + entry.name
                if entry.is_dir(follow_symlinks=False):
                    settled.subfolders.append(path)
                    continue
                status = entry.stat(follow_symlinks=False)
                scan.present.add(path)
                settled.names.append(entry.name)
                settled.times.append(status.st_ctime_ns)
                if self._stamps.get(path) != _stamp(status):
                    scan.touched[path] = status
        if len(scan.touched) == touched_before and stamp[0] < now:
            self._settled[folder] = settled
        return settled.subfolders

    def _now(self) -> int:
        os.utime(self._clock)
        return self._clock.stat().st_ctime_ns


def _stamp(status: os.stat_result) -> Stamp:
    return status.st_ctime_ns, status.st_ino


def allow(path: Path, status: os.stat_result, rights: int) -> None:
    """Give ourselves back any of `rights` that a command took away."""
    if status.st_mode & rights != rights and not stat.S_ISLNK(status.st_mode):
        path.chmod(stat.S_IMODE(status.st_mode) | rights)
