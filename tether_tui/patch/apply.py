"""Putting a patch on the user's project, and taking it off again."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from tether_tui.core.errors import TetherError
from tether_tui.core.files import Changes, File, Versions
from tether_tui.patch.merge import Conflict, merge_files
from tether_tui.workspace import transaction
from tether_tui.workspace.listing import list_project
from tether_tui.workspace.nofollow import emptied_by, is_within, parents, read_file, remove_empty
from tether_tui.workspace.receipts import RECEIPT, Receipt, applied_forks
from tether_tui.workspace.transaction import Swap
from tether_tui.workspace.workspace import Workspace


@dataclass
class Landing:
    changes: Changes
    """What the project will hold, against the originals: the user's edits and the patch."""
    merged: bool
    """The user has edited the project, so the gate has not seen `changes` yet."""
    patch: Versions
    """From the user's own files to the result."""
    swaps: Versions
    """From the files on the disk to the result. These may hold an earlier patch, which is replaced."""
    undo: Versions
    """From what `undo` will bring back to the result."""


def user_changes(workspace: Workspace, without_patches: Changes | None = None) -> Changes:
    """How the project now differs from the originals, apart from the patches of this session's forks."""
    originals, project = workspace.originals, workspace.project
    _check_exists(project)
    listing = list_project(project, tracked=originals.sources, skip=workspace.folder)
    borrowed = originals.borrowed.union(listing.borrowed)
    files: dict[str, File | None] = dict.fromkeys(set(originals.sources) - listing.sources.keys())
    for path, status in listing.sources.items():
        is_same = originals.manifest.stamps.get(path) == status.st_ctime_ns or path in originals.carried
        if not is_same and os.access(project / path, os.R_OK, follow_symlinks=False):
            files[path] = read_file(project, path)
    with suppress(Conflict):
        files |= without_patches or _take_off(workspace, applied_forks(workspace.folder), {})
    return {
        path: file
        for path, file in files.items()
        if not (originals.holds(path, file) or (file is None and is_within(path, borrowed)))
    }


def plan(workspace: Workspace, changes: Changes) -> Landing:
    """Work out what landing `changes` would do. Nothing is written.

    They take the place of any applied patch with the same originals: this session's own, or a fork's.
    """
    recover()
    _check_exists(workspace.project)
    forks = [folder for folder in applied_forks(workspace.folder) if folder != workspace.folder]
    undone = _take_off(workspace, [workspace.folder], {})
    clean = _take_off(workspace, forks, undone)
    theirs = user_changes(workspace, clean)
    current = {path: _current(workspace, path) for path in {*changes, *clean}}
    own = {**current, **clean}
    result = {**own, **merge_files({p: (workspace.original(p), changes[p], own[p]) for p in changes})}
    if blocked := [path for path, file in result.items() if file and _is_blocked(workspace, path, result)]:
        raise Conflict(blocked)

    def since(before: Changes) -> Versions:
        return {path: (before[path], result[path]) for path in sorted(result) if before[path] != result[path]}

    combined = {p: file for p, file in {**theirs, **result}.items() if not workspace.originals.holds(p, file)}
    merged = any(path not in changes or changes[path] != file for path, file in theirs.items())
    return Landing(combined, merged, since(own), since(current), since({**current, **undone}))


def land(workspace: Workspace, landing: Landing) -> None:
    """All or nothing, even if this process is killed."""
    project = workspace.project
    with _writing(workspace):
        earlier = Receipt.load(workspace.folder) or Receipt([], [])
        swaps, undo = _swaps(project, landing.swaps, earlier), _swaps(project, landing.undo, earlier)
        folders = [*earlier.new_folders, *(path for _, path in transaction.missing_folders(swaps))]
        _commit(workspace, swaps, File(msgspec.msgpack.encode(Receipt(undo, folders))))
        remove_empty(project, emptied_by({path: after for path, (_, after) in landing.swaps.items()}))


def is_applied(workspace: Workspace) -> bool:
    """Whether there is a landing for `undo` to take back."""
    recover()
    return (workspace.folder / RECEIPT).exists()


def is_present(workspace: Workspace) -> bool:
    """Whether the project still holds any of the landed patch. The user may have stashed it."""
    receipt = Receipt.load(workspace.folder) if is_applied(workspace) else None
    current = {path: _current(workspace, path) for path in receipt.files} if receipt else {}
    try:
        return _take_off(workspace, [workspace.folder], current) != current
    except Conflict:
        return True


