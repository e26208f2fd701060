"""`tether watch`"""

from typing import TYPE_CHECKING

import click

from tether_tui.cli.arguments import session_argument
from tether_tui.cli.options import headless_option, on_terminal, verbose_option
from tether_tui.cli.present import logged_state

if TYPE_CHECKING:
    from tether_tui.core.feed import Feed


@click.command("watch")
@session_argument(required=False)
@headless_option
@verbose_option
def command(session: str | None, headless: bool, verbose: bool) -> int:
    """Follow and steer a session that runs in another process: the newest, unless you name one.

    Closing the watcher leaves the session alone.
    """
    from tether_tui.core.state import fold_all
    from tether_tui.render.session.summary import summary
    from tether_tui.sessions.follow import SessionFollower
    from tether_tui.sessions.index import find_session
    from tether_tui.sessions.store import is_running

    feed: Feed = SessionFollower(find_session(session) if session is not None else _newest_running())
    if on_terminal() and not headless:
        from tether_tui.ui.launch import show_live

        feed = show_live(feed, owned=False)
        state = logged_state(feed.id)
    else:
        _print_as_it_goes(feed, verbose)
        state = fold_all(feed.events)
    click.echo("\n".join(summary(state, running=is_running(feed.id))))
    return 0


def _newest_running() -> str:
    from tether_tui.core.errors import TetherError
    from tether_tui.sessions.index import list_sessions

    for result in list_sessions():
        if result.status == "running":
            return result.id
    raise TetherError("No session is running.", "Start one with `tether run`, or see `tether replay last`.")


def _print_as_it_goes(feed: "Feed", verbose: bool) -> None:
    import asyncio

    from tether_tui.core.events import Event
    from tether_tui.harness.signals import run_until_signalled
    from tether_tui.render.session.plain import PlainPrinter

    printer = PlainPrinter(verbose=verbose)
    unprinted: asyncio.Queue[Event | None] = asyncio.Queue()

    async def follow() -> None:
        """Printing is kept out of the listener, so that a closed pipe ends the command."""
        playing = asyncio.create_task(feed.play())
        playing.add_done_callback(lambda _: unprinted.put_nowait(None))
        while event := await unprinted.get():
            for line in printer.lines(event):
                click.echo(line)
        await playing

    for earlier in feed.events:
        unprinted.put_nowait(earlier)
    feed.subscribe(unprinted.put_nowait)
    run_until_signalled(follow())
