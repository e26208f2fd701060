"""A hosted agent's requests to its model: logged as differences from each other, and rebuilt exactly."""

import json
from collections.abc import Iterable
from itertools import takewhile
from typing import Any

from tether_tui.core import events as ev
from tether_tui.core.chat import Json, Message, Request, Sampling, ToolSchema


class ProxiedRequest(Request, frozen=True):
    body: Json = {}

    def wire(self) -> Json:
        return self.body


def request_event(body: Json, earlier: Json) -> ev.RequestSent:
    """Each request repeats the conversation, so the log keeps only what is new since `earlier`."""
    (fields, messages), (old_fields, old_messages) = _split(body), _split(earlier)
    pairs = zip(messages, old_messages, strict=False)
    kept = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
    changed = {key: fields.get(key) for key in fields | old_fields if fields.get(key) != old_fields.get(key)}
    return ev.RequestSent(kept, tuple(messages[kept:]), changed)


def latest_body(events: Iterable[ev.Event]) -> Json:
    body: Json = {}
    for event in events:
        if isinstance(event, ev.RequestSent):
            body = _following(body, event)
    return body


def proxied_request(events: Iterable[ev.Event], step: int) -> Request | None:
    """The request that the step's reply answers. Those without tools ask for things such as a title."""
    body: Json = {}
    found: Json = {}
    for event in takewhile(lambda event: event.step <= step, events):
        if isinstance(event, ev.RequestSent):
            body = _following(body, event)
            if event.step == step and (body.get("tools") or not found.get("tools")):
                found = body
        elif isinstance(event, ev.ReplyFinished) and event.step == step:
            break
    if not found:
        return None
    tools = [tool.get("function", tool) for tool in _objects(found.get("tools"))]
    schemas = [ToolSchema(str(t.get("name", "")), str(t.get("description", "")), {}) for t in _objects(tools)]
    # The sampling that was sent is in the body.
    return ProxiedRequest(tuple(map(_message, _split(found)[1])), Sampling(0, 0), tuple(schemas), body=found)


def _following(earlier: Json, event: ev.RequestSent) -> Json:
    fields, messages = _split(earlier)
    body = {key: value for key, value in (fields | event.fields).items() if value is not None}
    key = _conversation_key(body)
    return body | {key: [*messages[: event.kept], *event.messages]} if key else body


def _conversation_key(body: Json) -> str:
    """Chat completions have `messages`, and the Responses API has `input`."""
    return next((key for key in ("messages", "input") if isinstance(body.get(key), list)), "")


def _split(body: Json) -> tuple[Json, list[Json]]:
    key = _conversation_key(body)
    return (body | {key: []}, _objects(body[key])) if key else (body, [])


def _objects(items: Any) -> list[Json]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _message(message: Json) -> Message:
    """For reading. Whatever is not text is shown as JSON."""
    content = message.get("content") or ""
    texts = [content] if isinstance(content, str) else [str(p.get("text", p)) for p in _objects(content)]
    if rest := {key: value for key, value in message.items() if key not in ("role", "content")}:
        texts.append(json.dumps(rest, ensure_ascii=False))
    role: Any = message.get("role") or message.get("type") or "user"
    return Message(str(role), "\n".join(filter(None, texts)))  # type: ignore[arg-type]
