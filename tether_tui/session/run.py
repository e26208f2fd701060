"""One run of a session: what a screen follows and steers, and how it ends whatever happens."""

import asyncio
import importlib
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from tether_tui.config.user import load_config
from tether_tui.core import events as ev
from tether_tui.core.errors import TetherError
from tether_tui.core.outcome import Verdict
from tether_tui.core.result import Result
from tether_tui.core.state import State
from tether_tui.core.steering import SetTargets, Steer, SwitchModel
from tether_tui.core.text import name_some
from tether_tui.core.threads import to_the_end, uncancelled
from tether_tui.session.after import wait_for_earlier_sessions
from tether_tui.session.control import receive
from tether_tui.session.dependencies import Dependencies
from tether_tui.session.journal import Journal
from tether_tui.session.notify import run_notify_command
from tether_tui.session.slot import Slot
from tether_tui.workers.stall import stall_verdict
from tether_tui.workers.steering import Steering

if TYPE_CHECKING:
    from tether_tui.session.work import Work

LOG_CHECK_SECONDS = 1.0


class Run:
    def __init__(self, journal: Journal, needs: Dependencies) -> None:
        self.id = journal.id
        self.journal = journal
        self._needs = needs
        self.slot = Slot(journal)
        self._steering = Steering(journal, attended=needs.attended, slot=self.slot)
        self._work: Work | None = None
        self._working: asyncio.Task[object] | None = None
        self._new_targets: SetTargets | None = None

    @property
    def events(self) -> Sequence[ev.Event]:
        return self.journal.events

    @property
    def state(self) -> State:
        return self.journal.state

    @property
    def result(self) -> Result:
        return Result.of(self.state, str(self.journal.path))

    def subscribe(self, listener: ev.Emit) -> Callable[[], None]:
        return self.journal.subscribe(listener)

    def steer(self, request: Steer) -> None:
        if isinstance(request, SetTargets):
            self._change_targets(request)
            return
        if isinstance(request, SwitchModel):
            try:
                self._needs.models.get(request.model)
            except TetherError as error:
                self.journal.emit(ev.Noted(str(error), warning=True))
                return
        self._steering.post(request)

    def _change_targets(self, request: SetTargets) -> None:
        landing = self.state.activity and self.state.activity.activity == "applying"
        if self._working and self.state.baseline and not (landing or self._new_targets):
            self._new_targets = request
            self._working.cancel()

    async def play(self) -> Result:
        """Work until there is a verdict. Being cancelled is an abort."""
        async with self.journal:
            self.subscribe(self._notify_of_waiting)
            jobs = (self._do_work(), self._listen(), self._guard_log(), self._steering.aborted.wait())
            tasks: list[asyncio.Task[object]] = [asyncio.create_task(job) for job in jobs]
            try:
                await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            finally:
                await uncancelled(self._finish(tasks))
        self._notify()
        return self.result

    def _notify_of_waiting(self, event: ev.Event) -> None:
        if isinstance(event, ev.ActivityChanged) and self.state.waiting:
            self._notify()

    def _notify(self) -> None:
        if self.state.job.group:
            return  # An eval would notify hundreds of times.
        try:
            if command := load_config().notify:
                run_notify_command(command, self.result)
        except (TetherError, OSError) as error:
            self.journal.emit(ev.Noted(f"The notify command was not run. {error}", warning=True))

    async def _finish(self, tasks: list[asyncio.Task[object]]) -> None:
        tasks = [*tasks, *(self._work.helpers if self._work else ())]
        for task in tasks:
            task.cancel()
        outcomes = await asyncio.gather(*tasks, return_exceptions=True)
        self.slot.release()
        try:
            if self._work:
                self._work.save_patches()
            self.journal.emit(ev.SessionEnded(self._verdict(outcomes)))
        finally:
            await self._needs.models.close()
            if self._work:
                await asyncio.to_thread(self._work.drop_copies)

    def _verdict(self, outcomes: Sequence[object]) -> Verdict:
        """A failure of Tether's own is raised, which leaves the session interrupted and fit to resume."""
        for outcome in outcomes:
            if isinstance(outcome, Verdict):
                return outcome
            if isinstance(outcome, Exception):
                raise outcome
        if self.state.stall:
            return stall_verdict(self.state, self.state.stall)
        return Verdict(
            "aborted", "Aborted.", f"Your files are as they were. To go on, `tether resume {self.id}`."
        )

    async def _do_work(self) -> Verdict:
        if verdict := await wait_for_earlier_sessions(self.journal, attended=self._needs.attended):
            return verdict
        await self.slot.take()

        # Most of the program is imported here, after the first frame and off the screen's thread.
        await asyncio.to_thread(importlib.import_module, "tether_tui.session.work")
        from tether_tui.session.work import Work

        while True:
            self._work = Work(self.journal, self._needs, self._steering)
            if verdict := await self._until_targets_change(self._work):
                return verdict
            await self._go_on_with_new_targets(self._work)

    async def _until_targets_change(self, work: "Work") -> Verdict | None:
        task = asyncio.current_task()
        assert task
        self._working = task
        try:
            return await work.do()
        except asyncio.CancelledError:
            if self._new_targets is None or task.uncancel():
                raise
            return None
        finally:
            self._working = None

    async def _go_on_with_new_targets(self, stopped: "Work") -> None:
        """The gate's rules are set when work starts, so it starts again from its log, as in a resume."""
        assert self._new_targets
        for helper in stopped.helpers:
            helper.cancel()
        await asyncio.gather(*stopped.helpers, return_exceptions=True)
        await to_the_end(stopped.drop_copies)

        settings = replace(self.state.settings, approve=self.state.approving, **self._new_targets.overrides)
        self._new_targets = None
        self.journal.emit(ev.SessionResumed(settings))
        self.journal.emit(ev.Noted(f"Must turn green: {name_some(settings.target, 8) or 'no test'}"))
        await self.slot.take()

    async def _listen(self) -> None:
        async for request in receive(self.id, lambda: bool(self.state.waiting or self.state.queued)):
            self.steer(request)

    async def _guard_log(self) -> None:
        """Work that cannot be recorded could not be resumed, so it stops."""
        while True:
            await self.journal.flush()
            await asyncio.sleep(LOG_CHECK_SECONDS)
