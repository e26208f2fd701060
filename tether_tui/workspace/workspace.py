"""A session's files: the originals, the model's copy, saved snapshots and the gate's throwaway trees."""

import os
import shutil
import stat
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex

from tether_tui.core.errors import EditError, TetherError
from tether_tui.core.files import Changes, File, LeftOutReason, Tree
from tether_tui.core.text import name_some
from tether_tui.workspace import limits, paths
from tether_tui.workspace.git import git_line
from tether_tui.workspace.layers import Layers
from tether_tui.workspace.listing import Listing, list_project
from tether_tui.workspace.mirror import Mirror
from tether_tui.workspace.nofollow import is_within, parents, read_file, remove, status_of
from tether_tui.workspace.originals import MANIFEST, Originals, link_or_copy
from tether_tui.workspace.receipts import add_fork
from tether_tui.workspace.repository import Repository
from tether_tui.workspace.revision import differences, list_revision
from tether_tui.workspace.snapshots import Snapshots
from tether_tui.workspace.writers import Writers

_COPY, _THROWAWAYS, _SNAPSHOTS = "copy", "throwaways", "snapshots"
_COPY_IS_WHOLE = "copy.whole"
_SCRATCH = "scratch-"


def check_project(project: Path) -> None:
    remedy = "Go to your project's folder first."
    if not os.path.isdir(project):
        raise TetherError(f"{project} is not a folder.", remedy)
    real, home = project.resolve(), Path.home().resolve()
    if home.is_relative_to(real) or real == Path("/tmp").resolve():
        what = "your home folder" if real == home else "a folder of the system"
        raise TetherError(f"{project} is {what}, not a project.", remedy)
    if not os.access(real, os.R_OK | os.X_OK):
        raise TetherError(f"{project} cannot be read.", "Check its permissions.")


