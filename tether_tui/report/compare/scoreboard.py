"""How the lanes of a comparison did, and how their patches differ."""

from collections.abc import Callable, Sequence
from itertools import zip_longest

from tether_tui.core.text import dollars, one_line
from tether_tui.report.account import score
from tether_tui.report.compare.evidence import grid, letters_of, recommendation
from tether_tui.report.compare.lanes import Lane
from tether_tui.report.session.gates import findings_of
from tether_tui.report.session.status import progress, short_name, unchecked
from tether_tui.report.text.diff import diff_blocks, diff_stat
from tether_tui.report.text.document import Block, fixed
from tether_tui.report.text.figures import duration
from tether_tui.report.text.interdiff import interdiff
from tether_tui.report.text.lines import BLANK, Line, fit, pad, span, wrap

_LABEL = 13
WIDEST_CELL = 36
_NOTHING: Line = (("–", "muted"),)


def _figure(text: str) -> Line:
    return ((text, ""),)


def _count(count: int) -> Line:
    return ((str(count), "warn" if count else "muted"),)


def _tokens(lane: Lane) -> Line:
    state = lane.state
    if lane.counts_own_tokens:
        return (("not comparable", "muted"),)
    if not (state.prompt_tokens or state.completion_tokens):
        return BLANK
    return _figure(f"{'~' * state.estimated}{state.prompt_tokens:,} / {state.completion_tokens:,}")


def _critic(lane: Lane) -> Line:
    critic = lane.state.critic
    if not critic.requests:
        return BLANK
    cost = "" if critic.cost is None else f", {dollars(critic.cost)}"
    return _figure(f"{critic.prompt_tokens:,} / {critic.completion_tokens:,} tok{cost}")


def _gate(lane: Lane) -> Line:
    state = lane.state
    return (*progress(state)[:1], (" (stale)" * state.gate_stale, "warn")) if state.gate else BLANK


def _patch(lane: Lane) -> Line:
    patch = lane.state.patch.values()
    return (*diff_stat(patch), (" applied" * lane.state.applied, "good bold")) if patch else BLANK


_ROWS: dict[str, Callable[[Lane], Line]] = {
    "session": lambda lane: (span(one_line(lane.state.id, 40), "muted"),),
    "verdict": lambda lane: lane.standing[:1],
    "gate": _gate,
    "checks": lambda lane: ((unchecked(lane.state), "warn"),) if unchecked(lane.state) else BLANK,
    "frozen check": lambda lane: (
        score(lane.state.frozen_test_result) if lane.state.frozen_test_result else BLANK
    ),
    "patch": _patch,
    "steps": lambda lane: _figure(str(lane.state.step)),
    "tok in/out": _tokens,
    "cost": lambda lane: BLANK if lane.state.cost is None else _figure(dollars(lane.state.cost)),
    "critic": _critic,
    "speed": lambda lane: _figure(f"{lane.speed:.1f} tok/s") if lane.speed else BLANK,
    "own time": lambda lane: _figure(duration(lane.own_time)) if lane.own_time else BLANK,
    "waited": lambda lane: _figure(duration(lane.waited)),
    "stalls": lambda lane: _count(lane.state.stall_count),
    "findings": lambda lane: _count(len(findings_of(lane.state))),
}
_NOT_IN_OTHER_TRACES = ("waited", "stalls", "findings")


def scoreboard(lanes: Sequence[Lane], width: int, chosen: int | None = None) -> list[Line]:
    """A column for each lane. A cell that does not fit wraps, so no figure is ever cut."""
    cramped = any(len(lane.model) + 4 > _room(len(lanes), width) for lane in lanes)
    name = short_name if cramped else str
    heads = [
        (
            (f"{'▸' * (lane.index == chosen)}{lane.letter}", "accent bold"),
            span(f" {name(lane.model)}", "bold"),
        )
        for lane in lanes
    ]
    lines = table_row("", heads, width)
    for label, cell in _ROWS.items():
        unknown = label in _NOT_IN_OTHER_TRACES
        cells = [BLANK if unknown and lane.state.imported_from else cell(lane) for lane in lanes]
        if any(cells):
            lines += table_row(label, [each or _NOTHING for each in cells], width)

    for title, cells in grid(lanes):
        lines += [BLANK, fit(title, width), *table_row("", [each or _NOTHING for each in cells], width)]
    return lines


def _room(cells: int, width: int) -> int:
    return min((width - _LABEL) // cells, WIDEST_CELL)


def table_row(label: str, cells: Sequence[Line], width: int) -> list[Line]:
    room = _room(len(cells), width)
    columns: list[list[Line]] = [[((label, "muted"),)], *(wrap(cell, room - 1) for cell in cells)]
    return [
        (*pad(first, _LABEL), *(part for cell in rest for part in pad(cell, room)))
        for first, *rest in zip_longest(*columns, fillvalue=BLANK)
    ]


def conclusion(lanes: Sequence[Lane]) -> str:
    """Empty until every lane has ended."""
    if not all(lane.state.verdict or lane.lost for lane in lanes):
        return ""
    return f"{recommendation(lanes)} {_who_is_verified(lanes)}".strip()


def _who_is_verified(lanes: Sequence[Lane]) -> str:
    verified = [lane for lane in lanes if lane.state.status == "completed"]
    if len(verified) < 2:
        return f"Only {verified[0].letter} is verified." if verified else "None is verified."
    quickest = min(verified, key=lambda lane: lane.own_time)
    return f"{letters_of(verified)} are verified, {quickest.letter} in the least time."


def patch_differences(lanes: Sequence[Lane], chosen: int, *, split: bool = False) -> list[Block]:
    """The chosen lane's files against those of each other lane."""
    own = lanes[chosen]
    blocks: list[Block] = []
    for other in (lane for lane in lanes if lane is not own):
        blocks += [fixed(BLANK)] if blocks else []
        blocks += _against(own, other, split)
    return blocks


def _against(own: Lane, other: Lane, split: bool) -> list[Block]:
    heading = (f"{own.letter} against {other.letter}", "heading")
    if idle := [lane.letter for lane in (own, other) if not lane.state.patch]:
        return [fixed((heading, (f"   {' and '.join(idle)} changed no file.", "muted")))]
    if diffs := interdiff(own.state.patch, other.state.patch):
        signs = (f"   − {own.letter}", "bad"), (f"   + {other.letter}", "good")
        return [fixed((heading, *signs)), *diff_blocks(diffs, split=split)]
    textual = all(diff.hunks for diff in own.state.patch.values())
    return [
        fixed((heading, ("   The same patch." if textual else "   The same, as far as text shows.", "muted")))
    ]
