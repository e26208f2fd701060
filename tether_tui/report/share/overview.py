"""What a reader of a shared session is told first, in plain text that each format lays out."""

from dataclasses import dataclass
from pathlib import PurePath

from tether_tui.core.gate import GateResult
from tether_tui.core.state import State
from tether_tui.report import account
from tether_tui.report.critic import spending
from tether_tui.report.session.gates import findings_of
from tether_tui.report.session.plain import gate_outcome
from tether_tui.report.session.status import verdict_title
from tether_tui.report.session.summary import totals
from tether_tui.report.text.lines import text_of

_ROLES = {"good": "good", "bad": "bad"}


@dataclass(frozen=True)
class Section:
    title: str
    role: str
    """`good`, `bad` or `warn`."""
    items: list[str]
    is_verbatim: bool = False
    """The items are lines whose spaces matter."""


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
        "Critic": f"{state.critic.name}, {spending(state.critic)}" if state.critic.name else "",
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

    news = account.parts(gate or GateResult("green"), findings_of(state), answer=state.critic.answer)
    found = [*news, *account.check_parts(checks)]
    items = {part.label: [text_of(line) for line in part.lines] for part in found}
    roles = {part.label: part.role for part in found}

    items["not checked"] = items.pop("unchecked", []) + _gaps(state)
    items["left out of the patch"] = [f"{each.path}: {each.why}" for each in state.left_out]
    return [
        Section(label.capitalize(), _ROLES.get(roles.get(label, ""), "warn"), lines, label == "refuted")
        for label, lines in items.items()
        if lines
    ]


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
    if state.sandbox and not state.sandbox.isolated:
        gaps.append(f"Commands were not isolated ({state.sandbox.name}).")
    return gaps
