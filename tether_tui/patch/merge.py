"""Three-way merges of whole files."""

from collections.abc import Iterable, Mapping

from tether_tui.core.errors import TetherError
from tether_tui.core.files import Changes, File
from tether_tui.core.text import name_some
from tether_tui.workspace.lines import merge
from tether_tui.workspace.source import is_binary


class Conflict(TetherError):
    def __init__(self, paths: Iterable[str], remedy: str = "Your files were left as they are.") -> None:
        self.paths = tuple(sorted(paths))
        super().__init__(f"Newer edits to {name_some(self.paths, 5)} overlap the patch.", remedy)


def merge_files(versions: Mapping[str, tuple[File | None, File | None, File | None]]) -> Changes:
    """`versions` has each path's base, our version and their version."""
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
    if any(f.kind == "symlink" or is_binary(f.data, allow_utf16=False) for f in (base, ours, theirs)):
        return None
    data = merge(base.data, ours.data, theirs.data)
    return None if data is None else File(data, theirs.kind if ours.kind == base.kind else ours.kind)
