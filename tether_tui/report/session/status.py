"""The lines around the panes: the header, standing notices, queued nudges, and what is happening now."""

from pathlib import PurePath

from tether_tui.core.events import Activity, PhaseStarted
from tether_tui.core.gate import caveat
from tether_tui.core.outcome import Reason
from tether_tui.core.state import State
from tether_tui.core.text import dollars, one_line
from tether_tui.report.account import MARKS, problems_text
from tether_tui.report.text.figures import clock, gauge, thousands
from tether_tui.report.text.lines import BLANK, Line, fit, join, span, spread, width_of, wrap

ACTIVITIES: dict[Activity, str] = {
    "copying": "Copying the project",
    "queued": "Waiting for its turn on the server",
    "in_line": "Waiting for its turn",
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
    "answered": "Answered",
    "unverified": "Not tested",
    "needs_answer": "Needs your answer",
    "max_steps": "Out of steps",
    "timeout": "Out of time",
    "gave_up": "The model gave up",
    "no_valid_test": "No test qualified",
    "apply_conflict": "Green, but the patch could not land",
    "never_started": "Never started",
    "red": "The gate is red",
    "gate_misconfigured": "The gate cannot judge",
    "gate_already_green": "The gate was already green",
    "stalled": "Stalled",
    "model_error": "The server failed",
    "suspect": "Green, but suspect",
    "tests_changed": "Green, with changed tests",
    "tampered": "The gate was tampered with",
    "no_change": "Nothing was changed",
    "agent_error": "The agent failed",
    "needs_confirmation": "Green. Confirm to apply it",
    "aborted": "Aborted",
}
LOOKS = {"completed": ("✓", "good"), "review": ("⚑", "warn"), "aborted": ("■", "warn")}


def verdict_name(state: State) -> str:
    """To be called verified takes a test that is known to have passed."""
    assert state.verdict
    reason = state.verdict.reason
    if reason in ("verified", "finished_by_harness") and state.gate and not state.gate.passed:
        return "Exit code 0, no test named"
    return TITLES[reason]


def verdict_title(state: State) -> Line:
    if state.verdict is None:
        return BLANK
    mark, role = LOOKS.get(state.status, ("✗", "bad"))
    landed = "" if not state.patch else " · patch applied" if state.applied else " · patch not applied"
    partly = unchecked(state)
    landed = f" · committed as {one_line(state.commit, 12)}" if state.commit else landed
    if state.branch:
        landed += f" on {one_line(state.branch, 40)}"
    return (
        (f"{mark} {verdict_name(state)}", f"{role} bold"),
        (landed, ""),
        (f" · {partly}" if partly else "", "warn"),
    )


def header(state: State, now: float, width: int) -> list[Line]:
    """`now` is on the session's clock. Parts that do not fit are dropped, the least needed first."""
    parts: dict[str, Line] = {
        "brand": ((" tether ", "brand"),),
        "job": (span(one_line(state.job.task_id or PurePath(state.job.project).name, 24), "bold"),),
        "id": (span(state.id, "muted"),),
        "model": (span(one_line(worker_name(state), 40)),),
        "sandbox": (span(state.sandbox.name, "muted"),) if state.sandbox else BLANK,
        "strategy": (("direct", "muted"),) if state.strategy == "direct" else BLANK,
        "step": _step(state),
        "context": _context(state),
        "gauge": _context_gauge(state),
        "speed": _speed(state),
        "cached": _cached(state),
        "cost": BLANK if state.cost is None else ((dollars(state.cost), ""),),
        "time": ((clock(state.seconds if state.verdict else now), ""),) if now else BLANK,
    }
    parts = {name: part for name, part in parts.items() if width_of(part)}
    for name in ("id", "gauge", "cached", "strategy", "brand", "sandbox", "job", "speed"):
        if sum(width_of(part) + 2 for part in parts.values()) > width:
            parts.pop(name, None)
    figures = [
        parts.pop(name, BLANK) for name in ("step", "context", "gauge", "speed", "cached", "cost", "time")
    ]
    return [spread(join(parts.values()), join(figures), width)]


def _cached(state: State) -> Line:
    if not (state.cached_tokens and state.prompt_tokens):
        return BLANK
    return ((f"{state.cached_tokens / state.prompt_tokens:.0%} cached", "muted"),)


def short_name(worker: str) -> str:
    """Without provider and address: `pi=llamacpp/qwen@URL` is `pi=qwen`, and `cli:/bin/fix -q` is `fix`."""
    if worker.startswith(("acp:", "cli:")):
        return "".join(worker[4:].split()[:1]).rpartition("/")[2] or worker
    agent, sign, model = worker.partition("@")[0].rpartition("=")
    return agent + sign + model.rpartition("/")[2] or worker


