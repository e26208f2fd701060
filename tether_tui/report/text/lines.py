"""Styled lines. A style is a list of roles such as "added keyword"; the theme says what each looks like."""

from collections.abc import Iterable, Sequence
from itertools import accumulate

from rich.cells import cell_len, chop_cells

from tether_tui.core.text import and_more, printable

Span = tuple[str, str]
"""Printable text with no newline or tab, and its roles."""
Line = tuple[Span, ...]

BLANK: Line = ()


def source_lines(text: str) -> list[str]:
    """Untrusted text as lines that are safe in a span."""
    return printable(text).expandtabs(4).split("\n")


def span(text: str, roles: str = "") -> Span:
    """Untrusted text as one span. No row is a thousand cells wide, so the rest is never measured."""
    return " ".join(source_lines(text[:1000])), roles


def text_of(line: Line) -> str:
    return "".join(text for text, _ in line)


def width_of(line: Line) -> int:
    width = 0
    for text, _ in line:  # Every row that is drawn comes through here, and this is quicker than `sum`.
        width += len(text) if text.isascii() else cell_len(text)
    return width


def cut(line: Line, start: int, end: int | None = None) -> Line:
    """The characters from `start` up to `end`."""
    spans, offset = [], 0
    for text, roles in line:
        if end is not None and offset >= end:
            break
        if part := text[max(start - offset, 0) : None if end is None else end - offset]:
            spans.append((part, roles))
        offset += len(text)
    return tuple(spans)


def overlay(line: Line, ranges: Iterable[tuple[int, int]], role: str) -> Line:
    """`line` with `role` added over each range of characters."""
    for start, end in ranges:
        marked = ((text, f"{roles} {role}") for text, roles in cut(line, start, end))
        line = (*cut(line, 0, start), *marked, *cut(line, end))
    return line


def underlay(line: Line, role: str) -> Line:
    """`line` with `role` beneath the roles that it has."""
    return tuple((text, f"{role} {roles}") for text, roles in line)


def fit(line: Line, width: int) -> Line:
    """`line`, ending in an ellipsis if it is too wide."""
    if width_of(line) <= width:
        return line
    if width < 3:
        return BLANK
    return (*cut(line, 0, _fitting(text_of(line), 0, width - 1)), ("…", "muted"))


def pad(line: Line, width: int, roles: str = "") -> Line:
    missing = width - width_of(line)
    return (*line, (" " * missing, roles)) if missing > 0 else line


def spread(left: Line, right: Line, width: int, fill: Span = (" ", "")) -> Line:
    """One line with `left` and `right` at its edges. `left` is cut first, down to half the width."""
    right = fit(right, max(width - width_of(left) - 1, width // 2))
    left = fit(left, width - width_of(right) - bool(right))
    return (*left, (fill[0] * (width - width_of(left) - width_of(right)), fill[1]), *right)


def annotate(line: Line, notes: Iterable[Line], width: int, fill: Span = (" ", "")) -> Line:
    """Like `spread`, but `line` is never cut. The first of `notes` that fits goes at the right."""
    note = next((note for note in notes if width_of(line) + width_of(note) < width), BLANK)
    return spread(line, note, width, fill)


def join(parts: Iterable[Line], separator: Span = ("  ", "")) -> Line:
    spans: list[Span] = []
    for part in filter(None, parts):
        spans += [separator, *part] if spans else part
    return tuple(spans)


def part_at(parts: Iterable[Line], gap: int, cell: int) -> int | None:
    """Which of the `parts`, joined with `gap` cells between them, holds `cell`."""
    ends = accumulate(width_of(part) + gap for part in parts)
    return next((index for index, end in enumerate(ends) if cell < end), None)


def keep_end(name: str, width: int) -> str:
    """Cut the start of a name that is too long: tests, paths and models differ at their ends."""
    return name if len(name) <= width else "…" + name[-max(width - 1, 1) :]


def wrap(line: Line, width: int) -> list[Line]:
    """`line` over as many rows as it needs, broken at spaces where it can be."""
    width = max(width, 2)
    if width_of(line) <= width:
        return [line]
    text, rows, start = text_of(line), [], 0
    while start < len(text):
        end = start + _fitting(text, start, width)
        space = text.rfind(" ", start + width // 3, end + 1) if end < len(text) else -1
        rows.append(cut(line, start, end if space < 0 else space))
        start = end if space < 0 else space + 1
    return rows


def hang(lead: Line, line: Line, width: int) -> list[Line]:
    """`line` wrapped beside `lead`, with its later rows indented to match."""
    return indent(wrap(line, width - width_of(lead)), lead)


def indent(rows: Sequence[Line], lead: Line) -> list[Line]:
    """`lead` before the first row, and as much space before the others."""
    space = ((" " * width_of(lead), ""),)
    return [(space if number else lead) + row for number, row in enumerate(rows)]


def prose(text: str, width: int, roles: str = "", *, lead: Line = BLANK) -> list[Line]:
    """Untrusted text, wrapped, in one style."""
    room = width - width_of(lead)
    rows = [row for line in source_lines(text) for row in wrap(((line, roles),), room)]
    return indent(rows, lead) if lead else rows


def some(rows: Sequence[Line], limit: int = 8) -> list[Line]:
    """The first `limit` rows, and the number of the others."""
    if len(rows) <= limit + 1:
        return list(rows)
    return [*rows[:limit], ((and_more(len(rows) - limit), "muted"),)]


def _fitting(text: str, start: int, width: int) -> int:
    """How many characters from `start` fit in `width` cells. Never none, so that wrapping always ends."""
    if text[start : start + width + 1].isascii():
        return min(width, len(text) - start)
    return max(len(chop_cells(text[start : start + width * 4], width)[0]), 1)
