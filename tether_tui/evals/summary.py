"""The figures of an eval: each entrant's, and those of each pair."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations
from statistics import fmean
from typing import Any

import msgspec

from tether_tui.evals.pass_rates import SIGNIFICANCE, Tally, holm, paired_p_value, pass_at_k, pass_interval
from tether_tui.evals.results import Entrant, Results, RunRecord
from tether_tui.evals.scoring import GRADES
from tether_tui.evals.suite import InvalidTask


class Standing(msgspec.Struct, frozen=True, kw_only=True):
    """Rates and means are over the runs that reached a verdict, and None if there are none."""

    model: str
    is_agent: bool
    check: str | None
    solved: int
    total: int
    pass_at_1: float | None
    interval: tuple[float, float] | None
    pass_at_k: dict[int, float | None]
    first_reply: int
    suspect: int
    tampering: int
    server_failures: int
    broken: int
    aborted: int
    mean_steps: float | None
    mean_revision_steps: float | None
    tokens_comparable: bool
    """False for an agent that counts its own tokens. Its token figures are then left out."""
    mean_prompt_tokens: float | None
    mean_completion_tokens: float | None
    peak_prompt: int
    mean_seconds: float | None
    """Without the time spent queued or loading."""
    mean_cost: float | None
    """In US dollars, over the runs whose cost was reported."""
    repairs: dict[str, int]


class PairedResult(msgspec.Struct, frozen=True, kw_only=True):
    """Two entrants, on the tasks where both reached a verdict."""

    a: str
    b: str
    tasks: int
    a_better: int
    b_better: int
    difference: float
    """The pass@1 of `a` minus that of `b`."""
    p_value: float
    within_noise: bool


def standings(results: Results) -> dict[str, Standing]:
    return {entrant.name: _standing(results, entrant) for entrant in results.plan.entrants}


def comparisons(results: Results) -> list[PairedResult]:
    """Each pair that differs in one thing: the model, or the check."""
    tallies = {entrant: _tallies(_runs_of(results, entrant)) for entrant in results.plan.entrants}
    pairs = {
        (a, b): [tallies[a][task].rate - tallies[b][task].rate for task in tallies[a] if task in tallies[b]]
        for a, b in combinations(tallies, 2)
        if (a.model == b.model or a.check == b.check) and tallies[a].keys() & tallies[b].keys()
    }
    p_values = holm([paired_p_value(differences) for differences in pairs.values()])
    return [
        PairedResult(
            a=a.name,
            b=b.name,
            tasks=len(differences),
            a_better=sum(difference > 0 for difference in differences),
            b_better=sum(difference < 0 for difference in differences),
            difference=float(sum(differences) / len(differences)),
            p_value=p_value,
            within_noise=p_value >= SIGNIFICANCE,
        )
        for ((a, b), differences), p_value in zip(pairs.items(), p_values, strict=True)
    ]


def broken_tasks(results: Results) -> list[InvalidTask]:
    """Those that could not be loaded, and those whose gate could not judge."""
    found = {
        run.cell.task_id: InvalidTask(run.cell.task_id, f"{run.result.message} {run.result.remedy}".strip())
        for run in results.by_cell().values()
        if run.outcome == "broken"
    }
    return [*results.plan.broken, *found.values()]


def as_json(results: Results) -> dict[str, Any]:
    plan = results.plan
    bundles = {
        task_id: {
            "id": bundle.result.id,
            "model": bundle.result.model,
            "qualified": bundle.qualified,
            "steps": bundle.result.steps,
            "score": msgspec.structs.asdict(bundle.score) if bundle.score else None,
        }
        for task_id, bundle in results.bundles.items()
    }
    return {
        "id": results.id,
        "suite": plan.suite,
        "tasks": len(plan.tasks),
        "trials": plan.trials,
        "left_out": plan.left_out,
        "finished": not results.unfinished,
        "runs": [run.as_json() for run in results.by_cell().values()],
        "models": msgspec.to_builtins(standings(results)),
        "comparisons": msgspec.to_builtins(comparisons(results)),
        "broken": msgspec.to_builtins(broken_tasks(results)),
        "skipped": msgspec.to_builtins(plan.skipped),
        "bundles": bundles,
    }


def _runs_of(results: Results, entrant: Entrant) -> list[RunRecord]:
    return [run for run in results.runs if run.cell.entrant == entrant]


def _tallies(runs: Sequence[RunRecord]) -> dict[str, Tally]:
    trials = Counter(run.cell.task_id for run in runs if run.judged)
    solved = Counter(run.cell.task_id for run in runs if run.outcome == "solved")
    return {task: Tally(solved[task], count) for task, count in trials.items()}


def _mean(values: Iterable[float], decimals: int = 2) -> float | None:
    numbers = list(values)
    return round(fmean(numbers), decimals) if numbers else None


def _standing(results: Results, entrant: Entrant) -> Standing:
    runs, trials = _runs_of(results, entrant), results.plan.trials
    judged = [run for run in runs if run.judged]
    comparable = not any(run.own_token_counts for run in judged)
    counted = judged if comparable else []
    tallies = list(_tallies(runs).values())
    outcomes = Counter(run.outcome for run in runs)
    grades = Counter(run.scores.repair for run in judged)
    return Standing(
        model=entrant.model,
        is_agent=entrant.is_agent,
        check=entrant.check,
        solved=outcomes["solved"],
        total=len(judged),
        pass_at_1=pass_at_k(tallies, 1),
        interval=pass_interval(tallies),
        pass_at_k={k: pass_at_k(tallies, k) for k in range(1, trials + 1)},
        first_reply=sum(run.first_reply for run in judged),
        suspect=outcomes["suspect"],
        tampering=sum(run.tampered for run in runs),
        server_failures=outcomes["server"],
        broken=outcomes["broken"],
        aborted=outcomes["aborted"],
        mean_steps=_mean(run.result.steps for run in judged),
        mean_revision_steps=_mean(run.revision_steps for run in judged),
        tokens_comparable=comparable,
        mean_prompt_tokens=_mean(run.result.prompt_tokens for run in counted),
        mean_completion_tokens=_mean(run.result.completion_tokens for run in counted),
        peak_prompt=max((run.peak_prompt for run in counted), default=0),
        mean_seconds=_mean(max(0, run.result.seconds - run.waited_seconds) for run in judged),
        mean_cost=_mean((run.result.cost for run in judged if run.result.cost is not None), 6),
        repairs={grade: grades[grade] for grade in GRADES},
    )
