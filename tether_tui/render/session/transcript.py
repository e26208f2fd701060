"""The transcript as a document: one block for each entry, as it stood at a position of the timeline."""

from bisect import bisect_left
from collections.abc import Sequence

from tether_tui.core import events as ev
from tether_tui.core.timeline import Timeline
from tether_tui.render.session.entries import View, entry_lines
from tether_tui.render.session.remarks import REMARKS
from tether_tui.render.session.verdict import verdict_lines
from tether_tui.render.text.lines import BLANK, Line, indent

_GUTTER = 4
_ENTRIES_KEPT = 256
_SINGLES = {
    *REMARKS,
    ev.ApprovalRequested,
    ev.CheckFinished,
    ev.CheckQualified,
    ev.FilesChanged,
    ev.FindingRecorded,
    ev.ModelTold,
    ev.PhaseStarted,
    ev.SessionEnded,
}
_ASIDES = (ev.ApprovalModeSet, ev.Noted, ev.Paused, ev.ProjectEdited, ev.RetryScheduled, ev.Unpaused)
"""These can come in the middle of a reply, a command or a gate, which goes on."""


class TranscriptDocument:
    """Entries are only indexed here, by their first and last events. Drawing waits until one is in view."""

    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        self.position = 0
        self.opened: set[int] = set()
        self._firsts: list[int] = []
        self._lasts: list[int] = []
        self._indexed = self._current = 0
        self._unfinished: dict[str, int] = {}
        """The entries that later events add to: the reply, the call and the gate."""
        self._drawn: dict[int, tuple[object, Sequence[Line]]] = {}

    def seek(self, position: int) -> None:
        for index in range(self._indexed, position):
            self._index(index, self.timeline.events[index])
        self._indexed = max(self._indexed, position)
        self.position = position
        self._current = len(self) - 1
        while self._current > 0 and isinstance(self.timeline.events[self._firsts[self._current]], _ASIDES):
            self._current -= 1

    def __len__(self) -> int:
        return bisect_left(self._firsts, self.position)

    def lines(self, entry: int, width: int) -> Sequence[Line]:
        last = min(self._lasts[entry], self.position - 1)
        key = (last, width, entry in self.opened, entry == self._current)
        # Only an entry's latest drawing is kept: a stream would fill the cache with ones that are past.
        drawn = self._drawn.pop(entry, None)
        self._drawn[entry] = drawn = drawn if drawn and drawn[0] == key else (key, self._draw(entry, *key))
        if len(self._drawn) > _ENTRIES_KEPT:
            del self._drawn[next(iter(self._drawn))]
        return drawn[1]

    def step_of(self, entry: int) -> int:
        return self.timeline.events[self._firsts[entry]].step

    def entries_of(self, step: int) -> range:
        start, end = self.timeline.start_of(step), min(self.timeline.end_of(step), self.position)
        return range(bisect_left(self._firsts, start), bisect_left(self._firsts, end))

    def _index(self, index: int, event: ev.Event) -> None:
        kind = type(event)
        if kind is ev.TextStreamed or kind is ev.ReplyFinished:
            self._extend("reply", index)
        elif kind is ev.StepStarted:
            self._unfinished.clear()
            self._begin("reply", index)
        elif kind is ev.RetryScheduled:
            self._extend("reply", index)
            self._begin("", index)
        elif kind is ev.CallStarted:
            self._begin("call", index)
        elif kind is ev.CallFinished:
            self._extend("call", index)
            self._unfinished.pop("call", None)
        elif kind is ev.OutputStreamed:
            self._extend("gate" if "gate" in self._unfinished else "call", index)
        elif kind is ev.GateStarted:
            self._begin("gate", index)
        elif kind is ev.GateFinished:
            if "gate" not in self._unfinished:
                self._begin("gate", index)
            self._lasts[self._unfinished.pop("gate")] = index
        elif kind in _SINGLES:
            self._begin("", index)

    def _begin(self, part: str, index: int) -> None:
        self._unfinished[part] = len(self._firsts)
        self._firsts.append(index)
        self._lasts.append(index)

    def _extend(self, part: str, index: int) -> None:
        if part in self._unfinished:
            self._lasts[self._unfinished[part]] = index

    def _draw(self, entry: int, last: int, width: int, opened: bool, live: bool) -> list[Line]:
        events = self.timeline.events
        first = events[self._firsts[entry]]
        if isinstance(first, ev.SessionEnded):
            return verdict_lines(self.timeline.state_at(last + 1), width)
        number = str(first.step) if isinstance(first, ev.StepStarted) else ""
        gutter = max(_GUTTER, len(str(first.step)) + 1)
        above = events[self._firsts[entry - 1]] if entry else None
        after_edit = isinstance(above, ev.CallStarted) and above.call.name == "edit"
        # A finished entry is drawn from its two ends, however many deltas lie between them.
        finished = isinstance(events[last], ev.ReplyFinished | ev.CallFinished)
        own = [first, events[last]] if finished else events[self._firsts[entry] : last + 1]
        rows = entry_lines(own, View(width - gutter, opened, after_edit, live))
        rows = indent(rows, ((f"{number} ".rjust(gutter), "accent bold"),))
        return [BLANK, *rows] if number else rows
