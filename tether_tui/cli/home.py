"""`tether`, with no command."""

import click

from tether_tui.cli.options import on_terminal


def open_home(ctx: click.Context) -> int:
    if not on_terminal():
        click.echo(ctx.get_help())
        return 0
    from tether_tui.session.store import session_ids
    from tether_tui.ui.launch import show
    from tether_tui.ui.screens.home import HomeScreen

    session_ids()  # A state folder that cannot be read is refused here, in one line.
    show(HomeScreen)
    return 0
