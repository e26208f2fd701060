"""How the lanes of a comparison did, and how their patches differ."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import zip_longest

from tether_tui.core.text import one_line
from tether_tui.render.diff import diff_blocks, diff_stat
from tether_tui.render.document import Block, fixed
from tether_tui.render.figures import duration
from tether_tui.render.gates import findings_of, score
from tether_tui.render.interdiff import interdiff
from tether_tui.render.lanes import Lane
from tether_tui.render.lines import BLANK, Line, pad, prose, span, wrap

_LABEL = 12
WIDEST_CELL = 36
_NOTHING: Line = (("–", "muted"),)


def _figure(text: str) -> Line:
    return ((text, ""),)


def _count(count: int) -> Line:
    return ((str(count), "warn" if count else "muted"),)


def _tokens(lane: Lane) -> Line:
    state = lane.state
    return _figure(f"{'~' * state.estimated}{state.prompt_tokens:,} / {state.completion_tokens:,}")


def _gate(lane: Lane) -> Line:
    state = lane.state
    return (*score(state.gate), (" (stale)" * state.gate_stale, "warn")) if state.gate else BLANK


def _patch(lane: Lane) -> Line:
    patch = lane.state.patch.values()
    return (*diff_stat(patch), (" applied" * lane.state.applied, "good bold")) if patch else BLANK


_ROWS: dict[str, Callable[[Lane], Line]] = {
    "session": lambda lane: (span(one_line(lane.state.id, 40), "muted"),),
    "verdict": lambda lane: lane.standing[:1],
    "gate": _gate,
    "frozen test": lambda lane: score(lane.state.check_result) if lane.state.check_result else BLANK,
    "patch": _patch,
    "steps": lambda lane: _figure(str(lane.state.step)),
    "tok in/out": _tokens,
    "speed": lambda lane: _figure(f"{lane.speed:.1f} tok/s") if lane.speed else BLANK,
    "own time": lambda lane: _figure(duration(lane.own_time)),
    "waited": lambda lane: _figure(duration(lane.waited)),
    "stalls": lambda lane: _count(lane.state.stall_count),
    "findings": lambda lane: _count(len(findings_of(lane.state))),
}


def scoreboard(lanes: Sequence[Lane], width: int, chosen: int | None = None) -> list[Line]:
    """A column for each lane. A cell that does not fit wraps, so no figure is ever cut."""
    heads = [
        ((f"{'▸' * (lane.index == chosen)}{lane.letter}", "accent bold"), span(f" {lane.model}", "bold"))
        for lane in lanes
    ]
    lines = table_row("", heads, width)
    for label, cell in _ROWS.items():
        cells = [cell(lane) for lane in lanes]
        if any(cells):
            lines += table_row(label, [each or _NOTHING for each in cells], width)
    return lines


def table_row(label: str, cells: Sequence[Line], width: int) -> list[Line]:
    room = min((width - _LABEL) // len(cells), WIDEST_CELL)
    columns: list[list[Line]] = [[((label, "muted"),)], *(wrap(cell, room - 1) for cell in cells)]
    return [
        (*pad(first, _LABEL), *(part for cell in rest for part in pad(cell, room)))
        for first, *rest in zip_longest(*columns, fillvalue=BLANK)
    ]


def conclusion(lanes: Sequence[Lane]) -> str:
    """Empty until every lane has ended."""
    if not all(lane.state.verdict or lane.lost for lane in lanes):
        return ""
    verified = [lane for lane in lanes if lane.state.status == "completed"]
    if len(verified) < 2:
        return f"Only {verified[0].letter} is verified." if verified else "None is verified."
    quickest = min(verified, key=lambda lane: lane.own_time)
    letters = ", ".join(lane.letter for lane in verified[:-1]) + f" and {verified[-1].letter}"
    return f"{letters} are verified, {quickest.letter} in the least time of its own."


def rivals(lanes: Sequence[Lane], chosen: int, *, split: bool = False) -> list[Block]:
    """The chosen lane's files against those of each other lane."""
    own = lanes[chosen]
    blocks: list[Block] = []
    for other in (lane for lane in lanes if lane is not own):
        diffs = interdiff(own.state.patch, other.state.patch)
        heading = (
            (f"{own.letter} against {other.letter}", "heading"),
            (f"   − {own.letter}", "bad"),
            (f"   + {other.letter}", "good"),
        )
        blocks += [fixed(BLANK)] if blocks else []
        blocks.append(fixed(heading if diffs else heading[:1]))
        blocks += diff_blocks(diffs, split=split) or [partial(prose, _likeness(own), roles="muted")]
    return blocks


def _likeness(lane: Lane) -> str:
    if any(not diff.hunks for diff in lane.state.patch.values()):
        return "The same, as far as text can show."
    return "The same patch." if lane.state.patch else "Neither has changed a file."
