"""`tether resume`."""

from typing import Any

import click

from tether_tui.cli.arguments import session_argument
from tether_tui.cli.options import detach_option, display_options, given, nudge_option, settings_options
from tether_tui.cli.present import Display


@click.command("resume")
@session_argument()
@nudge_option
@settings_options()
@detach_option
@display_options
def command(session: str, nudge: str | None, **options: Any) -> int:
    """Go on with a session that stopped, with a fresh budget of steps. Options override the recorded ones.

    For a completed session, --nudge starts a follow-up, with its own patch and undo.
    """
    from tether_tui.cli.choose import session_to_change
    from tether_tui.session.launch import resume

    display = Display.take(options)
    return display.show(
        resume(session_to_change(session), given(options), nudge=nudge, attended=display.attended)
    )
