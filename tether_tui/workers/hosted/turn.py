"""One turn of a hosted agent, from a prompt to its answer, logged as steps, replies and calls.

Agents do not say where one request to their model ends and the next begins. A step is taken to be some
text and the calls after it, and it ends when those calls have finished, or when the agent speaks again:
some agents never say that a call has ended.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from tether_tui.core import events as ev
from tether_tui.core.chat import Call, Finish, Json, Reply, Timing, Usage
from tether_tui.core.proxied import latest_body, request_event
from tether_tui.models.payload import text_at
from tether_tui.workers.hosted.calls import ToolCall
from tether_tui.workers.hosted.program import Program
from tether_tui.workers.hosted.proxy import Exchange
from tether_tui.workers.session import LiveSession

_USAGE_SECONDS = 2.0
"""An agent may start a call just before the end of the response, which has the token counts."""


OpenCalls = list[tuple[Call, ev.CallFinished]]
"""The calls of a step that the agent has not marked as complete, each with its output so far."""


class Turn:
    """`after_step` is called when a step is over, and says whether the turn should stop there."""

    def __init__(
        self, session: LiveSession, program: Program, after_step: Callable[[OpenCalls], bool]
    ) -> None:
        self.should_stop = False
        self.made_calls = False
        self.answered = False
        """The agent has written something, or made a call."""
        self._session, self._after_step = session, after_step
        self._folder, self._proxy = program.folder, program.proxy
        self.emit = session.emit
        self._calls: dict[str, ToolCall] = {}
        self._finished: set[str] = set()
        self._last_body = latest_body(session.area.log.events) if program.proxy else {}
        self._begin_step()
        self.emit(ev.ActivityChanged("reading"))

    @property
    def patience(self) -> float:
        """Seconds of silence after which the agent is taken to hang."""
        state = self._session.state
        if not any(call.call for call in self._calls.values()):
            return state.settings.silence_timeout
        # Agents run the tests themselves.
        return state.settings.silence_timeout + max(state.limits.command_seconds, state.settings.gate_timeout)

    @property
    def seems_unfinished(self) -> bool:
        return not self.answered or bool(self._step_calls)

    @property
    def awaits_result(self) -> bool:
        """A call is open, and this agent does report the ends of its calls."""
        return bool(self._step_calls and self._finished)

    @property
    def tokens_so_far(self) -> tuple[int, int]:
        return self._session.state.prompt_tokens, self._session.state.completion_tokens

    @property
    def model_is_busy(self) -> bool:
        return self._proxy is not None and self._proxy.is_busy(self.patience)

    async def say(self, text: str, *, thinking: bool = False) -> None:
        if self._replied or self._step_calls:
            if not text.strip():
                return
            self._start_pending()
            if any(call.may_write for call in self._step_calls):
                await self.look_at_files()
            self._end_step()
            self._begin_step()
        self._writing("thinking" if thinking else "writing")
        (self._thinking if thinking else self._text).append(text)
        self.emit(ev.TextStreamed(text, thinking))

    async def update_call(self, fields: Json) -> None:
        id = text_at(fields, "toolCallId")
        if id in self._finished and fields.get("sessionUpdate") == "tool_call_update":
            return  # A late update. A `tool_call` with an old id is a new call.
        call = self._call(id)
        output = call.update(fields)
        if call.status == "pending" and not call.call:
            return  # Its arguments may still be on their way.
        await self._wait_for_usage(id)
        self._start(id, call)
        if call.status in ("completed", "failed"):
            await self._finish(id, call)
        elif output:
            self.emit(ev.OutputStreamed(output, call.id))

    async def permit(self, fields: Json) -> bool:
        """Answer a permission request. The user is asked on the same terms as for Tether's own tools."""
        session, id = self._session, text_at(fields, "toolCallId")
        call = self._call(id)
        call.update(fields | {"status": None})
        await self._wait_for_usage(id)
        self._start(id, call)
        asked = call.describe()
        unconfined = asked.name == "bash" and not session.area.sandbox.isolated and session.steering.attended
        if not (session.state.approving or unconfined):
            return True
        answer = await session.steering.approval(ev.ApprovalRequested(asked, call.diffs()))
        self.emit(ev.ActivityChanged("command", asked.name))
        if not answer.allowed:
            # The protocol has no place for a reason, so it goes in the next prompt.
            call.refused = self.should_stop = True
            session.tell(f"The user refused your last {asked.name} call. {answer.reason}".strip(), "refusal")
        return answer.allowed

    async def look_at_files(self) -> bool:
        """Log what has changed on disk, and say whether anything has."""
        before = self._session.state.snapshot
        await self._session.area.observe()
        return self._session.state.snapshot != before

    def end(self, finish: Finish) -> None:
        if finish == "stop":
            self._start_pending()
        if not self._replied:
            self._reply(finish, self._log_requests(""))
        for call in self._calls.values():
            if call.call:
                self.emit(call.finished(cut_short=finish != "stop"))
        self._report(self._log_requests(""))

    def _call(self, id: str) -> ToolCall:
        if id not in self._calls:
            if self._replied and self._step_over:
                self._begin_step()
            if not self._replied:
                self._writing("writing")
            self._calls[id] = ToolCall(self._folder)
            self._step_calls.append(self._calls[id])
            self._finished.discard(id)
        return self._calls[id]

    def _begin_step(self) -> None:
        self._text: list[str] = []
        self._thinking: list[str] = []
        self._step_calls: list[ToolCall] = []
        """Those that have not finished. Calls of earlier steps may be open too."""
        self._replied = False
        self._step_over = False
        self._activity = ""
        self.emit(ev.StepStarted())

    def _writing(self, activity: ev.Activity) -> None:
        if activity != self._activity:
            self._activity, self.answered = activity, True
            self.emit(ev.ActivityChanged(activity))

    def _end_step(self) -> None:
        if not self._step_over:
            self._step_over = True
            still_open = [(call.call, call.finished()) for call in self._step_calls if call.call]
            self.should_stop |= self._after_step(still_open)

    def _start_pending(self) -> None:
        """Some agents never say that a call has started."""
        for id, call in self._calls.items():
            self._start(id, call)

    def _start(self, id: str, call: ToolCall) -> None:
        if call.call:
            return
        if not self._replied:
            self._reply("stop", self._log_requests(id))
        call.call, self.made_calls = call.describe(), True
        self.emit(ev.CallStarted(call.call))
        self.emit(ev.ActivityChanged("command", text_at(call.call.arguments, "command") or call.call.name))

    async def _finish(self, id: str, call: ToolCall) -> None:
        del self._calls[id]
        self._finished.add(id)
        if call in self._step_calls:
            self._step_calls.remove(call)
        self.emit(call.finished())
        if call.may_write:
            await self.look_at_files()
        if not self._step_calls and self._replied:
            self._end_step()
            self.emit(ev.ActivityChanged("reading"))

    def _reply(self, finish: Finish, exchange: Exchange | None) -> None:
        usage, timing = (exchange.usage(), exchange.timing()) if exchange else (Usage(), Timing())
        calls = tuple(call.describe() for call in self._calls.values() if not call.call and finish == "stop")
        text, thinking = "".join(self._text), "".join(self._thinking)
        self._replied = True
        self.emit(ev.ReplyFinished(Reply(text, thinking, calls, finish=finish, usage=usage, timing=timing)))

    def _exchanges_until(self, call_id: str) -> int:
        """How many of the waiting requests led up to this call. The agent may have sent its next already."""
        exchanges, wanted = (
            self._proxy.exchanges if self._proxy else [],
            f'"{call_id}"'.encode(errors="replace"),
        )
        found = (count for count, exchange in enumerate(exchanges, 1) if wanted in exchange.response)
        return next(found, len(exchanges)) if call_id else len(exchanges)

    async def _wait_for_usage(self, call_id: str) -> None:
        if self._proxy and not self._replied and (count := self._exchanges_until(call_id)):
            with suppress(TimeoutError):
                await asyncio.wait_for(self._proxy.exchanges[count - 1].over.wait(), _USAGE_SECONDS)

    def _log_requests(self, call_id: str) -> Exchange | None:
        """Returns the one that the step's reply answers. The usage of the others is logged here."""
        if not self._proxy:
            return None
        count = self._exchanges_until(call_id)
        exchanges, self._proxy.exchanges[:count] = self._proxy.exchanges[:count], []
        main = next((exchange for exchange in reversed(exchanges) if exchange.body.get("tools")), None)
        for exchange in exchanges:
            self.emit(request_event(exchange.body, self._last_body))
            self._last_body = exchange.body
            if exchange is not main:
                self._report(exchange)
        return main

    def _report(self, exchange: Exchange | None) -> None:
        if exchange and (usage := exchange.usage()).prompt and not usage.estimated:
            self.emit(ev.UsageReported(usage.prompt, usage.completion, usage.cost))
