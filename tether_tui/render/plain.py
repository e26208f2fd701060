"""Events as plain lines, for headless runs and `tether read`, and the summary that closes a session.

Only the harness writes in the first column. Whatever came from a model, a test or a file is indented, and
a model's prose is quoted with a bar, so none of it can pass for a verdict.
"""

from collections.abc import Iterable

from tether_tui.core import events as ev
from tether_tui.core.chat import Call, Reply
from tether_tui.core.files import FileDiff
from tether_tui.core.gate import Contract, Failure, Finding, GateResult
from tether_tui.core.state import State
from tether_tui.core.text import clip, one_line, plural, printable
from tether_tui.render.remarks import remark_on
from tether_tui.render.status import phase_name

_WIDTH = 160
_FAILURES_SHOWN = 3
_ITEMS_SHOWN = 8
_PROSE_SHOWN = 1_200
_OUTPUT_SHOWN = 2_000
_CUT_SHORT = {
    "length": "cut off by the token limit",
    "repetition": "stopped, as it repeated itself",
    "interrupted": "interrupted",
    "silent": "stopped, as the stream went silent",
}
_GATES = {"baseline": "baseline", "step": "gate", "verdict": "final gate", "merged": "gate on the merge"}


class PlainPrinter:
    """`verbose` adds thinking, what the model was told, full output, diffs and each step's figures."""

    def __init__(self, *, verbose: bool = False) -> None:
        self._verbose = verbose
        self._imported = False
        self._under_way: Call | None = None

    def lines(self, event: ev.Event) -> list[str]:
        match event:
            case ev.TextStreamed() | ev.OutputStreamed():
                return []
            case ev.StepStarted():
                self._under_way = None
                return [] if event.again else [_line(f"step {event.step}  {event.label}")]
            case ev.ReplyFinished():
                return _indent(self._reply(event.reply))
            case ev.CallStarted():
                self._under_way = event.call
                return _indent(self._call(event.call))
            case ev.CallFinished():
                call, self._under_way = self._under_way, None
                return _indent(self._result(call, event), 4)
            case ev.FilesChanged():
                return _indent(self._changes(event.diffs), self._depth)
            case ev.GateFinished():
                return _indent(self._gate(_GATES[event.purpose], event.result), self._depth)
            case ev.CheckFinished():
                return _indent(self._gate("frozen check", event.result), self._depth)
            case ev.CheckFrozen():
                title = "check frozen, as edited" if event.edited else "check frozen"
                return _indent([title, *_indent(_contract(event.contract) + self._changes(event.diffs))])
            case ev.SessionStarted():
                self._imported = bool(event.imported_from)
                return _opening(event)
            case ev.ConversationStarted() if self._verbose:
                return _titled("system prompt", event.system) + _titled("prompt", event.prompt)
            case ev.ModelTold() if self._verbose:
                return _indent(_titled("told the model", event.text))
            case ev.ModelTold() if self._imported:
                return [f"  told the model: {one_line(event.text, _WIDTH)}"]
            case ev.NudgeDelivered() if self._imported:
                return _indent(_titled("the user said", event.text))
        remark = _line(_remark(event))
        return [f"  {remark}"] if remark else []

    @property
    def _depth(self) -> int:
        """What a call brings about stands beneath it."""
        return 4 if self._under_way else 2

    def _reply(self, reply: Reply) -> list[str]:
        if self._verbose:
            lines = _titled("thinking", reply.thinking) + _quote(reply.text) + _figures(reply)
        else:
            lines = _quote(clip(reply.text, _PROSE_SHOWN))
        return lines if reply.finish == "stop" else [*lines, f"the reply was {_CUT_SHORT[reply.finish]}"]

    def _call(self, call: Call) -> list[str]:
        lines = [f"> {call_title(call)}"]
        if self._verbose:
            for name, value in call.arguments.items():
                if str(value) not in lines[0]:
                    lines += _indent(_titled(one_line(name), str(value)))
        return lines

    def _result(self, call: Call | None, event: ev.CallFinished) -> list[str]:
        if self._verbose:
            return _quote(event.output or event.result)
        if call and call.name == "edit" and not (event.friction or self._imported):
            return []  # The change itself has been shown.
        outcome = one_line(event.summary or event.result, _WIDTH)
        return [outcome] if outcome else []

    def _changes(self, diffs: Iterable[FileDiff]) -> list[str]:
        lines = []
        for diff in diffs:
            lines.append(_file(diff))
            if self._verbose:
                lines += _indent(_split(diff.hunks))
        return lines

    def _gate(self, name: str, result: GateResult) -> list[str]:
        if self._verbose:
            details = [line for run in result.runs for line in _titled(_line(f"$ {run.command}"), run.output)]
        else:
            details = _some([_failure(failure) for failure in result.failures], _FAILURES_SHOWN)
        return [f"{name}: {gate_outcome(result)}", *_indent(details)]


