"""The transcript as a document: one block for each entry, as it stood at a position of the timeline."""

from bisect import bisect_left
from collections.abc import Sequence

from tether_tui.core import events as ev
from tether_tui.core.timeline import Timeline
from tether_tui.report.session.entries import View, entry_lines
from tether_tui.report.session.remarks import REMARKS, remark_on
from tether_tui.report.session.summary import verdict_lines
from tether_tui.report.text.lines import BLANK, Line, indent

_GUTTER = 4
_ENTRIES_KEPT = 256
_REPLY, _GATE = object(), object()
_SINGLES = {
    *REMARKS,
    ev.ApprovalRequested,
    ev.CheckFinished,
    ev.CheckQualified,
    ev.FilesChanged,
    ev.FindingRecorded,
    ev.GateFinished,
    ev.ModelTold,
    ev.PhaseStarted,
    ev.PlanUpdated,
    ev.QuestionAsked,
    ev.SessionEnded,
}
_ASIDES = (
    ev.ApprovalModeSet,
    ev.CriticActed,
    ev.CriticFinished,
    ev.CriticSkipped,
    ev.CriticStarted,
    ev.Noted,
    ev.Paused,
    ev.PlanUpdated,
    ev.ProjectEdited,
    ev.RetryScheduled,
    ev.Unpaused,
)
"""These can come in the middle of a reply, a command or a gate, which goes on."""


class TranscriptDocument:
    """Entries are only indexed here. Each is drawn when it comes into view."""

    def __init__(self, timeline: Timeline, *, follows_up: bool = False) -> None:
        self._follows_up = follows_up
        self.timeline = timeline
        self.position = 0
        self.opened: set[int] = set()
        self._firsts: list[int] = []
        self._members: list[list[int]] = []
        """Each entry's events, by their indexes in the timeline."""
        self._indexed = self._current = 0
        self._open: dict[object, list[int]] = {}
        """The entries that later events add to: the reply, the gate, and each call by its id."""
        self._asking: list[int] | None = None
        """The call that waits for approval."""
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
        key = (
            bisect_left(self._members[entry], self.position),
            width,
            entry in self.opened,
            entry == self._current,
        )
        # Only an entry's latest drawing is kept: a stream would fill the cache with ones that are past.
        drawn = self._drawn.pop(entry, None)
        self._drawn[entry] = drawn = drawn if drawn and drawn[0] == key else (key, self._draw(entry, *key))
        if len(self._drawn) > _ENTRIES_KEPT:
            del self._drawn[next(iter(self._drawn))]
        return drawn[1]

    def step_of(self, entry: int) -> int:
        return self.timeline.events[self._firsts[entry]].step

    def last_verdict(self) -> int | None:
        """The entry of the latest verdict."""
        entries = reversed(range(len(self)))
        events = self.timeline.events
        return next(
            (each for each in entries if isinstance(events[self._firsts[each]], ev.SessionEnded)), None
        )

    def entries_of(self, step: int) -> range:
        start, end = self.timeline.start_of(step), min(self.timeline.end_of(step), self.position)
        return range(bisect_left(self._firsts, start), bisect_left(self._firsts, end))

    def _index(self, index: int, event: ev.Event) -> None:
        match event:
            case ev.TextStreamed() | ev.ReplyFinished():
                # Another agent's log can hold several replies in one step.
                if _REPLY in self._open:
                    self._open[_REPLY].append(index)
                else:
                    self._open[_REPLY] = self._begin(index)
                if isinstance(event, ev.ReplyFinished):
                    del self._open[_REPLY]
            case ev.StepStarted():
                self._open.pop(_GATE, None)
                self._open[_REPLY] = self._begin(index)
            case ev.RetryScheduled():
                self._open.get(_REPLY, []).append(index)
                self._begin(index)
            case ev.CallStarted():
                self._open[event.call.id] = self._begin(index)
            case ev.CallFinished():
                own = self._open.pop(event.call_id, [])
                own.append(index)
                self._asking = None if own is self._asking else self._asking
            case ev.ApprovalRequested() if event.call.id in self._open:
                self._asking = self._open[event.call.id]
                self._asking.append(index)
            case ev.ApprovalAnswered() if self._asking:
                self._asking.append(index)
                self._asking = None
            case ev.OutputStreamed() if event.call_id:
                self._open.get(event.call_id, []).append(index)
            case ev.OutputStreamed():
                latest = next((own for key, own in reversed(self._open.items()) if key is not _REPLY), [])
                latest.append(index)
            case ev.GateStarted():
                self._open[_GATE] = self._begin(index)
            case ev.GateFinished() if _GATE in self._open:
                self._open.pop(_GATE).append(index)
            case ev.StrategyChosen() if self.timeline.state_at(index).settings.agent:
                pass  # `AgentStarted` says the same.
            case ev.QuestionAsked() if event.text.strip() == self.timeline.state_at(index).summary:
                pass  # The reply above is the question.
            case ev.CriticActed() if remark_on(event) is None:
                pass
            case _ if type(event) in _SINGLES:
                self._begin(index)

    def _begin(self, index: int) -> list[int]:
        self._firsts.append(index)
        self._members.append([index])
        return self._members[-1]

    def _draw(self, entry: int, count: int, width: int, opened: bool, live: bool) -> list[Line]:
        events, members = self.timeline.events, self._members[entry]
        first, last = events[members[0]], events[members[count - 1]]
        if isinstance(first, ev.SessionEnded):
            return verdict_lines(self.timeline.state_at(members[0] + 1), width, opened=opened)
        number = str(first.step) if isinstance(first, ev.StepStarted) else ""
        gutter = max(_GUTTER, len(str(first.step)) + 1)
        above = events[self._firsts[entry - 1]] if entry else None
        after_edit = isinstance(first, ev.FilesChanged) and _names_first_file(above, first)
        # A finished reply is drawn from its two ends, however many deltas lie between them.
        own = [first, last] if isinstance(last, ev.ReplyFinished) else [events[i] for i in members[:count]]
        project = events[0].job.project if isinstance(events[0], ev.SessionStarted) else ""
        rows = entry_lines(own, View(width - gutter, opened, after_edit, live, project))
        rows = indent(rows, ((f"{number} ".rjust(gutter), "accent bold"),))
        after_verdict = isinstance(above, ev.SessionEnded) if entry else self._follows_up
        return [BLANK, *rows] if number or after_verdict else rows


def _names_first_file(call: ev.Event | None, change: ev.FilesChanged) -> bool:
    path = str(call.call.arguments.get("path", "")) if isinstance(call, ev.CallStarted) else ""
    return bool(change.diffs) and path.endswith(change.diffs[0].path)
