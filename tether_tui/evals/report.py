"""An eval's results for people: as a table, as Markdown, and as CSV."""

from collections.abc import Callable, Iterator, Sequence

from tether_tui.core.text import dollars, name_some, one_line, plural
from tether_tui.evals.results import Outcome, Results, RunRecord
from tether_tui.evals.scoring import GRADES
from tether_tui.evals.summary import PairedResult, Standing, broken_tasks, comparisons, standings
from tether_tui.evals.table import Table, csv_text, markdown_text

MARKS: dict[Outcome, str] = {
    "solved": "✓",
    "failed": "✗",
    "suspect": "⚑",
    "server": "!",
    "broken": "⊘",
    "aborted": "■",
}
_MESSAGE = 400
_CSV_COLUMNS = (
    "task_id", "model", "check", "trial", "outcome", "reason", "steps", "revision_steps", "first_reply",
    "prompt_tokens", "completion_tokens", "peak_prompt", "seconds", "waited_seconds", "tampered",
    "real_tests", "repair", "test_bundle", "id", "message", "agent", "cost", "tokens_comparable",
)  # fmt: skip


def as_text(results: Results) -> str:
    blocks = [[title(results)], *(table.text() for table in _tables(results)), notes(results)]
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


def as_markdown(results: Results) -> str:
    tables = (table.markdown() for table in (*_tables(results), _task_table(results)))
    remarks = [f"- {markdown_text(note)}" for note in notes(results)]
    blocks = [[f"## {markdown_text(title(results))}"], *tables, remarks]
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


def as_csv(results: Results) -> str:
    """A row for each run."""
    rows: list[Sequence[object]] = [_CSV_COLUMNS]
    for run in results.by_cell().values():
        bundle = run.scores.bundle
        fields = run.as_json() | {"repair": run.scores.repair, "test_bundle": bundle and bundle.score}
        rows.append([fields[column] for column in _CSV_COLUMNS])
    return csv_text(rows)


def title(results: Results) -> str:
    plan = results.plan
    trials = f", {plan.trials} trials" if plan.trials > 1 else ""
    return f"Eval {results.id}: {one_line(plan.suite)}, {plural(len(plan.tasks), 'task')}{trials}"


def percent(rate: float | None) -> str:
    return "-" if rate is None else f"{rate:.0%}"


def interval_text(interval: tuple[float, float] | None) -> str:
    return "-" if interval is None else f"{interval[0] * 100:.0f}–{interval[1]:.0%}"


def figure(value: float | None, decimals: int = 0) -> str:
    return "-" if value is None else f"{value:,.{decimals}f}"


def cost_text(cost: float | None) -> str:
    return "-" if cost is None else dollars(cost)


def own_counts_note(names: Sequence[str]) -> str:
    return (
        f"Tokens are not compared for {name_some(names)}: an agent counts its own in its own way. "
        "With --agent NAME=MODEL, Tether counts them."
    )


def outcome_text(run: RunRecord) -> str:
    """Such as "solved in 3 steps", or "failed (max_steps)"."""
    if run.outcome == "solved":
        return f"solved in {plural(run.result.steps, 'step')}"
    if run.outcome == "failed":
        return "failed the hidden tests" if run.fooled_the_gate else f"failed ({run.result.reason})"
    words = {"suspect": "suspect green", "server": "server failure", "broken": "broken task"}
    return words.get(run.outcome, run.outcome)


def comparison_text(pair: PairedResult) -> str:
    swapped = pair.difference < 0
    first, second = (pair.b, pair.a) if swapped else (pair.a, pair.b)
    wins, losses = (pair.b_better, pair.a_better) if swapped else (pair.a_better, pair.b_better)
    lead = (
        f"leads {second} by {abs(pair.difference) * 100:.0f} points"
        if pair.difference
        else f"ties with {second}"
    )
    p_value = "p < 0.001" if pair.p_value < 0.001 else f"p = {pair.p_value:.3f}"
    verdict = "within noise" if pair.within_noise else "more than noise"
    tally = f"better on {wins} of {plural(pair.tasks, 'task')}, worse on {losses}"
    return one_line(f"{first} {lead}: {verdict} ({tally}; {p_value}).", _MESSAGE)


