"""Sorts a project's paths into source, ignored files that are copied, borrowed paths and private ones."""

import os
import stat
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from tether_tui.config.folders import state_folder
from tether_tui.core.errors import TetherError
from tether_tui.workspace import limits
from tether_tui.workspace.git import Checkout, find_checkout, saved_files
from tether_tui.workspace.ignore import Rules, is_cache, is_environment, is_installed, is_secret
from tether_tui.workspace.nofollow import is_within, parents
from tether_tui.workspace.privacy import is_private_file, is_private_folder, private_around

_PLACEHOLDERS = (".gitkeep", ".gitignore", ".keep")
_TOO_LARGE = "Run Tether in the subfolder that holds the bug, or put data and build folders in .gitignore."


@dataclass
class Listing:
    rules: Rules
    repository: Path | None = None
    sources: dict[str, os.stat_result] = field(default_factory=dict)
    carried: dict[str, os.stat_result] = field(default_factory=dict)
    """Ignored files, such as a generated `_version.py`: copied, but never part of a patch."""
    borrowed: list[str] = field(default_factory=list)
    private: list[str] = field(default_factory=list)
    """Ignored paths that no worker may see. Those of the rest of a monorepo begin with `..`."""
    folders: list[str] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)
    environment: Path | None = None

    def borrow_dependencies(self, environment: Path) -> None:
        """Use another checkout's virtualenvs and `node_modules`, but not what was built from its source."""
        self.environment = environment
        for path in list_project(environment).borrowed:
            is_venv = any((environment / path / sign).exists() for sign in ("pyvenv.cfg", "conda-meta"))
            if (is_venv or is_environment(path.rpartition("/")[2])) and path not in self.folders:
                self.borrowed.append(path)


def list_project(project: Path, *, tracked: Collection[str] = (), skip: Path | None = None) -> Listing:
    """`tracked` adds to what git tracks now, which no rule can ignore."""
    checkout = find_checkout(project)
    known = {*tracked, *(checkout.tracked if checkout else ())}
    known -= _filled_in(project, known.difference(tracked))

    walk = _Walk(project, _outer_rules(project, checkout), known)
    walk.run({state_folder().resolve(), *([skip.resolve()] if skip else [])})
    _borrow_heavy_data(walk.listing)
    if checkout and _is_monorepo(checkout.top, project):
        walk.listing.repository = checkout.top
        walk.listing.private += (
            os.path.relpath(path, project) for path in private_around(project, checkout.top)
        )
    return walk.listing


def _filled_in(project: Path, tracked: set[str]) -> set[str]:
    """The tracked `.env` files that hold something which git does not have, such as the user's own keys."""
    files = (project / path for path in tracked if ".env" in path.lower())
    secrets = (file for file in files if is_secret(file.name))
    return {str(file.relative_to(project)) for file in secrets if not saved_files(file.parent, [file.name])}


def _borrow_heavy_data(listing: Listing) -> None:
    """Keep the ignored files within the limits. A folder that holds no source is taken or left whole."""
    if not listing.carried:
        return
    with_source = {path.rpartition("/")[0] for path in listing.sources if not path.endswith(_PLACEHOLDERS)}
    with_source |= {parent for folder in with_source for parent in parents(folder)}
    sizes: dict[str, list[int]] = {}
    for path, status in listing.carried.items():
        outermost = [path, *(folder for folder in parents(path) if folder not in with_source)][-1]
        sizes.setdefault(outermost, []).append(status.st_size)
    files, room, heavy = limits.MAX_IGNORED_FILES, limits.MAX_IGNORED_BYTES, set()
    for path, group in sorted(sizes.items(), key=lambda item: sum(item[1])):
        if len(group) <= files and sum(group) <= min(room, limits.MAX_FILE_BYTES):
            files, room = files - len(group), room - sum(group)
        else:
            heavy.add(path)
    if heavy:
        listing.sources = {p: status for p, status in listing.sources.items() if not is_within(p, heavy)}
        listing.carried = {p: status for p, status in listing.carried.items() if not is_within(p, heavy)}
        listing.folders = [path for path in listing.folders if not is_within(path, heavy)]
        listing.borrowed = [*heavy, *(path for path in listing.borrowed if not is_within(path, heavy))]


