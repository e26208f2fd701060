"""The options of a run, shared by every command that starts one."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

import click

Function = TypeVar("Function", bound=Callable[..., Any])


def _option(*names: str, **details: Any) -> Callable[[Any], Any]:
    # No option has a default here: one that was not given must not hide the config or the recorded value.
    return click.option(*names, default=None, **details)


def _flag(*names: str, help: str) -> Callable[[Any], Any]:
    return _option(*names, is_flag=True, help=help)


# Keyed by the field of `Settings` that each one sets.
OPTIONS = {
    "verify": _option(
        "--verify", multiple=True, metavar="CMD", help="The gate: a command that must pass. Repeats."
    ),
    "job": _option(
        "--job",
        metavar="fix|change|ask",
        help="Turn red tests green, make a change, or answer a question.  [fix]",
    ),
    "target": _option(
        "--target",
        multiple=True,
        metavar="TEXT",
        help="Only the red tests named so must turn green. Repeats.",
    ),
    "model": _option("--model", metavar="PROVIDER/NAME", help="Such as ollama/qwen3.5:9b."),
    "agent": _option(
        "--agent", metavar="NAME[=MODEL]", help="Another agent does the work. Also acp:COMMAND, cli:COMMAND."
    ),
    "then": _option(
        "--then", multiple=True, metavar="MODEL|agent:SPEC", help="Who takes over on failure. Repeats."
    ),
    "base_url": _option(
        "--base-url", metavar="URL", help="The server, if not at the provider's usual address."
    ),
    "strategy": _option("--strategy", metavar="auto|agent|direct", help="Tool calls, or plain code.  [auto]"),
    "tools": _option("--tools", metavar="LIST", help="Any of read,search,edit,bash,test."),
    "max_steps": _option(
        "--max-steps",
        type=int,
        metavar="N",
        help="Model requests.  [15 to 200, by the window; for a task, 10]",
    ),
    "attempts": _option("--attempts", type=int, metavar="N", help="Tries of the direct strategy.  [40]"),
    "timeout": _option("--timeout", type=float, metavar="SECONDS", help="For the whole session."),
    "gate_timeout": _option(
        "--gate-timeout", type=float, metavar="SECONDS", help="For each gate command.  [300]"
    ),
    "command_timeout": _option(
        "--command-timeout",
        type=float,
        metavar="SECONDS",
        help="For each of the model's commands.  [60 or more]",
    ),
    "silence_timeout": _option(
        "--silence-timeout", type=float, metavar="SECONDS", help="For a stream that sends nothing.  [240]"
    ),
    "context": _option(
        "--context", type=int, metavar="TOKENS", help="The window, if the server does not tell."
    ),
    "temperature": _option("--temperature", type=float, metavar="T", help="Otherwise the strategy chooses."),
    "seed": _option("--seed", type=int, metavar="N", help="For sampling."),
    "think": _option("--think", metavar="off|low|on", help="How much a reasoning model may think."),
    "sandbox": _option(
        "--sandbox", metavar="NAME", help="auto, bwrap, seatbelt, docker, podman or subprocess.  [auto]"
    ),
    "image": _option("--image", metavar="NAME", help="The container image."),
    "network": _flag("--network/--no-network", help="Let commands and the gate use the network."),
    "env": _option("--env", multiple=True, metavar="NAME[=VALUE]", help="Let a variable in. Repeats."),
    "allow_port": _option(
        "--allow-port", multiple=True, type=int, metavar="N", help="Let in a loopback port. Repeats."
    ),
    "allow_path": _option(
        "--allow-path", multiple=True, metavar="PATH", help="Let in a path, read-only. Repeats."
    ),
    "allow_install": _flag(
        "--allow-install/--no-allow-install", help="Install the libraries that the patch declares, unasked."
    ),
    "approve": _flag("--approve/--no-approve", help="Ask before each command or edit."),
    "apply": _flag("--apply/--no-apply", help="Put a verified patch on the project.  [apply]"),
    "commit": _flag("--commit/--no-commit", help="Commit exactly the patch, once it is applied."),
    "branch": _option(
        "--branch", metavar="NAME", help="Start from HEAD, and land as a commit on this new branch."
    ),
    "after": _option(
        "--after", multiple=True, metavar="ID", help="Start once that session has landed. Repeats."
    ),
    "allow_green": _flag("--allow-green", help="Let a fix start from a green gate."),
    "allow_test_edits": _flag("--allow-test-edits", help="Keep changes to tests, for review."),
    "protect": _option(
        "--protect", multiple=True, metavar="GLOB", help="More files that may not change. Repeats."
    ),
    "min_patch_coverage": _option(
        "--min-patch-coverage", type=float, metavar="PERCENT", help="Changed lines that tests must run."
    ),
    "critic": _option(
        "--critic",
        metavar="MODEL|agent:SPEC|auto|off",
        help="Who tries to prove a green patch wrong, with a test.  [auto; for check and the hook, off]",
    ),
    "write_test": _flag("--write-test", help="First have a regression test written and frozen."),
    "test_model": _option("--test-model", metavar="PROVIDER/NAME", help="The model that writes that test."),
    "frozen_check": _option(
        "--frozen-check", metavar="ID_OR_PATH", help="Reuse a frozen check, or bring your own."
    ),
    "rounds": _option("--rounds", type=int, metavar="N", help="Revisions against the frozen check.  [5]"),
    "round_steps": _option("--round-steps", type=int, metavar="N", help="Steps in each revision.  [6]"),
}

GATE_OPTIONS = (
    *("verify", "gate_timeout", "protect", "allow_test_edits"),
    *("sandbox", "image", "network", "env", "allow_port", "allow_path"),
)
"""Those of a command that runs the gate and no worker."""

ONE_SESSION_OPTIONS = ("after", "branch")
"""Those that make sense only for a single session on the user's project."""

nudge_option = click.option("--nudge", metavar="TEXT", help="Tell the model this before it goes on.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value, and nothing else.")
headless_option = click.option("--headless", is_flag=True, help="Print plain lines in place of the screen.")
detach_option = click.option(
    "--detach", is_flag=True, help="Start in the background, and print the id. Questions wait for you."
)
verbose_option = click.option(
    "--verbose", is_flag=True, help="With plain lines, show thinking and output too."
)


def settings_options(
    *, only: tuple[str, ...] = (), without: tuple[str, ...] = ()
) -> Callable[[Function], Function]:
    """Add options of a run. Gather them with `**options`, and pass that through `given`."""

    def decorate(function: Function) -> Function:
        for name in reversed(only or tuple(OPTIONS)):
            if name not in without:
                function = OPTIONS[name](function)
        return function

    return decorate


def display_options(function: Function) -> Function:
    """Add `as_json`, `headless` and `verbose`."""
    return json_option(headless_option(verbose_option(function)))


def given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None and value != ()}


def on_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()
