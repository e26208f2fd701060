"""Sessions side by side. Each is a lane, known by a letter."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath
from string import ascii_uppercase

from tether_tui.core import events as ev
from tether_tui.core.state import State
from tether_tui.core.text import dollars, one_line, plural
from tether_tui.core.timeline import Timeline
from tether_tui.report.account import MARKS
from tether_tui.report.session.gates import findings_of
from tether_tui.report.session.status import activity, progress, short_name, verdict_title
from tether_tui.report.text.figures import duration, thousands
from tether_tui.report.text.lines import BLANK, Line, Span, fit, join, span, spread, width_of

_GAP: Span = ("  ", "")
_ONE_ROW = 76
"""From this width, a column's figures take one row and not two."""


@dataclass(frozen=True)
class Lane:
    """One session, at one moment."""

    index: int
    state: State
    now: float
    """On the session's clock."""
    waited: float
    """Seconds spent queued or loading, which are not the model's own."""
    lost: bool
    """It has no verdict, and will get none."""

    @property
    def letter(self) -> str:
        return ascii_uppercase[self.index]

    @property
    def model(self) -> str:
        settings = self.state.settings
        return one_line(
            short_name(settings.agent)
            if settings.agent
            else settings.model or self.state.imported_from or "no model",
            80,
        )

    @property
    def counts_own_tokens(self) -> bool:
        """A hosted agent that reports its own token counts, which cannot be compared with others."""
        return bool(self.state.settings.agent) and not (self.state.agent and self.state.agent.exact_tokens)

    @property
    def own_time(self) -> float:
        return max((self.state.seconds if self.state.verdict else self.now) - self.waited, 0)

    @property
    def speed(self) -> float | None:
        """Of the reply under way, and at the end, of them all."""
        state = self.state
        if self.counts_own_tokens:
            return None
        if state.verdict and state.writing_seconds > 0.05:
            return state.timed_tokens / state.writing_seconds
        return state.speed

    @property
    def standing(self) -> Line:
        if self.state.verdict:
            return verdict_title(self.state)[:1]
        if self.state.imported_from:
            return (("· Another agent's trace", "muted"),)
        if self.lost:
            return (("■ Stopped with no verdict", "warn bold"),)
        return activity(self.state, self.now) or (("◐ Starting", "accent"),)


class LaneSource:
    """Gives a session's lane at any position of its timeline, which may still be growing."""

    def __init__(self, index: int, timeline: Timeline) -> None:
        self._index, self._timeline = index, timeline
        self._waits: list[tuple[float, float]] = []
        self._seen = 0

    def at(self, position: int, *, now: float | None = None, lost: bool = False) -> Lane:
        state = self._timeline.state_at(position)
        lost = lost and not state.verdict
        now = state.at if now is None or lost or state.verdict else now
        self._find_waits()
        # The state learns of a wait only with the reply that follows it, and there may never be one.
        seen = sum(min(end, now) - start for start, end in self._waits if start < now)
        return Lane(self._index, state, now, max(seen, state.waited_seconds), lost)

    def _find_waits(self) -> None:
        for event in self._timeline.events[self._seen :]:
            if isinstance(event, ev.ActivityChanged | ev.SessionEnded | ev.SessionResumed):
                if self._waits and self._waits[-1][1] == math.inf:
                    self._waits[-1] = (self._waits[-1][0], event.at)
                if isinstance(event, ev.ActivityChanged) and event.activity in ("queued", "loading"):
                    self._waits.append((event.at, math.inf))
        self._seen = len(self._timeline)


def title(lanes: Sequence[Lane], width: int) -> list[Line]:
    job = lanes[0].state.job
    name = span(one_line(job.task_id or PurePath(job.project).name, 24), "bold")
    left = join([((" tether ", "brand"),), (("compare", "accent"),), (name,) if name[0] else BLANK])
    return [fit((*left, _GAP, span(one_line(job.goal, 400), "muted")), width)]