def summary(state: State, *, running: bool = False) -> list[str]:
    """How a session stands. With no verdict it was interrupted, unless it is `running` elsewhere."""
    if state.imported_from:
        return [_line(f"End of the {state.imported_from} trace: {_totals(state)}. No gate judged it.")]
    rows = [*_gate_rows(state), *_work_rows(state), *_caveat_rows(state), ("next", _next(state, running))]
    lines = [_line(f"Session {state.id} {_standing(state, running)}: {_totals(state)}")]
    lines += _indent(_split(state.verdict.message) if state.verdict else [])
    for label, values in rows:
        lines += [f"  {'' if index else label:<9} {value}".rstrip() for index, value in enumerate(values)]
    return lines


def gate_outcome(result: GateResult) -> str:
    if result.status == "broken":
        return "cannot judge"
    counts = f", {result.passed} of {result.total} passed" if result.total else ""
    return f"{result.status}{counts}{' (a subset)' if result.subset else ''}"


def call_title(call: Call) -> str:
    """The tool and what it acts on, in one line."""
    arguments = call.arguments
    subject = [str(arguments[name]) for name in ("command", "path", "summary") if name in arguments]
    words = subject or [f"{name}={value}" for name, value in arguments.items()]
    return one_line(" ".join([call.name, *words]), _WIDTH)


def _opening(event: ev.SessionStarted) -> list[str]:
    if event.imported_from:
        lines = [f"{event.imported_from} trace  {event.id}  {event.settings.model}"]
    else:
        fork = f"  (fork of {event.parent} at step {event.parent_step})" if event.parent else ""
        lines = [
            f"session {event.id}  {event.settings.model}  {event.job.task_id or event.job.project}{fork}"
        ]
    if event.job.goal:
        lines.append(f"goal: {one_line(event.job.goal, _WIDTH)}")
    return [_line(line) for line in lines + [f"gate: {command}" for command in event.settings.verify]]


def _remark(event: ev.Event) -> str:
    """In the screen's words, but for what the screen shows by other means than a remark."""
    match event:
        case ev.ModelPrepared(info=info) if info.playback:
            return f"{info.name}: the replies are {info.playback}, not live"
        case ev.PhaseStarted():
            return f"Phase: {phase_name(event)}"
        case ev.ActivityChanged(activity="loading"):
            return f"Loading the model {event.detail}"
        case ev.ActivityChanged(activity="queued"):
            return "Waiting for its turn on the server"
        case ev.FindingRecorded():
            return f"Finding: {_finding(event.finding)}"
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


_Row = tuple[str, list[str]]


def _standing(state: State, running: bool) -> str:
    if state.verdict is None:
        return "is running" if running else "was interrupted"
    status, reason = state.verdict.status, state.verdict.reason
    if status == "aborted":
        return "was aborted"
    return f"{'needs review' if status == 'review' else status} ({reason})"


def _totals(state: State) -> str:
    parts = [plural(state.step, "step")]
    if state.prompt_tokens or state.completion_tokens:
        about = "about " if state.estimated else ""
        parts.append(f"{about}{state.prompt_tokens:,} tokens in and {state.completion_tokens:,} out")
    if state.seconds:
        parts.append(f"{state.seconds:,.1f} s")
    return ", ".join(parts)


