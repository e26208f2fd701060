"""`tether`, with no command."""

import os

import click

from tether_tui.cli.options import on_terminal
from tether_tui.core.errors import TetherError


def open_home(ctx: click.Context) -> int:
    if not on_terminal():
        click.echo(ctx.get_help())
        return 0
    from tether_tui.session.store import session_ids
    from tether_tui.ui.launch import show
    from tether_tui.ui.screens.home import HomeScreen

    session_ids()  # A state folder that cannot be read is refused here, in one line.
    try:
        os.getcwd()
    except FileNotFoundError as error:
        raise TetherError(
            "The current folder has been deleted.", "Change to your project's folder."
        ) from error

    show(HomeScreen)
    return 0
