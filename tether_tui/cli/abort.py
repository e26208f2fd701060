"""`tether abort`"""

import time

import click

from tether_tui.cli.arguments import session_argument

_PATIENCE_SECONDS = 10


@click.command("abort")
@session_argument()
def command(session: str) -> int:
    """End a running session. Your files stay as they are, and `tether resume` can go on with it."""
    from tether_tui.core.steering import Abort
    from tether_tui.session.control import send
    from tether_tui.session.index import find_session
    from tether_tui.session.store import is_running

    id = find_session(session)
    send(id, Abort())
    # Waiting lets a script resume or clean the session in its very next line.
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while is_running(id):
        if time.monotonic() > deadline:
            click.echo(
                f"Session {id} has not answered yet. If it is suspended, it ends when it wakes.", err=True
            )
            return 1
        time.sleep(0.02)
    click.echo(f"Session {id} has ended.")
    return 0