class Workspace:
    """Every method may block on the disk."""

    def __init__(self, folder: Path, originals: Originals) -> None:
        self.folder = folder
        self.originals = originals
        self.project = originals.project
        self._snapshots = Snapshots(folder / _SNAPSHOTS)
        self._git = Repository(originals, folder / _THROWAWAYS / "git")
        self._mirror = Mirror(folder / _COPY, originals, self._git)
        self._lock = threading.RLock()
        self._idle: list[Mirror] = []
        self._unused: list[Mirror] = []
        self._unscanned: list[Mirror] = []
        """Trees as the tests left them."""
        self.writers = Writers.load(folder)
        self.layers = Layers(folder, originals)
        self.test_output: Changes = {}
        """What the last `changes` kept out of the patch, because running the tests makes those changes."""

    @classmethod
    def create(
        cls,
        project: Path,
        folder: Path,
        *,
        revision: str | None = None,
        overrides: Changes | None = None,
        environment: Path | None = None,
    ) -> "Workspace":
        """With `revision`, that is the originals, and the copy holds the working tree.

        `overrides` take the place of the project's files. `environment` lends its installed dependencies.
        """
        check_project(project)
        project = project.resolve()
        blobs = {} if revision is None else list_revision(project, revision)
        listing = list_project(project, tracked=blobs, skip=folder)
        if environment:
            listing.borrow_dependencies(environment.resolve())
        if revision:
            _check_readable(project, listing, blobs)
        with _disk_errors(folder):
            then, now = (overrides or {}, {}) if revision is None else differences(project, blobs, listing)
            folder = _emptied(folder)
            workspace = cls(folder, Originals.capture(project, listing, folder, then))
            if now:
                workspace.restore(now)
            return workspace

    @classmethod
    def open(cls, folder: Path) -> "Workspace":
        try:
            return cls(folder.resolve(), Originals.open(folder.resolve()))
        except (OSError, ValueError, TypeError) as error:
            raise TetherError(
                "This session has no copy of the project: it was never finished, or has been removed.",
                "Start a new session. `tether read` still shows what this one did.",
            ) from error

    def branch(self, folder: Path) -> "Workspace":
        """The same originals and snapshots, with a copy of its own that has no changes."""
        with _disk_errors(folder):
            folder = _emptied(folder)
            with suppress(FileNotFoundError):
                shutil.copytree(self._snapshots.folder, folder / _SNAPSHOTS, copy_function=link_or_copy)
            self.learn_test_output()
            self.writers.save(folder)
            add_fork(self.folder, folder)
            fork = Workspace(folder, self.originals.share(folder))
            fork.layers.add(*self.layers.all)
            return fork

    def scratch(self) -> "Workspace":
        """The same originals, for running the gate without touching this workspace. `discard` it after."""
        with _disk_errors(self.folder):
            scratch = Workspace(_emptied(self.folder / f"{_SCRATCH}{token_hex(4)}"), self.originals)
        scratch.layers = self.layers
        return scratch

    def discard(self) -> None:
        with suppress(OSError):
            remove(self.folder.parent, self.folder.name)

    @property
    def tree(self) -> Tree:
        """The model's copy. It is written when it is first needed."""
        with self._copy() as copy:
            return self.layers.shown_in(copy.tree, copy.known_changes)

    @property
    def tmp(self) -> Path:
        """What the worker's commands see as /tmp. It lasts for as long as the copy does."""
        folder = self.folder / _THROWAWAYS / "tmp"
        with _disk_errors(self.folder):
            folder.mkdir(parents=True, exist_ok=True)
        return folder

    def share_history(self) -> None:
        """From now on, the worker's git shows the project's commits."""
        self._git.history = git_line(self.project, "rev-parse", "--verify", "--quiet", "HEAD")

    def files(self) -> Sequence[str]:
        return self.originals.sources

    def original(self, path: str) -> File | None:
        return None if path in self.originals.carried else self.originals.read(path)

    def resolve(self, path: str) -> str:
        """A model's path, relative to the root. Raises EditError if it leaves the copy or is a secret."""
        with self._copy() as copy, _as_edit_error(path):
            return paths.resolve(copy.tree, path, self.originals.manifest.entries)

    def read(self, path: str) -> File | None:
        """None for a folder, too."""
        with self._copy() as copy, _as_edit_error(path):
            root = self.tree.lender(path) if self._is_borrowed(path) else copy.tree.root
            status = status_of(root, path)
            if status and status.st_size > limits.MAX_FILE_BYTES:
                raise EditError(f"{path} is larger than {limits.MAX_FILE_BYTES // limits.MB} MB.")
            return read_file(root, path)

    def write(self, path: str, file: File | None) -> None:
        """Raises EditError for a path that could never be part of the patch."""
        with self._copy() as copy, _as_edit_error(path):
            status = status_of(copy.tree.root, path)
            if not path or (status and stat.S_ISDIR(status.st_mode)):
                raise EditError(f"{path or '.'} is a folder. Name a file.")
            if file is not None and self._is_ignored(path) and not copy.has_changed(path):
                raise EditError(f"{path} is ignored or generated, so it cannot be part of the fix.")
            copy.put(path, file)
            if path not in self.writers.edited:
                self.writers.edited.add(path)
                self.writers.save(self.folder)

    def changes(self, *, busy: bool = False) -> Changes:
        """What the worker did to the copy. `busy` says that a command may still be running there."""
        with self._lock:
            if not self._has_copy():
                return {}
            self.learn_test_output()
            with _disk_errors(self.folder):
                found = self._mirror.changes(self.writers.tests, busy=busy)
            self.test_output = {p: file for p, file in found.items() if self.writers.is_test_output(p, file)}
            return {path: file for path, file in found.items() if path not in self.test_output}

    def learn_test_output(self) -> None:
        """What the tests write in the gate's trees, they also write when the worker runs them.

        Finding it means a look at every file, so it is put off: the first request should not wait for it.
        """
        with self._lock:
            while self._unscanned:
                mirror = self._unscanned.pop()
                with suppress(OSError):
                    written = mirror.written()
                    self._idle.append(mirror)
                    if any(written):
                        self.writers.learn(written)
                        self.writers.save(self.folder)

    @property
    def left_out(self) -> Mapping[str, LeftOutReason]:
        """What the last `changes` found and a patch cannot hold."""
        return self._mirror.left_out

    def restore(self, changes: Changes) -> None:
        """Make the copy hold the originals plus `changes`, and nothing else."""
        with self._lock, _disk_errors(self.folder):
            if self._has_copy():
                self._mirror.reset(changes)
            else:
                self._mirror.create(changes)
                (self.folder / _COPY_IS_WHOLE).touch()

    def save(self, changes: Changes) -> str:
        with _disk_errors(self.folder):
            return self._snapshots.save(changes)

    def load(self, snapshot: str) -> Changes:
        return self._snapshots.load(snapshot)

    def lay_ahead(self) -> None:
        """Write the baseline's tree now. Unlike `throwaway`, this is safe to abandon half way."""
        with _disk_errors(self.folder):
            self._unused.append(self._new_throwaway({}))

    @contextmanager
    def throwaway(self, changes: Changes) -> Iterator[Tree]:
        """The originals plus `changes`, with no trace of earlier runs. Several can be in use at once."""
        with _disk_errors(self.folder):
            mirror = self._take_throwaway(changes)
        try:
            yield self.layers.shown_in(mirror.tree, changes)
        except BaseException:
            self._idle.append(mirror)
            raise
        self._unscanned.append(mirror)

    def release(self) -> None:
        """Drop the copies. The originals and the snapshots stay, and a later use writes a new copy."""
        with self._lock, suppress(OSError):
            self._idle, self._unused, self._unscanned = [], [], []
            for name in (_COPY_IS_WHOLE, _COPY, _THROWAWAYS):
                remove(self.folder, name)

    def _take_throwaway(self, changes: Changes) -> Mirror:
        with self._lock:
            self.learn_test_output()
            if self._unused and not changes:
                return self._unused.pop()
            spares = self._idle or self._unused
            mirror = spares.pop() if spares else None
        if mirror is None:
            return self._new_throwaway(changes)
        mirror.reset(changes)
        return mirror

    def _new_throwaway(self, changes: Changes) -> Mirror:
        mirror = Mirror(self.folder / _THROWAWAYS / token_hex(4), self.originals, self._git)
        mirror.create(changes)
        return mirror

    def _has_copy(self) -> bool:
        return (self.folder / _COPY_IS_WHOLE).exists()

    @contextmanager
    def _copy(self) -> Iterator[Mirror]:
        with self._lock:
            if not self._has_copy():
                self.restore({})
            yield self._mirror

    def _is_borrowed(self, path: str) -> bool:
        return is_within(path, self.originals.borrowed)

    def _is_ignored(self, path: str) -> bool:
        originals = self.originals
        if path in originals:
            return path in originals.carried
        if path.endswith(".log"):  # Whoever writes one by hand means it, as a sample for a test.
            return self._is_borrowed(path) or originals.rules.ignores_within(path)
        new_folders = set(parents(path)) - originals.folders
        dropped = any(originals.rules.drops(folder, is_folder=True) for folder in new_folders)
        return dropped or self._is_borrowed(path) or originals.rules.drops(path, is_folder=False)


