"""`tether diff`"""

import sys
from typing import TYPE_CHECKING

import click

from tether_tui.cli.arguments import session_argument

if TYPE_CHECKING:
    from tether_tui.core.files import FileDiff
    from tether_tui.core.state import State

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@click.command("diff")
@session_argument(files=True)
@click.option(
    "--tests", is_flag=True, help="The separate patch of authorised test edits, or the frozen test."
)
@click.option("--left-out", is_flag=True, help="The changes that were kept out of the patch.")
@click.option("--counterexamples", is_flag=True, help="The tests with which the critic refuted a patch.")
def command(session: str, tests: bool, left_out: bool, counterexamples: bool) -> int:
    """Print a session's patch, in a form that `git apply` takes."""
    from tether_tui.core.state import fold_all
    from tether_tui.session.traces import locate_trace, read_trace, session_at

    path = locate_trace(session)
    id, state = session_at(path), fold_all(read_trace(path))
    frozen = list(state.frozen_test.diffs) if state.frozen_test else []
    if tests:
        name, patch = "test patch", _saved(id, "tests.patch") or _from_log(state, frozen)
    elif counterexamples:
        name, patch = "counterexamples", _counterexamples(state)
    elif left_out:
        diffs = [file.diff for file in state.left_out if file.diff]
        name, patch = "changes that were left out", _exact(id, state, state.left_out_snapshot, diffs)
    else:
        name, patch = "patch", _fix_patch(id, state)
    if not patch:
        click.echo(f"The session has no {name}.", err=True)
    elif sys.stdout.isatty():
        _show(patch)
    else:
        click.echo(patch, nl=False)
    return 0


def _counterexamples(state: "State") -> bytes:
    from tether_tui.patch.diff import diff_file
    from tether_tui.session.counterexamples import counterexample_files

    files = counterexample_files(state)
    return _from_log(state, [diff_file(path, None, file) for path, file in files.items()])


def _fix_patch(id: str | None, state: "State") -> bytes:
    if not state.patch:
        return b""
    # Only the saved patch has had the test edits taken out, but it is stale once the session is resumed.
    saved = _saved(id, "fix.patch")
    if state.verdict and (saved or _saved(id, "tests.patch")):
        return saved
    return _exact(id, state, state.snapshot, list(state.patch.values()))


def _exact(id: str | None, state: "State", snapshot: str, logged: list["FileDiff"]) -> bytes:
    """The exact bytes while this machine has them, and otherwise what the log shows."""
    from contextlib import suppress

    from tether_tui.core.errors import TetherError
    from tether_tui.patch.diff import patch_bytes
    from tether_tui.session.patches import patch_prefix
    from tether_tui.session.store import workspace_folder
    from tether_tui.workspace.workspace import Workspace

    if id:
        with suppress(TetherError, FileNotFoundError):
            workspace = Workspace.open(workspace_folder(id))
            return patch_bytes(workspace, workspace.load(snapshot), patch_prefix(state))
    return _from_log(state, logged)


def _saved(id: str | None, name: str) -> bytes:
    from tether_tui.session.store import session_folder

    path = session_folder(id) / name if id else None
    return path.read_bytes() if path and path.exists() else b""


def _from_log(state: "State", diffs: list["FileDiff"]) -> bytes:
    from tether_tui.core.text import one_line
    from tether_tui.patch.diff import patch_from_hunks
    from tether_tui.session.patches import patch_prefix

    for diff in diffs:
        if diff.note or not diff.hunks:
            what = one_line(f"{diff.path} ({diff.note or diff.status})", 200)
            click.echo(f"The log does not hold all of the change to {what}.", err=True)
    return patch_from_hunks(diffs, patch_prefix(state))


def _show(patch: bytes) -> None:
    """A terminal gets text that it will not act on; a pipe gets the bytes."""
    import os

    from tether_tui.core.text import printable

    for line in printable(patch.decode(errors="replace")).splitlines():
        heading = line.startswith(("diff --git ", "--- ", "+++ "))
        styled = click.style(line, bold=True) if heading else click.style(line, fg=_COLOURS.get(line[:1]))
        click.echo(styled, color=not os.environ.get("NO_COLOR"))
