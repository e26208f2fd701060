"""What every worker has: the work area, the log, and the person's steering."""

from tether_tui.core import events as ev
from tether_tui.core.outcome import Verdict
from tether_tui.core.state import State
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
        self.step_refused = False
        """The server refused the last request, so sending it again does not use up a step."""
        self.worker_changed = False
        area.log.subscribe(self._see)

    @property
    def state(self) -> State:
        return self.area.log.state

    @property
    def out_of_steps(self) -> bool:
        return self.state.step - self.step_refused >= self.state.last_step

    async def before_step(self) -> None:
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
            return stall_verdict(self.state.id, stall)
        await self.steering.stall_lifted()
        if (missing := self.state.step + STEPS_AFTER_A_STALL - self.state.last_step) > 0:
            self.emit(ev.StepsAdded(missing))
        return None

    def _see(self, event: ev.Event) -> None:
        self.records.add(event)
        self.worker_changed |= isinstance(event, ev.ModelSwitched)
