"""`tether watch`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tether_tui.cli.arguments import session_argument
from tether_tui.cli.options import (
    GATE_OPTIONS,
    given,
    headless_option,
    on_terminal,
    settings_options,
    verbose_option,
)
from tether_tui.cli.present import logged_state
from tether_tui.core.errors import TetherError

if TYPE_CHECKING:
    from tether_tui.core.feed import Feed


@click.command("watch")
@session_argument(required=False, files=True)
@click.option(
    "--base", metavar="REV", help="With --verify, the git revision before the agent's work.  [HEAD]"
)
@settings_options(only=GATE_OPTIONS)
@headless_option
@verbose_option
def command(session: str | None, base: str | None, headless: bool, verbose: bool, **options: Any) -> int:
    """Follow and steer a session that runs in another process: the newest, unless you name one.

    Or follow the log of Claude Code, Codex, pi, Qwen Code or Gemini CLI, read-only. With --verify, the gate
    runs on a copy of the current folder whenever its files change.

    Closing the watcher leaves the session alone.
    """
    from tether_tui.session.traces import locate_trace, session_at

    path, flags = locate_trace(_newest_running() if session is None else session), given(options)
    live = on_terminal() and not headless
    if (id := session_at(path)) is None:
        lines = _watch_log(path, base, flags, live, verbose)
    elif flags or base:
        raise TetherError(
            f"Session {id} has its own gate.", "The gate's options are for another agent's log."
        )
    else:
        lines = _watch_session(id, live, verbose)
    click.echo("\n".join(lines))
    return 0


def _watch_session(id: str, live: bool, verbose: bool) -> list[str]:
    from tether_tui.core.state import fold_all
    from tether_tui.report.session.summary import summary
    from tether_tui.session.follow import SessionFollower
    from tether_tui.session.store import is_running

    feed = _show(SessionFollower(id), live, verbose)
    # The screen may have applied the patch, which the feed does not hear of.
    state = logged_state(feed.id) if live else fold_all(feed.events)
    return summary(state, running=is_running(feed.id))


def _watch_log(path: Path, base: str | None, flags: dict[str, Any], live: bool, verbose: bool) -> list[str]:
    from tether_tui.core.state import fold_all
    from tether_tui.report.session.summary import summary
    from tether_tui.sandbox.scratch import scratch_folder
    from tether_tui.session.importers.follow import AgentLogFollower
    from tether_tui.session.importers.follow_gate import LiveGate

    with scratch_folder("watch") as folder:
        gate = LiveGate(Path.cwd(), folder, base or "HEAD", flags) if flags or base else None
        follower = AgentLogFollower(path, gate)
        if not follower.events:
            click.echo(f"Waiting for the first prompt in {path}.", err=True)
        _show(follower, live, verbose)
    return summary(fold_all(follower.events), local=False) if follower.events else []


def _show(feed: "Feed", live: bool, verbose: bool) -> "Feed":
    """Returns the last feed that was shown, which may be a fork."""
    if live:
        from tether_tui.ui.launch import show_live

        return show_live(feed, owned=False)
    _print_as_it_goes(feed, verbose)
    return feed


def _newest_running() -> str:
    from tether_tui.session.index import list_sessions

    for result in list_sessions():
        if result.active:
            return result.id
    raise TetherError("No session is running.", "Start one with `tether run`, or see `tether replay last`.")


def _print_as_it_goes(feed: "Feed", verbose: bool) -> None:
    import asyncio

    from tether_tui.cli.signals import run_until_signalled
    from tether_tui.core.events import Event
    from tether_tui.report.session.plain import PlainPrinter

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
