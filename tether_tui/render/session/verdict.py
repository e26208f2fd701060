"""How a session ended, and what it touched on the way."""

from tether_tui.core.outcome import Reason
from tether_tui.core.state import State
from tether_tui.core.text import clip, one_line
from tether_tui.render.session.gates import finding_lines, findings_of, score
from tether_tui.render.text.diff import file_line
from tether_tui.render.text.lines import BLANK, Line, fit, indent, prose, span, spread

_MOST_LISTED = 12
_LABEL = 10
TITLES: dict[Reason, str] = {
    "verified": "Verified",
    "finished_by_harness": "Verified, and closed by the harness",
    "max_steps": "Out of steps",
    "timeout": "Out of time",
    "gave_up": "The model gave up",
    "no_valid_test": "No test qualified",
    "apply_conflict": "Green, but the patch could not land",
    "red": "The gate is red",
    "gate_misconfigured": "The gate cannot judge",
    "gate_already_green": "The gate was already green",
    "stalled": "Stalled",
    "model_error": "The server failed",
    "suspect": "Green, but suspect",
    "tests_changed": "Green, with changed tests",
    "tampered": "The gate was tampered with",
    "aborted": "Aborted",
}
_LOOKS = {"completed": ("✓", "good"), "review": ("⚑", "warn"), "aborted": ("■", "warn")}


def verdict_title(state: State) -> Line:
    if state.verdict is None:
        return BLANK
    mark, role = _LOOKS.get(state.status, ("✗", "bad"))
    landed = "" if not state.patch else " · patch applied" if state.applied else " · patch not applied"
    return (f"{mark} {TITLES[state.verdict.reason]}", f"{role} bold"), (landed, "")


def verdict_lines(state: State, width: int) -> list[Line]:
    if state.verdict is None:
        return []
    verdict, room = state.verdict, width - 2 - _LABEL
    rows = [spread(verdict_title(state), ((f"exit {verdict.exit_code}", "muted"),), width - 2)]
    rows += prose(clip(verdict.message, 4000), width - 2) if verdict.message else []
    rows += prose(verdict.remedy, width - 2, lead=(("→ ", "accent"),)) if verdict.remedy else []
    files = [file_line(diff, room) for diff in list(state.patch.values())[:_MOST_LISTED]]
    ran = [fit((span(one_line(command, 300)),), room) for command in state.commands[:_MOST_LISTED]]
    facts = {
        "gate": [fit((*score(state.gate), (_staleness(state), "warn")), room)] if state.gate else [],
        "check": [(*score(state.frozen_test_result), (" (frozen)", "muted"))]
        if state.frozen_test_result
        else [],
        "files": _listed(files, len(state.patch)),
        "commands": _listed(ran, len(state.commands)),
        "findings": finding_lines(findings_of(state), room),
    }
    for label, lines in facts.items():
        rows += indent(lines, ((label.ljust(_LABEL), "muted"),))
    role = _LOOKS.get(state.status, ("", "bad"))[1]
    return [BLANK, *((("┃ ", role), *row) for row in rows)]


def _staleness(state: State) -> str:
    return " before the last change" if state.gate_stale else ""


def _listed(rows: list[Line], count: int) -> list[Line]:
    if count > len(rows):
        return [*rows, ((f"and {count - len(rows):,} more", "muted"),)]
    return rows or [(("none", "muted"),)]
