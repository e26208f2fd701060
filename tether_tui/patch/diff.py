"""Changes as unified diffs: for people to read, and for `git apply`."""

import base64
import hashlib
import re
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Literal

from tether_tui.core.files import Changes, File, FileDiff, FileKind
from tether_tui.workspace.lines import Edit, edits
from tether_tui.workspace.source import DecodedFile, decode, is_binary, split_lines

if TYPE_CHECKING:
    from tether_tui.workspace.workspace import Workspace

_CONTEXT = 3
_MAX_SHOWN = 256 * 1024
GIT_MODES: dict[FileKind, str] = {"file": "100644", "executable": "100755", "symlink": "120000"}
_BINARY_LINE = 52


def diff_file(path: str, before: File | None, after: File | None) -> FileDiff:
    if before == after:
        return FileDiff(path, "unchanged")
    status: Literal["added", "modified", "deleted"]
    status = "added" if before is None else "deleted" if after is None else "modified"
    old, new = (file.data if file else b"" for file in (before, after))
    notes = [_kind_note(before, after)]
    if is_binary(old) or is_binary(new):
        return FileDiff(path, status, note=", ".join(filter(None, ["binary", *notes])))
    old_lines, new_lines = split_lines(decode(old)), split_lines(decode(new))
    found = edits(old_lines, new_lines)
    hunks = "".join(_hunks(old_lines, new_lines, found))
    if not found and before and after and before.data != after.data:
        notes.append("line ends or encoding changed")
    if len(hunks) > _MAX_SHOWN:
        hunks = ""
        notes.append("too large to show")
    added = sum(edit.new_end - edit.new_start for edit in found)
    removed = sum(edit.end - edit.start for edit in found)
    return FileDiff(path, status, hunks, added, removed, ", ".join(filter(None, notes)))


def without_hunks(before: File | None, after: File | None, dropped: Collection[int]) -> File | None:
    """`after` with some hunks of `diff_file` undone, counted from 0. A change that shows none is hunk 0."""
    count = count_hunks(diff_file("", before, after))
    if set(range(count)) <= set(dropped):
        return before
    if not (before and after and count > 1):
        return after
    old, new = DecodedFile.of(before.data), DecodedFile.of(after.data)
    old_lines, lines = split_lines(old.text), split_lines(new.text)
    groups = _groups(edits(split_lines(decode(before.data)), split_lines(decode(after.data))))
    for edit in reversed([edit for index, group in enumerate(groups) if index in dropped for edit in group]):
        lines[edit.new_start : edit.new_end] = old_lines[edit.start : edit.end]
    try:
        return File(old.encode("".join(lines)), after.kind)
    except UnicodeEncodeError:
        return File(new.encode("".join(lines)), after.kind)


def count_hunks(diff: FileDiff) -> int:
    return diff.hunks.count("\n@@ ") + 1


def _kind_note(before: File | None, after: File | None) -> str:
    old, new = (file.kind if file else "file" for file in (before, after))
    if "symlink" in (old, new):
        return "symlink"
    if after is None or old == new:
        return ""
    return "now executable" if new == "executable" else "no longer executable"


def _hunks(old: Sequence[str], new: Sequence[str], found: Sequence[Edit]) -> Iterator[str]:
    for group in _groups(found):
        first, last = group[0], group[-1]
        lead, trail = min(_CONTEXT, first.start), min(_CONTEXT, len(old) - last.end)
        old_range = _range(first.start - lead, last.end + trail)
        yield f"@@ -{old_range} +{_range(first.new_start - lead, last.new_end + trail)} @@\n"
        position = first.start - lead
        for edit in group:
            yield from _marked(" ", old[position : edit.start])
            yield from _marked("-", old[edit.start : edit.end])
            yield from _marked("+", new[edit.new_start : edit.new_end])
            position = edit.end
        yield from _marked(" ", old[position : position + trail])


def _groups(found: Sequence[Edit]) -> list[list[Edit]]:
    groups: list[list[Edit]] = []
    for edit in found:
        if groups and edit.start - groups[-1][-1].end <= 2 * _CONTEXT:
            groups[-1].append(edit)
        else:
            groups.append([edit])
    return groups


def _range(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + (end > start)},{end - start}"


