"""The `tether` command."""

import gc
import importlib
import io
import json
import os
import sys
from typing import NoReturn

import click

from tether_tui import __version__

# Each name is a module of this package with a `command`. The summaries stand here so that
# `--help` imports none of them.
SECTIONS = {
    "Fix": {
        "demo": "Fix the bundled prices task, with no set-up.",
        "run": "Work on the project in the current folder.",
        "solve": "Work on a task folder, which is never changed.",
        "check": "Judge a change by anyone. Uses no model.",
        "hook": "Put the gate in another agent's own interface.",
    },
    "Steer": {
        "watch": "Follow a running session, or another agent's log.",
        "wait": "Wait for a session to end.",
        "nudge": "Tell a running session's worker something.",
        "abort": "End a running session.",
        "resume": "Go on with a session, or ask for a follow-up.",
        "fork": "Branch a session at one of its steps.",
        "apply": "Put a session's patch on the project.",
        "undo": "Take a session's patch off the project.",
    },
    "Look back": {
        "list": "List the sessions.",
        "read": "Print a session, or another agent's trace.",
        "diff": "Print a session's patch.",
        "replay": "Play a session back, and scrub through it.",
        "export": "Write a session for a colleague or another tool.",
        "stats": "Results and friction, by model.",
    },
    "Compare": {
        "compare": "Models, agents or sessions, side by side.",
        "eval": "Run models and agents over a suite of tasks.",
        "tasks": "Make, mine and check task folders.",
    },
    "This machine": {
        "doctor": "Check the server, the model and the sandbox.",
        "setup": "Get a model ready.",
        "clean": "Reclaim disk space.",
    },
}
SUMMARIES = {name: summary for section in SECTIONS.values() for name, summary in section.items()}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(SUMMARIES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in SUMMARIES:
            return None
        command: click.Command = importlib.import_module(f"tether_tui.cli.{cmd_name}").command
        command.short_help = SUMMARIES[cmd_name]
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(8), summary) for name, summary in section.items()])


@click.group(
    "tether",
    cls=Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="tether")
@click.pass_context
def cli(ctx: click.Context) -> int:
    """Hand work to a local model or your own agent, steer it, and get a patch only when the gate is green.

    With no command, opens the home screen.
    """
    if ctx.invoked_subcommand is not None:
        return 0
    from tether_tui.cli.home import open_home

    return open_home(ctx)


def main() -> NoReturn:
    """A command returns its exit code. Anything the user can put right becomes one line and exit 2."""
    from tether_tui.core.errors import NoRoomForSession, TetherError

    # Start-up makes many objects and no garbage, so collecting at the usual rate only delays the first frame.
    gc.set_threshold(50_000)
    # Models and tests write characters that the locale may not have.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        code = cli.main(prog_name="tether", standalone_mode=False)
        sys.stdout.flush()
    except click.UsageError as error:
        path = error.ctx.command_path if error.ctx else "tether"
        _refuse(f"{error.format_message()} See `{path} --help`.")
    except (TetherError, click.ClickException) as error:
        if isinstance(error, NoRoomForSession) and "--json" in sys.argv:
            ending = {"status": "interrupted", "reason": None, "message": error.cause, "remedy": error.remedy}
            click.echo(json.dumps(ending))
        _refuse(str(error))
    except (KeyboardInterrupt, click.Abort):
        code = 130
    except BrokenPipeError:
        # The reader has what it wanted; stop Python complaining as it flushes on the way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 141
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        _refuse(f"{error.strerror or error}{where}. Check the path, its permissions and the free disk space.")
    sys.exit(code or 0)


def _refuse(message: str) -> NoReturn:
    from tether_tui.core.outcome import EXIT_USAGE
    from tether_tui.core.text import printable

    click.echo(f"tether: {' '.join(printable(message).splitlines())}", err=True)
    sys.exit(EXIT_USAGE)
