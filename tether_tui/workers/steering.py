"""Handles the user's steering requests. Each is logged as an event, and the state then drives the work."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Protocol, TypeVar

from tether_tui.core import events as ev
from tether_tui.core import steering as st
from tether_tui.core.feed import Recorder

T = TypeVar("T")


class Slot(Protocol):
    """The session's leave to work, of which only so many are given out. Both methods can be repeated."""

    async def take(self) -> None: ...

    def release(self) -> None: ...


class Steering:
    def __init__(self, log: Recorder, *, attended: bool, slot: Slot | None = None) -> None:
        self.attended = attended
        """Someone is at the screen, so the session can wait for their decision."""
        self.aborted = asyncio.Event()
        self._log = log
        self._slot = slot
        self._posted = asyncio.Event()
        self._turn: asyncio.Future[object] | None = None
        self._single_step = False
        self._answer = st.Answer(False)
        self._review: st.ReviewTest | None = None

    def post(self, request: st.Steer) -> None:
        state, emit = self._log.state, self._log.emit
        if state.verdict or self.aborted.is_set():
            return
        match request:
            case st.Nudge(text, now) if text.strip():
                emit(ev.NudgeQueued(state.last_nudge + 1, text))
                if now:
                    self._interrupt()
                if now or state.stall or (state.paused and self._turn is None):
                    self._unpause()
            case st.EditNudge(id, text) if id in state.nudges:
                emit(ev.NudgeQueued(id, text) if text.strip() else ev.NudgeWithdrawn(id))
            case st.WithdrawNudge(id) if id in state.nudges:
                emit(ev.NudgeWithdrawn(id))
            case st.Interrupt() if not state.stall:
                self._interrupt()
                if state.nudges:
                    self._unpause()
                elif not state.paused:
                    emit(ev.Paused())
            case st.Pause() if not state.paused:
                emit(ev.Paused())
            case st.Unpause(single_step):
                self._single_step = single_step and (state.paused or state.stall is not None)
                self._unpause()
                if single_step and not self._single_step:
                    emit(ev.Paused())
            case st.SetApproval(True) if state.agent and "approve" in state.agent.cannot:
                emit(ev.Noted(state.agent.cannot["approve"], warning=True))
            case st.SetApproval(on) if on != state.approving:
                emit(ev.ApprovalModeSet(on))
            case st.Answer(allowed, reason, id) if state.approval and id in ("", state.approval.call.id):
                self._answer = request
                emit(ev.ApprovalAnswered(allowed, reason))
            case st.AddSteps(count) if count > 0:
                emit(ev.StepsAdded(count))
                if state.stall:
                    self._unpause()
            case st.SwitchModel(model):
                emit(ev.ModelSwitched(model))
                self._interrupt()
                self._unpause()
            case st.ReviewTest(snapshot=shown) if state.review and shown in ("", state.review.snapshot):
                self._review = request
            case st.SkipCritic() if state.critic.is_working:
                emit(ev.CriticSkipped())
            case st.Abort():
                emit(ev.AbortRequested())
                self.aborted.set()
        self._posted.set()

    async def before_step(self) -> None:
        """Wait until the session is not paused, then deliver the queued nudges."""
        await self._wait(lambda: not self._log.state.paused, "paused")
        if self._single_step:
            self._single_step = False
            self._log.emit(ev.Paused())
        for id, text in self._log.state.nudges.items():
            self._log.emit(ev.NudgeDelivered(id, text))

    async def interruptible(self, turn: Awaitable[T]) -> T | None:
        """The turn's result, or None if the user interrupted it."""
        self._turn = task = asyncio.ensure_future(turn)  # type: ignore[assignment]
        try:
            return await task
        except asyncio.CancelledError:
            current = asyncio.current_task()
            if current is None or current.cancelling():
                raise
            return None
        finally:
            self._turn = None

    async def approval(self, request: ev.ApprovalRequested) -> st.Answer:
        self._log.emit(request)
        await self._wait(lambda: self._log.state.approval is None, "for approval")
        return self._answer

    async def answer(self, question: str) -> None:
        """Ask the user, and wait. Their answer is queued as a nudge."""
        self._log.emit(ev.QuestionAsked(question))
        await self._wait(lambda: not self._log.state.question, "for your answer")

    async def review(self) -> st.ReviewTest:
        self._review = None
        await self._wait(lambda: self._review is not None, "for a review of the test")
        assert self._review is not None
        return self._review

    async def stall_lifted(self) -> None:
        await self._wait(lambda: self._log.state.stall is None, "stalled")

    async def _wait(self, done: Callable[[], bool], why: str) -> None:
        if not done():
            self._log.emit(ev.ActivityChanged("waiting", why))
            if self._slot:
                self._slot.release()

        while not done():
            self._posted.clear()
            await self._posted.wait()

        if self._slot:
            await self._slot.take()

    def _interrupt(self) -> None:
        if self._turn is not None:
            turn, self._turn = self._turn, None
            self._log.emit(ev.Interrupted())
            turn.cancel()

    def _unpause(self) -> None:
        if self._log.state.paused or self._log.state.stall:
            self._log.emit(ev.Unpaused(self._single_step))
