"""The git patches of sessions: where their paths start, and reading one from another agent's log."""

import re
from pathlib import Path

from tether_tui.core.files import FileDiff
from tether_tui.core.state import State
from tether_tui.workspace.git import path_in_repository

_FILE_START = re.compile(r"^diff --git ", re.MULTILINE)
_HUNK_START = re.compile(r"^@@ ", re.MULTILINE)
_PATH_LINES = (r"^\+\+\+ (?!/dev/null)(.+)", r"^--- (?!/dev/null)(.+)", r'\A.* ("?b/.+)')
_NOTES = {"Binary files": "binary", "GIT binary": "binary", "rename to": "renamed", "new mode": "mode"}


def patch_prefix(state: State) -> str:
    """`git apply` takes paths from the top of the repository, even when it runs in a subfolder."""
    project = Path(state.job.project)
    is_own = project.is_absolute() and not (state.job.task_id or state.imported_from)
    return path_in_repository(project) if is_own else ""


def parse_patch(patch: str) -> tuple[FileDiff, ...]:
    """The files of a git patch, for display. Nothing for text that is not one."""
    return tuple(map(_parse_file, _FILE_START.split(patch.replace("\r\n", "\n"))[1:]))


def _parse_file(section: str) -> FileDiff:
    start = _HUNK_START.search(section)
    header, hunks = (section[: start.start()], section[start.start() :]) if start else (section, "")
    signs = [line[:1] for line in hunks.split("\n")]
    return FileDiff(
        _path(header),
        "added" if "\nnew file" in header else "deleted" if "\ndeleted file" in header else "modified",
        hunks,
        signs.count("+"),
        signs.count("-"),
        note="" if hunks else next((note for mark, note in _NOTES.items() if f"\n{mark}" in header), ""),
    )


def _path(header: str) -> str:
    for pattern in _PATH_LINES:
        if found := re.search(pattern, header, re.MULTILINE):
            return re.sub(r"^[ab]/", "", _unquote(found[1].rstrip("\t")))
    return header.partition("\n")[0]


def _unquote(path: str) -> str:
    if not path.startswith('"'):
        return path
    escaped = re.sub(rb"\\([0-3][0-7][0-7])", lambda code: bytes([int(code[1], 8)]), path[1:-1].encode())
    return re.sub(r'\\(["\\])', r"\1", escaped.decode(errors="replace"))
