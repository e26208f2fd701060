"""The project as it was at the start, packed into one file that never changes."""

import hashlib
import json
import os
import shutil
import time
import weakref
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from pathlib import Path

from tether_tui.config.files import write_atomically
from tether_tui.core.errors import TetherError
from tether_tui.core.files import Changes, File, FileKind
from tether_tui.workspace.ignore import Rules
from tether_tui.workspace.listing import Listing
from tether_tui.workspace.nofollow import open_folder, parents, read_at, read_file
from tether_tui.workspace.unpack import unpack

MANIFEST = "manifest.json"
_PACK = "originals.pack"
_TRIMMED_PACK = "trimmed.pack"
# Some file systems keep times to two seconds. A file younger than that may change again unnoticed.
_SETTLED_NS = 2_000_000_000

Entry = tuple[int, int, FileKind]
"""Offset in the pack, size and kind."""


@dataclass(frozen=True)
class Manifest:
    project: str
    repository: str | None
    pack: str
    entries: dict[str, Entry]
    carried: list[str]
    borrowed: list[str]
    folders: list[str]
    rules_prefix: str
    rules: dict[str, str]
    stamps: dict[str, int]
    """The change time of each of the user's files. While it is the same, the file need not be read again."""
    digests: dict[str, str]
    """Of the entries that `clean` has taken out of the pack."""
    unreadable: list[str] = field(default_factory=list)
    environment: str | None = None
    """The folder that lends its installed dependencies, if that is not the project."""
    private: list[str] = field(default_factory=list)


class Originals:
    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.manifest = manifest
        self.project = Path(manifest.project)
        self.rules = Rules(manifest.rules_prefix, manifest.rules)
        self.carried = frozenset(manifest.carried)
        self.borrowed = frozenset(manifest.borrowed)
        self.folders = frozenset(manifest.folders)
        self.sources = tuple(sorted(manifest.entries.keys() - self.carried))
        self._folder = folder
        self._pack = os.open(folder / manifest.pack, os.O_RDONLY)
        weakref.finalize(self, os.close, self._pack)

    @classmethod
    def capture(cls, project: Path, listing: Listing, folder: Path, overrides: Changes) -> "Originals":
        """Pack the listed files, with `overrides` in the place of theirs."""
        settled = time.time_ns() - _SETTLED_NS
        listed = {
            p: status for p, status in (listing.sources | listing.carried).items() if p not in overrides
        }
        entries = _write_pack(folder / _PACK, _read_all(project, listed), overrides.items())
        manifest = Manifest(
            project=str(project),
            repository=str(listing.repository) if listing.repository else None,
            pack=_PACK,
            entries=entries,
            carried=list(listing.carried),
            borrowed=sorted(listing.borrowed),
            folders=_folders(listing, entries, overrides),
            rules_prefix=listing.rules.prefix,
            rules=listing.rules.texts,
            stamps={p: status.st_ctime_ns for p, status in listed.items() if status.st_ctime_ns < settled},
            digests={},
            unreadable=sorted([*listing.unreadable, *(listed.keys() - entries.keys())]),
            environment=str(listing.environment) if listing.environment else None,
            private=sorted(listing.private),
        )
        _save(folder, manifest)
        return cls(folder, manifest)

    @classmethod
    def open(cls, folder: Path) -> "Originals":
        return cls(folder, Manifest(**json.loads((folder / MANIFEST).read_bytes())))

    @cached_property
    def private(self) -> tuple[Path, ...]:
        return tuple(Path(os.path.normpath(self.project / path)) for path in self.manifest.private)

    @cached_property
    def paths_in(self) -> Mapping[str, list[str]]:
        """The files that each folder holds directly."""
        ordered = sorted(self.manifest.entries, key=lambda path: path.rpartition("/")[0])
        return {folder: list(paths) for folder, paths in by_folder(ordered)}

    def __contains__(self, path: str) -> bool:
        return path in self.manifest.entries

    def read(self, path: str) -> File | None:
        entry = self.manifest.entries.get(path)
        if entry is None:
            return None
        if path in self.manifest.digests:
            return self._read_from_project(path)
        offset, size, kind = entry
        return File(os.pread(self._pack, size, offset), kind)

    def unpack_into(self, root: Path) -> dict[str, tuple[int, int]]:
        """Write the ordinary source files into an empty folder, in bulk. Gives their stamps."""
        orders = [
            (path, offset, size, 0o777 if kind == "executable" else 0o666)
            for path, (offset, size, kind) in self.manifest.entries.items()
            if kind != "symlink" and path not in self.carried and path not in self.manifest.digests
        ]
        return dict(zip((order[0] for order in orders), unpack(self._pack, str(root), orders), strict=True))

    def holds(self, path: str, file: File | None) -> bool:
        """Whether `file` is the original of `path`."""
        if file is not None and path in self.manifest.digests:
            return digest(file) == self.manifest.digests[path]
        return (path not in self) if file is None else file == self.read(path)

    def share(self, folder: Path) -> "Originals":
        for name in (self.manifest.pack, MANIFEST):
            link_or_copy(self._folder / name, folder / name)
        return Originals(folder, self.manifest)

    def trim(self, keep: Collection[str]) -> None:
        """Of all other files keep a digest. They can be read from the project until they change."""
        if self.manifest.pack == _TRIMMED_PACK:
            return
        paths = self.manifest.entries
        digests = {path: digest(file) for path in paths if path not in keep and (file := self.read(path))}
        kept = _write_pack(self._folder / _TRIMMED_PACK, ((path, self.read(path)) for path in keep))
        _save(self._folder, replace(self.manifest, pack=_TRIMMED_PACK, entries=paths | kept, digests=digests))
        (self._folder / self.manifest.pack).unlink()

    def _read_from_project(self, path: str) -> File | None:
        file = read_file(self.project, path)
        if path not in self.carried and not self.holds(path, file):
            raise TetherError(
                f"This session's copy was cleaned away, and {path} has changed since.",
                "Start a new session. `tether diff` still shows this one's patch.",
            )
        return file


