"""One entry of the transcript, drawn from its events. Long parts are collapsed until they are opened."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from tether_tui.core import events as ev
from tether_tui.core.chat import Call, Reply
from tether_tui.core.text import clip, estimate_tokens, one_line, plural
from tether_tui.report.account import failure_reason, score
from tether_tui.report.session.gates import GATE_NAMES, contract_lines, finding_lines
from tether_tui.report.session.remarks import CUT_SHORT, Remark, call_title, plan_lines, remark_on
from tether_tui.report.session.status import phase_name
from tether_tui.report.text.diff import diff_blocks
from tether_tui.report.text.figures import duration
from tether_tui.report.text.lines import BLANK, Line, annotate, fit, indent, prose, span, spread
from tether_tui.report.text.markdown import markdown

TOGGLE = "fold"
"""The role of a line that expands or collapses its entry. Users' themes know it by this name."""
_MOST_TEXT = 16_000
"""The transcript shows the two ends of anything longer, and the trace has it all."""
_MOST_ROWS = 400
_PREVIEW_ROWS = 4
_INSET: Line = (("  ", ""),)


@dataclass(frozen=True)
class View:
    width: int
    opened: bool = False
    after_edit: bool = False
    """The entry above is a call that has named the file."""
    live: bool = False
    """The session is still at this entry, so more of it may be on the way."""
    project: str = ""


def entry_lines(events: Sequence[ev.Event], view: View) -> list[Line]:
    """`events` begin with the one that opens the entry."""
    first, width = events[0], view.width
    match first:
        case ev.StepStarted() | ev.TextStreamed() | ev.ReplyFinished():
            return _reply(events, view)
        case ev.CallStarted():
            return _call(first.call, events, view)
        case ev.GateStarted() | ev.GateFinished():
            return _gate(GATE_NAMES[first.purpose], events, view)
        case ev.CheckFinished():
            return _gate("frozen check", events, view)
        case ev.FilesChanged():
            rows = (row for block in diff_blocks(first.diffs, brief=True) for row in block(width - 2))
            return indent(_collapsed(list(islice(rows, int(view.after_edit), _MOST_ROWS)), 12, view), _INSET)
        case ev.ApprovalRequested():
            return [fit((("? ", "warn"), ("asks first: ", "warn"), *call_line(first.call)), width)]
        case ev.PlanUpdated():
            items = [row for item in plan_lines(first.items) for row in _remark(item, width - 2)]
            return [(("≡ ", "accent"), ("plan", "tool")), *indent(_collapsed(items, 10, view), _INSET)]
        case ev.QuestionAsked():
            return _remark(Remark("?", first.text, "warn"), width)
        case ev.ModelTold():
            return _expandable(f"told the model: {one_line(first.text, 200)}", first.text, "muted", view)
        case ev.FindingRecorded():
            return finding_lines([first.finding], width)
        case ev.PhaseStarted():
            return [BLANK, spread(((f" {phase_name(first)} ", "brand"),), BLANK, width, ("━", "accent"))]
        case ev.CheckQualified():
            contract = _collapsed(contract_lines(first.contract, width - 2), 8, view)
            return [(("◆ The test qualifies", "accent"),), *indent(contract, _INSET)]
    remark = remark_on(first)
    return _collapsed(_remark(remark, width), 10, view) if remark else []


def _remark(remark: Remark, width: int) -> list[Line]:
    return prose(clip(remark.text, _MOST_TEXT), width, remark.role, lead=((f"{remark.mark} ", remark.role),))


def call_line(call: Call, project: str = "") -> Line:
    name, _, subject = call_title(call, project).partition(" ")
    return (name, "tool"), (f" {subject}", "")


def summary_repeats_output(done: ev.CallFinished) -> bool:
    """Whether the summary is only the start of the output, which is shown beneath it."""
    return one_line(done.output or done.result).startswith(one_line(done.summary).removesuffix("…"))


def streamed(events: Sequence[ev.Event]) -> Reply:
    """The reply so far, when it has not finished. `raw` holds the call that is being written."""
    deltas: list[ev.TextStreamed] = []
    for event in events:
        if isinstance(event, ev.TextStreamed):
            deltas.append(event)
        elif isinstance(event, ev.RetryScheduled | ev.StepStarted):
            deltas.clear()
    return Reply(
        text="".join(delta.text for delta in deltas if not delta.thinking),
        thinking="".join(delta.text for delta in deltas if delta.thinking),
        raw="".join(delta.call for delta in deltas),
    )


def _reply(events: Sequence[ev.Event], view: View) -> list[Line]:
    start, last = events[0], events[-1]
    finished = isinstance(last, ev.ReplyFinished)
    reply = last.reply if isinstance(last, ev.ReplyFinished) else streamed(events)
    writing = view.live and not finished
    costs = _costs(reply, last.at - start.at) if finished else []
    rows = _rule(start.label, costs, view.width) if isinstance(start, ev.StepStarted) else []
    if thinking := reply.thinking.strip():
        rows += _expandable(
            f"thinking (~{plural(estimate_tokens(thinking), 'token')})", thinking, "thinking", view
        )
        if writing and not view.opened and not reply.text.strip():
            rows += _last_rows(thinking, "thinking", view.width)
    if reply.text.strip():
        text = markdown(_ends(reply.text), view.width - 1)
        if writing and text:
            text[-1] = (*text[-1], ("▌", "accent"))
        rows += _collapsed(text, 60, view) if finished else text
    if writing and reply.raw:
        rows += _last_rows(reply.raw.replace("\\n", "\n"), "muted", view.width)
    if reply.finish in CUT_SHORT:
        rows += prose(CUT_SHORT[reply.finish], view.width, "warn", lead=(("⚠ ", "warn"),))
    return rows


