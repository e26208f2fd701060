"""The timeline bar: a session from left to right, with a mark for each event that matters."""

from functools import lru_cache

from tether_tui.core import events as ev
from tether_tui.core.text import one_line
from tether_tui.core.timeline import Timeline
from tether_tui.report.account import MARKS
from tether_tui.report.session.remarks import call_title
from tether_tui.report.text.lines import BLANK, Line, Span, cut, join, span

STALL: Span = ("⚠", "warn")
_PHASE: Span = ("◆", "accent")
NUDGE: Span = ("»", "nudge")
EDIT: Span = ("±", "accent")
_PLAIN: Span = ("•", "muted")
BY_RANK = [_PLAIN, EDIT, MARKS["red"], MARKS["broken"], NUDGE, MARKS["green"], _PHASE, STALL]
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


def _mark_of(event: ev.Event) -> Span | None:
    return MARKS[event.result.status] if isinstance(event, ev.GateFinished) else _MARKS.get(type(event))


def step_mark(timeline: Timeline, step: int) -> Span:
    """A stall, or else the step's last gate, or else an edit."""
    marks = [mark for event in timeline.events_of(step) if (mark := _mark_of(event))]
    gates = [mark for mark in marks if mark in MARKS.values()]
    return STALL if STALL in marks else gates[-1] if gates else EDIT if EDIT in marks else _PLAIN


def nudges_in(timeline: Timeline, step: int) -> list[str]:
    """The nudges that `step` received. They are logged just before it."""
    return [event.text for event in timeline.events_of(step - 1) if isinstance(event, ev.NudgeDelivered)]


def step_line(timeline: Timeline, step: int) -> Line:
    """What a step did, in brief."""
    events = timeline.events_of(step)
    reply = next((event.reply for event in events if isinstance(event, ev.ReplyFinished)), None)
    if not events:
        return BLANK
    label = next((event.label for event in events if isinstance(event, ev.StepStarted)), "")
    said = "; ".join(map(call_title, reply.calls)) or label or reply.text if reply else "no reply"
    nudged = (NUDGE, (" ", "")) if nudges_in(timeline, step) else BLANK
    return *nudged, step_mark(timeline, step), span(f" {one_line(said)}")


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
            if not (mark := _mark_of(event)):
                continue
            cell = round(event.step * scale) if crowded else self._cell(position, width)
            if cell in cells and cell + 1 not in cells and cell + 1 < width and not crowded:
                cell += 1
            if cell not in cells or BY_RANK.index(mark) >= BY_RANK.index(cells[cell][0]):
                cells[cell] = mark, position
        row: list[Span] = []
        for previous, cell in zip([-1, *sorted(cells)], sorted(cells), strict=False):
            row += [(" " * (cell - previous - 1), ""), cells[cell][0]]
        return tuple(row), {cell: position for cell, (_, position) in cells.items()}
