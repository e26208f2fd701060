"""A folder that holds the originals plus some changes, and can tell quickly what commands did to it."""

import os
import stat
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from tether_tui.core.files import Changes, File, Tree
from tether_tui.workspace import limits
from tether_tui.workspace.ignore import is_installed, is_secret
from tether_tui.workspace.nofollow import (
    create_at,
    emptied_by,
    open_folder,
    parents,
    read_at,
    remove,
    remove_empty,
)
from tether_tui.workspace.originals import Originals, by_folder
from tether_tui.workspace.repository import Repository
from tether_tui.workspace.scanner import Scanner

BULK = 1000
"""The number of files from which a child process is worth its start."""
_MAX_FOLDER_LENGTH = 400


@dataclass
class _Extras:
    """What a scan found beyond the originals and the known changes."""

    files: dict[str, os.stat_result] = field(default_factory=dict)
    folders: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    oversized: set[str] = field(default_factory=set)
    """The ignored files that would be part of the patch, but for their size."""
    missing_folders: frozenset[str] = frozenset()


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
        )
        self.left_out: tuple[str, ...] = ()
        """What the last `changes` kept out of the patch for its size or its number."""
        self._folder = folder
        self._root = root
        self._originals = originals
        self._changed: dict[str, File | None] = {}
        """How the folder differed from the originals when it was last scanned or reset."""
        self._scanner = Scanner(root, folder)
        self._too_many: set[str] = set()
        self._last_scan: _Extras | None = None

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
            return self._read_changes(self._scan(), test_output)
        except OSError:
            self._scanner.forget_folders()
            raise
        finally:
            self._scanner.busy = False

    def written(self) -> tuple[Changes, set[str]]:
        """What commands did since the last `reset`. Nothing may run here until the next one.

        Gives the new content of files that were as in the originals, and the other paths that changed.
        """
        before, self._last_scan = dict(self._changed), self._scan()
        after = self._read_changes(self._last_scan, ())
        others = {path for path, file in before.items() if path not in after or after[path] != file}
        return {path: after[path] for path in after.keys() - before.keys()}, others.union(self.left_out)

    def _read_changes(self, extras: _Extras, apart: Collection[str]) -> Changes:
        found = {path: status for path, status in extras.files.items() if path not in self._too_many}
        for new in ({p: s for p, s in found.items() if (p in apart) == side} for side in (True, False)):
            size = sum(status.st_size for status in new.values())
            if len(new) > limits.MAX_NEW_FILES or size > limits.MAX_NEW_BYTES:
                self._too_many.update(new)
            else:
                self._read(new)
        self._scanner.commit()
        self.left_out = tuple(sorted(extras.oversized | self._too_many.intersection(extras.files)))
        # An original that has outgrown the limit stays as it was. It must not look deleted.
        paths = self._changed.keys() - self._originals.carried - extras.oversized
        return {path: self._changed[path] for path in sorted(paths)}

    def reset(self, changes: Changes) -> None:
        """Make the folder hold the originals plus `changes`, and nothing else."""
        extras, self._last_scan = self._last_scan or self._scan(), None
        needed = {folder for path, file in changes.items() if file for folder in parents(path)}
        for path in (*extras.files, *extras.ignored, *(set(extras.folders) - needed)):
            remove(self._root, path)
        self._too_many.clear()
        self._fill(changes, extras.missing_folders)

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
        for path, file in changes.items():
            self._note(path, file)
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
        if path in self._originals.borrowed and (stat.S_ISLNK(status.st_mode) or not status.st_size):
            return
        is_known = path in self._originals or path in self._changed
        is_ignored = not is_known and self._originals.rules.drops(path, is_folder=False)
        if not usable or is_ignored or path in self._originals.borrowed:
            extras.ignored.append(path)
        elif status.st_size > limits.MAX_FILE_BYTES:
            extras.ignored.append(path)
            extras.oversized.add(path)
        elif is_known:
            touched[path] = status
        else:
            extras.files[path] = status

    def _enters(self, path: str, holds_changes: bool, extras: _Extras) -> bool:
        """For a folder that the project does not have."""
        if holds_changes or not self._is_ignored(path):
            extras.folders.append(path)
            return True
        extras.ignored.append(path)
        return False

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
                if sibling != original and not is_secret(sibling.name):
                    (copy.parent / sibling.name).symlink_to(sibling)
            original, copy = original.parent, copy.parent
