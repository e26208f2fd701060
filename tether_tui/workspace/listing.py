"""Sorts a project's paths into source, ignored files that are copied, and paths that are borrowed."""

import os
import stat
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from tether_tui.config.folders import state_folder
from tether_tui.core.errors import TetherError
from tether_tui.workspace import limits
from tether_tui.workspace.git import Checkout, find_checkout
from tether_tui.workspace.ignore import Rules, is_cache, is_environment, is_installed, is_secret
from tether_tui.workspace.nofollow import parents

_TOO_LARGE = "Run Tether in the subfolder that holds the bug, or put data and build folders in .gitignore."


@dataclass
class Listing:
    rules: Rules
    repository: Path | None = None
    sources: dict[str, os.stat_result] = field(default_factory=dict)
    carried: dict[str, os.stat_result] = field(default_factory=dict)
    """Small ignored files, such as a generated `_version.py`: copied, but never part of a patch."""
    borrowed: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)


def list_project(project: Path, *, tracked: Collection[str] = (), skip: Path | None = None) -> Listing:
    """`tracked` adds to what git tracks now, which no rule can ignore."""
    checkout = find_checkout(project)
    walk = _Walk(
        project, _outer_rules(project, checkout), {*tracked, *(checkout.tracked if checkout else ())}
    )
    walk.run({state_folder().resolve(), *([skip.resolve()] if skip else [])})
    if checkout and _is_monorepo(checkout.top, project):
        walk.listing.repository = checkout.top
    return walk.listing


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
        if not tracked and (ignored or is_environment(name) or is_installed(entry.path)):
            self.listing.borrowed.append(path)
            return []
        self.listing.folders.append(path)
        return [(path, ignored)]

    def _add_file(self, path: str, entry: os.DirEntry[str], ignored: bool) -> None:
        try:
            status = entry.stat(follow_symlinks=False)
        except OSError:
            return
        if is_secret(entry.name) or not (stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)):
            return
        if path in self._tracked:
            ignored = False
        elif is_cache(entry.name):
            return
        else:
            ignored = ignored or self.listing.rules.ignores(path, is_folder=False)
        if status.st_size > (limits.MAX_IGNORED_FILE_BYTES if ignored else limits.MAX_FILE_BYTES):
            self.listing.borrowed.append(path)
        else:
            (self.listing.carried if ignored else self.listing.sources)[path] = status
            self._bytes += status.st_size

    def _check_size(self) -> None:
        if len(self.listing.sources) + len(self.listing.carried) > limits.MAX_PROJECT_FILES:
            raise TetherError(
                f"{self._project} has more than {limits.MAX_PROJECT_FILES:,} files.", _TOO_LARGE
            )
        if self._bytes > limits.MAX_PROJECT_BYTES:
            size = limits.MAX_PROJECT_BYTES // limits.MB
            raise TetherError(f"{self._project} holds more than {size:,} MB of files.", _TOO_LARGE)
