"""Turns another agent's messages into the events of a session."""

import json
import math
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from tether_tui.core import events as ev
from tether_tui.core.chat import Call, Json, Reply, ToolSchema
from tether_tui.core.settings import Job, Settings
from tether_tui.core.text import one_line
from tether_tui.sessions.patches import parse_patch

_LATEST = 1e11
"""A Unix time in the year 5138. Anything larger is in milliseconds."""

Content = str | list[Json | str] | None
"""A message's body: text, or parts of which some may be images or sound."""


class TraceBuilder:
    def __init__(self, tools: tuple[ToolSchema, ...] = ()) -> None:
        self._tools = tools
        self._events: list[ev.Event] = []
        self._system: list[str] = []
        self._opened = False
        self._prompt = ""
        self._unanswered: list[Call] = []
        self._step = 0
        self._started: float | None = None
        self._at = 0.0

    def clock(self, unix_time: float | None) -> None:
        """Date what follows, if the trace does."""
        if unix_time is None or not 0 < unix_time < _LATEST * 1000:
            return
        if unix_time > _LATEST:
            unix_time /= 1000  # Some servers count milliseconds.
        if self._started is None:
            self._started = unix_time
        self._at = max(self._at, round(unix_time - self._started, 3))

    def system(self, text: str) -> None:
        if self._opened:
            self._close_calls()
            self.told(text)
        else:
            self._system.append(text)

    def user(self, text: str) -> None:
        if self._opened:
            self._close_calls()
            self._add(ev.NudgeDelivered(len(self._events), text))
        else:
            self._open(text)

    def told(self, text: str) -> None:
        self._open()
        if text:
            self._add(ev.ModelTold(text))

    def reply(self, reply: Reply, label: str = "") -> None:
        self._open()
        self._close_calls()
        self._step += 1
        # A trace may leave its calls unnamed, but a result finds its call by name.
        calls = tuple(
            call if call.id else replace(call, id=f"call-{self._step}-{number}")
            for number, call in enumerate(reply.calls, 1)
        )
        self._add(ev.StepStarted(label=label))
        self._add(ev.ReplyFinished(replace(reply, calls=calls)))
        self._unanswered = list(calls)

    def result(self, text: str, call_id: str | None = None, seconds: float = 0.0) -> None:
        """What came back. With no `call_id` it answers a call only if there is no doubt which."""
        waiting = [call for call in self._unanswered if not call_id or call.id == call_id]
        if not waiting or (len(waiting) > 1 and not call_id):
            self.told(text)
            return
        self._unanswered.remove(waiting[0])
        self._add(ev.CallStarted(waiting[0]))
        self._add(ev.CallFinished(waiting[0].id, text, one_line(text), seconds=seconds))

    def note(self, text: str) -> None:
        self._open()
        self._add(ev.Noted(text))

    def ending(self, status: str | None, submission: str | None) -> None:
        """The agent's own exit status, which is not a verdict, and the patch that it submitted."""
        self._close_calls()
        if diffs := parse_patch(submission or ""):
            self._add(ev.FilesChanged("submission", diffs, diffs))
        elif submission:
            self.note(f"It submitted: {submission}")
        if status:
            self.note(f"The trace gives its exit status as {status}.")

    def totals(self, figures: Mapping[str, float | None], cost: float | None) -> None:
        parts = [f"{value:,} {name}" for name, value in figures.items() if value]
        if cost and math.isfinite(cost):
            parts.append(f"a cost of ${cost:.4f}")
        if parts:
            self.note(f"The trace reports {', '.join(parts)}.")

    def finish(self, format: str, *, id: str, model: str | None, goal: str | None = None) -> list[ev.Event]:
        self._open()
        self._close_calls()
        started = ev.SessionStarted(
            ev.FORMAT,
            id,
            Job(self._prompt if goal is None else goal, ""),
            Settings(model=model or ""),
            started=self._started or 0.0,
            imported_from=format,
        )
        return [started, *self._events]

    def _open(self, prompt: str = "") -> None:
        if not self._opened:
            self._opened, self._prompt = True, prompt
            self._add(ev.ConversationStarted("\n\n".join(self._system), prompt, self._tools))

    def _close_calls(self) -> None:
        """A call with no result in the trace is shown as started, but not as finished."""
        for call in self._unanswered:
            self._add(ev.CallStarted(call))
        self._unanswered = []

    def _add(self, event: ev.Event) -> None:
        self._events.append(replace(event, at=self._at, step=self._step))


def text_of(content: Content) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    return "\n".join(part if isinstance(part, str) else _part(part) for part in content)


def _part(part: Json) -> str:
    if isinstance(text := part.get("text"), str):
        return text
    source = part.get("source")
    path = source.get("path") if isinstance(source, dict) else None
    kind = part.get("type", "content")
    return f"[{kind}: {one_line(str(path), 200)}]" if path else f"[{kind}]"


def arguments_of(value: Any) -> Json:
    """A call's arguments, which chat formats hold as JSON inside a string."""
    if isinstance(value, str):
        try:
            value = json.loads(value or "{}")
        except (ValueError, RecursionError):
            return {"arguments": value}
    if isinstance(value, dict):
        return value
    return {} if value is None else {"arguments": value}