def reclaim(folder: Path) -> int:
    """Keep only what `diff`, `apply` and `undo` need of an idle session. Returns the bytes freed."""
    before = disk_use(folder)
    if not (folder / MANIFEST).exists():
        remove(folder.parent, folder.name)
        return before
    try:
        workspace = Workspace.open(folder)
    except TetherError:
        return 0  # Its snapshots may be the only copy of a patch, so a damaged workspace is left whole.
    workspace.release()
    with _disk_errors(folder):
        for scratch in folder.glob(f"{_SCRATCH}*"):  # Left by a process that was killed.
            remove(folder, scratch.name)
        workspace.originals.trim(Snapshots(folder / _SNAPSHOTS).paths())
    return max(0, before - disk_use(folder))


def disk_use(folder: Path) -> int:
    """Files that another session shares are counted in part."""
    statuses = (os.lstat(os.path.join(root, name)) for root, _, names in os.walk(folder) for name in names)
    return sum(status.st_blocks * 512 // status.st_nlink for status in statuses)


def _check_readable(project: Path, listing: Listing, tracked: Iterable[str]) -> None:
    """A change cannot be judged in a file that cannot be read, and in such a folder all looks deleted."""
    closed = set(listing.unreadable)
    paths = [p for p in listing.sources if not os.access(f"{project}/{p}", os.R_OK, follow_symlinks=False)]
    if paths := paths + [path for path in tracked if closed and is_within(path, closed)]:
        raise TetherError(f"Cannot read {name_some(paths)}.", "Correct the permissions.")


def _emptied(folder: Path) -> Path:
    folder = folder.resolve()
    remove(folder.parent, folder.name)
    folder.mkdir(mode=0o700, parents=True)
    return folder


@contextmanager
def _disk_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise TetherError(
            f"Cannot keep the private copy in {folder}: {error.strerror}.",
            "Free some space with `tether clean`, or move the state folder with TETHER_HOME.",
        ) from error


@contextmanager
def _as_edit_error(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise EditError(f"{path}: {error.strerror}.") from error
