"""What every worker has: the work area, the log, and the person's steering."""

from tether_tui.core import events as ev
from tether_tui.core.outcome import Verdict
from tether_tui.core.state import State
from tether_tui.workers.installs.installs import Installs
from tether_tui.workers.project_text import attachments
from tether_tui.workers.stall import stall_verdict
from tether_tui.workers.steering import Steering
from tether_tui.workers.step_records import StepRecords
from tether_tui.workers.work_area import WorkArea

STEPS_AFTER_A_STALL = 3


class WorkerChanged(Exception):
    """The person chose another model, so the worker has to be chosen again."""


class LiveSession:
    def __init__(self, area: WorkArea, steering: Steering) -> None:
        self.area = area
        self.steering = steering
        self.emit = area.log.emit
        self.records = StepRecords(area.log.events)
        self.installs = Installs(area, steering)
        self.step_refused = False
        """The server refused the last request, so sending it again does not use up a step."""
        self.worker_changed = False
        self.news: list[str] = []
        """What the worker is to be told before its next step."""
        area.log.subscribe(self._see)

    @property
    def state(self) -> State:
        return self.area.log.state

    @property
    def out_of_steps(self) -> bool:
        return self.state.step - self.step_refused >= self.state.last_step

    @property
    def has_capable_worker(self) -> bool:
        return bool(self.state.settings.agent) or self.state.limits.roomy

    @property
    def runs_gate_unasked(self) -> bool:
        """A small model needs the gate after each edit. A capable one need not wait for a slow suite."""
        state = self.state
        if state.settings.job == "ask" or not state.settings.verify:
            return False
        if state.baseline and state.baseline.status == "broken":
            return False
        return not (self.has_capable_worker and self.area.gate.is_slow)

    async def ask(self, question: str) -> Verdict | str:
        """Wait for the user's answer, which comes as a nudge. With nobody attached, the session ends."""
        state = self.state
        if self.steering.attended:
            if not state.nudges:
                await self.steering.answer(question)
            return "The user has answered."

        remedy = f'To answer, `tether resume {state.id} --nudge "…"`.'
        if state.snapshot in ("", state.first_snapshot):
            return Verdict("no_change", f"No file was changed. It asks: {question}", remedy)
        return Verdict("needs_answer", f"It asks: {question}", remedy)

    async def before_step(self) -> None:
        while self.news:
            self.tell(self.news.pop(0), "gate")
        heard = len(self.records.nudges)
        await self.steering.before_step()
        for file in attachments(self.area, "\n".join(self.records.nudges[heard:])):
            self.tell(file, "other")
        if self.worker_changed:
            self.worker_changed = False
            raise WorkerChanged

    def tell(self, text: str, topic: ev.Topic) -> None:
        self.emit(ev.ModelTold(text, topic))

    async def stalled(self, stall: ev.Stall) -> Verdict | None:
        """The verdict on a stall, or None if the person chose to go on."""
        self.emit(ev.Stalled(stall))
        if self.state.settings.then or not self.steering.attended:
            return stall_verdict(self.state, stall)
        await self.steering.stall_lifted()
        if (missing := self.state.step + STEPS_AFTER_A_STALL - self.state.last_step) > 0:
            self.emit(ev.StepsAdded(missing))
        return None

    def _see(self, event: ev.Event) -> None:
        self.records.add(event)
        self.worker_changed |= isinstance(event, ev.ModelSwitched)