def notes(results: Results) -> list[str]:
    """The sentences beneath the tables."""
    return [*map(comparison_text, comparisons(results)), *gaps(results)]


def gaps(results: Results) -> Iterator[str]:
    """What the figures leave out, and why."""
    plan = results.plan
    if plan.left_out:
        total = plan.left_out + len(plan.tasks) + len(plan.broken) + len(plan.skipped)
        yield f"Left out {plan.left_out} of the suite's {total} tasks."
    for skipped in plan.skipped:
        yield one_line(f"Skipped {skipped.task_id}: {skipped.problem}", _MESSAGE)
    if own := [name for name, each in standings(results).items() if not each.tokens_comparable]:
        yield own_counts_note(own)
    for broken in broken_tasks(results):
        yield one_line(f"Broken task {broken.task_id}: {broken.problem}", _MESSAGE)
    failures = {run.cell.entrant.model: run.result for run in results.runs if run.outcome == "server"}
    for model, result in failures.items():
        cause = "Agent failure" if result.reason == "agent_error" else "Server failure"
        yield one_line(f"{cause} with {model}: {result.message} {result.remedy}", _MESSAGE)
    if results.unfinished:
        yield f"Unfinished. To go on, give the same command again, or `tether eval --resume {results.id}`."


def _tables(results: Results) -> Iterator[Table]:
    figures, trials = standings(results), results.plan.trials

    def table(columns: dict[str, Callable[[Standing], object]]) -> Table:
        rows = [[name, *(str(cell(each)) for cell in columns.values())] for name, each in figures.items()]
        return Table(["Model", *columns], rows)

    yield table(
        {
            "Solved": lambda s: f"{s.solved}/{s.total}",
            "pass@1": lambda s: percent(s.pass_at_1),
            "95% interval": lambda s: interval_text(s.interval),
            **({f"pass@{trials}": lambda s: percent(s.pass_at_k[trials])} if trials > 1 else {}),
            "First reply": lambda s: f"{s.first_reply}/{s.total}",
        }
    )
    yield table(
        {
            "Steps": lambda s: figure(s.mean_steps, 1),
            "Tokens in": lambda s: figure(s.mean_prompt_tokens),
            "Tokens out": lambda s: figure(s.mean_completion_tokens),
            "Peak prompt": lambda s: figure(s.peak_prompt if s.total and s.tokens_comparable else None),
            "Seconds": lambda s: figure(s.mean_seconds, 1),
            **(
                {"Cost": lambda s: cost_text(s.mean_cost)}
                if any(s.mean_cost for s in figures.values())
                else {}
            ),
        }
    )
    yield table(
        {
            "Suspect greens": lambda s: s.suspect,
            "Tampering": lambda s: s.tampering,
            "Server failures": lambda s: s.server_failures,
        }
    )
    if results.bundles or any(run.real_tests is not None for run in results.runs):
        rows = [
            [name, *(str(each.repairs[grade]) for grade in GRADES), figure(each.mean_revision_steps, 1)]
            for name, each in figures.items()
        ]
        yield Table(
            ["Repairs", *(grade.replace("_", " ").capitalize() for grade in GRADES), "Revision steps"], rows
        )
    if results.bundles:
        yield _bundle_table(results)


def _bundle_table(results: Results) -> Table:
    rows = []
    for task_id, bundle in results.bundles.items():
        score = bundle.score
        plain = "The task has no reference fix." if bundle.qualified else bundle.result.message
        points = "unscored" if score is None or score.score is None else f"{score.score:.1f}"
        rows.append([task_id, bundle.result.id, points, score.why if score else plain])
    return Table(["Written test", "Session", "Score", "Why"], rows, labels=4)


def _task_table(results: Results) -> Table:
    plan = results.plan
    marks: dict[tuple[str, str], str] = {}
    for cell, run in results.by_cell().items():
        key = (cell.task_id, cell.entrant.name)
        marks[key] = marks.get(key, "") + (MARKS[run.outcome] if plan.trials > 1 else outcome_text(run))
    names = [entrant.name for entrant in plan.entrants]
    rows = [[task.id, *(marks.get((task.id, name), "-") for name in names)] for task in plan.tasks]
    return Table(["Task", *names], rows, labels=len(names) + 1)
