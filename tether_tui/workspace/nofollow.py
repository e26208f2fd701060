"""Reading and writing under a root without ever following a symlink, wherever one was planted."""

import errno
import os
import stat
from collections.abc import Iterable, Iterator, Set
from contextlib import contextmanager, suppress
from pathlib import Path

from tether_tui.core.files import Changes, File

FOLDER_FLAGS = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
# Without O_NONBLOCK, opening a named pipe would wait for ever.
_READ_FLAGS = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
_CREATE_FLAGS = os.O_WRONLY | os.O_CREAT | os.O_EXCL
_ABSENT = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.ENAMETOOLONG)


@contextmanager
def open_folder(root: Path, folder: str, *, create: bool = False) -> Iterator[int]:
    """A descriptor of `folder`, reached one real folder at a time."""
    handle = os.open(root, os.O_RDONLY | os.O_DIRECTORY)
    try:
        for name in filter(None, folder.split("/")):
            if name == "..":
                raise OSError(errno.EINVAL, "The path leaves the project", folder)
            if create:
                with suppress(FileExistsError):
                    os.mkdir(name, dir_fd=handle)
            inner = os.open(name, FOLDER_FLAGS, dir_fd=handle)
            os.close(handle)
            handle = inner
        yield handle
    finally:
        os.close(handle)


def status_of(root: Path, path: str) -> os.stat_result | None:
    folder, _, name = path.rpartition("/")
    try:
        with open_folder(root, folder) as handle:
            return os.lstat(name, dir_fd=handle)
    except OSError as error:
        if error.errno in _ABSENT:
            return None
        raise


def read_file(root: Path, path: str) -> File | None:
    """None unless a regular file or a symlink is there."""
    status = status_of(root, path)
    if status is None:
        return None
    folder, _, name = path.rpartition("/")
    with open_folder(root, folder) as handle:
        return read_at(handle, name, status)


def read_at(folder: int, name: str, status: os.stat_result) -> File | None:
    if stat.S_ISLNK(status.st_mode):
        return File(os.fsencode(os.readlink(name, dir_fd=folder)), "symlink")
    if not stat.S_ISREG(status.st_mode):
        return None
    handle = os.open(name, _READ_FLAGS, dir_fd=folder)
    try:
        data = os.read(handle, status.st_size + 1)
        while len(data) != status.st_size and (more := os.read(handle, 1 << 20)):
            data += more
    finally:
        os.close(handle)
    return File(data, "executable" if status.st_mode & stat.S_IXUSR else "file")


def create_at(folder: int, name: str, file: File, *, durable: bool = False) -> None:
    """Make a new file. Nothing may have that name yet."""
    if file.kind == "symlink":
        os.symlink(os.fsdecode(file.data), name, dir_fd=folder)
        return
    handle = os.open(name, _CREATE_FLAGS, 0o777 if file.kind == "executable" else 0o666, dir_fd=folder)
    try:
        written = 0
        while written < len(file.data):
            written += os.write(handle, memoryview(file.data)[written:])
        if durable:
            os.fsync(handle)
    finally:
        os.close(handle)


def remove(root: Path, path: str) -> None:
    """Remove whatever is there, with all that it holds."""
    status = status_of(root, path)
    if status is None:
        return
    folder, _, name = path.rpartition("/")
    with open_folder(root, folder) as handle:
        if stat.S_ISDIR(status.st_mode):
            _remove_folder(handle, name)
        else:
            os.unlink(name, dir_fd=handle)


def remove_empty(root: Path, folders: Iterable[str]) -> None:
    for path in sorted(folders, reverse=True):
        outer, _, name = path.rpartition("/")
        with suppress(OSError), open_folder(root, outer) as handle:
            os.rmdir(name, dir_fd=handle)


def emptied_by(changes: Changes) -> set[str]:
    """The folders that these changes may leave empty."""
    return {folder for path, file in changes.items() if file is None for folder in parents(path)}


def _remove_folder(parent: int, name: str) -> None:
    """Unlike `shutil.rmtree`, this copes with any depth, and with folders that a command made read-only."""
    trail = [name]
    handle = _enter(parent, name)
    try:
        while trail:
            if inner := _remove_files(handle):
                trail.append(inner)
                following = _enter(handle, inner)
            else:
                following = os.open("..", FOLDER_FLAGS, dir_fd=handle)
            os.close(handle)
            handle = following
            if not inner:
                os.rmdir(trail.pop(), dir_fd=handle)
    finally:
        os.close(handle)


def _enter(parent: int, name: str) -> int:
    with suppress(PermissionError):
        os.chmod(name, stat.S_IRWXU, dir_fd=parent)
    return os.open(name, FOLDER_FLAGS, dir_fd=parent)


def _remove_files(folder: int) -> str:
    """Unlink files until a subfolder turns up, and return its name."""
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                return entry.name
            os.unlink(entry.name, dir_fd=folder)
    return ""


def is_within(path: str, places: Set[str]) -> bool:
    return path in places or not places.isdisjoint(parents(path))


def parents(path: str) -> Iterator[str]:
    """The folders that hold `path`, innermost first, without the root."""
    while path := path.rpartition("/")[0]:
        yield path
