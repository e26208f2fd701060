"""Split `pytest && mypy` into its parts, so that an old failure in one does not stop the next."""

import posixpath
import re
import shlex
from collections.abc import Sequence

from tether_tui.judge.runners.table import RUNNERS

_OTHER_SYNTAX = re.compile(r"[;()`\n#{}]|\|\||<<")
_CHECKERS = frozenset(word for runner in RUNNERS for word in (runner.name, *runner.programs))
_SETS_UP_THE_SHELL = re.compile(r"(cd|pushd|popd|export|unset|set|source|\.|eval|nvm|conda)\s.*|\w+=\S*")


def split_chains(commands: Sequence[str]) -> tuple[str, ...]:
    return tuple(part for command in commands for part in _split(command))


def _split(command: str) -> list[str]:
    """A part that checks nothing goes with the next one. One such as `cd web` goes with all after it."""
    if _OTHER_SYNTAX.search(command):
        return [command]
    parts = [part.strip() for part in command.split("&&")]
    try:
        words = [shlex.split(part) for part in parts]
    except ValueError:  # The `&&` was inside quotes.
        return [command]

    setup: list[str] = []
    commands = []
    for part, each in zip(parts[:-1], words, strict=False):
        is_check = "test" in each[1:] or _CHECKERS.intersection(map(posixpath.basename, each))
        if is_check and not _SETS_UP_THE_SHELL.fullmatch(part):
            commands.append(" && ".join([*setup, part]))
            setup = list(filter(_SETS_UP_THE_SHELL.fullmatch, setup))
        else:
            setup.append(part)

    return [*commands, " && ".join([*setup, parts[-1]])] if commands else [command]
