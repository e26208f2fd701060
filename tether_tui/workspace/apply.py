"""Putting a patch on the user's project, and taking it off again."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

import msgspec

from tether_tui.core.errors import TetherError
from tether_tui.core.files import Changes, File
from tether_tui.core.text import name_some
from tether_tui.workspace import transaction
from tether_tui.workspace.lines import merge
from tether_tui.workspace.listing import list_project
from tether_tui.workspace.nofollow import emptied_by, parents, read_file, remove_empty
from tether_tui.workspace.source import is_binary
from tether_tui.workspace.transaction import Swap
from tether_tui.workspace.workspace import Workspace

_RECEIPT = "applied"


class Conflict(TetherError):
    def __init__(self, paths: Iterable[str], remedy: str = "Your files were left as they are.") -> None:
        self.paths = tuple(sorted(paths))
        super().__init__(f"Your edits to {name_some(self.paths, 5)} overlap the patch.", remedy)


@dataclass
class Landing:
    changes: Changes
    """What the project will hold, against the originals: the user's edits and the patch."""
    merged: bool
    """The user has edited the project, so the gate has not seen `changes` yet."""
    swaps: Mapping[str, tuple[File | None, File | None]] = field(default_factory=dict)
    """Each file to be replaced: what it holds now, and what it will."""


class _Receipt(msgspec.Struct, frozen=True):
    """What `undo` needs."""

    swaps: list[Swap]
    new_folders: list[bytes]


def user_changes(workspace: Workspace) -> Changes:
    """How the project now differs from the originals."""
    originals, project = workspace.originals, workspace.project
    if not project.is_dir():
        raise TetherError(f"The project is no longer at {project}.", "Move it back, or use `tether diff`.")
    listing = list_project(project, tracked=originals.sources, skip=workspace.folder)
    changes: dict[str, File | None] = dict.fromkeys(set(originals.sources) - listing.sources.keys())
    for path, status in listing.sources.items():
        if originals.manifest.stamps.get(path) == status.st_ctime_ns or path in originals.carried:
            continue
        if os.access(project / path, os.R_OK, follow_symlinks=False):
            file = read_file(project, path)
            if not originals.holds(path, file):
                changes[path] = file
    return changes


def plan(workspace: Workspace, changes: Changes) -> Landing:
    """Work out what landing `changes` would do. Nothing is written."""
    recover()
    theirs = user_changes(workspace)
    current = {path: _current(workspace, path) for path in changes}
    result = _merged({path: (workspace.original(path), changes[path], current[path]) for path in changes})
    if blocked := [path for path, file in result.items() if file and _is_blocked(workspace, path, result)]:
        raise Conflict(blocked)
    combined = {p: file for p, file in {**theirs, **result}.items() if not workspace.originals.holds(p, file)}
    swaps = {path: (current[path], file) for path, file in result.items() if file != current[path]}
    merged = any(path not in changes or changes[path] != file for path, file in theirs.items())
    return Landing(combined, merged, swaps)


def land(workspace: Workspace, landing: Landing) -> None:
    """All or nothing, even if this process is killed."""
    if not landing.swaps:
        return
    project = workspace.project
    with _writing(workspace):
        swaps = [Swap.of(project, path, *files) for path, files in landing.swaps.items()]
        receipt = _Receipt(swaps, [path for _, path in transaction.missing_folders(swaps)])
        _commit(workspace, swaps, File(msgspec.msgpack.encode(receipt)))
        remove_empty(project, emptied_by({path: after for path, (_, after) in landing.swaps.items()}))


def is_applied(workspace: Workspace) -> bool:
    """Whether there is a landing for `undo` to take back."""
    recover()
    return (workspace.folder / _RECEIPT).exists()


def undo(workspace: Workspace) -> None:
    """Take back exactly what landed. Later edits stay, and if they overlap it, nothing is done."""
    project = workspace.project
    with _writing(workspace):
        stored = read_file(workspace.folder, _RECEIPT)
        if stored is None:
            raise TetherError("This session's patch is not applied.", "There is nothing to undo.")
        receipt = msgspec.msgpack.decode(stored.data, type=_Receipt)
        landed = {swap.place[1]: swap for swap in receipt.swaps}
        current = {path: _current(workspace, path) for path in landed}
        try:
            result = _merged(
                {path: (swap.after, swap.before, current[path]) for path, swap in landed.items()}
            )
        except Conflict as conflict:
            remedy = "Undoing would lose them, so nothing was changed. See `tether diff`, and undo by hand."
            raise Conflict(conflict.paths, remedy) from None
        swaps = [
            _reversal(Swap.of(project, path, current[path], file), landed[path])
            for path, file in result.items()
            if file != current[path]
        ]
        _commit(workspace, swaps, None)
        remove_empty(project, map(os.fsdecode, receipt.new_folders))


def recover() -> None:
    """Roll back an apply or undo that was cut short. Cheap when there is none."""
    try:
        transaction.recover()
    except OSError as error:
        raise TetherError(
            f"An apply was cut short, and cannot be rolled back: {error.strerror}: {error.filename}.",
            "Free some space or correct the permissions, then run this again.",
        ) from error


def _reversal(swap: Swap, landed: Swap) -> Swap:
    """A file that the patch deleted comes back with its own permissions."""
    return msgspec.structs.replace(swap, mode=landed.mode) if swap.before is None else swap


def _commit(workspace: Workspace, swaps: list[Swap], receipt: File | None) -> None:
    former = read_file(workspace.folder, _RECEIPT)
    transaction.commit([*swaps, Swap.of(workspace.folder, _RECEIPT, former, receipt)])


@contextmanager
def _writing(workspace: Workspace) -> Iterator[None]:
    try:
        with transaction.exclusively():
            yield
    except transaction.FileChanged as changed:
        raise Conflict([changed.path]) from None
    except OSError as error:
        raise TetherError(
            f"Cannot write to {workspace.project}: {error.strerror}. Your files were left as they are.",
            "Free some space or correct the permissions, then try again.",
        ) from error


def _current(workspace: Workspace, path: str) -> File | None:
    try:
        return read_file(workspace.project, path)
    except OSError as error:
        raise TetherError(f"Cannot read {path}: {error.strerror}.", "Correct its permissions.") from error


def _is_blocked(workspace: Workspace, path: str, result: Changes) -> bool:
    """Whether the user has a file where the patch needs a folder, or the reverse."""
    project = workspace.project
    if any(result.get(folder, _current(workspace, folder)) for folder in parents(path)):
        return True
    if (project / path).is_symlink():
        return False
    inside = (os.path.join(folder, name) for folder, _, names in os.walk(project / path) for name in names)
    return any(result.get(os.path.relpath(file, project), True) for file in inside)


def _merged(versions: Mapping[str, tuple[File | None, File | None, File | None]]) -> Changes:
    """A three-way merge of each path's base, our version and their version."""
    result: dict[str, File | None] = {}
    for path, (base, ours, theirs) in versions.items():
        if theirs in (base, ours):
            result[path] = ours
        elif base == ours:
            result[path] = theirs
        elif base and ours and theirs and (file := _merged_text(base, ours, theirs)):
            result[path] = file
    if conflicts := versions.keys() - result.keys():
        raise Conflict(conflicts)
    return result


def _merged_text(base: File, ours: File, theirs: File) -> File | None:
    if any(
        file.kind == "symlink" or is_binary(file.data, allow_utf16=False) for file in (base, ours, theirs)
    ):
        return None
    data = merge(base.data, ours.data, theirs.data)
    return None if data is None else File(data, theirs.kind if ours.kind == base.kind else ours.kind)
