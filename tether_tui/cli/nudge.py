"""`tether nudge`"""

import click

from tether_tui.cli.arguments import session_argument


@click.command("nudge")
@session_argument()
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@click.option(
    "--now", is_flag=True, help="Interrupt the model's turn, in place of waiting for the next step."
)
def command(session: str, words: tuple[str, ...], now: bool) -> int:
    """Tell a running session's model something. It also ends a pause or a stall."""
    from tether_tui.core.errors import TetherError
    from tether_tui.core.steering import Nudge
    from tether_tui.session.control import send
    from tether_tui.session.index import find_session

    text = " ".join(words).strip()
    if not text:
        raise TetherError("The nudge is empty.", "Say what the model should know or do.")
    id = find_session(session)
    send(id, Nudge(text, now))
    click.echo(f"Sent to {id}. It lands {'at once' if now else 'at the next step'}.")
    return 0
