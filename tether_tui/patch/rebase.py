"""Carrying a patch over to originals that have changed under it."""

from dataclasses import dataclass

from tether_tui.core.files import Changes, File, FileDiff
from tether_tui.patch.diff import diff_file
from tether_tui.patch.merge import Conflict, merge_files
from tether_tui.workspace.lines import Edit, edits, merge
from tether_tui.workspace.nofollow import parents
from tether_tui.workspace.source import is_binary
from tether_tui.workspace.workspace import Workspace


@dataclass(frozen=True)
class Carried:
    changes: Changes
    """What still fits, against the new originals. It never holds a conflict marker."""
    rejected: tuple[FileDiff, ...]
    """What does not fit, against the old originals."""
    places: tuple[tuple[str, int, int], ...]
    """The lines that are in the way of each rejected edit, as a file and a slice of it."""


def carry_over(changes: Changes, old: Workspace, new: Workspace) -> Carried:
    kept: dict[str, File | None] = {}
    rejected: list[FileDiff] = []
    places: list[tuple[str, int, int]] = []

    for path, ours in changes.items():
        base = old.original(path)
        theirs = new.original(path)
        fitting = _fitting_part(base, ours, theirs)
        if ours and _is_blocked(path, new, changes):
            fitting = base

        merged = merge_files({path: (base, fitting, theirs)})[path]
        if merged != theirs:
            kept[path] = merged
        if fitting != ours:
            rejected.append(diff_file(path, fitting, ours))
            for edit in _line_edits(fitting, merged):
                if changes_near(fitting, ours, edit.start, edit.end, 0):
                    places.append((path, edit.new_start, edit.new_end))

    return Carried(kept, tuple(rejected), tuple(places))


def changes_near(before: File | None, after: File | None, start: int, end: int, distance: int) -> bool:
    """Whether an edit comes within `distance` lines of the slice `start:end` of `before`."""
    found = _line_edits(before, after)
    return any(edit.start - distance <= end and start <= edit.end + distance for edit in found)


def _line_edits(before: File | None, after: File | None) -> list[Edit]:
    old = before.data.splitlines(keepends=True) if before else []
    new = after.data.splitlines(keepends=True) if after else []
    return edits(old, new)


def _is_blocked(path: str, new: Workspace, changes: Changes) -> bool:
    """Whether the project now has a file where the patch needs a folder, or the reverse."""
    in_the_way = list(parents(path))
    if path in new.originals.folders:
        in_the_way += [file for file in new.files() if file.startswith(f"{path}/")]
    return any(other in new.originals and other not in changes for other in in_the_way)


def _fitting_part(base: File | None, ours: File | None, theirs: File | None) -> File | None:
    """`ours`, without the edits that overlap theirs."""
    if _merges(base, ours, theirs):
        return ours
    if not (base and ours and theirs) or not all(map(_is_text, (base, ours, theirs))):
        return base

    old_lines = base.data.splitlines(keepends=True)
    new_lines = ours.data.splitlines(keepends=True)
    lines = list(old_lines)
    for edit in reversed(edits(old_lines, new_lines)):
        replacement = new_lines[edit.new_start : edit.new_end]
        alone = b"".join([*old_lines[: edit.start], *replacement, *old_lines[edit.end :]])
        if merge(base.data, alone, theirs.data) is not None:
            lines[edit.start : edit.end] = replacement

    part = File(b"".join(lines), ours.kind)
    return part if _merges(base, part, theirs) else base


def _merges(base: File | None, ours: File | None, theirs: File | None) -> bool:
    try:
        merge_files({"": (base, ours, theirs)})
    except Conflict:
        return False
    return True


def _is_text(file: File) -> bool:
    return file.kind != "symlink" and not is_binary(file.data, allow_utf16=False)
