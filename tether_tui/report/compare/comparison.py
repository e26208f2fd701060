"""A comparison as plain lines, for a pipe and for when its screen has closed."""

from collections.abc import Sequence

from tether_tui.core.text import one_line, printable
from tether_tui.core.timeline import Timeline
from tether_tui.report.compare.lanes import Lane, LaneSource, caveats
from tether_tui.report.compare.lockstep import parting_step, parting_words
from tether_tui.report.compare.scoreboard import WIDEST_CELL, conclusion, scoreboard, table_row
from tether_tui.report.session.timeline import step_line
from tether_tui.report.text.interdiff import interdiff
from tether_tui.report.text.lines import BLANK, Line, fit, text_of

_WIDTH = 200


def report(
    timelines: Sequence[Timeline], running: Sequence[bool], stored: Sequence[bool], *, steps: bool
) -> list[str]:
    """Commands are suggested only for the sessions that are `stored` on this machine.

    `steps` adds what each session did at each step, for those who did not see it happen.
    """
    lanes = [
        LaneSource(index, timeline).at(len(timeline), lost=not running[index])
        for index, timeline in enumerate(timelines)
    ]
    parting = parting_step(timelines)
    table = scoreboard(lanes, _WIDTH) + ([BLANK, *_steps(timelines, parting)] if steps else [])
    taken = any(lane.state.applied for lane in lanes)
    remarks = [
        conclusion(lanes),
        parting_words(timelines, parting) if any(lane.state.step for lane in lanes) else "",
        *(f"{tag.capitalize()}: {text}" for tag, text in caveats(lanes)),
        *(_advice(lane, stored=stored[lane.index], taken=taken) for lane in lanes),
    ]
    return ["", *(text_of(line).rstrip() for line in table), *_patches(lanes), "", *filter(None, remarks)]


def _steps(timelines: Sequence[Timeline], parting: int | None) -> list[Line]:
    lines = []
    for step in range(1, max(timeline.last_step for timeline in timelines) + 1):
        cells = [fit(step_line(timeline, step), WIDEST_CELL - 1) for timeline in timelines]
        lines += table_row(f"step {step}{' ◇' * (step == parting)}", cells, _WIDTH)
    return lines


def _patches(lanes: Sequence[Lane]) -> list[str]:
    """The first patch that there is, against each of the others."""
    patched = [lane for lane in lanes if lane.state.patch]
    lines = []
    for other in patched[1:]:
        first = patched[0]
        diffs = interdiff(first.state.patch, other.state.patch)
        lines += ["", f"{first.letter} (-) against {other.letter} (+):{'' if diffs else ' the same patch'}"]
        for diff in diffs:
            lines.append(f"  {one_line(f'{diff.path} {diff.note}', _WIDTH)}")
            lines += [f"    {line}" for line in printable(diff.hunks).splitlines()]
    return lines


def _advice(lane: Lane, *, stored: bool, taken: bool) -> str:
    """`taken` says that one of the patches is on the project already."""
    state, verdict = lane.state, lane.state.verdict
    id = one_line(state.id)
    if verdict is None or (verdict.status == "completed" and not stored):
        return ""
    if state.applied and stored:
        return f"{lane.letter}: applied. `tether undo {id}` takes it off."
    if verdict.status != "completed":
        return one_line(f"{lane.letter}: {verdict.message or verdict.reason} {verdict.remedy}", 600)
    return f"{lane.letter}: `tether apply {id}` puts its patch on." if state.can_apply and not taken else ""
