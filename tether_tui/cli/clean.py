"""`tether clean`"""

import click

from tether_tui.cli.options import on_terminal

_KEPT_DAYS = 7


@click.command("clean")
@click.option("--sessions", is_flag=True, help="Delete the old sessions whole, logs and patches too.")
@click.option(
    "--older-than",
    "days",
    type=click.FloatRange(min=0),
    default=_KEPT_DAYS,
    show_default=True,
    metavar="DAYS",
    help="How long a session must have been idle to be old.",
)
@click.option("--all", "everything", is_flag=True, help="Count every session as old, unless it is running.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask before deleting sessions.")
def command(sessions: bool, days: float, everything: bool, yes: bool) -> int:
    """Reclaim the copies of projects that old sessions hold.

    Such a session can still be read, replayed, applied and undone, but resumed or forked only
    while the project is as it was.
    A recent one loses only what it can make again, and a running one is left alone.
    """
    from tether_tui.core.text import plural
    from tether_tui.sandbox.caches import remove_build_caches
    from tether_tui.session.cleaning import clean

    days = 0 if everything else days
    if sessions and not yes and on_terminal():
        which = f"that has been idle for {days:g} days" if days else "that is not running"
        if not click.confirm(f"Delete every session {which}? Their patches can then not be undone."):
            return 0
    cleaned = clean(days, delete=sessions)
    freed = cleaned.freed + remove_build_caches(only_stale=days > 0)
    if sessions:
        done = f"Deleted {plural(cleaned.deleted, 'session')}"
    else:
        done = f"Reclaimed the copies of {plural(cleaned.reclaimed, 'old session')}"
    click.echo(f"{done}, and freed {freed / 1e6:,.1f} MB.")
    if cleaned.recent:
        click.echo(
            f"Kept {plural(cleaned.recent, 'session')} of the last {days:g} days; --all includes them."
        )
    if cleaned.running:
        click.echo(f"Left {plural(cleaned.running, 'running session')} alone.")
    return 0
