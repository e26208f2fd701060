"""Events as plain lines, for headless runs and `tether read`.

Only the harness writes in the first column. Whatever came from a model, a test or a file is indented, and
a model's prose is quoted with a bar, so none of it can pass for a verdict.
"""

from collections.abc import Iterable

from tether_tui.core import events as ev
from tether_tui.core.chat import Call, Reply
from tether_tui.core.files import FileDiff
from tether_tui.core.gate import Finding, GateResult
from tether_tui.core.text import clip, one_line, printable
from tether_tui.report.account import failure_lines, finding_line, outcome
from tether_tui.report.session.gates import GATE_NAMES, contract_lines
from tether_tui.report.session.remarks import CUT_SHORT, call_title, plan_lines, remark_on
from tether_tui.report.session.status import phase_name
from tether_tui.report.text.diff import diff_stat, file_name
from tether_tui.report.text.lines import BLANK, join, text_of

WIDTH = 160
_PROSE_SHOWN = 1_200


class PlainPrinter:
    """`verbose` adds thinking, what the model was told, full output, diffs and each step's figures."""

    def __init__(self, *, verbose: bool = False) -> None:
        self._verbose = verbose
        self._imported = False
        self._open: dict[str, Call] = {}

    def lines(self, event: ev.Event) -> list[str]:
        match event:
            case ev.TextStreamed() | ev.OutputStreamed():
                return []
            case ev.StepStarted():
                self._open.clear()
                return [] if event.again else [flat(f"step {event.step}  {event.label}")]
            case ev.ReplyFinished():
                return inset(self._reply(event.reply))
            case ev.CallStarted():
                self._open[event.call.id] = event.call
                return inset(self._call(event.call))
            case ev.CallFinished():
                return inset(self._result(self._open.pop(event.call_id, None), event), 4)
            case ev.FilesChanged():
                return inset(self._changes(event.diffs), self._depth)
            case ev.GateFinished():
                return inset(self._gate(GATE_NAMES[event.purpose], event.result), self._depth)
            case ev.CheckFinished():
                return inset(self._gate("frozen check", event.result), self._depth)
            case ev.CheckFrozen():
                contract = [text_of(line) for line in contract_lines(event.contract, WIDTH)]
                title = "check frozen, as edited" if event.edited else "check frozen"
                return inset([title, *inset(contract + self._changes(event.diffs))])
            case ev.PlanUpdated():
                return inset(
                    ["plan:", *inset([f"{item.mark} {item.text}" for item in plan_lines(event.items)])]
                )
            case ev.QuestionAsked():
                return inset(_titled("asks you", event.text))
            case ev.SessionStarted():
                self._imported = bool(event.imported_from)
                return _opening(event)
            case ev.ConversationStarted() if self._verbose:
                return _titled("system prompt", event.system) + _titled("prompt", event.prompt)
            case ev.ModelTold() if self._verbose:
                return inset(_titled("told the model", event.text))
            case ev.ModelTold() if self._imported:
                return [f"  told the model: {one_line(event.text, WIDTH)}"]
            case ev.NudgeDelivered() if self._imported:
                return inset(_titled("the user said", event.text))
        remark = flat(_remark(event))
        return [f"  {remark}"] if remark else []

    @property
    def _depth(self) -> int:
        """What a call causes is indented beneath it."""
        return 4 if self._open else 2

    def _reply(self, reply: Reply) -> list[str]:
        if self._verbose:
            lines = _titled("thinking", reply.thinking) + quoted(reply.text) + _figures(reply)
        else:
            lines = quoted(clip(reply.text, _PROSE_SHOWN))
        return lines if reply.finish == "stop" else [*lines, CUT_SHORT[reply.finish]]

    def _call(self, call: Call) -> list[str]:
        lines = [f"> {call_title(call)}"]
        if self._verbose:
            for name, value in call.arguments.items():
                if str(value) not in lines[0]:
                    lines += inset(_titled(one_line(name), str(value)))
        return lines

    def _result(self, call: Call | None, event: ev.CallFinished) -> list[str]:
        if self._verbose:
            return quoted(event.output or event.result)
        if call and call.name == "edit" and not (event.friction or self._imported):
            return []  # The change itself has been shown.
        said = one_line(event.summary or event.result, WIDTH)
        return [said] if said else []

    def _changes(self, diffs: Iterable[FileDiff]) -> list[str]:
        lines = []
        for diff in diffs:
            lines.append(file_text(diff))
            if self._verbose:
                lines += inset(safe_lines(diff.hunks))
        return lines

    def _gate(self, name: str, result: GateResult) -> list[str]:
        if self._verbose:
            details = [line for run in result.runs for line in _titled(flat(f"$ {run.command}"), run.output)]
        else:
            details = [text_of(line) for line in failure_lines(result)]
        return [f"{name}: {gate_outcome(result)}", *inset(details)]