def _gate_rows(state: State) -> list[_Row]:
    rows: list[_Row] = []
    if gate := state.gate:
        stale = ", before the last change" if state.gate_stale else ""
        failures = _some([_failure(failure) for failure in gate.failures], _FAILURES_SHOWN)
        rows.append(("gate", [gate_outcome(gate) + stale, *failures]))
        refused = state.verdict is not None and state.verdict.reason == "gate_already_green"
        if gate.status == "broken" or refused:
            for run in gate.runs:
                rows.append(("output", [_line(f"$ {run.command}"), *_quote(clip(run.output, _OUTPUT_SHOWN))]))
        rows += _check_rows(gate)
    if state.check_result:
        rows.append(("frozen", [f"check {gate_outcome(state.check_result)}"]))
    findings = dict.fromkeys(state.findings + (gate.findings if gate else ()))
    rows.append(("findings", _some([_line(_finding(finding)) for finding in findings])))
    if stall := state.stall:
        rows.append(("loop", [one_line(line, _WIDTH) for line in (stall.description, *stall.loop)]))
    return rows


def _check_rows(gate: GateResult) -> list[_Row]:
    passed = [check.name for check in gate.checks if check.state == "passed"]
    checks = [f"passed: {', '.join(passed)}"] if passed else []
    for check in gate.checks:
        if check.state != "passed":
            why = f" ({check.detail})" if check.detail else ""
            checks.append(f"{check.state.replace('_', ' ')}: {check.name}{why}")
    untested = [
        f"{path}: line {', '.join(_some(list(map(str, lines))))}"
        for path, lines in gate.uncovered.items()
        if lines
    ]
    return [("checks", list(map(_line, checks))), ("untested", _some(list(map(_line, untested))))]


def _work_rows(state: State) -> list[_Row]:
    rows = [
        ("files", _some([_file(diff) for diff in state.patch.values()])),
        ("commands", _some([one_line(command, _WIDTH) for command in state.commands])),
    ]
    if state.patch:
        rows.append(("patch", ["applied" if state.applied else "not applied; your files are as they were"]))
    return rows


def _caveat_rows(state: State) -> list[_Row]:
    rows = []
    if state.sandbox and not state.sandbox.isolated:
        rows.append(("sandbox", [_line(f"{state.sandbox.name}: commands were not isolated")]))
    if state.model and state.model.playback:
        rows.append(("model", [f"the replies were {state.model.playback}, not live"]))
    return rows


def _next(state: State, running: bool) -> list[str]:
    id = _line(state.id)
    if state.verdict is None:
        return [f"`tether watch {id}` follows it." if running else f"`tether resume {id}` goes on with it."]
    if state.verdict.remedy:
        return _split(state.verdict.remedy)
    if state.applied:
        return [f"`tether diff {id}` shows the patch, and `tether undo {id}` takes it off."]
    if state.can_apply:
        return [f"`tether diff {id}` shows the patch, and `tether apply {id}` puts it on."]
    return [f"`tether replay {id}` plays it back."]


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


def _contract(contract: Contract) -> list[str]:
    terms = {name.replace("_", " "): getattr(contract, name) for name in contract.__struct_fields__}
    terms["nodes"] = ", ".join(contract.nodes)
    return [_line(f"{name}: {value}") for name, value in terms.items() if value]


def _failure(failure: Failure) -> str:
    cause = ": ".join(part for part in (failure.kind, failure.message) if part)
    return f"{one_line(failure.test, _WIDTH)}  {one_line(cause, _WIDTH)}".rstrip()


def _finding(finding: Finding) -> str:
    place = f"{finding.path}:{finding.line}" if finding.line else finding.path
    return f"{finding.kind}{f' in {place}' if place else ''}: {finding.detail}"


def _file(diff: FileDiff) -> str:
    return _line(f"{diff.path}  {diff.status}, {diff.note or f'+{diff.added} -{diff.removed}'}")


def _some(items: list[str], limit: int = _ITEMS_SHOWN) -> list[str]:
    return items if len(items) <= limit + 1 else [*items[:limit], f"and {len(items) - limit:,} more"]


def _line(text: str) -> str:
    return " ".join(printable(text).splitlines()).rstrip()


def _split(text: str) -> list[str]:
    return printable(text).strip("\n").splitlines()


def _quote(text: str) -> list[str]:
    return [f"| {line}".rstrip() for line in _split(text.rstrip())]


def _titled(title: str, text: str) -> list[str]:
    return [f"{title}:", *_indent(_quote(text))] if text.strip() else []


def _indent(lines: list[str], width: int = 2) -> list[str]:
    return [" " * width + line for line in lines]
