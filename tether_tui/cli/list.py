"""`tether list`"""

import shutil
import time
from itertools import islice
from typing import TYPE_CHECKING

import click

from tether_tui.cli.options import json_option

if TYPE_CHECKING:
    from tether_tui.core.result import Result
    from tether_tui.session.board import Overlap

_HEADINGS = ("ID", "STATUS", "REASON", "MODEL", "STEPS", "AGE")
_PIPED_WIDTH = 200


@click.command("list")
@click.option("-n", "--limit", type=click.IntRange(min=1), metavar="N", help="Only the newest N.")
@click.option(
    "--search", metavar="TEXT", help="Only those whose goal, transcript or changed paths contain it."
)
@json_option
def command(limit: int | None, search: str | None, as_json: bool) -> int:
    """List the sessions, newest first."""
    from tether_tui.core.text import one_line
    from tether_tui.session.board import find_overlaps
    from tether_tui.session.codec import encode_line
    from tether_tui.session.index import Index

    listings = Index().listings()
    sessions = [listing.result for listing in listings]
    excerpts = {}
    if search:
        excerpts = _find(sessions, search, limit)
        sessions = [session for session in sessions if session.id in excerpts]
    sessions = sessions[:limit]

    if as_json:
        click.echo(encode_line([session.as_json() for session in sessions]), nl=False)
    elif sessions:
        click.echo("\n".join(_table(sessions, find_overlaps(listings), excerpts)))
    elif listings and search:
        click.echo(f"No session's goal, transcript or changed paths contain {one_line(search)!r}.")
    else:
        click.echo("No sessions yet. Start one with `tether run`, or try `tether demo`.")
    return 0


def _find(sessions: list["Result"], text: str, limit: int | None) -> dict[str, str]:
    from tether_tui.session.search import search

    return {session.id: excerpt for session, excerpt in islice(search(sessions, text), limit)}


def _table(sessions: list["Result"], overlaps: dict[str, "Overlap"], excerpts: dict[str, str]) -> list[str]:
    from tether_tui.core.text import one_line
    from tether_tui.report.text.age import age

    now = time.time()
    workers = {session.worker for session in sessions}
    names = {worker: one_line(worker.partition("@")[0], 40) for worker in workers}
    rows = [
        (each.id, each.status, _reason(each), names[each.worker], str(each.steps), age(now - each.started))
        for each in sessions
    ]

    widths = [max(map(len, column)) for column in zip(_HEADINGS, *rows, strict=True)]
    layout = "{{:{}}}  {{:{}}}  {{:{}}}  {{:{}}}  {{:>{}}}  {{:>{}}}  {{}}".format(*widths)
    columns = shutil.get_terminal_size((_PIPED_WIDTH, 0)).columns
    room = max(columns - len(layout.format(*_HEADINGS, "")), 12)
    indent = " " * (widths[0] + 2)

    lines = [layout.format(*_HEADINGS, "GOAL")]
    for row, session in zip(rows, sessions, strict=True):
        lines.append(layout.format(*row, one_line(session.task_id or session.goal or session.message, room)))
        for note in _notes(session, overlaps.get(session.id), excerpts.get(session.id)):
            lines.append(indent + one_line(note, max(columns - len(indent), 12)))
    return lines


def _reason(session: "Result") -> str:
    return "waiting" if session.waiting else session.reason or ""


def _notes(session: "Result", overlap: "Overlap | None", excerpt: str | None) -> list[str]:
    """What goes beneath a session's row."""
    from tether_tui.core.text import name_some

    notes = []
    if session.waiting:
        notes.append(f"? {session.waiting.kind}: {session.waiting.text}")
    if session.status == "queued":
        notes.append(f"· {session.message}")
    if overlap:
        notes.append(f"⇄ {name_some(overlap.paths)}: also changed by {name_some(overlap.sessions)}")
    if excerpt:
        notes.append(f"/ {excerpt}")
    return notes