def caveats(lanes: Sequence[Lane]) -> list[tuple[str, str]]:
    """What would make the comparison easy to misread, each with a tag."""
    states, said = [lane.state for lane in lanes], []
    if any(state.sandbox and not state.sandbox.isolated for state in states):
        said.append(("NOT ISOLATED", "Commands can reach your files and the network."))
    for playback in ("recorded", "scripted"):
        if letters := [
            lane.letter for lane in lanes if lane.state.model and lane.state.model.playback == playback
        ]:
            said.append((playback.upper(), f"The replies of {', '.join(letters)} were not live."))
    if letters := [lane.letter for lane in lanes if lane.counts_own_tokens and lane.state.agent]:
        said.append(("TOKENS", f"Not compared: Tether could not count the tokens of {', '.join(letters)}."))
    jobs = {
        (state.job.task_id or (state.job.project, state.settings.verify), state.job.goal) for state in states
    }
    if len(jobs) > 1:
        said.append(("OTHER JOBS", "These sessions did not have the same project, goal and gate."))
    return said


def caveat_lines(lanes: Sequence[Lane], width: int) -> list[Line]:
    return [fit(((f" {tag} ", "alert"), (f" {text}", "warn")), width) for tag, text in caveats(lanes)]


def lane_tab(lane: Lane, room: int) -> Line:
    """A lane in a few cells, for when its column is out of view."""
    text, roles = lane.standing[0]
    return fit(((f"{lane.letter} ", "bold"), (text[0], roles), span(f" {short_name(lane.model)}")), room)


def lane_head(lane: Lane, chosen: bool, width: int) -> list[Line]:
    state = lane.state
    rows = [_figures(lane), _troubles(lane)]
    badge = (f"▸{lane.letter} ", "brand") if chosen else (f" {lane.letter} ", "tab")
    applied = (("applied", "good bold"),) if state.applied else (span(one_line(state.id, 12), "muted"),)
    return [
        spread((badge, span(f" {lane.model}", "bold")), applied, width),
        spread(lane.standing, _progress(state), width),
        *(_fitting(parts, width) for parts in (rows if width < _ONE_ROW else [rows[0] + rows[1]])),
    ]


def _progress(state: State) -> Line:
    """Against a frozen check the gate is green from the start, so it is that check which tells."""
    if state.frozen_test is None or (state.gate and not state.gate.green):
        return progress(state)
    mark, role = MARKS[state.frozen_test_result.status] if state.frozen_test_result else ("○", "muted")
    return ((f"{mark} frozen check", role),)


def _figures(lane: Lane) -> list[Line]:
    state = lane.state
    out = 0 if lane.counts_own_tokens else state.completion_tokens + state.streamed_tokens
    tokens = f"{'~' * state.estimated}{thousands(state.prompt_tokens)}"
    return [
        (("step ", "muted"), (str(state.step), "bold")),
        ((tokens, ""), (" in ", "muted"), (thousands(out), ""), (" out", "muted")) if out else BLANK,
        ((f"{lane.speed:.0f}", ""), (" tok/s", "muted")) if lane.speed else BLANK,
        BLANK if state.cost is None else ((dollars(state.cost), ""),),
    ]


def _troubles(lane: Lane) -> list[Line]:
    state, findings = lane.state, len(findings_of(lane.state))
    return [
        ((duration(lane.own_time), ""),) if lane.own_time else BLANK,
        ((f"+{duration(lane.waited)} waited", "muted"),) if lane.waited >= 0.5 else BLANK,
        ((f"⚠ {plural(state.stall_count, 'stall')}", "warn"),) if state.stall_count else BLANK,
        ((f"⚑ {plural(findings, 'finding')}", "warn"),) if findings else BLANK,
        ((f"» {len(state.nudges)} queued", "nudge"),) if state.nudges and not state.verdict else BLANK,
    ]


def _fitting(parts: list[Line], width: int) -> Line:
    line = join(parts, _GAP)
    return line if width_of(line) <= width else fit(join(parts, (" ", "")), width)
