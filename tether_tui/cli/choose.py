"""Finding the session of a command that may change its project."""

from pathlib import Path

import click

from tether_tui.cli.options import on_terminal
from tether_tui.cli.present import logged_state, say
from tether_tui.core.text import printable
from tether_tui.session.index import find_session


def session_to_change(name: str) -> str:
    """From outside its project, `last` could be any project. So that is named before anything happens."""
    id = find_session(name)
    if name.strip().lower() != "last":
        return id

    job = logged_state(id).job
    if job.task_id is None and not Path.cwd().is_relative_to(job.project):
        say([printable(f"The last session, {id}, belongs to {job.project}.")], err=True)
        if on_terminal() and not click.confirm("Go on with that project?", err=True):
            raise click.Abort

    return id
