"""Split `pytest && mypy` into its parts, so that an old failure in one does not stop the next."""

import posixpath
import re
import shlex
from collections.abc import Sequence

from tether_tui.judge.runners.table import RUNNERS

_OTHER_SYNTAX = re.compile(r"[;()`\n#{}]|\|\||<<")
_CHECKERS = frozenset(word for runner in RUNNERS for word in (runner.name, *runner.programs))


def split_chains(commands: Sequence[str]) -> tuple[str, ...]:
    return tuple(part for command in commands for part in _split(command))


def _split(command: str) -> list[str]:
    """A part that runs no tests and no linter, such as `cd web`, is repeated before each later part."""
    if _OTHER_SYNTAX.search(command):
        return [command]
    parts = [part.strip() for part in command.split("&&")]
    try:
        words = [shlex.split(part) for part in parts]
    except ValueError:  # The `&&` was inside quotes.
        return [command]

    setup: list[str] = []
    commands = []
    for index, part in enumerate(parts):
        is_last = index == len(parts) - 1
        if is_last or _CHECKERS.intersection(map(posixpath.basename, words[index])):
            commands.append(" && ".join([*setup, part]))
        else:
            setup.append(part)
    return commands if len(commands) > 1 else [command]
