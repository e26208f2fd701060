"""The header and the list: a heading for each group, and one or two lines for each thread of work."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import PurePath

from tether_tui.core.outcome import Status
from tether_tui.core.text import dollars, one_line, plural
from tether_tui.report.account import MARKS
from tether_tui.report.session.status import ACTIVITIES, TITLES
from tether_tui.report.text.age import age
from tether_tui.report.text.lines import BLANK, Line, Span, fit, join, pad, span, spread, underlay, width_of
from tether_tui.report.text.markdown import markdown
from tether_tui.session.board import Group, Thread
from tether_tui.session.listing import Listing

STATUS_MARKS: dict[Status, Span] = {
    "queued": ("○", "muted"),
    "running": ("◐", "accent"),
    "completed": ("✓", "good"),
    "review": ("⚑", "warn"),
    "failed": ("✗", "bad"),
    "aborted": ("■", "muted"),
    "interrupted": ("!", "warn"),
}
OVERLAP: Span = ("⇄", "warn")
_HEADINGS: dict[Group, Span] = {
    Group.NEEDS_YOU: ("Needs you", "warn bold"),
    Group.WORKING: ("Working", "accent bold"),
    Group.TO_REVIEW: ("Ready to review", "good bold"),
    Group.DONE: ("Done", "muted bold"),
}
_ELSEWHERE: Span = ("Other projects", "muted bold")
_WAITS = {"approval": "Allow? ", "stall": "Stalled: "}
_LEAD = 4
_FOR_TWO_GOALS = 40
_LONGEST = 300


@dataclass(frozen=True)
class Layout:
    roomy: bool = False
    """Each thread has two lines, and there is space between the groups."""
    with_cost: bool = False
    folder: str = ""
    """The project that needs no naming."""


def header(project: str, threads: Sequence[Thread], shown: int | None, width: int) -> list[Line]:
    """`shown` is the number of matches, during a search."""
    counts = Counter(thread.group for thread in threads)
    waiting = counts[Group.NEEDS_YOU]
    total = plural(len(threads), "session")
    figures = [
        (waiting, f"{waiting} need{'s' if waiting == 1 else ''} you", "warn bold"),
        (counts[Group.WORKING], f"{counts[Group.WORKING]} working", "accent"),
        (counts[Group.TO_REVIEW], f"{counts[Group.TO_REVIEW]} to review", "good"),
        (len(threads), total, "muted"),
    ]
    if shown is not None:
        figures = [(1, f"{shown:,} of {total}", "")]

    left = ((" tether ", "brand"), span(f"  {one_line(PurePath(project).name, 24)}", "bold"))
    right = join((((text, roles),) for count, text, roles in figures if count), (" · ", "faint"))
    return [spread(left, right, width)]


def heading_of(thread: Thread) -> Span:
    return _HEADINGS[thread.group] if thread.here else _ELSEWHERE


def heading(title: Span, count: int, width: int) -> Line:
    left = (("  ", ""), title, (f" {count:,} ", "muted"))
    return spread(left, BLANK, width, ("─", "faint"))


def new_row(width: int, *, chosen: bool) -> Line:
    return pad((_cursor(chosen, marked=False), ("+ ", "accent bold"), ("New job", "")), width)


def thread_rows(
    thread: Thread, layout: Layout, now: float, width: int, *, chosen: bool, marked: bool, excerpt: str = ""
) -> list[Line]:
    """`excerpt` is what a search found, and takes the place of what the session is doing."""
    lead = (_cursor(chosen, marked=marked), mark_of(thread), (" ", ""))
    doing = (span(excerpt, "italic"),) if excerpt else standing(thread)
    since = _right(((age(now - thread.latest.updated), "muted"),), 4)

    if layout.roomy:
        corner = (span(f" {thread.result.id}", "muted"), *since)
        title = _title(thread, layout, width - _LEAD - width_of(corner) - 1)
        second = spread((*pad(BLANK, _LEAD), *doing), _trimmed(_figures(thread, layout)), width)
        return [spread((*lead, *title), corner, width), second]

    figures = (*_figures(thread, layout), *since)
    for_title = (width - _LEAD - width_of(figures) - 2) * 3 // 5
    title = pad(_title(thread, layout, for_title), for_title + 2)
    right = since if excerpt else figures
    left = fit((*lead, *title, *doing), width - width_of(right))
    return [(*pad(left, width - width_of(right)), *right)]


def _figures(thread: Thread, layout: Layout) -> Line:
    """The gate, the size of the patch and the cost. They lose their colours once the work is done."""
    gate = _right(_gate(thread.work, in_full=layout.roomy), 9 if layout.roomy else 3)
    size = _right(_size(thread), 10)
    cost: Line = BLANK if thread.cost is None else ((dollars(thread.cost), "muted"),)
    cost = _right(cost, 7) if layout.with_cost else BLANK

    figures = (*cost, *gate, *size) if layout.roomy else (*gate, *size, *cost)
    if thread.group == Group.DONE:
        return tuple((text, "muted") for text, _ in figures)
    return figures


def mark_of(thread: Thread) -> Span:
    if thread.group == Group.NEEDS_YOU:
        return "?", "warn bold"
    if thread.group == Group.TO_REVIEW and thread.result.status == "completed":
        return "◆", "good"
    return STATUS_MARKS[thread.result.status]


def standing(thread: Thread) -> Line:
    """What the session is doing now, or how it ended."""
    result = thread.result
    activity = thread.latest.activity

    if result.waiting and result.waiting.kind == "question":
        return _question(result.waiting.text)
    if result.waiting:
        return (span(_WAITS.get(result.waiting.kind, "") + one_line(result.waiting.text, _LONGEST), "warn"),)
    if activity and activity.activity == "command" and activity.detail and result.active:
        return (ACTIVITIES["command"], ""), span(f"  {one_line(activity.detail, _LONGEST)}", "muted")
    if result.status == "running" and activity:
        return ((ACTIVITIES[activity.activity], ""),)
    if result.status == "running":
        return (("Starting", ""),)
    if result.reason == "needs_answer":
        return _question(result.summary or result.message)
    if result.reason == "answered":
        return _inline(result.summary, "muted")
    return (span(one_line(_ending(thread.latest), _LONGEST), "muted"),)


def _question(text: str) -> Line:
    """A worker often explains first and asks last."""
    asking = next((line for line in reversed(text.splitlines()) if "?" in line), text)
    return _inline(asking, "warn")


def _inline(text: str, role: str) -> Line:
    rows = markdown(one_line(text, _LONGEST), _LONGEST * 2)
    return underlay(rows[0], role) if rows else BLANK


def _ending(listing: Listing) -> str:
    result = listing.result
    if result.branch:
        return f"On branch {result.branch}"
    if result.commit:
        return "Committed"
    if result.applied:
        return "Applied"
    if listing.undone:
        return "Undone"
    if result.reason == "verified" and result.message:
        return result.message
    if result.reason:
        return TITLES[result.reason]
    return result.message or "Interrupted"


def _cursor(chosen: bool, *, marked: bool) -> Span:
    return f"{'▸' if chosen else ' '}{'●' if marked else ' '}", "accent bold"


def _title(thread: Thread, layout: Layout, width: int) -> Line:
    """The goal. A chain is known by its first, and goes on with its last."""
    first = thread.chain[0].result
    roles = "" if thread.group == Group.DONE else "bold"
    title: Line = (span(one_line(first.goal or first.id, _LONGEST), roles),)

    if first.task_id or first.project not in (layout.folder, ""):
        name = one_line(first.task_id or PurePath(first.project).name, 16)
        title = (span(f"{name}: ", "muted"), *title)
    if len(thread.chain) > 1 and width < _FOR_TWO_GOALS:
        count = ((f" ↳{len(thread.chain) - 1}", "nudge"),)
        title = (*fit(title, width - width_of(count)), *count)
    elif len(thread.chain) > 1:
        last = ((" ↳ ", "nudge"), span(one_line(thread.result.goal, _LONGEST), roles))
        title = (*fit(title, max(width // 2, width - width_of(last))), *last)

    return fit(title, width)


def _gate(listing: Listing, *, in_full: bool) -> Line:
    if listing.gate is None:
        return BLANK

    mark, role = MARKS[listing.gate]
    failing = listing.total - listing.passed
    if in_full and listing.total:
        return ((f"{mark} {listing.passed}/{listing.total}", role),)
    if listing.gate == "red" and 0 < failing < 100:
        return ((f"{mark}{failing}", role),)
    return ((mark, role),)


def _size(thread: Thread) -> Line:
    added = sum(listing.added for listing in thread.patches)
    removed = sum(listing.removed for listing in thread.patches)
    parts = [
        (OVERLAP,) if thread.overlap else BLANK,
        ((f"+{added}", "good"),) if added else BLANK,
        ((f"−{removed}", "bad"),) if removed else BLANK,
    ]
    return join(parts, (" ", ""))


def _trimmed(line: Line) -> Line:
    return tuple(dropwhile(lambda part: part[0].isspace(), line))


def _right(line: Line, width: int) -> Line:
    return (" " * max(width - width_of(line), 1), ""), *line
