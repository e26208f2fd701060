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
        self.system = ""
        self.tools: tuple[ToolSchema, ...] = ()
        self.native = True
        self.turns: list[Message] = []
        """All but the system message, with calls in their native form."""
        self._prompt = ""
        self._earlier: list[Message] = []
        """The turns of the session that this one follows up."""
        self._unanswered: list[Call] = []
        for event in events:
            self.add(event)

    def add(self, event: ev.Event) -> None:
        match event:
            case ev.ConversationStarted():
                self.system, self.tools, self.native = event.system, event.tools, event.native
                self.turns = list(self._earlier) if event.tools else []
                self._prompt, self._unanswered = event.prompt, []
                _append(self.turns, event.prompt)
            case ev.FollowUpStarted():
                self._earlier = _with_every_result(event.turns)
            case ev.ToolsChanged():
                self.system, self.tools, self.native = event.system, event.tools, event.native
            case ev.ReplyFinished():
                self._add_reply(event.reply)
            case ev.CallFinished():
                self._add_result(event.call_id, event.result)
            case ev.ModelTold():
                self._tell(event.text)
            case ev.NudgeDelivered():
                self._tell(NUDGE_PREFIX + event.text)
            case ev.HistoryFolded():
                self.turns = self.compacted(event.digest, event.kept)
                self._unanswered = self._unanswered if event.kept else []
            case ev.StepStarted() | ev.SessionResumed():
                self._close_calls()

    @property
    def messages(self) -> tuple[Message, ...]:
        system = [Message("system", self.system)] if self.system else []
        return (*system, *(self.turns if self.native else _without_native_calls(self.turns)))

    def request(self, sampling: Sampling) -> Request:
        return Request(self.messages, sampling, self.tools, self.native)

    def compacted(self, digest: str, kept: int) -> list[Message]:
        """The turns as they would be after compacting. The kept ones must begin with an assistant's."""
        return [Message("user", f"{self._prompt}\n\n{digest}"), *self.turns[len(self.turns) - kept :]]

    def _add_reply(self, reply: Reply) -> None:
        self._close_calls()
        # A runaway reply would teach the model to go on in the same way.
        text = {"stop": reply.text, "repetition": ""}.get(reply.finish, clip(reply.text, 400))
        message = Message("assistant", text or ("" if reply.calls else "…"), reply.calls)
        self.turns.append(_with_reasoning(message, reply) if self.tools and self.native else message)
        self._unanswered = list(reply.calls)

    def _add_result(self, call_id: str, result: str) -> None:
        if any(call.id == call_id for call in self._unanswered):
            self._unanswered = [call for call in self._unanswered if call.id != call_id]
            self.turns.append(Message("tool", result, call_id=call_id))

    def _close_calls(self) -> None:
        for call in self._unanswered:
            self._add_result(call.id, NOT_RUN)

    def _tell(self, text: str) -> None:
        self._close_calls()
        _append(self.turns, text)


def _with_every_result(turns: tuple[Message, ...]) -> list[Message]:
    """A session may have ended between a call and its result."""
    answered = {turn.call_id for turn in turns}
    waiting = [call.id for turn in turns for call in turn.calls if call.id not in answered]
    return [*turns, *(Message("tool", NOT_RUN, call_id=id) for id in waiting)]


def _with_reasoning(message: Message, reply: Reply) -> Message:
    """Reasoning models continue a tool loop from their earlier reasoning, and some servers require it."""
    if reply.finish != "stop":
        return message
    thinking = reply.thinking if reply.thinking_field else ""
    return replace(
        message,
        thinking=thinking,
        thinking_field=reply.thinking_field,
        opaque=reply.opaque,
        original=reply.original,
    )


def _append(turns: list[Message], text: str) -> None:
    """Some templates refuse a user turn after a tool result, so the text joins the last turn."""
    if not turns or turns[-1].role == "assistant":
        turns.append(Message("user", text))
    else:
        turns[-1] = replace(turns[-1], content=f"{turns[-1].content}\n\n{text}")


def _without_native_calls(turns: list[Message]) -> list[Message]:
    plain: list[Message] = []
    for turn in turns:
        if turn.role == "tool":
            _append(plain, f"Result:\n{turn.content}")
        else:
            text = "\n".join([turn.content, *map(call_as_text, turn.calls)])
            plain.append(Message(turn.role, text.strip() if turn.calls else text))
    return plain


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
