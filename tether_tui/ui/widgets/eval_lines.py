"""What the eval screen draws: its header, the grid, the scoreboard, and a line on the chosen cell."""

from collections.abc import Mapping, Sequence

from tether_tui.core.state import State
from tether_tui.core.text import dollars, one_line, plural
from tether_tui.evals.report import MARKS, figure, interval_text, outcome_text, percent
from tether_tui.evals.results import Cell, Entrant, EvalPlan, Outcome, Results, RunRecord
from tether_tui.evals.summary import Standing, standings
from tether_tui.models.spec import PROVIDERS
from tether_tui.report.text.figures import duration, gauge, thousands
from tether_tui.report.text.lines import BLANK, Line, fit, join, keep_end, pad, prose, span, spread, width_of
from tether_tui.ui.widgets.line_table import Sheet, room_for, widest

_ROLES: dict[Outcome, str] = {
    "solved": "good",
    "failed": "bad",
    "suspect": "warn",
    "server": "warn",
    "broken": "muted",
    "aborted": "muted",
}
_NARROWEST, _WIDEST = 16, 44
_LONGEST_TASK = 28
_ROOMY = 30
_INTERVAL_BAR = 21


def grid_rows(plan: EvalPlan) -> list[tuple[str, int]]:
    """The task and the trial of each row."""
    return [(task.id, trial) for task in plan.tasks for trial in range(1, plan.trials + 1)]


def short_names(entrants: Sequence[Entrant]) -> list[str]:
    """Without their provider, where they all have the same one."""
    providers = {entrant.model.partition("/")[0] for entrant in entrants}
    shared = f"{providers.pop()}/" if len(providers) == 1 and providers <= set(PROVIDERS) else ""
    return [one_line(entrant.name.removeprefix(shared), 200) for entrant in entrants]


