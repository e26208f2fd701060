"""`tether wait`"""

import json
import os
import sys
from typing import TYPE_CHECKING

import click

from tether_tui.cli.arguments import session_argument
from tether_tui.cli.options import json_option
from tether_tui.cli.present import say

if TYPE_CHECKING:
    from tether_tui.core.events import Event
    from tether_tui.core.result import Result
    from tether_tui.core.state import State


@click.command("wait")
@session_argument()
@json_option
def command(session: str, as_json: bool) -> int:
    """Wait for a session to end, and exit as its run would have. Ctrl+C leaves the session alone."""
    from tether_tui.core.errors import TetherError
    from tether_tui.report.session.summary import summary
    from tether_tui.session.index import find_session, result_of
    from tether_tui.session.store import log_path

    id = find_session(session)
    state = _final_state(id)
    result = result_of(state, str(log_path(id)), running=False)

    say(summary(state), err=as_json)
    if as_json:
        click.echo(json.dumps(result.as_json()))
    if state.verdict is None:
        raise TetherError(
            f"The process of session {id} died before it had a verdict.", f"Go on with `tether resume {id}`."
        )
    return result.exit_code


def _final_state(id: str) -> "State":
    import asyncio

    from tether_tui.core.result import Result
    from tether_tui.core.state import fold, fold_all
    from tether_tui.session.follow import SessionFollower
    from tether_tui.session.store import is_running

    follower = SessionFollower(id)
    state = fold_all(follower.events)

    def follow(event: "Event") -> None:
        nonlocal state
        before = state
        state = fold(state, event)
        if (state.waiting, state.status) != (before.waiting, before.status):
            _tell(Result.of(state, ""))

    if state.waiting and is_running(id):
        _tell(Result.of(state, ""))
    follower.subscribe(follow)
    asyncio.run(follower.play())
    return state


def _tell(result: "Result") -> None:
    from tether_tui.core.text import one_line
    from tether_tui.report.terminal import notification
    from tether_tui.session.notify import notice_of

    if waiting := result.waiting:
        lines = [
            f"Session {result.id} needs you ({waiting.kind}): {one_line(waiting.text, 500)}",
            f"Answer in `tether watch {result.id}`.",
        ]
        say(lines, err=True)

    notice = notice_of(result)
    if notice and sys.stderr.isatty():
        click.echo(f"{notification(notice, os.environ)}\a", nl=False, err=True)
