"""`tether export`"""

import json
from pathlib import Path
from typing import Any

import click

from tether_tui.cli.arguments import session_argument
from tether_tui.core.errors import TetherError


@click.command("export")
@session_argument(files=True)
@click.option(
    "--format",
    type=click.Choice(["atif", "jsonl", "markdown", "html"], case_sensitive=False),
    default="atif",
    show_default=True,
    help="ATIF v1 for other tools; the log itself, which replays on any machine; a short account for a pull "
    "request; or one page with every step. All mask keys, and the last two the home folder.",
)
def command(session: str, format: str) -> int:
    """Write a session, or another agent's log, to standard output."""
    from tether_tui.report.share.formats import export
    from tether_tui.session.traces import locate_trace, read_trace

    path = locate_trace(session)
    scores = _scores(path) if format == "atif" else None
    click.echo(export(read_trace(path), format, scores).encode(), nl=False)
    return 0


def _scores(log: Path) -> Any:
    """What an eval wrote beside the log, if one did."""
    from tether_tui.session.log import read_bytes
    from tether_tui.session.store import LOG_NAME

    path = log.with_name("scores.json")
    if log.name != LOG_NAME or not path.exists():
        return None
    try:
        return json.loads(read_bytes(path))
    except ValueError as error:
        raise TetherError(
            f"{path} is not valid JSON: {error}.", "Delete it to export without scores."
        ) from error
