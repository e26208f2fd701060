"""What the stats screen draws: the models, one model's bars, and the sessions behind a bar."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from tether_tui.core.result import Result
from tether_tui.core.text import dollars, one_line, plural
from tether_tui.evals.report import figure
from tether_tui.evals.stats import FRICTIONS, ModelStats, Stats
from tether_tui.report.home.rows import STATUS_MARKS
from tether_tui.report.text.figures import gauge
from tether_tui.report.text.lines import BLANK, Line, join, span, spread
from tether_tui.ui.widgets.line_table import Sheet, room_for, widest

_FIGURES = 60
"""About what the figures of a model take, without their bars."""
_SHORTEST_BAR = 6


@dataclass(frozen=True)
class Bar:
    label: str
    sessions: Mapping[str, int]
    """What each session adds to it."""
    role: str = ""
    scale: int = 0
    """The count that fills the chart. 0 makes this the chart's heading, which stands for all its bars."""

    @property
    def count(self) -> int:
        return sum(self.sessions.values())


def header(stats: Stats, width: int) -> list[Line]:
    sessions = sum(len(each.sessions) for each in stats.models)
    left = join([((" tether ", "brand"),), (("Stats", "bold"),)])
    counts = f"{plural(sessions, 'session')}, {plural(len(stats.models), 'model')}"
    return [spread(left, ((counts, "muted"),), width)]


def models_sheet(models: Sequence[ModelStats], width: int) -> Sheet:
    """Each figure has a bar beside it, where there is room."""
    names: list[Line] = [(span(each.model),) for each in models]
    spare = (width - widest(names) - _FIGURES) // 5
    chart = spare if spare >= _SHORTEST_BAR else 0

    def measured(values: Sequence[float | None], decimals: int = 0) -> list[Line]:
        texts, top = [figure(value, decimals) for value in values], max(filter(None, values), default=1)
        size = max([5, *map(len, texts)])
        return [
            ((text.rjust(size), ""), *(((" ", ""), *gauge((value or 0) / top, chart)) if chart else ()))
            for text, value in zip(texts, values, strict=True)
        ]

    passed = [f"{each.passed}/{len(each.judged)}" for each in models]
    size = max([6, *map(len, passed)])
    columns = {
        "Passed": [
            ((f"{text:>{size}} ", ""), *gauge(each.passed / max(len(each.judged), 1), chart or 10, "good"))
            for text, each in zip(passed, models, strict=True)
        ],
        "Steps": measured([each.mean("steps") for each in models], 1),
        "Tokens out": measured([each.mean("completion_tokens") for each in models]),
        "tok/s": measured([each.speed for each in models], 1),
        **({"Seconds": measured([each.mean("seconds") for each in models])} if chart else {}),
    }
    if any(each.cost is not None for each in models):
        columns["Cost"] = [(("-" if each.cost is None else dollars(each.cost), ""),) for each in models]
    widths = [(heading, widest(cells, len(heading))) for heading, cells in columns.items()]
    room = room_for(len(widths) + 1, width) - sum(size for _, size in widths)
    return Sheet([("Model", max(room, 12)), *widths], list(zip(names, *columns.values(), strict=True)))


def bars_of(stats: ModelStats) -> list[Bar]:
    status = {result.id: result.status for result in stats.sessions}
    endings = [
        Bar(way.replace("_", " "), dict.fromkeys(ids, 1), STATUS_MARKS[status[ids[0]]][1])
        for way, ids in stats.endings().items()
    ]
    friction = [
        Bar(FRICTIONS[kind], dict(counts.most_common()), "warn") for kind, counts in stats.frictions().items()
    ]
    steps = [Bar(band, dict.fromkeys(ids, 1), "accent") for band, ids in stats.steps_to_pass().items()]
    return [
        *_chart("How sessions ended", endings),
        *_chart("Friction", friction),
        *_chart("Steps to pass", steps),
    ]


def bars_sheet(bars: Sequence[Bar], width: int) -> Sheet:
    labels: list[Line] = [
        ((f" {bar.label}", ""),) if bar.scale else ((bar.label, "heading"),) for bar in bars
    ]
    digits = max((len(f"{bar.count:,}") for bar in bars), default=1)
    label_width = widest(labels)
    length = max(room_for(2, width) - label_width - digits - 1, 3)
    rows = [
        [
            label,
            (
                (f"{bar.count:>{digits},} ", ""),
                ("▆" * max(round(bar.count / bar.scale * length), 1), bar.role),
            )
            if bar.scale
            else BLANK,
        ]
        for label, bar in zip(labels, bars, strict=True)
    ]
    return Sheet([("", label_width), ("", digits + 1 + length)], rows)


def sessions_sheet(counts: Mapping[str, int], sessions: Mapping[str, Result], width: int) -> Sheet:
    room = room_for(1, width)
    return Sheet([("", room)], [[_session_line(sessions[id], count, room)] for id, count in counts.items()])


def _chart(heading: str, bars: Sequence[Bar]) -> list[Bar]:
    if not bars:
        return []
    everything = sum((Counter(bar.sessions) for bar in bars), Counter[str]())
    scale = max(bar.count for bar in bars)
    return [Bar(heading, everything), *(Bar(bar.label, bar.sessions, bar.role, scale) for bar in bars)]


def _session_line(result: Result, count: int, width: int) -> Line:
    job = result.task_id or f"{PurePath(result.project).name}: {result.goal}"
    left = (
        STATUS_MARKS[result.status],
        (" ", ""),
        span(result.id, "accent"),
        ("  ", ""),
        span(one_line(job, 200)),
    )
    steps: Line = ((plural(result.steps, "step"), "muted"),) if width >= 50 else BLANK
    return spread(left, join([((f"×{count}", "warn"),) if count > 1 else BLANK, steps]), width)
