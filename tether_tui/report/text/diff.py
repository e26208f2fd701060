"""Diffs, unified or side by side, with syntax and the changed words picked out."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from functools import partial
from itertools import accumulate, groupby, zip_longest
from typing import NamedTuple

from msgspec.structs import replace

from tether_tui.core.files import ChangedLine, FileDiff
from tether_tui.core.text import plural
from tether_tui.report.text.document import Block, fixed
from tether_tui.report.text.lines import BLANK, Line, hang, overlay, pad, span, spread, text_of, underlay
from tether_tui.report.text.syntax import highlight, language_of

_HUNK = re.compile(r"@@ -(\d{1,9})(?:,\d+)? \+(\d{1,9})")
_WORD = re.compile(r"\w+|\s+|.")
_ROWS_IN_BLOCK = 80
_LONGEST_ROW = 2000
_MOST_WORDS = 200
_TINTS = {"+": "added", "-": "removed"}
UNNEEDED = "×"


class Row(NamedTuple):
    sign: str
    """As in a unified diff; "@" parts two hunks, and a backslash begins a remark."""
    old: int
    new: int
    source: str


class Marks(NamedTuple):
    missed: Collection[int]
    """The new lines that no test ran."""
    unneeded: Collection[ChangedLine]


Drawn = tuple[Row, Line]


def diff_blocks(
    diffs: Iterable[FileDiff],
    *,
    split: bool = False,
    brief: bool = False,
    uncovered: Mapping[str, Collection[int]] | None = None,
    unneeded: Mapping[str, Collection[ChangedLine]] | None = None,
) -> list[Block]:
    """`brief` leaves out the unchanged lines. `uncovered` holds each path's new lines that no test ran,
    and `unneeded` the changed lines that the tests pass without."""
    blocks: list[Block] = []
    for diff in diffs:
        marks = Marks(frozenset((uncovered or {}).get(diff.path, ())), (unneeded or {}).get(diff.path, ()))
        blocks += [fixed(BLANK)] if blocks else []
        blocks.append(partial(_title, diff, marks))
        rows = [row for row in _rows(diff.hunks) if not brief or row.sign in _TINTS]
        digits = len(str(max(rows[-1].old, rows[-1].new))) if rows else 0
        draw = _side_by_side if split and diff.status == "modified" else _unified
        for start in range(0, len(rows), _ROWS_IN_BLOCK):
            blocks.append(partial(draw, rows[start : start + _ROWS_IN_BLOCK], diff.path, digits, marks))
    return blocks


def split_hunks(diff: FileDiff) -> list[FileDiff]:
    """One diff for each hunk. A change that has none, such as a binary file's, is one piece."""
    pieces = []
    for hunk in re.split(r"(?m)^(?=@@ -)", diff.hunks)[1:]:
        added, removed = (hunk.count(f"\n{sign}") for sign in "+-")
        pieces.append(replace(diff, hunks=hunk, added=added, removed=removed))
    return pieces or [diff]


def styled_rows(diff: FileDiff) -> Iterator[Drawn]:
    """Every row in unified order, with its syntax and its changed words marked."""
    rows = list(_rows(diff.hunks))
    for start in range(0, len(rows), _ROWS_IN_BLOCK):
        for old, new in _runs(rows[start : start + _ROWS_IN_BLOCK], diff.path):
            yield from old if old is new else old + new


def diff_stat(diffs: Collection[FileDiff]) -> Line:
    added, removed = sum(diff.added for diff in diffs), sum(diff.removed for diff in diffs)
    return (f"+{added}", "good"), (" ", ""), (f"−{removed}", "bad")


def file_name(diff: FileDiff) -> Line:
    status = {"added": "new", "deleted": "deleted", "unchanged": "as it was"}.get(diff.status, "")
    remarks = ", ".join(filter(None, [status, diff.note]))
    return span(diff.path, "bold"), span(f"  {remarks}" if remarks else "", "muted")


def file_line(diff: FileDiff, width: int) -> Line:
    return spread(file_name(diff), diff_stat([diff]) if diff.hunks else BLANK, width)


def _title(diff: FileDiff, marks: Marks, width: int) -> list[Line]:
    rows = [file_line(diff, width)]
    if marks.missed:
        warning = ((f" no test ran {plural(len(marks.missed), 'changed line')}", "warn"),)
        rows += hang((("!", "alert"),), warning, width)
    if marks.unneeded:
        remark = ((f" the tests pass without {plural(len(marks.unneeded), 'changed line')}", "accent"),)
        rows += hang(((UNNEEDED, "brand"),), remark, width)
    return rows


