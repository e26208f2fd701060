"""The few plain lines that close a session: its verdict, what it touched, and what to do next."""

from tether_tui.core.gate import GateResult
from tether_tui.core.state import State
from tether_tui.core.text import clip, one_line, plural
from tether_tui.render.session.gates import findings_of
from tether_tui.render.session.plain import (
    WIDTH,
    failure_list,
    file_text,
    finding_text,
    flat,
    gate_outcome,
    inset,
    quoted,
    safe_lines,
    some,
)

_OUTPUT_SHOWN = 2_000
_Row = tuple[str, list[str]]


def summary(state: State, *, running: bool = False) -> list[str]:
    """How a session stands. With no verdict it was interrupted, unless it is `running` elsewhere."""
    if state.imported_from:
        return [flat(f"End of the {state.imported_from} trace: {_totals(state)}. No gate judged it.")]
    rows = [*_gate_rows(state), *_work_rows(state), *_caveat_rows(state), ("next", _next(state, running))]
    lines = [flat(f"Session {state.id} {_standing(state, running)}: {_totals(state)}")]
    lines += inset(safe_lines(state.verdict.message) if state.verdict else [])
    for label, values in rows:
        lines += [f"  {'' if index else label:<9} {value}".rstrip() for index, value in enumerate(values)]
    return lines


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
        failures = failure_list(gate)
        rows.append(("gate", [gate_outcome(gate) + stale, *failures]))
        refused = state.verdict is not None and state.verdict.reason == "gate_already_green"
        if gate.status == "broken" or refused:
            for run in gate.runs:
                rows.append(("output", [flat(f"$ {run.command}"), *quoted(clip(run.output, _OUTPUT_SHOWN))]))
        rows += _check_rows(gate)
    if state.frozen_test_result:
        rows.append(("frozen", [f"check {gate_outcome(state.frozen_test_result)}"]))
    rows.append(("findings", some([flat(finding_text(finding)) for finding in findings_of(state)])))
    if stall := state.stall:
        rows.append(("loop", [one_line(line, WIDTH) for line in (stall.description, *stall.loop)]))
    return rows


def _check_rows(gate: GateResult) -> list[_Row]:
    passed = [check.name for check in gate.checks if check.state == "passed"]
    checks = [f"passed: {', '.join(passed)}"] if passed else []
    for check in gate.checks:
        if check.state != "passed":
            why = f" ({check.detail})" if check.detail else ""
            checks.append(f"{check.state.replace('_', ' ')}: {check.name}{why}")
    untested = [
        f"{path}: line {', '.join(some(list(map(str, lines))))}"
        for path, lines in gate.uncovered.items()
        if lines
    ]
    return [("checks", list(map(flat, checks))), ("untested", some(list(map(flat, untested))))]


def _work_rows(state: State) -> list[_Row]:
    rows = [
        ("files", some([file_text(diff) for diff in state.patch.values()])),
        ("commands", some([one_line(command, WIDTH) for command in state.commands])),
    ]
    if state.patch:
        rows.append(("patch", ["applied" if state.applied else "not applied; your files are as they were"]))
    return rows


def _caveat_rows(state: State) -> list[_Row]:
    rows = []
    if state.sandbox and not state.sandbox.isolated:
        rows.append(("sandbox", [flat(f"{state.sandbox.name}: commands were not isolated")]))
    if state.model and state.model.playback:
        rows.append(("model", [f"the replies were {state.model.playback}, not live"]))
    return rows


def _next(state: State, running: bool) -> list[str]:
    id = flat(state.id)
    if state.verdict is None:
        return [f"`tether watch {id}` follows it." if running else f"`tether resume {id}` goes on with it."]
    if state.verdict.remedy:
        return safe_lines(state.verdict.remedy)
    if state.applied:
        return [f"`tether diff {id}` shows the patch, and `tether undo {id}` takes it off."]
    if state.can_apply:
        return [f"`tether diff {id}` shows the patch, and `tether apply {id}` puts it on."]
    return [f"`tether replay {id}` plays it back."]
