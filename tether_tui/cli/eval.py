"""`tether eval`"""

import sys
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

import click

from tether_tui.cli.options import (
    ONE_SESSION_OPTIONS,
    given,
    headless_option,
    json_option,
    on_terminal,
    settings_options,
)
from tether_tui.cli.tasks import only_option
from tether_tui.core.errors import TetherError

if TYPE_CHECKING:
    from tether_tui.evals.evaluation import Evaluation
    from tether_tui.evals.results import Results

_FORMATS = ("table", "json", "markdown", "csv")
_COUNT = click.IntRange(min=1)


@click.command("eval")
@click.option(
    "--suite",
    metavar="NAME_OR_PATH",
    help="workshop, reports, humanevalfix, a folder or a .jsonl file.  [workshop]",
)
@click.option("--model", "models", multiple=True, metavar="PROVIDER/NAME", help="A model to run. Repeats.")
@click.option("--agent", "agents", multiple=True, metavar="NAME[=MODEL]", help="An agent to run. Repeats.")
@click.option("--trials", type=_COUNT, metavar="N", help="Runs of each model on each task.  [1]")
@click.option("--jobs", type=_COUNT, default=1, metavar="N", help="Sessions at once.  [1]")
@only_option
@click.option("--limit", type=_COUNT, metavar="N", help="Only the first N tasks.")
@click.option(
    "--docstrings/--no-docstrings", default=None, help="Keep HumanEvalFix's docstrings.  [docstrings]"
)
@click.option("--checks", metavar="LIST", help="Any of none,written,real, side by side, for bug reports.")
@click.option("--fresh", is_flag=True, default=None, help="Start again, even if this eval was interrupted.")
@click.option("--resume", metavar="ID", help="Go on with an eval, with the options that it began with.")
@click.option("--show", metavar="ID", help="Show an eval's results, and run nothing.")
@click.option(
    "--format",
    "format",
    type=click.Choice(_FORMATS, case_sensitive=False),
    default="table",
    help="Of the results.",
)
@settings_options(
    without=(
        "model",
        "agent",
        "then",
        "verify",
        "apply",
        "commit",
        "approve",
        "frozen_check",
        *ONE_SESSION_OPTIONS,
    )
)
@json_option
@headless_option
def command(
    jobs: int,
    resume: str | None,
    show: str | None,
    format: str,
    as_json: bool,
    headless: bool,
    **options: Any,
) -> int:
    """Run each model and agent on each task of a suite, and say how they compare.

    An interrupted eval goes on where it stopped when the same command is given again. An ID is any
    unique prefix, or `last`.
    """
    from tether_tui.evals import store

    options = given(options)
    format = "json" if as_json else format
    on_screen = on_terminal() and not headless and format != "json"
    if (resume or show) and (options.keys() - {"env"} or (resume and show)):
        raise click.UsageError(
            "--resume and --show take an eval as it was planned, with no other options of it."
        )
    if show:
        results = store.read_results(store.find_results(show))
        if on_screen and format == "table":
            _show_grid(results, None)
        _print(results, format)
        return 0
    with store.claim(store.find_results(resume)) if resume else _begin(**options) as results:
        _run(results, jobs, options.get("env", ()), on_screen)
        _print(results, format)
        return results.exit_code


def _begin(
    *,
    suite: str = "workshop",
    models: tuple[str, ...] = (),
    agents: tuple[str, ...] = (),
    trials: int = 1,
    only: tuple[str, ...] = (),
    limit: int | None = None,
    docstrings: bool = True,
    checks: str = "",
    fresh: bool = False,
    **flags: Any,
) -> AbstractContextManager["Results"]:
    from tether_tui.cli.signals import run_until_signalled
    from tether_tui.evals import store
    from tether_tui.evals.needed_tools import without_missing_tools
    from tether_tui.evals.plan import make_plan
    from tether_tui.evals.suite import load_suite

    tasks = load_suite(suite, only=only, limit=limit, docstrings=docstrings)
    if (runnable := run_until_signalled(without_missing_tools(tasks, flags))) is None:
        raise click.Abort
    if runnable.skipped and not runnable.tasks:
        first = runnable.skipped[0]
        raise TetherError(
            f"No task can run. {first.task_id} is skipped: {first.problem}", "Install that first."
        )
    plan = make_plan(runnable, models, flags, agents=agents, trials=trials, checks=checks)
    return store.begin(plan, fresh=fresh)


def _run(results: "Results", jobs: int, env: tuple[str, ...], on_screen: bool) -> None:
    from tether_tui.cli.signals import run_until_signalled
    from tether_tui.evals.evaluation import Evaluation
    from tether_tui.evals.progress import Progress
    from tether_tui.evals.report import title

    evaluation = Evaluation(results, jobs=jobs, env=env)
    if on_screen:
        _show_grid(results, evaluation)
        return
    done = sum(run.judged for run in results.runs)
    resumed = f" Resumed with {done} done; --fresh starts again." if done else ""
    left_out = f" Left out: {results.plan.left_out}." if results.plan.left_out else ""
    click.echo(f"{title(results)}.{left_out}{resumed}", err=True)
    progress = Progress(results, sys.stderr)
    try:
        run_until_signalled(evaluation.play(progress.add))
    finally:
        progress.close()


def _show_grid(results: "Results", evaluation: "Evaluation | None") -> None:
    from tether_tui.ui.launch import show
    from tether_tui.ui.screens.eval_grid import EvalScreen

    show(lambda: EvalScreen(results, evaluation))


def _print(results: "Results", format: str) -> None:
    import json

    from tether_tui.evals import report, summary

    if format == "json":
        click.echo(json.dumps(summary.as_json(results)))
    else:
        writers = {"table": report.as_text, "markdown": report.as_markdown, "csv": report.as_csv}
        click.echo(writers[format](results), nl=False)
    if format in ("json", "csv"):
        for gap in report.gaps(results):
            click.echo(gap, err=True)