def gate_outcome(result: GateResult) -> str:
    return text_of(outcome(result))


def _opening(event: ev.SessionStarted) -> list[str]:
    if event.imported_from:
        lines = [f"{event.imported_from} trace  {event.id}  {event.settings.worker}"]
    else:
        fork = f"  (fork of {event.parent} at step {event.parent_step})" if event.parent else ""
        lines = [
            f"session {event.id}  {event.settings.worker}  {event.job.task_id or event.job.project}{fork}"
        ]
    if event.job.goal:
        lines.append(f"goal: {one_line(event.job.goal, WIDTH)}")
    return [flat(line) for line in lines + [f"gate: {command}" for command in event.settings.verify]]


def _remark(event: ev.Event) -> str:
    """The transcript's remark, or a sentence for an event that the screen shows in another way."""
    match event:
        case ev.ModelPrepared(info=info) if info.playback:
            return f"{info.name}: the replies are {info.playback}, not live"
        case ev.PhaseStarted():
            return f"Phase: {phase_name(event)}"
        case ev.ActivityChanged(activity="loading"):
            return f"Loading the model {event.detail}"
        case ev.ActivityChanged(activity="queued"):
            return "Waiting for its turn on the server"
        case ev.ActivityChanged(activity="in_line"):
            return f"Waiting for its turn {event.detail}"
        case ev.Queued():
            return f"Queued {event.why}"
        case ev.FindingRecorded():
            return f"Finding: {finding_text(event.finding)}"
        case ev.StallWarned():
            return f"Stall warning: {event.stall.description}"
        case ev.Stalled():
            return f"Stalled: {event.stall.description}"
        case ev.CheckQualified():
            return f"The test qualified: {', '.join(event.contract.nodes)}"
        case ev.NudgeQueued():
            return f"Nudge queued: {event.text}"
        case ev.NudgeWithdrawn():
            return "Nudge taken back"
        case ev.ApprovalRequested():
            return f"Waiting for approval: {call_title(event.call)}"
    remark = remark_on(event)
    return remark.text if remark else ""


def _figures(reply: Reply) -> list[str]:
    usage = reply.usage
    parts = []
    if usage.prompt or usage.completion:
        about = "about " if usage.estimated else ""
        cached = f" ({usage.cached:,} cached)" if usage.cached else ""
        parts.append(f"{about}{usage.prompt:,} tokens in{cached} and {usage.completion:,} out")
    for name in ("queued", "loading", "reading", "writing"):
        if (seconds := getattr(reply.timing, name)) >= 0.05:
            parts.append(f"{name} {seconds:.1f} s")
    return [", ".join(parts)] if parts else []


def finding_text(finding: Finding) -> str:
    return text_of(finding_line(finding))


def file_text(diff: FileDiff) -> str:
    return flat(text_of(join([file_name(diff), diff_stat([diff]) if diff.hunks else BLANK])))


def flat(text: str) -> str:
    return " ".join(printable(text).splitlines()).rstrip()


def safe_lines(text: str) -> list[str]:
    return printable(text).strip("\n").splitlines()


def quoted(text: str) -> list[str]:
    return [f"| {line}".rstrip() for line in safe_lines(text.rstrip())]


def _titled(title: str, text: str) -> list[str]:
    return [f"{title}:", *inset(quoted(text))] if text.strip() else []


def inset(lines: list[str], width: int = 2) -> list[str]:
    return [" " * width + line for line in lines]
