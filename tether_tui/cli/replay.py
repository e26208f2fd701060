"""`tether replay`"""

import click

from tether_tui.cli import read
from tether_tui.cli.arguments import session_argument
from tether_tui.cli.options import headless_option, on_terminal, verbose_option


@click.command("replay")
@session_argument(files=True)
@headless_option
@verbose_option
@click.pass_context
def command(ctx: click.Context, session: str, headless: bool, verbose: bool) -> int:
    """Play back a session, a log file or another agent's trace, and scrub through it. Nothing is run."""
    if headless or not on_terminal():
        return int(ctx.invoke(read.command, session=session, steps=verbose))
    from tether_tui.session.traces import open_trace

    events = open_trace(session)
    from tether_tui.ui.launch import show_replay

    show_replay(events)
    return 0
