"""`tether compare`"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tether_tui.cli.arguments import complete_sessions
from tether_tui.cli.options import ONE_SESSION_OPTIONS, display_options, given, settings_options
from tether_tui.cli.present import Display, say
from tether_tui.core.errors import TetherError

if TYPE_CHECKING:
    from tether_tui.core.result import Result
    from tether_tui.core.settings import Job, Settings
    from tether_tui.session.comparison import Comparison

_FEWEST, _MOST = 2, 4
_PATH = click.Path(path_type=Path)


class _Columns(click.Command):
    """Joins the values of --model and --agent into `names`, in the order in which they were typed."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        typed = [option.name for option in self.make_parser(ctx).parse_args(list(args))[2]]
        rest = super().parse_args(ctx, args)
        prefixes = {"models": "", "agents": "agent:"}
        values = {name: iter(ctx.params.pop(name, None) or ()) for name in prefixes}
        ctx.params["names"] = [
            prefixes[name] + next(values[name], "").strip() for name in typed if name in values
        ]
        return rest


@click.command("compare", cls=_Columns)
@click.argument("words", nargs=-1, metavar="[GOAL | ID ID...]", shell_complete=complete_sessions)
@click.option("--model", "models", multiple=True, metavar="PROVIDER/NAME", help="One column. Repeats.")
@click.option("--agent", "agents", multiple=True, metavar="NAME[=MODEL]", help="One column. Repeats.")
@click.option("--task", type=_PATH, metavar="DIR", help="A task folder, in place of the project and a goal.")
@click.option("--issue", type=_PATH, metavar="FILE", help="A bug report. Implies --write-test.")
@settings_options(without=("model", "agent", "then", "approve", "commit", *ONE_SESSION_OPTIONS))
@display_options
def command(
    words: tuple[str, ...], names: list[str], task: Path | None, issue: Path | None, **options: Any
) -> int:
    """Give two to four models or agents one job, each in its own copy; or put sessions side by side.

    No patch is applied unless you choose it. A fork's id alone compares it with its parent.

    \b
    tether compare --model qwen3.5:9b --model qwen3:1.7b --verify "pytest -q" "Fix the tax."
    tether compare --agent pi --agent opencode --verify "pytest -q" "Fix the tax."
    tether compare k3v9x2 last
    """
    display, flags = Display.take(options), given(options)
    if not (names or task or issue or flags):
        return show_recorded(words, as_json=display.as_json, live=display.live)
    if not _FEWEST <= len(names) <= _MOST:
        raise TetherError(
            f"A comparison takes two to four models, not {len(names)}.",
            "Give --model or --agent for each. Recorded sessions are compared by their ids alone.",
        )
    from tether_tui.config.user import load_config
    from tether_tui.core.settings import Settings
    from tether_tui.session.comparison import AGENT_PREFIX, Comparison

    configured = load_config().settings
    # Naming a model also sets aside the agent of the user's config.
    model = next((name for name in names if not name.startswith(AGENT_PREFIX)), configured.get("model"))
    job, settings = _job(words, task, issue, flags | {"model": model or Settings().model}, display)
    return _compare_models(Comparison(job, settings, names), display)


def _job(
    words: tuple[str, ...], folder: Path | None, issue: Path | None, flags: dict[str, Any], display: Display
) -> tuple["Job", "Settings"]:
    from tether_tui.cli.run import project_job
    from tether_tui.evals.task import load_task

    if folder is None:
        return project_job(" ".join(words) or None, issue, flags, display)
    if words or issue:
        raise TetherError("A task folder has its own goal.", "Give --task or a goal, not both.")
    task = load_task(folder)
    return task.job(), task.settings(flags)


def _compare_models(comparison: "Comparison", display: Display) -> int:
    from tether_tui.core.text import one_line
    from tether_tui.report.session.summary import summary
    from tether_tui.session.store import log_path

    if display.live:
        from tether_tui.ui.launch import show
        from tether_tui.ui.screens.compare_start import CompareStartScreen

        show(lambda: CompareStartScreen(comparison))
    else:
        _as_lines(comparison, display)
    if comparison.runs:
        # Read the logs again: a patch applied from the screen is logged after its run has ended.
        _report([log_path(run.id) for run in comparison.runs], as_json=display.as_json, steps=False)
    elif writer := comparison.writer:
        say(summary(writer.state), err=display.as_json)
    if display.as_json and not comparison.runs:
        _print_json([comparison.writer.result] if comparison.writer else [])
    say(list(dict.fromkeys(f"tether: {one_line(str(error), 1000)}" for error in comparison.errors)), err=True)
    return comparison.exit_code


def _as_lines(comparison: "Comparison", display: Display) -> None:
    from tether_tui.cli.signals import run_until_signalled

    async def play() -> None:
        if writer := comparison.writer:
            display.print_events(writer, "test  ")
            await writer.play()
        for run, letter in zip(await comparison.begin(), "ABCD", strict=False):
            display.print_events(run, f"{letter}  ")
        await comparison.play_runs()
        await comparison.cross_examine()

    run_until_signalled(play(), outlives_terminal=True)


def show_recorded(names: Sequence[str], *, as_json: bool, live: bool) -> int:
    """`names` are ids or files."""
    from tether_tui.core.state import fold_all
    from tether_tui.session.traces import locate_trace, open_trace

    if len(names) == 1 and (parent := fold_all(open_trace(names[0])[:1]).parent):
        names = (parent, *names)
    if not _FEWEST <= len(names) <= _MOST:
        raise TetherError(
            f"A comparison takes two to four sessions, not {len(names)}.",
            "Give their ids, or run models side by side with --model A --model B.",
        )
    logs = [locate_trace(name) for name in names]
    if not live:
        _report(logs, as_json=as_json, steps=True)
        return 0
    _show_sessions(logs)
    return 0


def _show_sessions(logs: Sequence[Path]) -> None:
    from tether_tui.session.follow import SessionFollower
    from tether_tui.session.store import is_running
    from tether_tui.session.traces import read_trace, session_at
    from tether_tui.ui.launch import show
    from tether_tui.ui.screens.compare import CompareScreen
    from tether_tui.ui.screens.compare_live import LiveCompareScreen

    ids = [id for log in logs if (id := session_at(log))]
    if len(ids) == len(logs) and any(map(is_running, ids)):
        feeds = [SessionFollower(id) for id in ids]
        show(lambda: LiveCompareScreen(feeds, owned=False))
    else:
        sessions = [read_trace(log) for log in logs]
        show(lambda: CompareScreen(sessions))


def _report(logs: Sequence[Path], *, as_json: bool, steps: bool) -> None:
    from tether_tui.core.timeline import Timeline
    from tether_tui.report.compare.comparison import report
    from tether_tui.session.index import result_of
    from tether_tui.session.store import is_running
    from tether_tui.session.traces import read_trace, session_at

    ids = [session_at(log) for log in logs]
    running = [id is not None and is_running(id) for id in ids]
    timelines = [Timeline(read_trace(log)) for log in logs]
    say(report(timelines, running, [id is not None for id in ids], steps=steps), err=as_json)
    if as_json:
        each = zip(timelines, logs, running, strict=True)
        _print_json([result_of(timeline.state, str(log), running=on) for timeline, log, on in each])


def _print_json(results: Sequence["Result"]) -> None:
    say([json.dumps([result.as_json() for result in results])])
