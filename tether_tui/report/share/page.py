"""A whole session as one HTML page. It has no script, and its policy forbids every request."""

import html
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.resources import files
from itertools import groupby

from tether_tui.core import events as ev
from tether_tui.core.chat import Call, Reply
from tether_tui.core.files import FileDiff
from tether_tui.core.gate import GateResult
from tether_tui.core.state import State, fold_all
from tether_tui.core.text import clip, one_line
from tether_tui.report.account import MARKS, failure_reason
from tether_tui.report.session.gates import GATE_NAMES
from tether_tui.report.session.plain import finding_text, gate_outcome
from tether_tui.report.session.remarks import CUT_SHORT, call_title, remark_on
from tether_tui.report.share import overview
from tether_tui.report.text.diff import styled_rows
from tether_tui.report.text.figures import clock, duration

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"
_LONGEST_TEXT = 40_000
_OPEN_STEPS = 6
"""A session with more steps than this opens with all of them folded."""
_OPEN_ROWS = 150
_ROLES = {"completed": "good", "failed": "bad"}


class Html(str):
    """Markup. Any other string is text, and `tag` escapes it."""


def tag(name: str, *children: str | Iterable[str], **attributes: str | bool) -> Html:
    """`name` may carry classes, as in `p.note.warn`."""
    element, *classes = name.split(".")
    given = {"class": " ".join(classes).strip(), **attributes}
    written = "".join(f' {key}="{html.escape("" if on is True else on)}"' for key, on in given.items() if on)
    parts = (part for child in children for part in ([child] if isinstance(child, str) else child))
    inner = "".join(part if isinstance(part, Html) else html.escape(part) for part in parts)
    return Html(f"<{element}{written}>{inner}</{element}>")