def link_or_copy(source: str | Path, target: str | Path) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)


def by_folder(paths: Iterable[str]) -> Iterator[tuple[str, Iterator[str]]]:
    """Runs of paths that share a folder, so that it is opened once for each run."""
    return groupby(paths, key=lambda path: path.rpartition("/")[0])


def _folders(listing: Listing, entries: Collection[str], overrides: Changes) -> list[str]:
    """The listed folders, except those that only the overrides would fill or empty."""
    if not overrides:
        return listing.folders
    overridden = {folder for path in overrides for folder in (path, *parents(path))}
    filled = {folder for path in entries for folder in parents(path)}
    return sorted(filled | (set(listing.folders) - overridden))


def _read_all(project: Path, listed: Mapping[str, os.stat_result]) -> Iterator[tuple[str, File | None]]:
    """A file that has gone since it was listed, or that the user cannot read, is left out."""
    for folder, paths in by_folder(listed):
        with suppress(FileNotFoundError), open_folder(project, folder) as handle:
            for path in paths:
                try:
                    file = read_at(handle, path.rpartition("/")[2], listed[path])
                except (FileNotFoundError, PermissionError):
                    continue
                yield path, file


def _write_pack(pack: Path, *batches: Iterable[tuple[str, File | None]]) -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    offset = 0
    with pack.open("wb", buffering=1 << 20) as out:
        for batch in batches:
            for path, file in batch:
                if file is not None:
                    entries[path] = (offset, len(file.data), file.kind)
                    offset += out.write(file.data)
    return entries


def _save(folder: Path, manifest: Manifest) -> None:
    # The standard encoder, unlike msgspec, takes file names that are not valid UTF-8.
    write_atomically(folder / MANIFEST, json.dumps(vars(manifest)).encode())


def digest(file: File | None) -> str:
    return hashlib.sha256(file.kind.encode() + file.data).hexdigest()[:32] if file else ""