def _is_monorepo(top: Path, project: Path) -> bool:
    """The folders around a task hold its reference fix, so they must stay hidden."""
    is_task = project.name.lower() == "repo"
    return top != project and not is_task and not Path.home().resolve().is_relative_to(top)


def _outer_rules(project: Path, checkout: Checkout | None) -> Rules:
    if checkout is None or not project.is_relative_to(checkout.top):
        return Rules()
    inner = "/".join(project.relative_to(checkout.top).parts)
    rules = Rules(inner and f"{inner}/")
    sources = [("", file) for file in checkout.exclude_files]
    if inner:
        sources += [(folder, checkout.top / folder / ".gitignore") for folder in ("", *parents(inner))]
    for folder, file in sources:
        with suppress(OSError):
            rules.add(folder, file.read_bytes())
    return rules


class _Walk:
    def __init__(self, project: Path, rules: Rules, tracked: set[str]) -> None:
        self.listing = Listing(rules)
        self._project = project
        self._tracked = tracked
        self._tracked_folders = {path.rpartition("/")[0] for path in tracked}
        self._tracked_folders |= {parent for folder in self._tracked_folders for parent in parents(folder)}
        self._bytes = 0

    def run(self, skipped: Collection[Path]) -> None:
        queue = [("", False)]
        for folder, ignored in queue:
            try:
                entries = list(os.scandir(self._project / folder))
            except OSError:
                self.listing.unreadable.append(folder)
                continue
            prefix = folder and f"{folder}/"
            self._read_rules(folder, entries)
            for entry in entries:
                path = prefix + entry.name
                if not entry.is_dir(follow_symlinks=False):
                    self._add_file(path, entry, ignored)
                elif Path(entry.path) not in skipped:
                    queue += self._add_folder(path, entry, ignored)
            self._check_size()

    def _read_rules(self, folder: str, entries: list[os.DirEntry[str]]) -> None:
        rules = self.listing.rules
        for entry in entries:
            if entry.name == ".gitignore" and entry.is_file(follow_symlinks=False):
                with suppress(OSError):
                    rules.add((rules.prefix + folder).strip("/"), Path(entry.path).read_bytes())

    def _add_folder(self, path: str, entry: os.DirEntry[str], ignored: bool) -> list[tuple[str, bool]]:
        """Returns the folder, and whether it is ignored, if it is to be entered."""
        name, tracked = entry.name, path in self._tracked_folders
        if is_secret(name, is_folder=True) or name == "__pycache__" or (is_cache(name) and not tracked):
            return []
        ignored = ignored or self.listing.rules.ignores(path, is_folder=True)
        if not tracked and ignored and is_private_folder(Path(entry.path)):
            # The copy has the folder, empty, since tests often write their logs or uploads to such a place.
            self.listing.private.append(path)
            self.listing.folders.append(path)
            return []
        if not tracked and (ignored or is_environment(name) or is_installed(entry.path)):
            self.listing.borrowed.append(path)
            return []
        self.listing.folders.append(path)
        return [(path, ignored)]

    def _add_file(self, path: str, entry: os.DirEntry[str], ignored: bool) -> None:
        try:
            status = entry.stat(follow_symlinks=False)
        except OSError:
            self.listing.unreadable.append(path)
            return
        if entry.name == ".git" or not (stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)):
            return
        if path in self._tracked:
            ignored = False
        elif is_cache(entry.name):
            return
        else:
            ignored = ignored or is_secret(entry.name) or self.listing.rules.ignores(path, is_folder=False)
        if ignored and is_private_file(Path(entry.path)):
            self.listing.private.append(path)
        elif ignored:
            self.listing.carried[path] = status
        elif status.st_size > limits.MAX_FILE_BYTES:
            self.listing.borrowed.append(path)
        else:
            self.listing.sources[path] = status
            self._bytes += status.st_size

    def _check_size(self) -> None:
        if len(self.listing.sources) > limits.MAX_PROJECT_FILES:
            raise TetherError(
                f"{self._project} has more than {limits.MAX_PROJECT_FILES:,} files.", _TOO_LARGE
            )
        if self._bytes > limits.MAX_PROJECT_BYTES:
            size = limits.MAX_PROJECT_BYTES // limits.MB
            raise TetherError(f"{self._project} holds more than {size:,} MB of files.", _TOO_LARGE)
