"""The model's history, derived from events. The loop, resume, fork and the trace viewer all use this fold.

Whatever the events, the result is one that every chat template accepts: one system message, first;
user and assistant turns alternating; and a result for every call.
"""

import json
from collections.abc import Iterable

from msgspec.structs import replace

from tether_tui.core import events as ev
from tether_tui.core.chat import Call, Message, Reply, Request, Sampling, ToolSchema
from tether_tui.core.text import clip

NUDGE_PREFIX = "The user says: "
NOT_RUN = "Not run: the turn was interrupted."


class History:
    def __init__(self, events: Iterable[ev.Event] = ()) -> None:
        self.messages: list[Message] = []
        self.tools: tuple[ToolSchema, ...] = ()
        self.native = True
        self._prompt = ""
        self._unanswered: list[Call] = []
        for event in events:
            self.add(event)

    def add(self, event: ev.Event) -> None:
        match event:
            case ev.ConversationStarted():
                self.messages = [Message("system", event.system)] if event.system else []
                self.messages.append(Message("user", event.prompt))
                self.tools, self.native, self._prompt = event.tools, event.native, event.prompt
                self._unanswered = []
            case ev.ReplyFinished():
                self._add_reply(event.reply)
            case ev.CallFinished():
                self._add_result(event.call_id, event.result)
            case ev.ModelTold():
                self._tell(event.text)
            case ev.NudgeDelivered():
                self._tell(NUDGE_PREFIX + event.text)
            case ev.HistoryFolded():
                self.messages = self.folded(event.digest, event.kept)
            case ev.StepStarted() | ev.SessionResumed():
                self._close_calls()

    def request(self, sampling: Sampling) -> Request:
        return Request(tuple(self.messages), sampling, self.tools, self.native)

    def folded(self, digest: str, kept: int) -> list[Message]:
        """The messages as they would be after a fold. The kept ones must begin with an assistant's."""
        head = [message for message in self.messages[:1] if message.role == "system"]
        tail = self.messages[len(self.messages) - kept :]
        return [*head, Message("user", f"{self._prompt}\n\n{digest}"), *tail]

    def _add_reply(self, reply: Reply) -> None:
        self._close_calls()
        # A runaway reply would teach the model to go on in the same way.
        text = reply.text if reply.finish == "stop" else clip(reply.text, 400)
        if reply.finish == "repetition":
            text = ""
        if self.native:
            message = Message("assistant", text or ("" if reply.calls else "…"), reply.calls)
        else:
            message = Message("assistant", "\n".join([text, *map(call_as_text, reply.calls)]).strip() or "…")
        self.messages.append(message)
        self._unanswered = list(reply.calls)

    def _add_result(self, call_id: str, result: str) -> None:
        call = next((call for call in self._unanswered if call.id == call_id), None)
        if call is None:
            return
        self._unanswered.remove(call)
        if self.native:
            self.messages.append(Message("tool", result, call_id=call_id))
        else:
            self._append(f"Result of {call.name}:\n{result}")

    def _close_calls(self) -> None:
        for call in list(self._unanswered):
            self._add_result(call.id, NOT_RUN)

    def _tell(self, text: str) -> None:
        self._close_calls()
        self._append(text)

    def _append(self, text: str) -> None:
        """Some templates refuse a user turn after a tool result, so the text joins the last turn."""
        if not self.messages or self.messages[-1].role == "assistant":
            self.messages.append(Message("user", text))
        else:
            last = self.messages[-1]
            self.messages[-1] = replace(last, content=f"{last.content}\n\n{text}")


def call_as_text(call: Call) -> str:
    """A call in the form that models without native tools are asked to write."""
    return f"<tool_call>{json.dumps({'name': call.name, 'arguments': call.arguments})}</tool_call>"


def request_at(events: Iterable[ev.Event], step: int) -> Request | None:
    """The request that was sent at `step`, or None if the events do not tell."""
    history, request = History(), None
    for event in events:
        if event.step > step:
            break
        history.add(event)
        # A step is started again when its request had to be reshaped; the last one is what counted.
        if isinstance(event, ev.StepStarted) and event.step == step and event.sampling:
            request = history.request(event.sampling)
    return request
