"""What each step did, built from events. Stall detection and history compaction use it."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from tether_tui.core import events as ev
from tether_tui.core.chat import Call, Finish
from tether_tui.core.files import FileDiff
from tether_tui.core.gate import GateResult
from tether_tui.core.text import one_line


@dataclass
class StepRecord:
    step: int
    fresh_start: bool = False
    """The user intervened before this step, so earlier steps do not count towards a stall."""
    after_compaction: bool = False
    finish: Finish = "interrupted"
    calls: list[tuple[Call, ev.CallFinished]] = field(default_factory=list)
    patch: tuple[FileDiff, ...] | None = None
    """The cumulative patch after this step, if the step changed it."""
    gate: GateResult | None = None

    def line(self) -> str:
        """The step in one line."""
        calls = (f"{describe(call)}: {done.summary or done.friction or 'ok'}" for call, done in self.calls)
        return f"{self.step}. {'; '.join(calls) or ('silence' if self.finish == 'silent' else 'no call')}"


def describe(call: Call) -> str:
    arguments = call.arguments
    subject = arguments.get("command") or arguments.get("pattern") or arguments.get("path") or ""
    return one_line(f"{call.name} {subject}", 70)


class StepRecords:
    """The steps of the current conversation, and the nudges of the current phase."""

    def __init__(self, events: Iterable[ev.Event] = ()) -> None:
        self.steps: list[StepRecord] = []
        self.nudges: list[str] = []
        self.first_gate: GateResult | None = None
        self._patch: dict[str, FileDiff] = {}
        self._open_calls: dict[str, Call] = {}
        self._fresh_start = self._after_compaction = False
        for event in events:
            self.add(event)

    def add(self, event: ev.Event) -> None:
        match event:
            case ev.ConversationStarted():
                self.steps = []
            case ev.PhaseStarted(round=0):
                self.nudges = []
            case ev.NudgeDelivered():
                self.nudges.append(event.text)
                self._fresh_start = True
            case (
                ev.SessionResumed() | ev.Stalled() | ev.ModelSwitched() | ev.HandedOver() | ev.PhaseStarted()
            ):
                self._fresh_start = True
            case ev.HistoryFolded():
                self._after_compaction = True
            case ev.StepStarted() if not (event.again and self.steps):
                self.steps.append(StepRecord(event.step, self._fresh_start, self._after_compaction))
                self._fresh_start = self._after_compaction = False
            case ev.GateFinished(purpose="baseline"):
                self.first_gate = event.result
            case ev.FilesChanged():
                self._patch |= {diff.path: diff for diff in event.patch}
                if self.steps:
                    self.steps[-1].patch = tuple(self._patch.values())
            case _ if self.steps:
                self._add_to(self.steps[-1], event)

    def _add_to(self, step: StepRecord, event: ev.Event) -> None:
        match event:
            case ev.ReplyFinished():
                step.finish = event.reply.finish
            case ev.CallStarted():
                self._open_calls[event.call.id] = event.call
            case ev.CallFinished() if event.call_id in self._open_calls:
                step.calls.append((self._open_calls.pop(event.call_id), event))
            case ev.GateFinished():
                step.gate = event.result