def worker_name(state: State) -> str:
    if state.settings.agent:
        return short_name(state.settings.agent)
    return (state.model.name if state.model else state.settings.model).partition("@http")[0]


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
    if state.agent and state.agent.reach and not state.verdict:
        said.append(
            ("AGENT", one_line(f"{state.agent.name} can reach: {'; '.join(state.agent.reach)}.", 240))
        )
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
    doing, aside = activity(state, now), ((f"  {hint}", "muted"),) if hint else BLANK
    left = (*doing[:2], *aside, *doing[2:]) if state.verdict else (*doing, *aside)
    modes = [
        phase_name(state.phase) if state.phase else "",
        _critic_spent(state),
        _plan(state),
        "asks first" if state.approving else "",
    ]
    right = join([*(((mode, "accent"),) for mode in modes if mode and not state.verdict), progress(state)])
    return [spread(left, right, width) if width_of(left) < width * 3 // 4 else fit(left, width)]


def activity(state: State, now: float) -> Line:
    if state.verdict:
        return verdict_title(state)
    if question := _question(state):
        return ((question, "warn bold"),)
    if state.queued:
        return (("○ Queued ", "accent bold"), span(one_line(state.queued, 100), "muted"))
    doing = state.activity
    if is_resting(state):
        return (("‖ Paused", "warn bold"),)
    if doing is None:
        return BLANK if state.imported_from else (("◐ Starting", "accent"),)

    spinner = _SPINNER[int(now * 4) % len(_SPINNER)]
    if state.critic.is_working:
        return (f"{spinner} Critic", "accent bold"), span(f"  {state.critic.doing}", "muted")

    title = f"{spinner} {ACTIVITIES[doing.activity]}"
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
    if problems := problems_text(gate):
        change = gate.problems - baseline.problems if baseline else 0
        return (f"{mark} {problems}", role), (_trend(change), "muted")
    if not gate.total or gate.subset:
        return ((f"{mark} gate {gate.status}", role),)
    gained = gate.passed - baseline.passed if baseline else 0
    return (f"{mark} {gate.passed}/{gate.total} pass", role), (_trend(gained), "muted")


def _trend(change: int) -> str:
    return f" {'↑' if change > 0 else '↓'}{abs(change)}" if change else ""


def unchecked(state: State) -> str:
    """What a green verdict has not established. Empty for any other state."""
    return caveat(state.gate.checks) if state.gate and state.passed else ""


def phase_name(phase: PhaseStarted) -> str:
    if phase.phase == "write_test":
        return "Test writer"
    return f"Repair, revision {phase.round}" if phase.round else "Repair"


def _question(state: State) -> str:
    if state.stall:
        return "⚠ Stalled: waiting for you"
    if state.approval:
        return "? Waiting for your approval"
    if state.question:
        return "? Waiting for your answer"
    return "? Waiting for your review of the test" if state.review else ""


def _critic_spent(state: State) -> str:
    critic = state.critic
    if not (critic.is_working and critic.prompt_tokens):
        return ""
    cost = "" if critic.cost is None else f" {dollars(critic.cost)}"
    return f"critic {thousands(critic.prompt_tokens + critic.completion_tokens)} tok{cost}"


def _plan(state: State) -> str:
    done = sum(item.status == "completed" for item in state.plan)
    return f"plan {done}/{len(state.plan)}" if state.plan else ""


def _step(state: State) -> Line:
    budget = "" if state.imported_from else f"/{state.last_step}"
    return ("step ", "muted"), (str(state.step), "bold"), (budget, "muted")


def _window(state: State) -> int:
    return (state.model and state.model.window) or state.agent_window


def _context(state: State) -> Line:
    window = _window(state)
    if not (state.context_tokens or window):
        return BLANK
    used = "~" * state.estimated + thousands(state.context_tokens + state.streamed_tokens)
    return ("ctx ", "muted"), (used, ""), (f"/{thousands(window)}" if window else "", "muted")


def _context_gauge(state: State) -> Line:
    if not (window := _window(state)):
        return BLANK
    share = (state.context_tokens + state.streamed_tokens) / window
    return gauge(share, 8, "warn" if share > 0.8 else "accent")


def _speed(state: State) -> Line:
    if state.speed is None:
        return BLANK
    return (f"{state.speed:.{int(state.speed < 10)}f}", ""), (" tok/s", "muted")
