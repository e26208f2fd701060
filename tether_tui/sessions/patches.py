"""Patches as the log holds them, to and from the text that git reads and writes."""

import re
from collections.abc import Iterable

from tether_tui.core.files import FileDiff

_FILE_START = re.compile(r"^diff --git ", re.MULTILINE)
_HUNK_START = re.compile(r"^@@ ", re.MULTILINE)
_PATH_LINES = (r"^\+\+\+ (?!/dev/null)(.+)", r"^--- (?!/dev/null)(.+)", r'\A.* ("?b/.+)')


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
        note=_note(header) if not hunks else "",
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


def _note(header: str) -> str:
    notes = {
        "\nBinary files": "binary",
        "\nGIT binary": "binary",
        "\nrename to": "renamed",
        "\nnew mode": "mode",
    }
    return next((note for mark, note in notes.items() if mark in header), "")


def patch_from_hunks(diffs: Iterable[FileDiff]) -> bytes:
    """A git patch of the changes that have hunks. A binary file or a change of mode has none."""
    return "".join(_format_file(diff) for diff in diffs if diff.hunks).encode("utf-8", "surrogateescape")


def _format_file(diff: FileDiff) -> str:
    old, new = _quote(f"a/{diff.path}"), _quote(f"b/{diff.path}")
    lines = [f"diff --git {old} {new}"]
    if diff.status == "added":
        lines.append("new file mode 100644")
        old = "/dev/null"
    elif diff.status == "deleted":
        lines.append("deleted file mode 100644")
        new = "/dev/null"
    return "\n".join([*lines, f"--- {old}", f"+++ {new}", diff.hunks.removesuffix("\n"), ""])


def _quote(path: str) -> str:
    if re.fullmatch(r"[!#-\[\]-~]+", path):
        return path
    data = path.encode("utf-8", "surrogateescape")
    return '"' + re.sub(rb"[^ !#-\[\]-~]", lambda byte: b"\\%03o" % byte[0][0], data).decode() + '"'
