"""The lines around the panes: the header, standing notices, queued nudges, and what is happening now."""

from pathlib import PurePath

from tether_tui.core.events import Activity, PhaseStarted
from tether_tui.core.outcome import Reason
from tether_tui.core.state import State
from tether_tui.core.text import one_line
from tether_tui.render.session.gates import MARKS
from tether_tui.render.text.figures import clock, gauge, thousands
from tether_tui.render.text.lines import BLANK, Line, fit, join, span, spread, width_of, wrap

_ACTIVITIES: dict[Activity, str] = {
    "copying": "Copying the project",
    "queued": "Waiting for its turn on the server",
    "loading": "Loading the model",
    "reading": "Reading the prompt",
    "thinking": "Thinking",
    "writing": "Writing",
    "command": "Running a command",
    "gate": "Running the gate",
    "applying": "Applying the patch",
    "waiting": "Waiting",
}
_SPINNER = "◐◓◑◒"
_MOST_NUDGES = 3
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
LOOKS = {"completed": ("✓", "good"), "review": ("⚑", "warn"), "aborted": ("■", "warn")}


def verdict_title(state: State) -> Line:
    if state.verdict is None:
        return BLANK
    mark, role = LOOKS.get(state.status, ("✗", "bad"))
    landed = "" if not state.patch else " · patch applied" if state.applied else " · patch not applied"
    return (f"{mark} {TITLES[state.verdict.reason]}", f"{role} bold"), (landed, "")


def header(state: State, now: float, width: int) -> list[Line]:
    """`now` is on the session's clock. Parts that do not fit are dropped, the least needed first."""
    model = state.model.name if state.model else state.settings.model
    parts: dict[str, Line] = {
        "brand": ((" tether ", "brand"),),
        "job": (span(one_line(state.job.task_id or PurePath(state.job.project).name, 24), "bold"),),
        "id": (span(state.id, "muted"),),
        "model": (span(one_line(model, 40)),),
        "sandbox": (span(state.sandbox.name, "muted"),) if state.sandbox else BLANK,
        "strategy": (("direct", "muted"),) if state.strategy == "direct" else BLANK,
        "step": _step(state),
        "context": _context(state),
        "gauge": _context_gauge(state),
        "source": (span(state.model.window_source, "muted"),) if state.model else BLANK,
        "speed": _speed(state),
        "time": ((clock(state.seconds if state.verdict else now), ""),) if now else BLANK,
    }
    parts = {name: part for name, part in parts.items() if width_of(part)}
    for name in ("source", "id", "gauge", "strategy", "brand", "sandbox", "job"):
        if sum(width_of(part) + 2 for part in parts.values()) > width:
            parts.pop(name, None)
    figures = [parts.pop(name, BLANK) for name in ("step", "context", "gauge", "source", "speed", "time")]
    return [spread(join(parts.values()), join(figures), width)]


def notices(state: State, width: int) -> list[Line]:
    """Warnings that stay on the screen for as long as they are true."""
    said: list[tuple[str, str]] = []
    if state.sandbox and not state.sandbox.isolated:
        said.append(("NOT ISOLATED", "Commands can reach your files and the network."))
    if state.model and state.model.playback == "recorded":
        said.append(("RECORDED", "The replies are recorded. The loop, sandbox and gate are real."))
    if state.model and state.model.playback == "scripted":
        said.append(("SCRIPTED", "The replies are scripted, and come from no model."))
    if state.imported_from:
        said.append(("IMPORTED", f"Another agent's trace ({state.imported_from})."))
    if state.edited_meanwhile and not state.verdict:
        paths = one_line(", ".join(state.edited_meanwhile), 60)
        said.append(("YOUR EDITS", f"You changed {paths}. The patch will be merged and gated again."))
    if state.warning:
        said.append(("STALL", one_line(state.warning.description, 160)))
    return [
        row for tag, text in said for row in wrap(((f" {tag} ", "alert"), span(f" {text}", "warn")), width)
    ]