def _rows(hunks: str) -> Iterator[Row]:
    old = new = 1
    for number, source in enumerate(hunks.removesuffix("\n").split("\n") if hunks else ()):
        if header := _HUNK.match(source):
            old, new = int(header[1]), int(header[2])
            if number:
                yield Row("@", old, new, "")
            continue
        sign, source = source[:1] or " ", source[1:].removesuffix("\r").replace("\r", "␍")
        if len(source) > _LONGEST_ROW:
            source = f"{source[:_LONGEST_ROW]} … {len(source) - _LONGEST_ROW:,} more characters"
        yield Row(sign, old, new, source)
        old += sign in " -"
        new += sign in " +"


def _coloured(rows: Sequence[Row], path: str) -> list[Drawn]:
    """Each side is lexed as a whole, so that a string of several lines is still a string."""
    lines: dict[int, Line] = {}
    for signs in (" -", " +"):
        side = [index for index, row in enumerate(rows) if row.sign in signs]
        code = "\n".join(rows[index].source for index in side)
        lines.update(zip(side, highlight(code, language_of(path)), strict=False))
    return [(row, lines.get(index, (span(row.source, "muted"),))) for index, row in enumerate(rows)]


def _runs(rows: Sequence[Row], path: str) -> Iterator[tuple[list[Drawn], list[Drawn]]]:
    """Each run of changes as its old and its new rows. An unchanged run is one list, given twice."""
    for changed, group in groupby(_coloured(rows, path), key=lambda drawn: drawn[0].sign in _TINTS):
        run = list(group)
        if not changed:
            yield run, run
            continue
        old, new = ([drawn for drawn in run if drawn[0].sign == sign] for sign in "-+")
        for index, ((old_row, before), (new_row, after)) in enumerate(zip(old, new, strict=False)):
            gone, come = changed_words(text_of(before), text_of(after))
            old[index] = old_row, overlay(before, gone, "removed_word")
            new[index] = new_row, overlay(after, come, "added_word")
        yield old, new


def changed_words(before: str, after: str) -> tuple[list[tuple[int, int]], list[tuple[int, int]]]:
    """The ranges that differ in each line. None, if the lines have too little in common for that to help."""
    old, new = _WORD.findall(before), _WORD.findall(after)
    if len(old) + len(new) > _MOST_WORDS:
        return [], []
    matcher = SequenceMatcher(None, old, new, autojunk=False)
    kept = "".join("".join(old[start : start + size]) for start, _, size in matcher.get_matching_blocks())
    if len(kept.strip()) * 2 < min(len(before.strip()), len(after.strip())):
        return [], []
    edits = [opcode for opcode in matcher.get_opcodes() if opcode[0] != "equal"]
    was, now = ([0, *accumulate(map(len, words))] for words in (old, new))
    gone = [(was[start], was[end]) for _, start, end, _, _ in edits if end > start]
    return gone, [(now[start], now[end]) for _, _, _, start, end in edits if end > start]


def _draw(drawn: Drawn, number: int, digits: int, marks: Marks, width: int) -> list[Line]:
    row, line = drawn
    mark = (UNNEEDED, "brand") if (row.sign, number) in marks.unneeded else (" ", "")
    margin = (mark, (" ", "")) if marks.unneeded else BLANK
    if row.sign not in " +-":
        return hang((*margin, ("⋮".rjust(digits) + "  ", "faint")), line, width)
    tint = _TINTS.get(row.sign, "")
    flag = ("!", "alert") if row.sign == "+" and row.new in marks.missed else (" ", "")
    sign = (f"{row.sign} ", "good" if row.sign == "+" else "bad")
    rows = hang((*margin, (str(number).rjust(digits), "muted"), flag, sign), line, width)
    return [underlay(pad(part, width), tint) for part in rows] if tint else rows


def _unified(rows: Sequence[Row], path: str, digits: int, marks: Marks, width: int) -> list[Line]:
    lines: list[Line] = []
    for old, new in _runs(rows, path):
        for drawn in old if old is new else old + new:
            row = drawn[0]
            lines += _draw(drawn, row.old if row.sign == "-" else row.new, digits, marks, width)
    return lines


def _side_by_side(rows: Sequence[Row], path: str, digits: int, marks: Marks, width: int) -> list[Line]:
    half = (width - 1) // 2
    lines: list[Line] = []
    for old, new in _runs(rows, path):
        for before, after in zip_longest(old, new):
            left = _draw(before, before[0].old, digits, marks, half) if before else []
            right = _draw(after, after[0].new, digits, marks, width - half - 1) if after else []
            pairs = zip_longest(left, right, fillvalue=BLANK)
            lines += [(*pad(first, half), ("│", "faint"), *second) for first, second in pairs]
    return lines