def to_html(events: Sequence[ev.Event]) -> str:
    state = fold_all(events)
    head = tag(
        "head",
        Html('<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'),
        Html(f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'),
        Html('<link rel="icon" href="data:,">'),  # Without one, a browser asks the server for its icon.
        tag("title", f"{one_line(state.job.goal, 60) or state.id} · Tether"),
        tag("style", Html(files(__package__).joinpath("page.css").read_text("utf-8"))),
    )
    steps = [_step(number, list(group), state) for number, group in groupby(events, lambda event: event.step)]
    uncovered = state.gate.uncovered if state.gate and not state.gate_stale else {}
    main = tag(
        "main",
        _overview(state),
        _section("Patch", [_diff(diff, uncovered) for diff in state.patch.values()]),
        _section("Gate history", _gate_history(events)),
        _section("Steps", steps),
        tag("footer", "Exported by Tether. The home folder and anything shaped like a key are masked."),
    )
    return f"<!doctype html>\n{tag('html', head, tag('body', main), lang='en')}\n"


def _section(title: str, children: list[Html]) -> Html:
    return tag("section", tag("h2", title), children) if children else Html()


def _overview(state: State) -> Iterator[Html]:
    message = state.verdict.message if state.verdict else ""
    title = tag("h1", overview.headline(state))
    yield tag(f"header.{_ROLES.get(state.status, 'warn')}", title, _prose(message))
    yield _section("Goal", [_prose(state.job.goal or "No goal was recorded.")])
    yield _section("The worker's own summary", [_prose(state.summary)] if state.summary else [])
    rows = {**overview.facts(state), "Gate": [tag("code", command) for command in state.settings.verify]}
    yield tag("dl", (tag("div", tag("dt", name), tag("dd", value)) for name, value in rows.items() if value))
    for section in overview.sections(state):
        if section.is_verbatim:
            body = tag("pre", "\n".join(section.items))
        else:
            body = tag(f"ul.{section.role}", (tag("li", item) for item in section.items))
        yield _section(section.title, [body])


def _gate_history(events: Sequence[ev.Event]) -> list[Html]:
    rows = [
        tag(
            "tr",
            tag("td", tag("a", _step_name(event.step), href=f"#step-{event.step}")),
            tag("td", GATE_NAMES.get(event.purpose, "gate")),
            tag("td", _outcome(event.result)),
            tag("td.muted", one_line(", ".join(sorted(event.result.failing)), 160)),
        )
        for event in events
        if isinstance(event, ev.GateFinished)
    ]
    headings = tag("tr", (tag("th", name) for name in ("When", "Run", "Result", "Failing")))
    return [tag("table.history", headings, rows)] if rows else []


def _step_name(number: int) -> str:
    return f"Step {number}" if number else "Start"


def _step(number: int, events: list[ev.Event], state: State) -> Html:
    calls = {event.call.id: event.call for event in events if isinstance(event, ev.CallStarted)}
    results = {event.call_id: event for event in events if isinstance(event, ev.CallFinished)}
    gates = [event.result for event in events if isinstance(event, ev.GateFinished)]
    said = [event.reply.text for event in events if isinstance(event, ev.ReplyFinished)]
    labels = [event.label for event in events if isinstance(event, ev.StepStarted) and event.label]
    summary = tag(
        "summary",
        tag("b", _step_name(number)),
        tag("span.what", one_line("; ".join([*labels, *map(call_title, calls.values())] or said), 200)),
        tag("span.nudge", "» user") if any(isinstance(each, ev.NudgeDelivered) for each in events) else "",
        [_outcome(gates[-1])] if gates else [],
        tag("time", clock(events[0].at)) if state.seconds else "",
    )
    body = (part for event in events for part in _event(event, results, state))
    is_open = number > 0 and state.step <= _OPEN_STEPS
    # The anchor is inside, because a browser opens the details around the place that a link leads to.
    return tag("details.step", summary, tag("div", body, id=f"step-{number}"), open=is_open)


def _event(event: ev.Event, results: Mapping[str, ev.CallFinished], state: State) -> Iterator[Html]:
    match event:
        case ev.SessionStarted():
            pass
        case ev.ConversationStarted():
            yield _folded("System prompt", event.system)
            yield _folded("Prompt", event.prompt)
        case ev.ReplyFinished():
            yield from _reply(event.reply)
        case ev.CallStarted():
            yield _call(event.call, results.get(event.call.id))
        case ev.FilesChanged():
            yield from (_diff(diff, {}) for diff in event.diffs)
        case ev.GateFinished():
            yield _gate(GATE_NAMES.get(event.purpose, "gate"), event.result)
        case ev.CheckFinished():
            yield _gate("frozen test", event.result)
        case ev.ModelTold():
            yield _folded(f"Told the model: {one_line(event.text)}", event.text)
        case ev.NudgeDelivered():
            yield tag("p.prose.user", tag("b", "The user: "), clip(event.text, _LONGEST_TEXT))
        case ev.FindingRecorded():
            yield tag("p.warn", f"⚑ {finding_text(event.finding)}")
        case ev.SessionEnded():
            yield tag("p.muted", f"The session ended: {event.verdict.reason.replace('_', ' ')}.")
        case _ if remark := remark_on(event):
            yield tag(f"p.prose.{remark.role}", f"{remark.mark} {clip(remark.text, _LONGEST_TEXT)}")


def _reply(reply: Reply) -> Iterator[Html]:
    yield _folded("Thinking", reply.thinking)
    yield _prose(reply.text)
    if reply.finish != "stop":
        yield tag("p.warn", CUT_SHORT[reply.finish])
        yield _folded("As it arrived", reply.raw)


def _call(call: Call, result: ev.CallFinished | None) -> Html:
    title = call_title(call)
    texts = {key: each if isinstance(each, str) else json.dumps(each) for key, each in call.arguments.items()}
    arguments = (_labelled(name, text) for name, text in texts.items() if text not in title)
    outcome = one_line(result.summary or result.result) if result else "no result was recorded"
    summary = tag(
        "summary",
        tag("code", title),
        tag(f"span.{'bad' if result and result.friction else 'muted'}", outcome),
    )
    output = _labelled("result", result.output or result.result) if result else ""
    return tag("details.call", summary, arguments, output)


def _gate(name: str, result: GateResult) -> Html:
    failures = tag("ul.bad", (tag("li", f"{each.test}: {failure_reason(each)}") for each in result.failures))
    runs = (_labelled(f"$ {run.command} ({duration(run.seconds)})", run.output) for run in result.runs)
    cause = _prose(result.feedback) if result.status == "broken" else ""
    return tag("details.call", tag("summary", name, _outcome(result)), failures, cause, runs)


def _outcome(result: GateResult) -> Html:
    mark, role = MARKS[result.status]
    return tag(f"span.outcome.{role}", f"{mark} {gate_outcome(result)}")


def _diff(diff: FileDiff, uncovered: Mapping[str, Sequence[int]]) -> Html:
    rows, missed = [], set(uncovered.get(diff.path, ()))
    for row, line in styled_rows(diff):
        kind = {"+": "added", "-": "removed", " ": ""}.get(row.sign, "gap")
        untested = row.sign == "+" and row.new in missed
        cells = (
            tag("td.n", str(row.old) if row.sign in " -" else ""),
            tag("td.n", str(row.new) if row.sign in " +" else ""),
            tag("td.sign", "⋮" if kind == "gap" else row.sign),
            tag("td", (tag(f"span.{roles}", text) if roles.strip() else text for text, roles in line)),
        )
        rows.append(
            tag(f"tr.{kind}{'.untested' * untested}", cells, title="No test ran this line" * untested)
        )
    status = ", ".join(filter(None, ["" if diff.status == "modified" else diff.status, diff.note]))
    counts = [tag("span.good", f"+{diff.added}"), tag("span.bad", f"−{diff.removed}")] if diff.hunks else []
    summary = tag("summary", tag("code", diff.path), tag("span.what", status), counts)
    return tag("details.file", summary, tag("table.diff", rows), open=len(rows) <= _OPEN_ROWS)


def _prose(text: str) -> Html:
    return tag("p.prose", clip(text.strip(), _LONGEST_TEXT)) if text.strip() else Html()


def _labelled(label: str, text: str) -> Html:
    return tag("figure", tag("figcaption", label), tag("pre", clip(text, _LONGEST_TEXT)))


def _folded(title: str, text: str) -> Html:
    return (
        tag("details.aside", tag("summary", title), tag("pre", clip(text, _LONGEST_TEXT))) if text else Html()
    )
