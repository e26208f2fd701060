"""A closer look at the chosen row: a session's goal and result, or what a new job would be."""

from collections.abc import Mapping, Sequence
from functools import partial

from tether_tui.core.settings import JobKind
from tether_tui.core.state import State
from tether_tui.core.text import clip, name_some, one_line, plural
from tether_tui.report.home.rows import OVERLAP
from tether_tui.report.session.status import short_name, verdict_title
from tether_tui.report.session.summary import verdict_lines
from tether_tui.report.text.diff import diff_blocks
from tether_tui.report.text.document import Block, fixed
from tether_tui.report.text.lines import BLANK, Line, annotate, fit, hang, part_at, prose, span, wrap
from tether_tui.report.text.markdown import markdown
from tether_tui.session.board import Thread

JOBS: dict[JobKind, str] = {
    "change": "A feature or refactor. No test may break.",
    "fix": "The tests that are red must turn green.",
    "ask": "A question. Nothing is changed.",
}
_LABEL = 9
_MOST_TEXT = 4000
_WELCOME = (
    "Tether hands work to a local model or to your own coding agent, lets you watch and steer it, "
    "and changes your files only when tests that it could not touch are green."
)


def caption(thread: Thread) -> str:
    result = thread.result
    parts = [
        result.id,
        one_line(short_name(result.worker), 30),
        plural(result.steps, "step"),
        f"follow-up {len(thread.chain) - 1}" if len(thread.chain) > 1 else "",
        f"fork of {result.parent}" if result.parent else "",
    ]
    return " · ".join(filter(None, parts))


def goal_lines(thread: Thread, width: int, *, roomy: bool) -> list[Line]:
    goal = (span(one_line(thread.result.goal, 1000), "bold"),)
    rows = wrap(goal, width)[:4] if roomy else [fit(goal, width)]

    if overlap := thread.overlap:
        others = name_some([f"“{one_line(goal, 60)}”" for goal in overlap.goals], 2)
        note = (span(name_some(overlap.paths, 2), "warn"), span(f": also changed by {others}", "muted"))
        lead = (OVERLAP, (" ", ""))
        rows += hang(lead, note, width) if roomy else [fit((*lead, *note), width)]

    return [*rows, BLANK] if roomy else rows


def outcome_blocks(state: State, *, roomy: bool) -> list[Block]:
    """The verdict, then the patch. With little room the verdict is brief, so that the patch shows too."""
    patch = diff_blocks(state.patch.values(), brief=not roomy)
    if roomy and state.settings.job != "ask":
        return [lambda width: verdict_lines(state, width, hint="")[1:], fixed(BLANK), *patch]
    return [partial(_brief_verdict, state), *patch]


def _brief_verdict(state: State, width: int) -> list[Line]:
    assert state.verdict
    rows = [fit(verdict_title(state), width)]

    if state.status != "completed":
        advice = f"{state.verdict.message} {state.verdict.remedy}".strip()
        rows += prose(clip(advice, _MOST_TEXT), width) if advice else []
    if state.summary:
        rows += markdown(clip(state.summary, _MOST_TEXT), width)
    return rows


def request_blocks(state: State) -> list[Block]:
    """What a session asks, alone. In a short pane, the transcript would bury it."""
    if state.question:
        return [fixed(BLANK), partial(markdown, clip(state.question, _MOST_TEXT))]
    if state.approval and state.approval.diffs:
        return diff_blocks(state.approval.diffs, brief=True)
    if state.waiting and state.waiting.kind != "pause":
        return [partial(prose, clip(state.waiting.text, _MOST_TEXT))]
    return []


def job_choice(job: JobKind) -> Line:
    return tuple((f" {name} ", "brand" if name == job else "muted") for name in JOBS)


def job_at(cell: int) -> JobKind | None:
    """The job that is at `cell` of `job_choice`."""
    index = part_at((((f" {name} ", ""),) for name in JOBS), 0, cell)
    return None if index is None else list(JOBS)[index]


def job_beside(job: JobKind, direction: int) -> JobKind:
    jobs = list(JOBS)
    return jobs[(jobs.index(job) + direction) % len(jobs)]


def draft_lines(job: JobKind, facts: Mapping[str, str], keys: Sequence[str], width: int) -> list[Line]:
    """What a sentence would start. `keys` are those for another job and for the other options."""
    next_job, options = keys
    choice = (("Job".ljust(_LABEL - 1), "muted"), *job_choice(job))
    rows = [
        annotate(choice, [(span(next_job, "accent"), (" next", "muted"))], width),
        *prose(JOBS[job], width, "muted", lead=((" " * _LABEL, ""),)),
        BLANK,
    ]

    for label, value in facts.items():
        rows += hang(((label.ljust(_LABEL), "muted"),), (span(one_line(value, 200)),), width)
    return [*rows, ((" " * _LABEL, ""), span(options, "accent"), (" changes these", "muted"))]


def welcome(width: int) -> list[Line]:
    ways = {
        "Type a sentence": "to start work on this project.",
        "tether demo": "shows a whole run, with no set-up.",
        "tether doctor": "checks the model and the sandbox.",
    }
    lines = [BLANK, *prose(_WELCOME, min(width, 76), lead=(("  ", ""),)), BLANK]
    for how, what in ways.items():
        lines.append(fit((span(f"  {how:<17}", "accent bold"), (what, "")), width))
    return lines
