"""`tether list`"""

import shutil
import time
from typing import TYPE_CHECKING

import click

from tether_tui.cli.options import json_option

if TYPE_CHECKING:
    from tether_tui.core.result import Result

_HEADINGS = ("ID", "STATUS", "REASON", "MODEL", "STEPS", "AGE")
_PIPED_WIDTH = 200


@click.command("list")
@click.option("-n", "--limit", type=click.IntRange(min=1), metavar="N", help="Only the newest N.")
@json_option
def command(limit: int | None, as_json: bool) -> int:
    """List the sessions, newest first."""
    from tether_tui.session.codec import encode_line
    from tether_tui.session.index import list_sessions

    sessions = list_sessions()[:limit]
    if as_json:
        click.echo(encode_line([session.as_json() for session in sessions]), nl=False)
    elif sessions:
        click.echo("\n".join(_table(sessions)))
    else:
        click.echo("No sessions yet. Start one with `tether run`, or try `tether demo`.")
    return 0


def _table(sessions: list["Result"]) -> list[str]:
    from tether_tui.core.text import one_line
    from tether_tui.report.text.age import age

    now = time.time()
    models = {
        model: one_line(model.partition("@")[0], 40) for model in {session.worker for session in sessions}
    }
    rows = [
        (
            each.id,
            each.status,
            each.reason or "",
            models[each.worker],
            str(each.steps),
            age(now - each.started),
        )
        for each in sessions
    ]
    widths = [max(map(len, column)) for column in zip(_HEADINGS, *rows, strict=True)]
    layout = "{{:{}}}  {{:{}}}  {{:{}}}  {{:{}}}  {{:>{}}}  {{:>{}}}  {{}}".format(*widths)
    room = max(shutil.get_terminal_size((_PIPED_WIDTH, 0)).columns - len(layout.format(*_HEADINGS, "")), 12)
    lines = [layout.format(*_HEADINGS, "GOAL")]
    for row, session in zip(rows, sessions, strict=True):
        lines.append(layout.format(*row, one_line(session.task_id or session.goal or session.message, room)))
    return lines
