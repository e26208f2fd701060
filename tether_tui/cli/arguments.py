"""The argument that names a session, with shell completion of ids."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem


def session_argument(
    required: bool = True, name: str = "session", *, files: bool = False
) -> Callable[[Any], Any]:
    """The command gets the text as typed: `find_session` resolves it, or with `files`, `open_trace`."""
    metavar = "ID_OR_FILE" if files else "ID"
    return click.argument(
        name,
        required=required,
        metavar=metavar if required else f"[{metavar}]",
        shell_complete=_complete_traces if files else complete_sessions,
    )


def complete_sessions(_: click.Context, __: click.Parameter, typed: str) -> list["CompletionItem"]:
    from click.shell_completion import CompletionItem

    from tether_tui.core.text import one_line
    from tether_tui.session.index import list_sessions

    try:
        sessions = list_sessions()
    except OSError:
        return []
    hints = {"last": "the newest session"} if sessions else {}
    hints |= {session.id: one_line(f"{session.status}: {session.goal}", 60) for session in sessions}
    return [CompletionItem(id, help=hint) for id, hint in hints.items() if id.startswith(typed.lower())]


def _complete_traces(ctx: click.Context, parameter: click.Parameter, typed: str) -> list["CompletionItem"]:
    from click.shell_completion import CompletionItem

    return complete_sessions(ctx, parameter, typed) or [CompletionItem(typed, type="file")]
