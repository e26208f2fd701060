"""A review of a patch: its hunks, what the user decided of each, and how that is drawn."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

from msgspec.structs import replace

from tether_tui.core.files import FileDiff
from tether_tui.core.state import State
from tether_tui.core.text import clip, one_line, plural
from tether_tui.report.session.remarks import why_left_out
from tether_tui.report.session.status import verdict_title
from tether_tui.report.text.diff import diff_blocks, diff_stat, split_hunks
from tether_tui.report.text.document import Block, fixed
from tether_tui.report.text.lines import (
    BLANK,
    Line,
    fit,
    join,
    keep_end,
    prose,
    span,
    spread,
    underlay,
    width_of,
)

_QUOTED = 1_200
"""The most characters of a hunk that go back to the worker with a comment."""


@dataclass(eq=False)
class Piece:
    """A hunk of the patch, or all that was left out of one file."""

    diff: FileDiff
    index: int = 0
    count: int = 1
    """The number of hunks in its file."""
    left_out: str = ""
    """Why it is not in the patch."""
    keep: bool = True
    comment: str = ""

    @property
    def changed(self) -> bool:
        """Whether the user has decided otherwise than the patch has it."""
        return self.keep == bool(self.left_out)

    @property
    def line(self) -> int | None:
        """The first changed line, counted in the new file."""
        found = re.match(r"@@ -\S+ \+(\d+).*\n((?: .*\n)*)", self.diff.hunks)
        return max(int(found[1]), 1) + found[2].count("\n") if found else None


class Review:
    def __init__(self, state: State, before: "Review | None" = None) -> None:
        """The comments of `before` stay on the hunks that are still there."""
        self.state = state
        self.pieces: list[Piece] = []
        for diff in state.patch.values():
            hunks = split_hunks(diff)
            self.pieces += [Piece(hunk, index, len(hunks)) for index, hunk in enumerate(hunks)]
        kept = {_content(piece.diff) for piece in self.pieces}
        for file in state.left_out:
            diff = _without(file.diff, kept) if file.diff else FileDiff(file.path, "modified")
            self.pieces.append(Piece(diff, left_out=why_left_out(file, state.patch), keep=False))
        comments = {_content(piece.diff): piece.comment for piece in before.pieces} if before else {}
        for piece in self.pieces:
            piece.comment = comments.get(_content(piece.diff), "")
        self.files: list[list[Piece]] = []
        for piece in self.pieces:
            if piece.index == 0:
                self.files.append([])
            self.files[-1].append(piece)

    @property
    def dropped(self) -> Mapping[str, set[int]]:
        """The indexes of the dropped hunks, by path."""
        dropped: dict[str, set[int]] = {}
        for piece in self.pieces:
            if piece.changed and not piece.left_out:
                dropped.setdefault(piece.diff.path, set()).add(piece.index)
        return dropped

    @property
    def taken(self) -> tuple[str, ...]:
        return tuple(piece.diff.path for piece in self.pieces if piece.changed and piece.left_out)

    @property
    def changed(self) -> bool:
        return any(piece.changed for piece in self.pieces)

    @property
    def commented(self) -> list[Piece]:
        return [piece for piece in self.pieces if piece.comment]

    def follow_up(self, *, with_drops: bool) -> str:
        """The comments for the worker. `with_drops` also asks it to take out each dropped hunk."""
        parts = ["I reviewed your patch. Please act on these comments."]
        for piece in self.pieces:
            removal = "Take this change out." if with_drops and not (piece.keep or piece.left_out) else ""
            if said := f"{removal} {piece.comment}".strip():
                place = piece.diff.path + (f", line {piece.line}" if piece.line else "")
                changes = [row for row in piece.diff.hunks.split("\n") if row.startswith(("+", "-"))]
                parts.append("\n".join([f"{place}: {said}", clip("\n".join(changes), _QUOTED)]).strip())
        return "\n\n".join(parts)

    def header(self, width: int) -> list[Line]:
        left = join([((" review ", "brand"),), (span(self.state.id, "muted"),), verdict_title(self.state)])
        return [spread(left, diff_stat([piece.diff for piece in self.pieces if piece.keep]), width)]

    def tally(self) -> Line:
        counts = {
            f"{plural(sum(map(len, self.dropped.values())), 'hunk')} dropped": bool(self.dropped),
            f"{plural(len(self.taken), 'file')} taken": bool(self.taken),
            plural(len(self.commented), "comment"): bool(self.commented),
        }
        return join((((text, "nudge"),) for text, any_ in counts.items() if any_), (", ", "nudge"))


def _content(hunk: FileDiff) -> tuple[str, str]:
    """What tells a hunk from the others when their line numbers have moved."""
    return hunk.path, hunk.hunks.partition("\n")[2]


def _without(diff: FileDiff, kept: Collection[tuple[str, str]]) -> FileDiff:
    """A file from which hunks were dropped is left out whole, but only those hunks are missing."""
    rest = [hunk for hunk in split_hunks(diff) if _content(hunk) not in kept]
    added, removed = sum(hunk.added for hunk in rest), sum(hunk.removed for hunk in rest)
    return replace(diff, hunks="".join(hunk.hunks for hunk in rest), added=added, removed=removed)


def _decision(pieces: Sequence[Piece]) -> tuple[str, str, str]:
    """A mark, a word and a role."""
    kept = sum(piece.keep for piece in pieces)
    if pieces[0].left_out:
        return ("✓", "taken", "good") if kept else ("○", "left out", "muted")
    if kept == len(pieces):
        return "✓", "kept", "good"
    return ("◐", "partly kept", "warn") if kept else ("✗", "dropped", "bad")


def file_row(pieces: Sequence[Piece], chosen: bool, width: int) -> list[Line]:
    mark, _, role = _decision(pieces)
    stat = diff_stat([piece.diff for piece in pieces])
    right = join([(("»", "nudge"),) if any(piece.comment for piece in pieces) else BLANK, stat], (" ", ""))
    name = keep_end(one_line(pieces[0].diff.path, 400), width - width_of(right) - 4)
    row = spread((("▸" if chosen else " ", "accent bold"), (f"{mark} ", role), span(name)), right, width)
    return [underlay(row, "selection") if chosen else row]


def piece_heading(piece: Piece, chosen: bool, width: int) -> list[Line]:
    mark, word, role = _decision([piece])
    remarks = [
        piece.left_out or f"hunk {piece.index + 1} of {piece.count}",
        {"added": "new file", "deleted": "deleted"}.get(piece.diff.status, ""),
        piece.diff.note,
    ]
    name = (span(piece.diff.path, "bold"), span(f"  {', '.join(filter(None, remarks))} ", "muted"))
    left = (("▸ " if chosen else "  ", "accent bold"), *name)
    row = spread(left, ((f" {mark} {word}", f"{role} bold"),), width, ("─", "faint"))
    comment = prose(piece.comment, width, "nudge", lead=(("  » ", "nudge"),)) if piece.comment else []
    return [underlay(row, "selection") if chosen else row, *comment]


def piece_body(piece: Piece, state: State, *, split: bool) -> list[Block]:
    uncovered = state.gate.uncovered if state.gate and not (state.gate_stale or piece.left_out) else {}
    blocks = diff_blocks([piece.diff], split=split, uncovered=uncovered)[1:]
    return [*(partial(_body, piece, lru_cache(1)(block)) for block in blocks), fixed(BLANK)]


def _body(piece: Piece, block: Block, width: int) -> Sequence[Line]:
    """What will not land is drawn without its colours."""
    lines = block(width)
    return lines if piece.keep else [fit(tuple((text, "muted") for text, _ in line), width) for line in lines]
