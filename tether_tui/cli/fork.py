"""`tether fork`."""

from typing import Any

import click

from tether_tui.cli.arguments import session_argument
from tether_tui.cli.options import detach_option, display_options, given, nudge_option, settings_options
from tether_tui.cli.present import Display


@click.command("fork")
@session_argument()
@click.option(
    "--step", type=int, required=True, metavar="N", help="Branch at the end of this step; 0 is the start."
)
@nudge_option
@settings_options()
@detach_option
@display_options
def command(session: str, step: int, nudge: str | None, **options: Any) -> int:
    """Start a new session from a step of another, with its files and history as they were there.

    The parent is left as it was. Options override the recorded ones.
    """
    from tether_tui.cli.choose import session_to_change
    from tether_tui.session.launch import fork

    display = Display.take(options)
    return display.show(
        fork(session_to_change(session), step, given(options), nudge=nudge, attended=display.attended)
    )
