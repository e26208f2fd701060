"""Replacing several of the user's files, all or none.

A journal is written first, and renaming it commits. Until then the change can be rolled back: by this
process on an error, by a waiting shell the moment this process is killed, or by the next start of Tether
after a power cut.
"""

import errno
import fcntl
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex

import msgspec

from tether_tui.config.folders import private_folder, state_folder
from tether_tui.core.files import File
from tether_tui.core.watchdog import watchdog
from tether_tui.workspace.nofollow import create_at, open_folder, parents, read_file, remove_empty, status_of

_JOURNALS = "landing"
_OPEN, _COMMITTED = "open", "committed"


class Swap(msgspec.Struct, frozen=True):
    root: bytes
    name: bytes
    before: File | None
    after: File | None
    mode: int | None
    """The permissions that `before` had."""

    @classmethod
    def of(cls, root: Path, path: str, before: File | None, after: File | None) -> "Swap":
        status = status_of(root, path)
        mode = stat.S_IMODE(status.st_mode) if status and stat.S_ISREG(status.st_mode) else None
        return cls(os.fsencode(root), os.fsencode(path), before, after, mode)

    @property
    def place(self) -> tuple[Path, str]:
        return Path(os.fsdecode(self.root)), os.fsdecode(self.name)


class PendingSwaps(msgspec.Struct, frozen=True):
    token: str
    swaps: list[Swap]
    new_folders: list[tuple[bytes, bytes]]

    @property
    def staged(self) -> str:
        """The name under which a new file is written, beside the one that it replaces."""
        return f".{self.token}.tether-tmp"

    def backup(self, index: int) -> Path:
        return self.swaps[index].place[0] / f".{self.token}.{index}.tether-tmp"


class FileChanged(Exception):
    """A file is no longer what the swap expected."""

    def __init__(self, path: str) -> None:
        self.path = path


@contextmanager
def exclusively() -> Iterator[None]:
    """One transaction at a time for each state folder, and none on top of an unfinished one."""
    with (private_folder(_JOURNALS) / "lock").open("wb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        _finish()
        yield


@contextmanager
def between_transactions() -> Iterator[None]:
    """For reading a project whole, which must not see half of another session's patch."""
    recover()
    with (private_folder(_JOURNALS) / "lock").open("wb") as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)
        yield


def recover() -> None:
    if any((state_folder() / _JOURNALS / name).exists() for name in (_OPEN, _COMMITTED)):
        with exclusively():
            pass


def commit(swaps: list[Swap]) -> None:
    """Call this inside `exclusively`. Raises FileChanged or OSError with nothing changed."""
    # Deletions go first: a file may give way to a folder of the same name, or the reverse.
    swaps = sorted(swaps, key=lambda swap: swap.after is not None)
    journal = PendingSwaps(token_hex(6), swaps, missing_folders(swaps))
    folder = state_folder() / _JOURNALS
    with watchdog(
        sys.executable, "-P", "-m", __name__, env=os.environ | {"TETHER_HOME": str(state_folder())}
    ):
        try:
            _put(folder, _OPEN, File(msgspec.msgpack.encode(journal)), None, "staged")
            for index in range(len(swaps)):
                _swap(journal, index)
            (folder / _OPEN).rename(folder / _COMMITTED)
        finally:
            _finish()


def _swap(journal: PendingSwaps, index: int) -> None:
    swap = journal.swaps[index]
    root, path = swap.place
    if read_file(root, path) != swap.before:
        raise FileChanged(path)
    if swap.before is not None:
        # With a second name for the old file, rolling back needs no space on a disk that may be full.
        with suppress(OSError):
            os.link(root / path, journal.backup(index), follow_symlinks=False)
    try:
        _put(root, path, swap.after, _mode_after(swap), journal.staged)
    except OSError as error:
        if error.errno in (errno.ENOTDIR, errno.ELOOP, errno.ENOTEMPTY):
            raise FileChanged(path) from error
        raise


def _finish() -> None:
    """Roll back an open journal, and clear up after it or a committed one."""
    for name in (_OPEN, _COMMITTED):
        file = state_folder() / _JOURNALS / name
        if file.exists():
            journal = msgspec.msgpack.decode(file.read_bytes(), type=PendingSwaps)
            if name == _OPEN:
                _roll_back(journal)
            for index in range(len(journal.swaps)):
                journal.backup(index).unlink(missing_ok=True)
            file.unlink()


def _roll_back(journal: PendingSwaps) -> None:
    """A file that someone has edited since is left as they made it."""
    for root, path in (swap.place for swap in journal.swaps):
        with suppress(OSError), open_folder(root, path.rpartition("/")[0]) as folder:
            os.unlink(journal.staged, dir_fd=folder)
    for index, swap in reversed(list(enumerate(journal.swaps))):
        root, path = swap.place
        if root.is_dir() and read_file(root, path) == swap.after:
            try:
                os.rename(journal.backup(index), root / path)
            except OSError:
                _put(root, path, swap.before, swap.mode, journal.staged)
    for top, name in sorted(journal.new_folders, reverse=True):
        remove_empty(Path(os.fsdecode(top)), [os.fsdecode(name)])


def _put(root: Path, path: str, file: File | None, mode: int | None, staged: str) -> None:
    """Readers see the old file or the new, and the new one is on the disk when this returns."""
    outer, _, name = path.rpartition("/")
    former = status_of(root, path)
    with open_folder(root, outer, create=file is not None) as folder:
        if file is None:
            os.unlink(name, dir_fd=folder)
        else:
            with suppress(FileNotFoundError):
                os.unlink(staged, dir_fd=folder)
            create_at(folder, staged, file, durable=True)
            if file.kind != "symlink":
                _copy_permissions(folder, staged, former, mode)
            if former and stat.S_ISDIR(former.st_mode):
                for inner, _, _ in os.walk(root / path, topdown=False):
                    os.rmdir(inner)  # This raises if any file is left in the folder.
            os.rename(staged, name, src_dir_fd=folder, dst_dir_fd=folder)
        with suppress(OSError):
            os.fsync(folder)


def _copy_permissions(folder: int, name: str, former: os.stat_result | None, mode: int | None) -> None:
    """The owner and the permissions stay, also when root applies a patch to someone's project."""
    owner = former or os.fstat(folder)
    if former or os.getuid() == 0:
        with suppress(PermissionError):
            os.chown(name, owner.st_uid, owner.st_gid, dir_fd=folder)
    if mode is not None:
        os.chmod(name, mode, dir_fd=folder)
    if former and int(former.st_mtime) == int((status := os.stat(name, dir_fd=folder)).st_mtime):
        # Python would trust the old .pyc if the size were the same too.
        os.utime(name, (status.st_atime, status.st_mtime + 1), dir_fd=folder)


def _mode_after(swap: Swap) -> int | None:
    if swap.mode is None or swap.before is None or swap.after is None or swap.before.kind == swap.after.kind:
        return swap.mode
    return swap.mode | (swap.mode & 0o444) >> 2 if swap.after.kind == "executable" else swap.mode & ~0o111


def missing_folders(swaps: list[Swap]) -> list[tuple[bytes, bytes]]:
    places = {(swap.place[0], folder) for swap in swaps if swap.after for folder in parents(swap.place[1])}
    return [(os.fsencode(root), os.fsencode(path)) for root, path in places if not status_of(root, path)]


if __name__ == "__main__":
    recover()
