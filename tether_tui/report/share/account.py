"""What a reader of a shared session is told first, in plain text that each format lays out."""

from dataclasses import dataclass
from pathlib import PurePath

from tether_tui.core.state import State
from tether_tui.core.text import name_some
from tether_tui.report.session.gates import failure_reason, findings_of
from tether_tui.report.session.plain import finding_text, gate_outcome
from tether_tui.report.session.status import verdict_title
from tether_tui.report.session.summary import totals
from tether_tui.report.text.lines import text_of


@dataclass(frozen=True)
class Section:
    title: str
    role: str
    """`good`, `bad` or `warn`."""
    items: list[str]


def headline(state: State) -> str:
    if state.imported_from:
        return f"A {state.imported_from} log, which no gate judged"
    return text_of(verdict_title(state)) or "No verdict: the session has not ended"


def facts(state: State) -> dict[str, str]:
    playback = f" ({state.model.playback} replies, not live)" if state.model and state.model.playback else ""
    rows = {
        "Project": state.job.task_id or PurePath(state.job.project).name,
        "Worked by": state.settings.worker + playback,
        "Taken over from": ", ".join(share.worker for share in state.earlier_workers),
        "Effort": totals(state),
        "Before": gate_outcome(state.baseline) if state.baseline else "",
        "After": gate_outcome(state.gate) + " (before the last change)" * state.gate_stale
        if state.gate
        else "",
        "Commit": state.commit,
        "Session": state.id + (f", a follow-up to {state.follows}" if state.follows else ""),
    }
    return {name: value for name, value in rows.items() if value}


def sections(state: State) -> list[Section]:
    """What was checked and what was not. Checks of files that changed afterwards count as not made."""
    gate = state.gate
    checks = gate.checks if gate and not state.gate_stale else ()

    def named(outcome: str) -> list[str]:
        return [": ".join(filter(None, [each.name, each.detail])) for each in checks if each.state == outcome]

    failures = [f"{each.test}: {failure_reason(each)}" for each in gate.failures] if gate else []
    found = [
        Section("Failed", "bad", named("failed") + failures),
        Section("Findings", "warn", [finding_text(finding) for finding in findings_of(state)]),
        Section("Checked", "good", named("passed")),
        Section("Not checked", "warn", named("not_checked") + _gaps(state)),
        Section("Left out of the patch", "warn", [f"{each.path}: {each.why}" for each in state.left_out]),
    ]
    return [section for section in found if section.items]


def _gaps(state: State) -> list[str]:
    gate, gaps = state.gate, []
    if gate is None:
        from_log = ["The patch is the edits that the log reports, in order."] * bool(state.imported_from)
        return ["No tests were run by Tether.", *(from_log if state.patch else [])]
    if state.gate_stale:
        gaps.append("The files changed after the last run of the tests.")
    if gate.subset:
        gaps.append("The last run covered only some of the tests.")
    if gate.status == "broken":
        gaps.append(f"The tests could not be run: {gate.feedback}")
    for path, lines in gate.uncovered.items():
        gaps += [f"No test ran {path}, line {name_some(list(map(str, lines)), 8)}."] if lines else []
    if state.sandbox and not state.sandbox.isolated:
        gaps.append(f"Commands were not isolated ({state.sandbox.name}).")
    return gaps
