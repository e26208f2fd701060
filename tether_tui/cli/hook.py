"""`tether hook`"""

import json
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tether_tui.cli.options import GATE_OPTIONS, given, settings_options
from tether_tui.core.errors import TetherError

if TYPE_CHECKING:
    from tether_tui.cli.hooks.answer import Answer, Payload

_gate_options = settings_options(only=(*GATE_OPTIONS, "critic", "base_url"))
_retries_option = click.option(
    "--retries", type=click.IntRange(0), metavar="N", help="How often the agent is sent back.  [3]"
)
_for_option = click.option("--for", "agent", metavar="AGENT", help="Answer in this agent's own format.")


class _CalledByAgent(click.Command):
    """To an agent, exit code 2 means "keep working". So even bad usage exits 0."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            click.echo(f"tether: {error.format_message()} Nothing was checked.", err=True)
            ctx.exit(0)


@click.group("hook")
def command() -> None:
    """Put the gate in an agent's own interface: it cannot finish on a red, tampered or suspect change.

    \b
    tether hook install claude --verify "pytest -q"
    """


@command.command(cls=_CalledByAgent)
@_for_option
@_retries_option
@_gate_options
def start(agent: str | None, **options: Any) -> int:
    """Pin the project as it is now. Reads the agent's hook JSON on standard input."""
    from tether_tui.cli.hooks.answer import on_start

    return _answer(agent, lambda payload: on_start(payload, _flags(payload, agent, options)))


@command.command(cls=_CalledByAgent)
@_for_option
@_retries_option
@_gate_options
def stop(agent: str | None, **options: Any) -> int:
    """Judge what has changed since `start`, and send the agent back if it is not good."""
    from tether_tui.cli.hooks.answer import on_stop

    return _answer(agent, lambda payload: on_stop(payload, _flags(payload, agent, options)))


@command.command()
@click.argument("agent")
@_retries_option
@_gate_options
def install(agent: str, **options: Any) -> int:
    """Add the hooks to this project's settings for claude, codex, gemini, qwen or vibe."""
    from tether_tui.cli.hooks import install as hooks
    from tether_tui.cli.hooks.variables import without_values
    from tether_tui.config.resolve import resolve_settings
    from tether_tui.judge.runners.guess import guess_gate
    from tether_tui.workspace.workspace import check_project

    project, agent, flags = Path.cwd(), agent.strip().lower(), given(options)
    dialect = hooks.dialect_of(agent)
    check_project(project)
    gate = resolve_settings({name: flags[name] for name in flags if name != "retries"}, project).verify
    if not gate:
        example = guess_gate(project) or "CMD"
        raise TetherError("There is no gate for the hook to run.", f'Name one, as in: --verify "{example}"')
    path = hooks.install(project, agent, list(_as_words(without_values(project, agent, flags))))
    click.echo(f"Added the hooks to {path.relative_to(project)}. The gate: {' && '.join(gate)}")
    click.echo(f"They apply to new sessions. {dialect.next_step}".strip())
    return 0


@command.command()
@click.argument("agent")
def uninstall(agent: str) -> int:
    """Take the hooks out of this project's settings for that agent."""
    from tether_tui.cli.hooks import install as hooks
    from tether_tui.cli.hooks.variables import forget

    agent = agent.strip().lower()
    paths = hooks.uninstall(Path.cwd(), agent)
    forget(Path.cwd(), agent)
    names = " and ".join(str(path.relative_to(Path.cwd())) for path in paths)
    click.echo(f"Removed the hooks from {names}." if paths else "No hooks to remove.")
    return 0


def _flags(payload: "Payload", agent: str | None, options: dict[str, Any]) -> dict[str, Any]:
    from tether_tui.cli.hooks.variables import with_values

    return with_values(payload.folder, agent or "", given(options))


def _as_words(flags: dict[str, Any]) -> Iterator[str]:
    for name, value in flags.items():
        option = name.replace("_", "-")
        if isinstance(value, bool):
            yield f"--{option}" if value else f"--no-{option}"
        else:
            for each in value if isinstance(value, tuple) else (value,):
                yield from (f"--{option}", str(each))


def _answer(agent: str | None, decide: Callable[["Payload"], "Answer"]) -> int:
    """A fault of Tether's own never holds the agent."""
    from tether_tui.cli.hooks.answer import Answer, read_payload
    from tether_tui.cli.hooks.install import DIALECTS
    from tether_tui.config.agents import HOSTED_VARIABLE
    from tether_tui.core.text import printable

    if os.environ.get(HOSTED_VARIABLE):
        return 0
    try:
        answer = decide(read_payload(b"" if sys.stdin.isatty() else sys.stdin.buffer.read()))
    except Exception as error:
        cause = str(error) if isinstance(error, TetherError | OSError) else repr(error)
        answer = Answer(notice=f"Tether checked nothing. {cause}")
    dialect = DIALECTS.get(agent or "")
    if answer.reason:
        click.echo(json.dumps({"decision": dialect.block if dialect else "block", "reason": answer.reason}))
    elif answer.notice:
        click.echo(printable(answer.notice), err=True)
        if dialect:
            click.echo(json.dumps({dialect.notice: printable(answer.notice)}))
    return 0
