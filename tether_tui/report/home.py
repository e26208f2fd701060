"""The home screen's lines: the list of sessions, and a closer look at one."""

from collections.abc import Collection, Sequence
from pathlib import PurePath

from tether_tui.core.outcome import Status
from tether_tui.core.result import Result
from tether_tui.core.text import dollars, one_line, plural
from tether_tui.report.session.status import short_name
from tether_tui.report.text.age import age
from tether_tui.report.text.figures import duration
from tether_tui.report.text.lines import BLANK, Line, Span, fit, join, pad, prose, span, spread, width_of

STATUSES: dict[Status, Span] = {
    "queued": ("○ queued", "muted"),
    "running": ("◐ running", "accent bold"),
    "completed": ("✓ completed", "good"),
    "review": ("⚑ review", "warn"),
    "failed": ("✗ failed", "bad"),
    "aborted": ("■ aborted", "muted"),
    "interrupted": ("! interrupted", "warn"),
}
_WITH_PROJECT = 110
_WELCOME = (
    "Tether hands work to a local model or to your own coding agent, lets you watch and steer it, "
    "and changes your files only when tests that it could not touch are green."
)


def matches(session: Result, words: Sequence[str]) -> bool:
    """Whether each of the lower-case `words` is somewhere in what is known of the session."""
    known = (
        session.id,
        session.status,
        session.reason,
        session.agent,
        session.model,
        session.goal,
        session.project,
    )
    text = " ".join(filter(None, (*known, session.task_id, "applied" * session.applied))).lower()
    return all(word in text for word in words)


def header(sessions: Sequence[Result], shown: int, width: int) -> list[Line]:
    running = sum(session.status == "running" for session in sessions)
    count = plural(len(sessions), "session")
    figures = [
        ((f"◐ {running} running", "accent"),) if running else BLANK,
        ((count if shown == len(sessions) else f"{shown:,} of {count}", "muted"),),
    ]
    return [spread(((" tether ", "brand"), ("  Sessions", "bold")), join(figures), width)]


def headings(width: int) -> list[Line]:
    names = ("id", "status", "model", "project", "goal", "steps", "age")
    return [_columns(BLANK, [((name, "muted"),) for name in names], width)]


def session_row(session: Result, now: float, width: int, *, chosen: bool, marked: bool) -> Line:
    worker = session.agent or session.model
    cells: list[Line] = [
        (span(session.id, "muted"),),
        (STATUSES[session.status],),
        (span(one_line(worker if width >= _WITH_PROJECT else short_name(worker))),),
        (span(one_line(session.task_id or PurePath(session.project).name), "bold"),),
        (span(one_line(session.goal or session.message, width)),),
        ((str(session.steps), ""),),
        ((age(now - session.started), "muted"),),
    ]
    return _columns(
        (("▸" if chosen else " ", "accent bold"), ("●" if marked else " ", "nudge")), cells, width
    )


def _columns(lead: Line, cells: Sequence[Line], width: int) -> Line:
    id, status, model, project, goal, steps, since = cells
    wide = width >= _WITH_PROJECT
    sized = [(id, 6), (status, 13), (model, 26 if wide else 14), *([(project, 16)] if wide else [])]
    left = join(pad(fit(cell, room), room) for cell, room in sized)
    left = (*pad(lead, 2), *left, ("  ", ""))
    right = (*pad(BLANK, 6 - width_of(steps)), *steps, *pad(BLANK, 5 - width_of(since)), *since)
    room = width - width_of(left) - width_of(right)
    return fit((*left, *pad(fit(goal, room), room), *right), width)


def details(session: Result | None, marked: Collection[str], compare_key: str, width: int) -> list[Line]:
    """Always three lines, so that the list does not jump as the cursor moves.

    `compare_key` is empty while there is nothing to compare.
    """
    if session is None:
        return [BLANK] * 3
    landed = (
        f"committed as {session.commit}"
        if session.commit
        else "applied"
        if session.applied
        else "not applied"
    )
    facts = [
        session.reason or "",
        f"{', '.join(session.changed)} ({landed})" if session.changed else "",
        plural(len(session.findings), "finding") if session.findings else "",
        f"fork of {session.parent}" if session.parent else "",
        f"follows {session.follows}" if session.follows else "",
        duration(session.seconds),
        f"{session.prompt_tokens + session.completion_tokens:,} tokens",
        "" if session.cost is None else dollars(session.cost),
    ]
    marks = join(
        [
            ((f"● {len(marked)} marked", "nudge"),) if marked else BLANK,
            (span(compare_key, "accent bold"), (" compare", "muted")) if compare_key else BLANK,
        ]
    )
    advice = f"{session.message} {session.remedy}".strip() or session.goal
    return [
        spread(
            (
                span(session.agent or session.model, "bold"),
                span(f"  {session.task_id or session.project}", "muted"),
            ),
            marks,
            width,
        ),
        fit(join(((span(fact),) for fact in facts if fact), (" · ", "faint")), width),
        fit((span(one_line(advice, 400), "muted"),), width),
    ]


def welcome(new_key: str, width: int) -> list[Line]:
    ways = {
        new_key: "starts a run on the project in this folder.",
        "tether demo": "shows a whole run, and needs no set-up.",
        "tether doctor": "checks the server, the model and the sandbox.",
    }
    lines = [BLANK, (("  No sessions yet.", "bold"),), BLANK]
    lines += [*prose(_WELCOME, min(width, 76), lead=(("  ", ""),)), BLANK]
    return lines + [
        fit((span(f"  {how:<15}", "accent bold"), (what, "")), width) for how, what in ways.items()
    ]
