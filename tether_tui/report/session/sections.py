"""Events in full, as titled sections: what the trace viewer shows, searches and copies."""

import dataclasses
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from tether_tui.core import events as ev
from tether_tui.core.chat import Call, Reply
from tether_tui.core.files import FileDiff
from tether_tui.core.gate import GateResult
from tether_tui.report.account import score
from tether_tui.report.session.entries import streamed, summary_repeats_output
from tether_tui.report.session.gates import (
    GATE_NAMES,
    check_lines,
    contract_lines,
    finding_lines,
    result_lines,
)
from tether_tui.report.session.remarks import CUT_SHORT, plan_lines, remark_on
from tether_tui.report.session.status import TITLES, phase_name
from tether_tui.report.text.diff import diff_blocks
from tether_tui.report.text.document import Block, chunks
from tether_tui.report.text.figures import duration
from tether_tui.report.text.lines import BLANK, Line, hang, prose, span, spread, text_of
from tether_tui.report.text.syntax import highlight, language_of

_INSET: Line = (("  ", ""),)
_PLAIN_WIDTH = 200


@dataclass(frozen=True)
class Section:
    title: str
    text: str = ""
    language: str = ""
    note: Line = BLANK
    """Stands at the right of the title."""
    role: str = ""
    diffs: Sequence[FileDiff] = ()
    drawing: Block | None = None

    def parts(self, *, split: bool = False) -> list[tuple[Block, str | None]]:
        """Each block, with its text where that is known without drawing it."""
        pieces = chunks(self.text.rstrip("\n")) if self.text else ()
        return [
            *((block, None) for block in (self._heading, self.drawing) if block),
            *((partial(self._body, piece), piece) for piece in pieces),
            *((block, None) for block in diff_blocks(self.diffs, split=split)),
        ]

    def plain(self) -> str:
        drawn = (
            [" ".join(text_of(line).split()) for line in self.drawing(_PLAIN_WIDTH)] if self.drawing else []
        )
        diffs = [f"--- a/{diff.path}\n+++ b/{diff.path}\n{diff.hunks}" for diff in self.diffs]
        heading = f"{self.title}  {text_of(self.note)}".strip()
        return "\n".join(filter(None, [heading, *drawn, self.text, *diffs]))

    def _heading(self, width: int) -> list[Line]:
        note = ((" ", ""), *self.note) if self.note else BLANK
        return [BLANK, spread((span(f"{self.title} ", "heading"),), note, width, ("─", "faint"))]

    def _body(self, chunk: str, width: int) -> list[Line]:
        if not self.language:
            return prose(chunk, width, self.role, lead=_INSET)
        return [row for line in highlight(chunk, self.language) for row in hang(_INSET, line, width)]


def sections_of(events: Sequence[ev.Event]) -> Iterator[Section]:
    """Everything that happened in one step, in order."""
    replied = any(isinstance(event, ev.ReplyFinished) for event in events)
    streaming = False
    for event in events:
        if isinstance(event, ev.TextStreamed) and not replied and not streaming:
            streaming = True
            so_far = streamed(events)
            yield from _reply(replace(so_far, raw=so_far.text + so_far.raw), "unfinished")
        yield from _sections(event)


def call_sections(call: Call) -> Iterator[Section]:
    """A long argument has a section of its own, so that it can be read as the text that it is."""
    long = {
        name: value
        for name, value in call.arguments.items()
        if isinstance(value, str) and (name == "command" or "\n" in value or len(value) > 200)
    }
    short = [f"{name}: {_json(value)}" for name, value in call.arguments.items() if name not in long]
    note = muted(f"recovered from text ({call.recovered})" if call.recovered else "")
    lead = long.pop("command") if list(call.arguments) == ["command"] and long else ""
    yield Section(f"Call: {call.name}", lead or "\n".join(short), "bash" if lead else "", note)
    for name, value in long.items():
        yield Section(f"{call.name}: {name}", value, language_of(str(call.arguments.get("path", ""))))
    if call.problem:
        yield Section("Not run", call.problem, role="warn")


def muted(text: str) -> Line:
    return (span(text, "muted"),) if text else BLANK


def _sections(event: ev.Event) -> Iterator[Section]:
    match event:
        case ev.ConversationStarted():
            yield Section("System prompt, for the next step", event.system)
            yield Section("Prompt, for the next step", event.prompt)
        case ev.ToolsChanged():
            names = ", ".join(tool.name for tool in event.tools)
            yield Section("System prompt from here on", event.system, note=muted(names))
        case ev.ReplyFinished():
            yield from _reply(event.reply, CUT_SHORT.get(event.reply.finish, ""))
        case ev.CallStarted():
            yield from call_sections(event.call)
        case ev.ApprovalRequested():
            yield Section("Approval asked", _json(event.call.arguments), note=muted(event.call.name))
        case ev.CallFinished():
            facts = [
                "" if summary_repeats_output(event) else event.summary,
                event.friction.replace("_", " "),
                duration(event.seconds) if event.seconds else "",
            ]
            yield Section(
                "Result, as the model got it", event.result, note=muted(" · ".join(filter(None, facts)))
            )
            if event.output and event.output != event.result:
                yield Section("Full output", event.output, note=muted(f"{len(event.output):,} characters"))
        case ev.FilesChanged():
            yield Section("Diff of this step", diffs=event.diffs)
        case ev.GateFinished():
            yield from _gate(GATE_NAMES[event.purpose].capitalize(), event.result)
        case ev.CheckFinished():
            yield from _gate("Frozen check", event.result)
        case ev.CheckQualified() | ev.CheckFrozen():
            title = "The check is frozen" if isinstance(event, ev.CheckFrozen) else "The test qualifies"
            yield Section(title, drawing=partial(contract_lines, event.contract), diffs=event.diffs)
        case ev.PlanUpdated():
            yield Section("Plan", "\n".join(f"{item.mark} {item.text}" for item in plan_lines(event.items)))
        case ev.QuestionAsked():
            yield Section("Question for you", event.text)
        case ev.CriticActed():
            for section in _sections(event.event):
                yield dataclasses.replace(section, title=f"Critic · {section.title}")
        case ev.PhaseStarted():
            yield Section(f"Phase: {phase_name(event)}")
        case ev.ModelTold():
            yield Section("Told the model", event.text, note=muted(event.topic))
        case ev.FindingRecorded():
            yield Section("Finding", drawing=partial(finding_lines, [event.finding]))
        case ev.SessionEnded():
            verdict = event.verdict
            text = f"{verdict.message}\n{verdict.remedy}"
            yield Section(
                f"Verdict: {TITLES[verdict.reason]}", text.strip(), note=muted(f"exit {verdict.exit_code}")
            )
        case _ if remark := remark_on(event):
            title, _, rest = remark.text.partition("\n")
            short = len(title) < 60
            yield Section(
                f"{remark.mark} {title if short else 'Note'}",
                rest if short else remark.text,
                role=remark.role,
            )


def _reply(reply: Reply, ending: str) -> Iterator[Section]:
    if reply.thinking:
        yield Section("Thinking", reply.thinking, role="thinking")
    text = reply.raw or reply.text
    yield Section(
        "Raw reply", text, note=(span(ending, "warn"),) if ending else muted("" if text else "no text")
    )


def _gate(title: str, result: GateResult) -> Iterator[Section]:
    def drawing(width: int) -> list[Line]:
        findings = finding_lines(list(result.findings), width)
        return [*result_lines(result, width), *check_lines(result.checks, width), *findings]

    yield Section(title, note=score(result), drawing=drawing)
    yield from (Section("Output", run.output, note=muted(run.command)) for run in result.runs if run.output)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
