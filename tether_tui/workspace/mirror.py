"""A folder that holds the originals plus some changes, and can tell quickly what commands did to it."""

import os
import stat
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from tether_tui.core.files import Changes, File, LeftOutReason, Tree
from tether_tui.workspace import limits
from tether_tui.workspace.admission import admitted
from tether_tui.workspace.ignore import is_installed, is_noise, is_secret
from tether_tui.workspace.nofollow import (
    create_at,
    emptied_by,
    open_folder,
    parents,
    read_at,
    remove,
    remove_empty,
    status_of,
)
from tether_tui.workspace.originals import Originals, by_folder
from tether_tui.workspace.repository import Repository
from tether_tui.workspace.scanner import Scanner
from tether_tui.workspace.source import text_of
from tether_tui.workspace.writers import Written

BULK = 1000
"""The number of files from which a child process is worth its start."""
_MAX_FOLDER_LENGTH = 400


@dataclass
class _Extras:
    """What a scan found beyond the originals and the known changes."""

    files: dict[str, os.stat_result] = field(default_factory=dict)
    folders: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    left_out: dict[str, LeftOutReason] = field(default_factory=dict)
    """Those of the ignored paths that someone may have meant, unlike a cache."""
    missing_folders: frozenset[str] = frozenset()


def _is_empty(place: Path) -> bool:
    return not (any(place.iterdir()) if place.is_dir() else place.stat().st_size)


