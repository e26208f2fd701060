"""The edits that another agent's log reports.

A log does not hold the files, so there is no net patch: a file's patch is its edits, in order.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from tether_tui.core.events import FilesChanged
from tether_tui.core.files import FileDiff

_UPDATED_UP_TO = 20
"""A file with more edits than this gets its patch at the end: one at every edit would be quadratic."""


class Edits:
    def __init__(self) -> None:
        self._by_path: dict[str, list[FileDiff]] = defaultdict(list)
        self._behind: set[str] = set()
        self._count = 0

    def add(self, edits: Sequence[FileDiff]) -> FilesChanged:
        self._count += 1
        for edit in edits:
            self._by_path[edit.path].append(edit)
        paths = {edit.path for edit in edits}
        self._behind |= {path for path in paths if len(self._by_path[path]) > _UPDATED_UP_TO}
        return self._event(tuple(edits), paths - self._behind)

    def rest(self) -> FilesChanged | None:
        """The patches that `add` has left out of date."""
        paths, self._behind = self._behind, set()
        return self._event((), paths) if paths else None

    def _event(self, edits: tuple[FileDiff, ...], paths: set[str]) -> FilesChanged:
        return FilesChanged(f"edit-{self._count}", edits, tuple(map(self._patch, sorted(paths))))

    def _patch(self, path: str) -> FileDiff:
        edits = self._by_path[path]
        status = "deleted" if edits[-1].status == "deleted" else edits[0].status
        added, removed = sum(edit.added for edit in edits), sum(edit.removed for edit in edits)
        return FileDiff(path, status, "".join(edit.hunks for edit in edits), added, removed)


def from_diff(path: str, diff: str) -> FileDiff:
    """From a unified diff of one file, with or without its header."""
    _, mark, rest = f"\n{diff}".partition("\n@@ ")
    hunks = "@@ " + rest.removesuffix("\n") + "\n" if mark else ""
    status: Literal["added", "modified"] = "added" if hunks.startswith(("@@ -0,0", "@@ -1,0")) else "modified"
    return FileDiff(path, status, hunks, hunks.count("\n+"), hunks.count("\n-"))


def whole_file(path: str, text: str, status: Literal["added", "modified", "deleted"]) -> FileDiff:
    """A file that was written or deleted whole. What a `modified` one held before is not known."""
    lines = text.removesuffix("\n").split("\n") if text else []
    if status == "deleted":
        hunks = f"@@ -1,{len(lines)} +0,0 @@\n" + "".join(f"-{line}\n" for line in lines)
        return FileDiff(path, status, hunks if lines else "", removed=len(lines))
    hunks = f"@@ -0,0 +1,{len(lines)} @@\n" + "".join(f"+{line}\n" for line in lines)
    return FileDiff(path, status, hunks if lines else "", added=len(lines))