def queued_nudges(state: State, hint: str, width: int) -> list[Line]:
    texts = [] if state.verdict else list(state.nudges.values())
    rows: list[Line] = []
    if len(texts) > _MOST_NUDGES:
        rows.append(((f"» {len(texts) - _MOST_NUDGES} more queued", "muted"),))
    for number, text in enumerate(texts[-_MOST_NUDGES:], 1):
        last = number == min(len(texts), _MOST_NUDGES)
        line = (("» queued  ", "nudge bold"), span(one_line(text, 400), "nudge"))
        rows.append(spread(line, ((hint if last else "", "muted"),), width))
    return rows


def status_line(state: State, now: float, width: int, hint: str = "") -> list[Line]:
    """What is happening and for how long, and whether the job is getting closer."""
    left = join([activity(state, now), ((hint, "muted"),) if hint else BLANK])
    modes = [phase_name(state.phase) if state.phase else "", "asks first" if state.approving else ""]
    right = join([*(((mode, "accent"),) for mode in modes if mode and not state.verdict), progress(state)])
    return [spread(left, right, width) if width_of(left) < width * 3 // 4 else fit(left, width)]


def activity(state: State, now: float) -> Line:
    if state.verdict:
        return verdict_title(state)
    if question := _question(state):
        return ((question, "warn bold"),)
    doing = state.activity
    if is_resting(state):
        return (("‖ Paused", "warn bold"),)
    if doing is None:
        return BLANK if state.imported_from else (("◐ Starting", "accent"),)
    title = f"{_SPINNER[int(now * 4) % len(_SPINNER)]} {_ACTIVITIES[doing.activity]}"
    parts = [
        (title, "accent bold"),
        (clock(max(now - doing.at, 0)), ""),
        ("‖ pauses after this step" if state.paused else "", "warn"),
        span(one_line(doing.detail, 100), "muted"),
    ]
    return join((part,) for part in parts if part[0])


def is_resting(state: State) -> bool:
    """Paused, and no longer finishing a step."""
    return state.paused and (state.activity is None or state.activity.activity == "waiting")


def progress(state: State) -> Line:
    gate, baseline = state.gate, state.baseline
    if gate is None:
        return BLANK
    mark, role = MARKS[gate.status]
    if not gate.total or gate.subset:
        return ((f"{mark} gate {gate.status}", role),)
    gained = gate.passed - baseline.passed if baseline else 0
    trend = f" {'↑' if gained > 0 else '↓'}{abs(gained)}" if gained else ""
    return (f"{mark} {gate.passed}/{gate.total} pass", role), (trend, "muted")


def phase_name(phase: PhaseStarted) -> str:
    if phase.phase == "write_test":
        return "Test writer"
    return f"Repair, revision {phase.round}" if phase.round else "Repair"


def _question(state: State) -> str:
    if state.stall:
        return "⚠ Stalled: waiting for you"
    if state.approval:
        return "? Waiting for your approval"
    return "? Waiting for your review of the test" if state.review else ""


def _step(state: State) -> Line:
    budget = "" if state.imported_from else f"/{state.last_step}"
    return ("step ", "muted"), (str(state.step), "bold"), (budget, "muted")


def _context(state: State) -> Line:
    window = state.model.window if state.model else None
    if not (state.context_tokens or window):
        return BLANK
    used = "~" * state.estimated + thousands(state.context_tokens + state.streamed_tokens)
    return ("ctx ", "muted"), (used, ""), (f"/{thousands(window)}" if window else "", "muted")


def _context_gauge(state: State) -> Line:
    if not (state.model and state.model.window):
        return BLANK
    share = (state.context_tokens + state.streamed_tokens) / state.model.window
    return gauge(share, 8, "warn" if share > 0.8 else "accent")


def _speed(state: State) -> Line:
    if state.speed is None:
        return BLANK
    return (f"{state.speed:.{int(state.speed < 10)}f}", ""), (" tok/s", "muted")
