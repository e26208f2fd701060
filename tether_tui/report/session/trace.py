"""The pages of the trace viewer: a step, the request that began it, and that request as it was sent."""

import json
from collections.abc import Iterator, Sequence
from functools import partial

from tether_tui.core import events as ev
from tether_tui.core.chat import Message, Request, Usage
from tether_tui.core.history import call_as_text, request_at
from tether_tui.core.proxied import proxied_request
from tether_tui.core.text import one_line, plural
from tether_tui.core.timeline import Timeline
from tether_tui.report.session.entries import call_line
from tether_tui.report.session.sections import Section, muted, sections_of
from tether_tui.report.session.timeline import step_mark
from tether_tui.report.text.figures import duration, gauge
from tether_tui.report.text.lines import BLANK, Line, fit, span, spread


def step_page(timeline: Timeline, step: int) -> list[Section]:
    events = timeline.events_of(step)
    return [*_costs(events), *_request_changes(timeline, step), *sections_of(events)]


def request_page(timeline: Timeline, step: int) -> list[Section]:
    request = _request(timeline, step)
    if request is None:
        return [_why_no_request(timeline, step)]
    settings = {name: value for name, value in request.wire().items() if name not in ("messages", "tools")}
    tools = "\n".join(f"{tool.name}: {tool.description}" for tool in request.tools)
    sections = [Section("Sampling", "  ".join(f"{name} {value!r}" for name, value in settings.items()))]
    if tools:
        sections.append(
            Section("Tools", tools, note=muted("" if request.native else "described in the prompt"))
        )
    kept = _kept(_request(timeline, step - 1), request)
    for index, message in enumerate(request.messages):
        note = (("+ new", "good"),) if index >= kept else BLANK
        sections.append(Section(f"{index + 1}. {message.role}", _content(message), note=note))
    return sections


def json_page(timeline: Timeline, step: int) -> list[Section]:
    request = _request(timeline, step)
    if request is None:
        return [_why_no_request(timeline, step)]
    body = json.dumps(request.wire(), indent=2, ensure_ascii=False)
    return [Section("Body of the request", body, "json", muted("as a chat completion, less the model"))]


def steps_with(timeline: Timeline, query: str, start: int, direction: int) -> Iterator[tuple[int, bool]]:
    """Each step once, going round from the one beyond `start`, and whether it holds `query`."""
    count, wanted = timeline.last_step + 1, query.lower()
    for distance in range(1, count + 1):
        step = (start + direction * distance) % count
        sections = sections_of(timeline.events_of(step))
        yield step, any(wanted in section.plain().lower() for section in sections)


class StepList:
    """A document with one line for each step."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline

    def __len__(self) -> int:
        return self._timeline.last_step + 1

    def lines(self, step: int, width: int) -> list[Line]:
        title: Line = (("reply" if step else "start", "muted"),)
        for event in reversed(self._timeline.events_of(step)):
            if isinstance(event, ev.CallStarted):
                title = call_line(event.call)
            elif isinstance(event, ev.StepStarted) and event.label:
                title = (span(one_line(event.label)),)
        return [
            spread(
                ((f" {step:>{len(str(len(self)))}} ", "accent"), *title),
                (step_mark(self._timeline, step),),
                width,
            )
        ]


def _request(timeline: Timeline, step: int) -> Request | None:
    return proxied_request(timeline.events, step) or request_at(timeline.events, step) if step > 0 else None


def _why_no_request(timeline: Timeline, step: int) -> Section:
    agent = timeline.state_at(timeline.end_of(step)).agent
    why = (agent and agent.cannot.get("requests")) or "This trace does not hold the request."
    return Section(
        "No request", why if step else "Step 0 is what happened before the first request.", role="muted"
    )


def _content(message: Message) -> str:
    return "\n".join(filter(None, [message.content, *map(call_as_text, message.calls)]))


def _kept(earlier: Request | None, request: Request) -> int:
    """How many messages at the start are as they were in the earlier request."""
    pairs = list(zip(earlier.messages if earlier else (), request.messages, strict=False))
    return next((index for index, (old, new) in enumerate(pairs) if old != new), len(pairs))


def _request_changes(timeline: Timeline, step: int) -> Iterator[Section]:
    request, earlier = _request(timeline, step), _request(timeline, step - 1)
    if request is None:
        return
    between = timeline.events_of(step - 1) + timeline.events_of(step)
    sent = max(index for index, event in enumerate(between) if isinstance(event, ev.StepStarted))
    compacted = next((event for event in between[:sent] if isinstance(event, ev.HistoryFolded)), None)
    if compacted:
        note = muted(f"{compacted.tokens_before:,} to {compacted.tokens_after:,} tokens")
        yield Section("Compacted since the last request, into this", compacted.digest, note=note)
    kept = _kept(earlier, request)
    old = earlier.messages if earlier else ()
    added = [message for message in request.messages[kept:] if not compacted or message not in old]
    if compacted:
        added = added[1:]  # The first is the prompt with the digest, which stands above.
    texts = [f"[{message.role}]\n{_content(message)}" for message in added]
    if not compacted and added and kept == len(old) - 1 and added[0].content.startswith(old[kept].content):
        texts[0] = f"[{added[0].role}, continued]\n{added[0].content[len(old[kept].content) :].strip()}"
    note = muted(
        f"{len(request.messages) - len(added)} of {plural(len(request.messages), 'message')} as before"
    )
    yield Section("New in the request", "\n\n".join(texts) or "Nothing.", note=note, role="muted")


def _costs(events: Sequence[ev.Event]) -> Iterator[Section]:
    spent: dict[str, float] = {}
    usage = Usage()
    for index, event in enumerate(events):
        parts: dict[str, float] = {}
        if isinstance(event, ev.ReplyFinished):
            usage, timing = event.reply.usage, event.reply.timing
            parts = {name: getattr(timing, name) for name in ("queued", "loading", "reading", "writing")}
        elif isinstance(event, ev.GateFinished | ev.CheckFinished):
            parts = {"gate": event.result.seconds}
        elif isinstance(event, ev.CallFinished) and not isinstance(events[index - 1], ev.GateFinished):
            parts = {"calls": event.seconds}  # A call that ran the gate has been counted as that.
        spent |= {name: spent.get(name, 0) + seconds for name, seconds in parts.items() if seconds}
    if spent or usage.prompt or usage.completion:
        note = muted(duration(sum(spent.values())) if spent else "")
        yield Section("Tokens and time", note=note, drawing=partial(_cost_lines, usage, spent))


def _cost_lines(usage: Usage, spent: dict[str, float], width: int) -> list[Line]:
    rows: list[Line] = []
    if usage.prompt or usage.completion:
        cached = "" if usage.cached is None else f" ({usage.cached:,} cached)"
        speed = f", {usage.completion / spent['writing']:.0f} a second" if spent.get("writing") else ""
        tokens = f"{usage.prompt:,} in{cached}, {usage.completion:,} out{speed}"
        rows.append((("  tokens   ", "muted"), (tokens, ""), (" (estimated)" * usage.estimated, "warn")))
    for name, seconds in spent.items():
        bar = gauge(seconds / sum(spent.values()), max(min(width - 22, 40), 1))
        rows.append(((f"  {name:<9}", "muted"), (f"{duration(seconds):<8}", ""), *bar))
    return [fit(row, width) for row in rows]
