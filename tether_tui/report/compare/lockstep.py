"""Recorded sessions on one timeline, step for step, and where they part."""

from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_uppercase

from tether_tui.core import events as ev
from tether_tui.core.timeline import Timeline
from tether_tui.report.session.playback import Cursor
from tether_tui.report.session.timeline import BY_RANK, NUDGE, nudges_in, step_mark
from tether_tui.report.text.lines import BLANK, Line, Span, fit, pad

TRACK_LABEL = 3
_WIDEST_STEP = 10
_LONGEST_PAUSE = 1.0
_SHORTEST_STEP = 0.5
"""Seconds. A trace that holds no times would otherwise be over at once."""


def parting_step(timelines: Sequence[Timeline]) -> int | None:
    """The first step at which they did not all act alike. Words count only in a reply that has no call."""
    for step in range(1, max(timeline.last_step for timeline in timelines) + 1):
        first, *others = (_actions(timeline, step) for timeline in timelines)
        if any(other != first for other in others):
            return step
    return None


def _actions(timeline: Timeline, step: int) -> object:
    replies = [event.reply for event in timeline.events_of(step) if isinstance(event, ev.ReplyFinished)]
    return nudges_in(timeline, step), [
        [(call.name, call.arguments) for call in reply.calls] or reply.text for reply in replies
    ]


def parting_words(timelines: Sequence[Timeline], step: int | None) -> str:
    starts = [timeline.state_at(1) for timeline in timelines]
    letters = {state.id: letter for state, letter in zip(starts, ascii_uppercase, strict=False)}
    forks = [
        f"{letters[state.id]} is a fork of {letters[state.parent]} at step {state.parent_step}."
        for state in starts
        if state.parent in letters
    ]
    return " ".join([*forks, "They never part." if step is None else f"They part at step {step}."])


@dataclass(frozen=True)
class Scale:
    """How the steps from 0 to `last` are laid over a track of at most `room` cells."""

    last: int
    room: int

    @property
    def width(self) -> int:
        return max(min((self.last + 1) * _WIDEST_STEP, self.room), 1)

    def cell_of(self, step: int) -> int:
        return step * self.width // (self.last + 1)

    def step_at(self, cell: int) -> int:
        return min(max(((cell + 1) * (self.last + 1) - 1) // self.width, 0), self.last)


class Lockstep(Cursor):
    """A cursor that stands at the same step of every session."""

    def __init__(self, timelines: Sequence[Timeline]) -> None:
        self.timelines = timelines
        self.last = max(timeline.last_step for timeline in timelines)
        self.parting = parting_step(timelines)
        self._marks = [
            [step_mark(timeline, step) for step in range(timeline.last_step + 1)] for timeline in timelines
        ]
        self._drawn: dict[Scale, list[Line]] = {}
        self.go_to(self.last)

    def go_to(self, step: int) -> None:
        """Stand at the end of `step`."""
        self.step = min(max(step, 0), self.last)
        self.positions = self._ends()
        self._elapsed = 0.0

    @property
    def at_end(self) -> bool:
        return self.step == self.last and self.positions == self._ends()

    def advance(self, seconds: float) -> None:
        """Play on. Each session takes a step at its own recorded pace, and then waits for the others."""
        if self.at_end:
            return
        if self.positions == self._ends() and self._elapsed >= _SHORTEST_STEP:
            self.step, self._elapsed = self.step + 1, 0.0
        unplayed = [
            (index, timeline, timeline.events[timeline.start_of(self.step)].at)
            for index, timeline in enumerate(self.timelines)
            if self.positions[index] < timeline.end_of(self.step)
        ]
        due = min(
            (each.events[self.positions[index]].at - start for index, each, start in unplayed), default=0
        )
        self._elapsed = max(self._elapsed + seconds * self.speed, due - _LONGEST_PAUSE)
        for index, timeline, start in unplayed:
            reached = max(timeline.position_at(start + self._elapsed), self.positions[index])
            self.positions[index] = min(reached, timeline.end_of(self.step))
        self.playing = self.playing and not self.at_end

    def move(self, direction: int) -> None:
        self.go_to(self.step + direction)

    def _ends(self) -> list[int]:
        return [timeline.end_of(self.step) for timeline in self.timelines]

    def scale(self, width: int) -> Scale:
        return Scale(self.last, width - TRACK_LABEL)

    def track(self, width: int) -> list[Line]:
        """A row of marks for each session, over a row with the cursor and the parting."""
        scale = self.scale(width)
        if scale not in self._drawn:
            self._drawn = {scale: [self._row(index, scale) for index in range(len(self.timelines))]}
        cells: list[Span] = [(" ", "")] * scale.width
        if self.parting is not None:
            cells[scale.cell_of(self.parting)] = ("◇", "warn")
        cells[scale.cell_of(self.step)] = ("▲", "accent bold")
        return [*self._drawn[scale], fit((*pad(BLANK, TRACK_LABEL), *cells), width)]

    def _row(self, index: int, scale: Scale) -> Line:
        marks = self._marks[index]
        parted = scale.cell_of(self.parting) if self.parting is not None else scale.width
        # The rail is double for as long as the sessions run together.
        cells: list[Span] = [
            ("═" if cell < parted else "─", "faint") for cell in range(scale.cell_of(len(marks) - 1) + 1)
        ]
        for step in sorted(range(len(marks)), key=lambda step: BY_RANK.index(marks[step])):
            cells[scale.cell_of(step)] = marks[step]
        for step in range(1, len(marks)):
            if nudges_in(self.timelines[index], step):
                cells[(scale.cell_of(step - 1) + scale.cell_of(step) + 1) // 2] = NUDGE
        return (ascii_uppercase[index].ljust(TRACK_LABEL), "bold"), *cells