def _ends(text: str) -> str:
    """The two ends of a long text. The gap widens in strides, so the rows stay put while the text grows."""
    half, stride = _MOST_TEXT // 2, _MOST_TEXT // 4
    gap = (len(text) - _MOST_TEXT) // stride * stride
    return f"{text[:half]}\n[… {gap:,} characters left out …]\n{text[half + gap :]}" if gap > 0 else text


def _rule(label: str, costs: Sequence[Line], width: int) -> list[Line]:
    """What opens a step. The label is never cut, as it is all that says what an attempt is trying."""
    *above, last = prose(one_line(label, 200), width - 1, "accent")
    return [*above, annotate((*last, (" ", "")) if label else BLANK, costs, width, ("─", "faint"))]


def _costs(reply: Reply, seconds: float) -> list[Line]:
    """In full, and in brief."""
    usage, about = reply.usage, "~" * reply.usage.estimated
    tokens = f"{about}{usage.prompt:,} in · {about}{usage.completion:,} out" if usage.prompt else ""
    time = duration(seconds) if seconds else ""
    return [
        ((f" {figures}", "muted"),) for figures in (" · ".join(filter(None, [tokens, time])), time) if figures
    ]


def _call(call: Call, events: Sequence[ev.Event], view: View) -> list[Line]:
    last = events[-1]
    title = (*call_line(call, view.project), ("  (from text)" if call.recovered else "", "muted"))
    approval = _approval(events, view.width - 2)
    if not isinstance(last, ev.CallFinished):
        return [fit((("○ ", "accent"), *title), view.width), *approval, *_running(events, view)]
    mark = ("✗ ", "bad") if last.friction else ("● ", "accent")
    summary: Line = (span(one_line(last.summary), "bad" if last.friction else "muted"),)
    output = clip(last.output or last.result, _MOST_TEXT).strip("\n")
    # What these calls did is drawn as a diff or a gate, or is a file that the person knows.
    quiet = call.name in ("read", "search", "edit", "test", "done", "submit") and not last.friction
    if not output or (quiet and not view.opened):
        return [spread((mark, *title), summary, view.width), *approval]
    summary = BLANK if summary_repeats_output(last) else summary
    rows = _collapsed(prose(output, view.width - 2, "muted"), _PREVIEW_ROWS, view)
    return [spread((mark, *title), summary, view.width), *approval, *indent(rows, _INSET)]


def _approval(events: Sequence[ev.Event], width: int) -> list[Line]:
    """The answer, or else the question. Either comes before the output of the call."""
    for event in reversed(events):
        if isinstance(event, ev.ApprovalRequested | ev.ApprovalAnswered):
            return indent(
                _remark(remark_on(event) or Remark("?", "It needs your approval", "warn"), width), _INSET
            )
    return []


def _gate(name: str, events: Sequence[ev.Event], view: View) -> list[Line]:
    last = events[-1]
    if not isinstance(last, ev.GateFinished | ev.CheckFinished):
        doing = "  running" if view.live else "  did not finish"
        return [(("◇ ", "accent"), (name, "tool"), (doing, "muted")), *_running(events, view)]
    result = last.result
    title = (("◆ ", "accent"), (f"{name}  ", "tool"), *score(result))
    rows = [
        fit(
            (
                span(one_line(_short_test_name(failure.test), 60)),
                span(f"  {failure_reason(failure)}", "muted"),
            ),
            view.width - 2,
        )
        for failure in result.failures[:_MOST_ROWS]
    ]
    if not rows and not result.green:
        text = "\n".join([result.feedback, *(run.output for run in result.runs if result.status == "broken")])
        rows = prose(clip(text.strip(), _MOST_TEXT), view.width - 2, "muted") if text.strip() else []
    shown = 12 if result.status == "broken" else 3
    head = annotate(title, [((duration(result.seconds), "muted"),)], view.width)
    return [head, *indent(_collapsed(rows, shown, view), _INSET)]


def _short_test_name(test: str) -> str:
    """Without its file and class, which leaves room for why it failed. unittest joins them with dots."""
    dotted = test.split(".")
    return dotted[-1] if len(dotted) > 2 and all(map(str.isidentifier, dotted)) else test.rpartition("::")[2]


def _running(events: Sequence[ev.Event], view: View) -> list[Line]:
    output = "".join(event.text[-2000:] for event in events[-8:] if isinstance(event, ev.OutputStreamed))
    return _last_rows(output.rstrip(), "muted", view.width) if output.strip() else []


def _last_rows(text: str, role: str, width: int) -> list[Line]:
    """The last few rows. They are wrapped from the start of a line, so that they do not shift as it grows."""
    tail = "\n".join(text[-_MOST_TEXT:].rsplit("\n", _PREVIEW_ROWS)[-_PREVIEW_ROWS:])
    return indent(prose(tail, width - 2, role)[-_PREVIEW_ROWS:], _INSET)


def _expandable(title: str, text: str, role: str, view: View) -> list[Line]:
    handle = fit((("▾ " if view.opened else "▸ ", TOGGLE), span(title, "muted")), view.width)
    return [handle, *(prose(clip(text, _MOST_TEXT), view.width, role, lead=_INSET) if view.opened else ())]


def _collapsed(rows: list[Line], shown: int, view: View) -> list[Line]:
    if len(rows) <= shown + 1:
        return rows
    if view.opened:
        return [*rows, (("▴ collapse", TOGGLE),)]
    return [*rows[:shown], ((f"▸ {plural(len(rows) - shown, 'more line')}", TOGGLE),)]
