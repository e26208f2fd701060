"""The grid of patches against each other's tests, and the patch that it speaks for."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from tether_tui.core.critic import CrossResult
from tether_tui.report.compare.lanes import Lane
from tether_tui.report.text.lines import BLANK, Line, span

_CELLS = {"passed": ("✓ passes", "good"), "failed": ("✗ fails", "bad"), "not_run": ("○ cannot run", "muted")}


def grid(lanes: Sequence[Lane]) -> list[tuple[Line, list[Line]]]:
    """For each file of tests, its name and a cell for each lane."""
    letters = {lane.state.id: lane.letter for lane in lanes}
    rows: dict[tuple[bool, str, str], list[Line]] = {}
    for index, lane in enumerate(lanes):
        for result in _results(lane, lanes):
            key = (not result.by_critic, letters[result.author], result.path)
            cells = rows.setdefault(key, [BLANK] * len(lanes))
            cells[index] = (_CELLS[result.outcome], span(f" {result.detail}".rstrip(), "muted"))

    return [(_title(*key), rows[key]) for key in sorted(rows)]


def _title(by_worker: bool, letter: str, path: str) -> Line:
    whose = f"{letter}'s tests" if by_worker else f"Counterexample to {letter}"
    return (whose, "bold"), span(f"  {PurePosixPath(path).name}", "muted")


def survivors(lanes: Sequence[Lane]) -> list[Lane]:
    """A refuted patch may have tests that pin its mistake, so those count for nothing."""
    examined = [lane for lane in lanes if lane.state.cross_results is not None]
    unrefuted = [lane for lane in examined if not any(each.by_critic for each in _failed(lane, lanes))]
    trusted = {lane.state.id for lane in unrefuted}
    return [lane for lane in unrefuted if not any(each.author in trusted for each in _failed(lane, lanes))]


def recommendation(lanes: Sequence[Lane]) -> str:
    """Empty if the patches have not met each other's tests."""
    examined = [lane for lane in lanes if lane.state.cross_results is not None]
    if len(examined) < 2:
        return ""
    if not grid(lanes):
        return "No test separates them: nobody wrote a new one."

    left = survivors(lanes)
    if not left:
        return "Each patch fails a test, so none is recommended."
    if len(left) == len(examined):
        return "No test separates them."
    if len(left) > 1:
        return f"{letters_of(left)} survive the tests, and no test separates them."
    if left[0].state.status != "completed":
        return f"Only {left[0].letter} survives the tests, but it needs your review."
    return f"Take {left[0].letter}: only its patch survives the tests."


def letters_of(lanes: Sequence[Lane]) -> str:
    return ", ".join(lane.letter for lane in lanes[:-1]) + f" and {lanes[-1].letter}"


def _results(lane: Lane, lanes: Sequence[Lane]) -> list[CrossResult]:
    """Sessions can be put side by side with others than those that they ran with."""
    shown = {each.state.id for each in lanes}
    return [result for result in lane.state.cross_results or () if result.author in shown]


def _failed(lane: Lane, lanes: Sequence[Lane]) -> list[CrossResult]:
    return [result for result in _results(lane, lanes) if result.outcome == "failed"]