def _marked(mark: str, lines: Sequence[str]) -> Iterator[str]:
    for line in lines:
        yield mark + line if line.endswith("\n") else f"{mark}{line}\n\\ No newline at end of file\n"


def patch_bytes(workspace: "Workspace", changes: Changes, prefix: str = "") -> bytes:
    """In git's format, exact to the byte. `prefix` goes before each path."""
    parts = []
    for path in sorted(changes):
        before, after = workspace.original(path), changes[path]
        if before and after and (before.kind == "symlink") != (after.kind == "symlink"):
            parts += [*_file_patch(prefix + path, before, None), *_file_patch(prefix + path, None, after)]
        elif before != after:
            parts += _file_patch(prefix + path, before, after)
    # The parts hold one character for each byte, which is what Latin-1 encodes.
    return "".join(parts).encode("latin-1")


def patch_from_hunks(diffs: Iterable[FileDiff], prefix: str = "") -> bytes:
    """A git patch from what a log holds. It lacks binary files and changes of mode, which have no hunks."""
    parts: list[bytes] = []
    for diff in (diff for diff in diffs if diff.hunks):
        before, after = (None if diff.status == absent else File(b"") for absent in ("added", "deleted"))
        header = _header(prefix + diff.path, before, after) + _names(prefix + diff.path, before, after)
        parts += [
            header.encode("latin-1"),
            _bytes(diff.hunks.removesuffix("\n") + "\n"),
        ]
    return b"".join(parts)


def _file_patch(path: str, before: File | None, after: File | None) -> Iterator[str]:
    yield _header(path, before, after)
    old, new = (file.data if file else b"" for file in (before, after))
    if old == new:
        return
    if is_binary(old, allow_utf16=False) or is_binary(new, allow_utf16=False):
        yield f"index {_blob_id(before)}..{_blob_id(after)}\nGIT binary patch\n"
        yield from (*_literal(new), *_literal(old))
        return
    yield _names(path, before, after)
    old_lines, new_lines = (re.findall(r".*\n|.+", data.decode("latin-1")) for data in (old, new))
    yield from _hunks(old_lines, new_lines, edits(old_lines, new_lines))


def _header(path: str, before: File | None, after: File | None) -> str:
    header = f"diff --git {_quoted(f'a/{path}')} {_quoted(f'b/{path}')}\n"
    if before and after and before.kind != after.kind:
        header += f"old mode {GIT_MODES[before.kind]}\nnew mode {GIT_MODES[after.kind]}\n"
    elif after and not before:
        header += f"new file mode {GIT_MODES[after.kind]}\n"
    elif before and not after:
        header += f"deleted file mode {GIT_MODES[before.kind]}\n"
    return header


def _names(path: str, before: File | None, after: File | None) -> str:
    tab = "\t" if " " in path else ""
    old = _quoted(f"a/{path}") + tab if before else "/dev/null"
    new = _quoted(f"b/{path}") + tab if after else "/dev/null"
    return f"--- {old}\n+++ {new}\n"


def _quoted(name: str) -> str:
    raw = _bytes(name)
    escaped = "".join(f"\\{byte:03o}" if byte < 32 or byte in b'"\\\x7f' else chr(byte) for byte in raw)
    return escaped if len(escaped) == len(raw) else f'"{escaped}"'


def _bytes(text: str) -> bytes:
    """Surrogates stand for the bytes of a file name that is not UTF-8. A log may hold other ones too."""
    return re.sub("[\ud800-\udc7f\udd00-\udfff]", "\ufffd", text).encode(errors="surrogateescape")


def _blob_id(file: File | None) -> str:
    if file is None:
        return "0" * 40
    return hashlib.sha1(b"blob %d\0" % len(file.data) + file.data, usedforsecurity=False).hexdigest()


def _literal(data: bytes) -> Iterator[str]:
    yield f"literal {len(data)}\n"
    packed = zlib.compress(data)
    for start in range(0, len(packed), _BINARY_LINE):
        piece = packed[start : start + _BINARY_LINE]
        length = chr(ord("A") + len(piece) - 1 if len(piece) <= 26 else ord("a") + len(piece) - 27)
        yield f"{length}{base64.b85encode(piece, pad=True).decode()}\n"
    yield "\n"
