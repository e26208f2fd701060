"""`tether solve`."""

from pathlib import Path
from typing import Any

import click

from tether_tui.cli.options import (
    ONE_SESSION_OPTIONS,
    detach_option,
    display_options,
    given,
    settings_options,
)
from tether_tui.cli.present import Display


@click.command("solve")
@click.argument("task_dir", type=click.Path(path_type=Path))
@settings_options(without=ONE_SESSION_OPTIONS)
@detach_option
@display_options
def command(task_dir: Path, **options: Any) -> int:
    """Work on a task folder: `repo/`, and a `task.json`. The folder is never changed."""
    from tether_tui.evals.task import load_task
    from tether_tui.session.launch import start

    display, task = Display.take(options), load_task(task_dir)
    return display.show(start(task.job(), task.settings(given(options)), attended=display.attended))