def is_whole(workspace: Workspace) -> bool:
    """Whether the project holds all of the landed patch. `git restore` takes away all but its new files."""
    receipt = Receipt.load(workspace.folder) if is_present(workspace) else None
    return receipt is not None and not _taken_away(workspace, receipt)


def undo(workspace: Workspace) -> tuple[str, ...]:
    """Take back exactly what landed. Later edits stay, and if they overlap it, nothing is done.

    Gives the paths that changed. What git has taken away stays in the receipt, for when it is back.
    """
    with _writing(workspace):
        receipt = Receipt.load(workspace.folder)
        if receipt is None:
            raise TetherError("This session's patch is not applied.", "There is nothing to undo.")
        current = {path: _current(workspace, path) for path in receipt.files}
        try:
            result = _take_off(workspace, [workspace.folder], current)
        except Conflict as conflict:
            remedy = "Undoing would lose them, so nothing was changed. See `tether diff`, and undo by hand."
            raise Conflict(conflict.paths, remedy) from None
        versions = {path: (current[path], file) for path, file in result.items() if file != current[path]}
        if versions or not receipt.swaps:
            rest = _taken_away(workspace, receipt)
            kept = File(msgspec.msgpack.encode(Receipt(rest, []))) if rest else None
            _commit(workspace, _swaps(workspace.project, versions, receipt), kept)
            remove_empty(workspace.project, map(os.fsdecode, receipt.new_folders))

        return tuple(versions)


def recover() -> None:
    """Roll back an apply or undo that was cut short. Cheap when there is none."""
    try:
        transaction.recover()
    except OSError as error:
        raise TetherError(
            f"An apply was cut short, and cannot be rolled back: {error.strerror}: {error.filename}.",
            "Free some space or correct the permissions, then run this again.",
        ) from error


def _check_exists(project: Path) -> None:
    if not project.is_dir():
        raise TetherError(f"The project is no longer at {project}.", "Move it back, or use `tether diff`.")


def _taken_away(workspace: Workspace, receipt: Receipt) -> list[Swap]:
    return [swap for path, swap in receipt.files.items() if _current(workspace, path) == swap.before]


def _take_off(workspace: Workspace, folders: Iterable[Path], files: Changes) -> Changes:
    """The project's files without the patches of these workspaces. `files` stand in for the disk's."""
    result = dict(files)
    for receipt in filter(None, map(Receipt.load, folders)):
        swaps = receipt.files
        result |= {path: _current(workspace, path) for path in swaps.keys() - result.keys()}
        result |= merge_files({path: (swap.after, swap.before, result[path]) for path, swap in swaps.items()})
    return result


def _swaps(project: Path, versions: Versions, earlier: Receipt) -> list[Swap]:
    """A file that the earlier patch deleted comes back with its own permissions."""
    modes = {swap.name: swap.mode for swap in earlier.swaps}
    swaps = [Swap.of(project, path, *files) for path, files in versions.items()]
    return [msgspec.structs.replace(swap, mode=swap.mode or modes.get(swap.name)) for swap in swaps]


def _commit(workspace: Workspace, swaps: list[Swap], receipt: File | None) -> None:
    former = read_file(workspace.folder, RECEIPT)
    transaction.commit([*swaps, Swap.of(workspace.folder, RECEIPT, former, receipt)])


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
        file = read_file(workspace.project, path)
        return None if file and _has_other_case(workspace.project, path) else file
    except OSError as error:
        raise TetherError(f"Cannot read {path}: {error.strerror}.", "Correct its permissions.") from error


def _has_other_case(project: Path, path: str) -> bool:
    """Where letter case is ignored, as on a Mac, `Report.py` must not pass for the `report.py` it becomes."""
    if not os.path.lexists(project / path.swapcase()):
        return False

    for part in (path, *parents(path)):
        place = project / part
        names = os.listdir(place.parent)
        if place.name not in names and place.name.lower() in map(str.lower, names):
            return True

    return False


def _is_blocked(workspace: Workspace, path: str, result: Changes) -> bool:
    """Whether the user has a file where the patch needs a folder, or the reverse."""
    project = workspace.project
    if any(result.get(folder, _current(workspace, folder)) for folder in parents(path)):
        return True
    if (project / path).is_symlink():
        return False
    inside = (os.path.join(folder, name) for folder, _, names in os.walk(project / path) for name in names)
    return any(result.get(os.path.relpath(file, project), True) for file in inside)