def header(results: Results, running: bool, width: int) -> list[Line]:
    plan, done = results.plan, len(results.runs)
    total = len(plan.cells())
    size = plural(len(plan.tasks), "task") + (f" × {plan.trials} trials" if plan.trials > 1 else "")
    left = join(
        [
            ((" tether ", "brand"),),
            (span(one_line(plan.suite, 30), "bold"),),
            (span(size),),
            (span(f"{plan.left_out} left out", "warn"),) if plan.left_out else BLANK,
            (span(f"eval {results.id}", "muted"),) if width >= 100 else BLANK,
        ]
    )
    state = (
        ("running", "accent")
        if running
        else ("unfinished", "warn")
        if results.unfinished
        else ("done", "good")
    )
    count = f"{done}/{total}"
    bar = min(width // 7, width - width_of(left) - len(state[0]) - len(count) - 6)
    right = join([(state,), gauge(done / max(total, 1), bar) if bar >= 4 else BLANK, ((count, ""),)])
    return [spread(left, right, width)]


def grid(results: Results, live: Mapping[Cell, Line], width: int) -> Sheet:
    plan, done = results.plan, results.by_cell()
    rows = grid_rows(plan)
    labels: list[Line] = [
        (span(one_line(task, _LONGEST_TASK)), (f" #{trial}" if plan.trials > 1 else "", "muted"))
        for task, trial in rows
    ]
    label_width = widest(labels, len("Task"))
    share = (room_for(len(plan.entrants) + 1, width) - label_width) // len(plan.entrants)
    column = max(_NARROWEST, min(share, _WIDEST))

    def cell_line(cell: Cell) -> Line:
        if cell in done:
            return _finished(done[cell], column)
        return live.get(cell, (("·", "muted"),))

    return Sheet(
        [
            ("Task", label_width),
            *((keep_end(name, column), column) for name in short_names(plan.entrants)),
        ],
        [
            [label, *(cell_line(Cell(entrant, task, trial)) for entrant in plan.entrants)]
            for label, (task, trial) in zip(labels, rows, strict=True)
        ],
    )


def about_cell(run: RunRecord | None, live: State | None, width: int) -> list[Line]:
    """Always one line, so that the grid does not move as the cursor does."""
    if run is None:
        line = join([at_work(live), (span(live.id, "muted"),)]) if live else (("Not run yet", "muted"),)
        return [fit(line, width)]
    result = run.result
    tokens = f"{thousands(result.prompt_tokens)} tokens in, {thousands(result.completion_tokens)} out"
    parts = [
        (span(f"{MARKS[run.outcome]} {outcome_text(run)}", _ROLES[run.outcome]),),
        (("tampered", "warn"),) if run.tampered else BLANK,
        (span(f"{result.id}  {duration(result.seconds)}  {tokens}", "muted"),)
        if run.judged and result.id
        else BLANK,
        (span(result.message),) if result.exit_code else BLANK,
    ]
    return [fit(join(parts), width)]


def scoreboard(results: Results, width: int) -> list[Line]:
    """Columns are dropped from the right where they do not fit."""
    figures = list(standings(results).values())
    names = [keep_end(name, min(width // 3, 40)) for name in short_names(results.plan.entrants)]
    trials = results.plan.trials
    costs = ["-" if each.mean_cost is None else dollars(each.mean_cost) for each in figures]

    def column(heading: str, cells: Sequence[str]) -> list[Line]:
        size = max(map(len, (heading, *cells)))
        return [((heading.rjust(size), "muted"),), *(((cell.rjust(size), ""),) for cell in cells)]

    columns: list[list[Line]] = [
        [(("Model", "muted"),), *((span(name, "bold"),) for name in names)],
        column("Solved", [f"{each.solved}/{each.total}" for each in figures]),
        column("pass@1", [percent(each.pass_at_1) for each in figures]),
        column("95%", [interval_text(each.interval) for each in figures]),
        [(("0%".ljust(_INTERVAL_BAR - 4) + "100%", "muted"),), *map(_interval_bar, figures)],
        *(
            [column(f"pass@{trials}", [percent(each.pass_at_k[trials]) for each in figures])]
            if trials > 1
            else []
        ),
        *([column("Cost", costs)] if set(costs) != {"-"} else []),
        column("Steps", [figure(each.mean_steps, 1) for each in figures]),
        column("Seconds", [figure(each.mean_seconds) for each in figures]),
        column("First reply", [str(each.first_reply) for each in figures]),
        column("Suspect", [str(each.suspect) for each in figures]),
        column("Tampering", [str(each.tampering) for each in figures]),
        column("Server", [str(each.server_failures) for each in figures]),
        column("Tokens out", [figure(each.mean_completion_tokens) for each in figures]),
        column(
            "Peak prompt",
            [figure(each.peak_prompt if each.total and each.tokens_comparable else None) for each in figures],
        ),
    ]
    lines = [BLANK] * (len(figures) + 1)
    for cells in columns:
        if width_of(lines[0]) + widest(cells) + 2 > width:
            break
        lines = [join([line, pad(cell, widest(cells))]) for line, cell in zip(lines, cells, strict=True)]
    return lines


def remarks(notes: Sequence[str], most: int, width: int) -> list[Line]:
    """As many whole notes as fit in about `most` lines."""
    lines: list[Line] = []
    for shown, note in enumerate(notes):
        rows = prose(note, width, "muted")
        if len(lines) + len(rows) > most:
            return [*lines, ((f"… and {plural(len(notes) - shown, 'note')}, printed as you leave", "muted"),)]
        lines += rows
    return lines


def _finished(run: RunRecord, width: int) -> Line:
    result = run.result
    if run.outcome == "solved":
        words = plural(result.steps, "step")
    elif run.outcome == "failed":
        words = "hidden tests" if run.fooled_the_gate else str(result.reason).replace("_", " ")
    else:
        words = run.outcome
    line: Line = (
        (f"{MARKS[run.outcome]} {words}", _ROLES[run.outcome]),
        (" tampered" if run.tampered else "", "warn"),
    )
    if width >= _ROOMY and run.judged and result.id:
        return (*pad(line, 22), (duration(result.seconds).rjust(7), "muted"))
    return line


def at_work(state: State) -> Line:
    if state.verdict:
        return (("◐ marking", "accent"),)
    testing = state.phase is not None and state.phase.phase == "write_test"
    step = "test " if testing else f"{state.step}/{state.last_step} " if state.step else ""
    return ((f"◐ {step}{state.activity.activity if state.activity else 'starting'}", "accent"),)


def _interval_bar(standing: Standing) -> Line:
    """The interval as a heavy stroke on the scale from 0 to 100%, with a dot at pass@1."""
    if standing.interval is None or standing.pass_at_1 is None:
        return (("─" * _INTERVAL_BAR, "faint"),)
    low, rate, high = (
        round(share * (_INTERVAL_BAR - 1))
        for share in (standing.interval[0], standing.pass_at_1, standing.interval[1])
    )
    return (
        ("─" * low, "faint"),
        ("━" * (rate - low) + "●" + "━" * (high - rate), "accent"),
        ("─" * (_INTERVAL_BAR - 1 - high), "faint"),
    )
