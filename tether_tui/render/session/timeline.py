"""The timeline bar: a session from left to right, with a mark for each event that matters."""

from functools import lru_cache

from tether_tui.core import events as ev
from tether_tui.core.timeline import Timeline
from tether_tui.render.session.gates import MARKS
from tether_tui.render.text.lines import Line, Span, cut, join

STALL: Span = ("⚠", "warn")
_PHASE: Span = ("◆", "accent")
NUDGE: Span = ("»", "nudge")
EDIT: Span = ("±", "accent")
_BY_RANK = [EDIT, MARKS["red"], MARKS["broken"], NUDGE, MARKS["green"], _PHASE, STALL]
_MARKS: dict[type[ev.Event], Span] = {
    ev.FilesChanged: EDIT,
    ev.NudgeDelivered: NUDGE,
    ev.PhaseStarted: _PHASE,
    ev.StallWarned: STALL,
    ev.Stalled: STALL,
}

LEGEND: Line = join(
    (mark, (f" {name}", "muted"))
    for name, mark in {
        "edit": EDIT,
        "red": MARKS["red"],
        "green": MARKS["green"],
        "nudge": NUDGE,
        "stall": STALL,
    }.items()
)


class Ruler:
    """Steps are equally wide, so that a long wait does not squeeze the rest. Within one, so are events."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._marks = lru_cache(2)(self._find_marks)

    def lines(self, position: int, width: int) -> list[Line]:
        cell = self._cell(position, width)
        track = (("━" * cell, "accent"), ("●", "accent bold"), ("─" * (width - cell - 1), "faint"))
        return [self._marks(width, len(self._timeline))[0], cut(track, 0, width)]

    def position_at(self, cell: int, width: int) -> int:
        """A cell with a mark stands for the position just after that event."""
        timeline = self._timeline
        if marked := self._marks(width, len(timeline))[1].get(cell):
            return marked
        step, part = divmod(min(max(cell, 0), width - 1) / max(width - 1, 1) * (timeline.last_step + 1), 1)
        start, end = timeline.start_of(int(step)), timeline.end_of(int(step))
        return start + round(part * (end - start))

    def _cell(self, position: int, width: int) -> int:
        timeline = self._timeline
        if position <= 0:
            return 0
        step = timeline.events[position - 1].step
        start, end = timeline.start_of(step), timeline.end_of(step)
        return round(
            (step + (position - start) / max(end - start, 1)) / (timeline.last_step + 1) * (width - 1)
        )

    def _find_marks(self, width: int, length: int) -> tuple[Line, dict[int, int]]:
        """The row of marks, and the position of each. One whose cell is taken moves over if it can."""
        cells: dict[int, tuple[Span, int]] = {}
        crowded = self._timeline.last_step >= width
        scale = (width - 1) / (self._timeline.last_step + 1)
        for position, event in enumerate(self._timeline.events[:length], 1):
            kind = type(event)
            if kind not in _MARKS and kind is not ev.GateFinished:
                continue
            mark = MARKS[event.result.status] if isinstance(event, ev.GateFinished) else _MARKS[kind]
            cell = round(event.step * scale) if crowded else self._cell(position, width)
            if cell in cells and cell + 1 not in cells and cell + 1 < width and not crowded:
                cell += 1
            if cell not in cells or _BY_RANK.index(mark) >= _BY_RANK.index(cells[cell][0]):
                cells[cell] = mark, position
        row: list[Span] = []
        for previous, cell in zip([-1, *sorted(cells)], sorted(cells), strict=False):
            row += [(" " * (cell - previous - 1), ""), cells[cell][0]]
        return tuple(row), {cell: position for cell, (_, position) in cells.items()}
