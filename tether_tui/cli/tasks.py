"""`tether tasks`"""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tether_tui.cli.options import given, json_option, settings_options

if TYPE_CHECKING:
    from tether_tui.evals.suite import Suite
    from tether_tui.evals.validation import Validation

_GATE_OPTIONS = ("sandbox", "image", "network", "env", "allow_port", "allow_path", "gate_timeout")
_COUNT = click.IntRange(min=1)
_MARKS = {"passed": "✓", "failed": "✗", "not_checked": "-"}

only_option = click.option(
    "--only",
    multiple=True,
    metavar="LIST",
    help="Task ids, globs, numbers, ranges such as 3-7, or `reporting`.",
)


@click.group("tasks", no_args_is_help=False)
def command() -> None:
    """Make and check task folders."""


@command.command("new")
@click.argument("folder", required=False, type=click.Path(path_type=Path))
@click.option("--prompt", metavar="TEXT", help="What the model is asked to do.")
@settings_options(only=("verify", *_GATE_OPTIONS))
def new(folder: Path | None, prompt: str | None, **options: Any) -> int:
    """Make a task in FOLDER from the red project in the current folder.

    FOLDER defaults to PROJECT-task, beside the project.
    """
    import shlex

    from tether_tui.cli.signals import run_until_signalled
    from tether_tui.core.text import one_line, plural
    from tether_tui.evals.new_task import new_task
    from tether_tui.evals.task import DEFAULT_PROMPT

    project, flags = Path.cwd(), given(options)
    commands = _test_commands(project, flags)
    flags.pop("verify", None)
    folder = (folder or project.parent / f"{project.name}-task").expanduser().resolve()
    task = run_until_signalled(new_task(project, folder, commands, prompt or DEFAULT_PROMPT, flags))
    if task is None:
        raise click.Abort
    red = f"{plural(len(task.expected_failures), 'test')} red" if task.expected_failures else "red"
    click.echo(f"Made {task.folder}: `{one_line(task.test_command)}`, {red}.")
    click.echo("Put the corrected files in its fix/ folder, laid out as in repo/. Then:")
    click.echo(f"  tether tasks check {shlex.quote(str(task.folder))}")
    return 0


@command.command("mine")
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
@click.option("--limit", type=_COUNT, default=20, metavar="N", help="Stop at N tasks.  [20]")
@click.option("--max-lines", type=_COUNT, default=30, metavar="N", help="Lines a fix adds and removes.  [30]")
@click.option("--max-files", type=_COUNT, default=2, metavar="N", help="Source files a fix changes.  [2]")
@click.option("--max-commits", type=_COUNT, default=2000, metavar="N", help="How far back to look.  [2000]")
@settings_options(only=("verify", *_GATE_OPTIONS))
@json_option
def mine(
    out: Path, limit: int, max_lines: int, max_files: int, max_commits: int, as_json: bool, **options: Any
) -> int:
    """Make a suite in OUT from the git history of the project in the current folder.

    A commit becomes a task if its tests fail on its parent's source, and pass on its own. In --verify,
    {tests} stands for the commit's own test files. Exits 1 if no task was found.
    """
    import json

    from tether_tui.cli.signals import run_until_signalled
    from tether_tui.evals import mining_report
    from tether_tui.evals.mining import Limits, Miner

    project, flags = Path.cwd(), given(options)
    flags["verify"] = _test_commands(project, flags)
    out, limits = out.expanduser().resolve(), Limits(limit, max_commits, max_lines, max_files)
    miner = Miner(project, out, flags, limits)
    finished = run_until_signalled(
        miner.run(lambda mined: click.echo(mining_report.progress(mined, limits), err=True))
    )
    if finished is None:
        click.echo("Interrupted. The same command goes on, and keeps the tasks so far.", err=True)
    if as_json:
        click.echo(json.dumps(mining_report.as_json(miner.mined, out)))
    else:
        click.echo(mining_report.summary(miner.mined, out))
    return 130 if finished is None else int(not finished.tasks)


def _test_commands(project: Path, flags: Mapping[str, Any]) -> tuple[str, ...]:
    from tether_tui.config.resolve import resolve_settings
    from tether_tui.core.errors import TetherError
    from tether_tui.judge.runners.guess import guess_gate

    commands = resolve_settings(flags, project).verify or tuple(filter(None, [guess_gate(project)]))
    if not commands:
        raise TetherError("Cannot tell how this project is tested.", "Give the command with --verify.")
    return commands


@command.command("check")
@click.argument("suites", nargs=-1, metavar="[TASK_OR_SUITE]...")
@only_option
@settings_options(only=_GATE_OPTIONS)
@json_option
def check(suites: tuple[str, ...], only: tuple[str, ...], as_json: bool, **options: Any) -> int:
    """Check that each task starts red, and that its reference fix is green. Uses no model.

    With no argument, checks the current folder. Exits 1 if any task is broken.
    """
    import json

    from tether_tui.cli.signals import run_until_signalled
    from tether_tui.config.resolve import resolve_settings
    from tether_tui.core.text import one_line, plural
    from tether_tui.evals.suite import load_suite
    from tether_tui.sandbox.choose import choose_sandbox

    flags = given(options)
    choose_sandbox(resolve_settings(flags))  # Fail now if it is missing, or every task would look broken.
    loaded = [load_suite(name, only=only) for name in suites or (".",)]
    results = run_until_signalled(_validate_all(loaded, flags, quiet=as_json))
    if results is None:
        raise click.Abort
    broken = [one_line(result.task_id) for result in results if not result.sound]
    if as_json:
        click.echo(json.dumps([result.as_json() for result in results]))
    else:
        named = f", {len(broken)} broken: {', '.join(broken)}" if broken else ""
        skipped = sum(result.skipped for result in results)
        named += f", {skipped} skipped" if skipped else ""
        click.echo(f"{plural(len(results) - len(broken) - skipped, 'task')} sound{named}.")
    return int(bool(broken))


async def _validate_all(
    suites: list["Suite"], flags: Mapping[str, Any], *, quiet: bool
) -> list["Validation"]:
    from tether_tui.evals.validation import Validation, validate

    results = []

    def add(result: Validation) -> None:
        results.append(result)
        if not quiet:
            click.echo("\n".join(_lines(result)))

    for suite in suites:
        for broken in suite.broken:
            add(Validation.unloadable(broken.task_id, broken.problem))
        for task in suite.tasks:
            add(await validate(task, flags))
    return results


def _lines(result: "Validation") -> list[str]:
    """One line for the task, and one for each check that has something to say."""
    from tether_tui.core.text import one_line

    plain = ", ".join(check.name for check in result.checks if not check.detail and check.state == "passed")
    mark = _MARKS["not_checked" if result.skipped else "passed" if result.sound else "failed"]
    head = f"{mark} {one_line(result.task_id)}  {one_line(plain, 400)}"
    said = (check for check in result.checks if check.detail or check.state != "passed")
    return [head.rstrip(), *(f"    {_MARKS[c.state]} {one_line(f'{c.name}: {c.detail}', 500)}" for c in said)]