class Mirror:
    def __init__(self, folder: Path, originals: Originals, git: Repository) -> None:
        manifest = originals.manifest
        repository = Path(manifest.repository) if manifest.repository else None
        # Some code cares what its folder is called, and what lies beside it in a monorepo.
        root = folder / originals.project.relative_to((repository or originals.project).parent)
        self.tree = Tree(
            root,
            Path(manifest.environment or manifest.project),
            tuple(manifest.borrowed),
            repository,
            git.prepare,
            private=originals.private,
        )
        self.left_out: dict[str, LeftOutReason] = {}
        """What the last `changes` found and a patch cannot hold."""
        self._folder = folder
        self._root = root
        self._originals = originals
        self._changed: dict[str, File | None] = {}
        """How the folder differed from the originals when it was last scanned or reset."""
        self._scanner = Scanner(root, folder)
        self._private = frozenset(manifest.private)
        self._too_many: set[str] = set()
        self._laid_at: dict[str, int] = {}
        """When each changed file was written here."""
        self._last_scan: _Extras | None = None

    @property
    def known_changes(self) -> Changes:
        """As of the last scan, reset or write."""
        return self._changed

    def create(self, changes: Changes) -> None:
        remove(self._folder.parent, self._folder.name)
        self._root.mkdir(parents=True)
        self._link_siblings()
        entries = self._originals.manifest.entries
        written = self._originals.unpack_into(self._root) if len(entries) >= BULK else {}
        self._changed = dict.fromkeys(path for path in entries if path not in written)
        self._scanner = Scanner(self._root, self._folder)
        self._scanner.pending = {path: stamp for path, stamp in written.items() if path not in changes}
        self._fill(changes, self._originals.manifest.folders)

    def changes(self, test_output: Collection[str] = (), *, busy: bool = False) -> Changes:
        """`test_output` is counted apart, so that its size cannot push other new files over the limit."""
        self._scanner.busy = busy
        try:
            extras = self._scan()
            changes = self._read_changes(extras, test_output)
            if self._admit(extras, changes, test_output):
                return self._read_changes(self._scan(), test_output)
            return changes
        except OSError:
            self._scanner.forget_folders()
            raise
        finally:
            self._scanner.busy = False

    def written(self) -> Written:
        """What commands did since the last `reset`. Nothing may run here until the next one."""
        before = dict(self._changed)
        self._last_scan = self._scan()
        after = self._read_changes(self._last_scan, ())

        versions = {path: after[path] for path in after.keys() - before.keys()}
        touched = {path for path, file in before.items() if path not in after or after[path] != file}
        touched.update(path for path in before if self._was_rewritten(path))
        formatted = {path for path, file in versions.items() if self._is_reformatted(path, file)}
        return Written(versions, set(self.left_out), touched, formatted)

    def _is_reformatted(self, path: str, file: File | None) -> bool:
        words = text_of(self._originals.read(path)).split()
        return bool(words) and words == text_of(file).split()

    def _was_rewritten(self, path: str) -> bool:
        """Even with the same content."""
        status = status_of(self._root, path)
        return status is not None and status.st_mtime_ns != self._laid_at.get(path)

    def _read_changes(self, extras: _Extras, apart: Collection[str]) -> Changes:
        late = {path: status for path, status in extras.files.items() if path in self._too_many}
        fresh = {path: status for path, status in extras.files.items() if path not in self._too_many}
        output = {path: status for path, status in fresh.items() if path in apart}
        others = {path: status for path, status in fresh.items() if path not in apart}
        for files in (output, others, late):
            if self._fits(files):
                self._too_many.difference_update(files)
                self._read(files)
            else:
                self._too_many.update(files)
        self._scanner.commit()

        self.left_out = dict.fromkeys(self._changed.keys() & self._originals.carried, "ignored")
        self.left_out |= extras.left_out
        self.left_out |= dict.fromkeys(self._too_many.intersection(extras.files), "too_large")

        # An original that has outgrown the limit stays as it was. It must not look deleted.
        return {path: self._changed[path] for path in sorted(self._changed.keys() - self.left_out.keys())}

    def _fits(self, files: dict[str, os.stat_result]) -> bool:
        """Deleted files make room, so that a folder of any size can be moved."""
        entries = self._originals.manifest.entries
        freed = [entries[path][1] for path, file in self._changed.items() if file is None]
        size = sum(status.st_size for status in files.values())
        return len(files) - len(freed) <= limits.MAX_NEW_FILES and size - sum(freed) <= limits.MAX_NEW_BYTES

    def _admit(self, extras: _Extras, changes: Changes, test_output: Collection[str]) -> bool:
        """Take in the ignored files that are a part of the change. False if there are none."""
        ignored = {path for path, reason in extras.left_out.items() if reason == "ignored"}
        if not ignored:
            return False

        paths = admitted(self._root, ignored, changes, self._originals, self._private.union(test_output))
        self._read({path: status for path in sorted(paths) if (status := status_of(self._root, path))})
        return bool(paths)

    def reset(self, changes: Changes) -> None:
        """Make the folder hold the originals plus `changes`, and nothing else."""
        extras, self._last_scan = self._last_scan or self._scan(), None
        needed = {folder for path, file in changes.items() if file for folder in parents(path)}
        for path in (*extras.files, *extras.ignored, *(set(extras.folders) - needed)):
            remove(self._root, path)
        self._too_many.clear()
        self._fill(changes, extras.missing_folders)

    def has_changed(self, path: str) -> bool:
        """Whether it is in the patch, as an ignored file is once it has been admitted."""
        return path in self._changed and path not in self._originals.carried

    def put(self, path: str, file: File | None) -> None:
        remove(self._root, path)
        self._scanner.forget(path)
        if file is not None:
            folder, _, name = path.rpartition("/")
            with open_folder(self._root, folder, create=True) as handle:
                create_at(handle, name, file)
        self._note(path, file)

    def _fill(self, changes: Changes, folders: Iterable[str]) -> None:
        """Changed files are always written afresh: build tools go by their times."""
        changes = {path: file for path, file in changes.items() if not self._displaces(path, changes)}
        wanted = dict.fromkeys((*self._changed, *changes))
        for path in wanted:
            if self._changed.get(path, True) is not None:
                remove(self._root, path)
            self._scanner.forget(path)
        for folder in folders:
            with suppress(OSError), open_folder(self._root, folder, create=True):
                pass
        self._changed = {}
        self._write((path for path in wanted if path not in changes), {})
        for path, file in changes.items():
            if file is not None:
                remove(self._root, path)
        self._write((path for path, file in changes.items() if file is not None), changes)
        self._laid_at = {}
        for path, file in changes.items():
            self._note(path, file)
            if file and (status := status_of(self._root, path)):
                self._laid_at[path] = status.st_mtime_ns
        # An empty folder can still be imported, so a deleted package must leave none.
        remove_empty(self._root, emptied_by(changes))
        self._scanner.commit()

    def _displaces(self, path: str, changes: Changes) -> bool:
        """Whether a new file would take the place of originals that stay, as a symlink for `tests` might."""
        originals = self._originals
        if changes[path] is None or path in originals:
            return False
        inside = (source for source in originals.sources if source.startswith(f"{path}/"))
        replaced = (*parents(path), *(inside if path in originals.folders else ()))
        return any(other in originals and other not in changes for other in replaced)

    def _write(self, paths: Iterable[str], changes: Changes) -> None:
        for folder, run in by_folder(path for path in paths if path in changes or path in self._originals):
            with open_folder(self._root, folder, create=True) as handle:
                for path in run:
                    if file := changes.get(path) or self._originals.read(path):
                        name = path.rpartition("/")[2]
                        create_at(handle, name, file)
                        if path in self._originals.carried:
                            # An object file may be out of date, so it must look older than its source.
                            os.utime(name, (1e9, 1e9), dir_fd=handle, follow_symlinks=False)
                        self._scanner.know(path, os.lstat(name, dir_fd=handle))

    def _scan(self) -> _Extras:
        """Bring what is known of the written files up to date, and list everything else."""
        extras, originals = _Extras(), self._originals
        holding = {folder for path in self._changed for folder in parents(path)}
        self._root.mkdir(parents=True, exist_ok=True)
        scan = self._scanner.scan(lambda p: p in originals.folders or self._enters(p, p in holding, extras))
        extras.missing_folders = originals.folders.difference(scan.folders)
        touched: dict[str, os.stat_result] = {}
        for path, status in scan.touched.items():
            self._sort_file(path, status, touched, extras)
        changed_folders = originals.paths_in.keys() - scan.unchanged
        expected = {path for folder in changed_folders for path in originals.paths_in[folder]}
        expected.update(path for path in self._changed if path.rpartition("/")[0] not in scan.unchanged)
        for path in expected - scan.present.difference(extras.ignored):
            self._scanner.forget(path)
            self._note(path, None)
        self._read(touched)
        self._scanner.commit()
        return extras

    def _sort_file(
        self, path: str, status: os.stat_result, touched: dict[str, os.stat_result], extras: _Extras
    ) -> None:
        usable = stat.S_ISLNK(status.st_mode) or stat.S_ISREG(status.st_mode)
        is_lent = path in self._originals.borrowed or path in self._private
        if is_lent and (stat.S_ISLNK(status.st_mode) or not status.st_size):
            return
        is_known = path in self._originals or path in self._changed
        is_ignored = not is_known and self._originals.rules.drops(path, is_folder=False)
        is_too_large = status.st_size > limits.MAX_FILE_BYTES or path in self._originals.borrowed
        if not usable:
            extras.ignored.append(path)
        elif is_ignored:
            self._ignore(path, extras)
        elif is_too_large or (not is_known and self._is_moved_stand_in(path, status)):
            extras.ignored.append(path)
            extras.left_out[path] = "too_large"
        elif is_known:
            touched[path] = status
        else:
            extras.files[path] = status

    def _enters(self, path: str, holds_changes: bool, extras: _Extras) -> bool:
        """For a folder that the project does not have."""
        if holds_changes or not self._is_ignored(path):
            extras.folders.append(path)
            return True
        self._ignore(path, extras)
        return False

    def _ignore(self, path: str, extras: _Extras) -> None:
        extras.ignored.append(path)
        name = path.rpartition("/")[2]
        if not name.isprintable() or len(os.fsencode(path)) > _MAX_FOLDER_LENGTH:
            extras.left_out[ascii(path)[1:-1]] = "bad_name"
        elif not (is_noise(name) or path in self._originals.borrowed or self._is_blank(path)):
            extras.left_out[path] = "ignored"

    def _is_blank(self, path: str) -> bool:
        """A place where the sandbox mounts something, or a virtualenv or build cache under any name."""
        place = self._root / path
        return not place.is_symlink() and (is_installed(place) or _is_empty(place))

    def _is_moved_stand_in(self, path: str, status: os.stat_result) -> bool:
        """A borrowed file is only a link in the copy, so moving that would not move the file."""
        if not stat.S_ISLNK(status.st_mode):
            return False

        target = Path(os.readlink(self._root / path))
        names = (borrowed.rpartition("/")[2] for borrowed in self._originals.borrowed)
        return target.is_absolute() and target.name in names

    def _is_ignored(self, folder: str) -> bool:
        if folder in self._originals.borrowed or len(os.fsencode(folder)) > _MAX_FOLDER_LENGTH:
            return True
        self._scanner.allow(folder, (self._root / folder).lstat(), stat.S_IRWXU)
        return is_installed(self._root / folder) or self._originals.rules.drops(folder, is_folder=True)

    def _read(self, files: dict[str, os.stat_result]) -> None:
        for folder, paths in by_folder(files):
            with open_folder(self._root, folder) as handle:
                for path in paths:
                    status = files[path]
                    self._scanner.allow(path, status, stat.S_IRUSR | stat.S_IWUSR)
                    self._note(path, read_at(handle, path.rpartition("/")[2], status))
                    self._scanner.know(path, status)

    def _note(self, path: str, file: File | None) -> None:
        if self._originals.holds(path, file):
            self._changed.pop(path, None)
        else:
            self._changed[path] = file

    def _link_siblings(self) -> None:
        """Where there are no mounts, these let `../shared` reach the rest of a monorepo."""
        original, copy = self.tree.project, self._root
        while self.tree.repository and original != self.tree.repository:
            for sibling in original.parent.iterdir():
                if sibling != original and not (is_secret(sibling.name) or sibling in self.tree.private):
                    (copy.parent / sibling.name).symlink_to(sibling)
            original, copy = original.parent, copy.parent
