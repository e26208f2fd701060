"""Turns another agent's messages into the events of a session."""

import json
import math
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from msgspec.structs import replace

from tether_tui.core import events as ev
from tether_tui.core.chat import Call, Json, Reply, ToolSchema, Usage
from tether_tui.core.files import FileDiff
from tether_tui.core.settings import Job, Settings
from tether_tui.core.text import one_line
from tether_tui.session.importers.edits import Edits
from tether_tui.session.patches import parse_patch

_LATEST = 1e11
"""A Unix time in the year 5138. Anything larger is in milliseconds."""

_MOST_PARTS = 200
"""Of one reply. Joining more would take quadratic time, and no real reply has that many."""

Content = str | list[Json | str] | None
"""A message's body: text, or parts of which some may be images or sound."""


class TraceBuilder:
    def __init__(self, tools: tuple[ToolSchema, ...] = ()) -> None:
        self.goal = ""
        """The first thing that the user said."""
        self._tools = tools
        self._events: list[ev.Event] = []
        self._system: list[str] = []
        self.begun = False
        """Whether there has been a prompt or a reply."""
        self._unanswered: list[Call] = []
        self._running: list[Call] = []
        """Shown as started, and still without a result."""
        self._edits = Edits()
        self._reply_at: int | None = None
        """Where this step's reply is in `_events`, while it can still be extended."""
        self._parts = 0
        self._header_taken = False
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
        if self.begun:
            self.told(text)
        elif text:
            self._system.append(text)

    def user(self, text: str) -> None:
        if self.begun:
            self._close_calls()
            self.add(ev.NudgeDelivered(self._step, text))
            self.goal = self.goal or text
        else:
            self._open(text)

    def told(self, text: str) -> None:
        self._open()
        if text:
            self.add(ev.ModelTold(text))

    def reply(self, reply: Reply, label: str = "") -> None:
        """Begin a step."""
        self._open()
        self._close_calls()
        self._step += 1
        self._reply_at, self._parts = None, 0
        self.add(ev.StepStarted(label=label))
        self._add_part(reply)

    def extend(self, part: Reply) -> None:
        """More of this step's reply. Some agents log it in parts, with results in between."""
        if not self._step or self._parts >= _MOST_PARTS:
            self.reply(part)
        elif self._reply_at is not None or part.text or part.thinking or part.calls:
            self._add_part(part)
        elif part.usage != Usage():
            self.add(ev.UsageReported(part.usage.prompt, part.usage.completion, part.usage.cost))

    def result(
        self,
        text: str,
        call_id: str | None = None,
        seconds: float = 0.0,
        *,
        failed: bool = False,
        edits: Sequence[FileDiff] = (),
    ) -> None:
        """What came back. With no `call_id` it answers a call only if there is no doubt which."""
        waiting = [call for call in (*self._running, *self._unanswered) if not call_id or call.id == call_id]
        if not waiting or (len(waiting) > 1 and not call_id):
            self.told(text)
            self.changed(edits)
            return
        call = waiting[0]
        if call in self._running:
            self._running.remove(call)
        else:
            self._unanswered.remove(call)
            self.add(ev.CallStarted(call))
        self.changed(edits)
        friction: ev.Friction = "command_failed" if failed else ""
        self.add(ev.CallFinished(call.id, text, one_line(text), friction=friction, seconds=seconds))

    def changed(self, edits: Sequence[FileDiff]) -> None:
        if edits:
            self.add(self._edits.add(edits))

    def note(self, text: str, *, warning: bool = False) -> None:
        self.add(ev.Noted(text, warning))

    def add(self, event: ev.Event) -> None:
        self._events.append(replace(event, at=self._at, step=self._step))

    def ending(self, status: str | None, submission: str | None) -> None:
        """The agent's own exit status, which is not a verdict, and the patch that it submitted."""
        self._close_calls()
        if diffs := parse_patch(submission or ""):
            self.add(ev.FilesChanged("submission", diffs, diffs))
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

    def finish(
        self, format: str, *, id: str, model: str | None, goal: str | None = None, project: str = ""
    ) -> list[ev.Event]:
        """The events that are new since the last call. A log that grows can be added to afterwards."""
        self._start_calls()
        if rest := self._edits.rest():
            self.add(rest)
        events, self._events, self._reply_at = self._events, [], None
        if self._header_taken:
            return events
        self._header_taken = True
        job = Job(self.goal if goal is None else goal, project)
        settings, started = Settings(model=model or ""), self._started or 0.0
        return [ev.SessionStarted(ev.FORMAT, id, job, settings, started, imported_from=format), *events]

    def _add_part(self, part: Reply) -> None:
        self._parts += 1
        # A trace may leave its calls unnamed, but a result finds its call by name.
        calls = tuple(
            call if call.id else replace(call, id=f"call-{self._step}-{self._parts}-{number}")
            for number, call in enumerate(part.calls, 1)
        )
        self._unanswered += calls
        part = replace(part, calls=calls)
        if self._reply_at is None:
            self._reply_at = len(self._events)
            self.add(ev.ReplyFinished(part))
        else:
            earlier = self._events[self._reply_at]
            assert isinstance(earlier, ev.ReplyFinished)
            self._events[self._reply_at] = replace(earlier, reply=earlier.reply.joined(part))

    def _open(self, prompt: str = "") -> None:
        if not self.begun:
            self.begun, self.goal = True, prompt
            self.add(ev.ConversationStarted("\n\n".join(self._system), prompt, self._tools))

    def _start_calls(self) -> None:
        for call in self._unanswered:
            self.add(ev.CallStarted(call))
        self._running += self._unanswered
        self._unanswered = []

    def _close_calls(self) -> None:
        """A call with no result in the trace is shown as started, but not as finished."""
        self._start_calls()
        self._running = []


def unix_time(timestamp: object) -> float | None:
    """From a number, or a date in ISO format."""
    if not isinstance(timestamp, str):
        return timestamp if isinstance(timestamp, int | float) else None
    try:
        moment = datetime.fromisoformat(timestamp.strip().upper())
    except ValueError:
        return None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def texts(content: Any) -> list[str]:
    """A message's content, which may be one string, one part, or a list of either."""
    parts = content if isinstance(content, list) else [content]
    return [part if isinstance(part, str) else _part(part) for part in parts if isinstance(part, str | dict)]


def text_of(content: Any) -> str:
    return "\n".join(texts(content))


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
