"""Suggestions for a program that does not exist."""

import difflib
import re
from collections.abc import Collection

from tether_tui.core.files import Tree
from tether_tui.sandbox.base import Command, Completed, Sandbox

# As bash, dash, make and env say it.
_NOT_FOUND = re.compile(
    r"^(?:\S{0,40}sh: (?:line \d+: |\d+: )?(?:eval: )?([\w.+-]{1,60}): (?:command )?not found"
    r"|(?:make(?:\[\d+\])?|\S{0,40}env): ['‘]?([\w.+-]{1,60})['’]?: No such file or directory)$",
    re.MULTILINE,
)
_LIST_PROGRAMS = 'IFS=:; for folder in $PATH; do for file in "$folder"/*; do echo "${file##*/}"; done; done'
_MODULES = {"pytest": "pytest", "py.test": "pytest", "unittest": "unittest", "pip": "pip"}
_PACKAGE_MANAGERS = ("pnpm", "yarn", "bun")
_SHOWN = 3


async def explain_missing(sandbox: Sandbox, tree: Tree, completed: Completed) -> str:
    """Empty unless the command failed because a program is missing."""
    match = _NOT_FOUND.search(completed.output)
    if not match or (completed.exit_code == 0 and len(completed.output.splitlines()) > 1):
        return ""
    name = match[1] or match[2]
    listing = await sandbox.run(Command(_LIST_PROGRAMS, tree, timeout=20))
    programs = set(listing.output.splitlines())
    if name in programs:
        return ""
    if name in _PACKAGE_MANAGERS and not _in_project(name, tree):
        way = (
            "run `corepack enable`"
            if "corepack" in programs and name != "bun"
            else f"run `npm install -g {name}`"
        )
        return f"`{name}` does not exist here. To install it, {way} outside Tether."
    near = [*_in_project(name, tree), *_near(name, programs)][:_SHOWN]
    return f"`{name}` does not exist here." + (f" Try: {', '.join(near)}" if near else "")


def _in_project(name: str, tree: Tree) -> list[str]:
    places = [f"{folder}/{programs}/{name}" for folder in tree.borrowed for programs in ("bin", ".bin")]
    return [place for place in places if (tree.project / place).is_file()]


def _near(name: str, programs: Collection[str]) -> list[str]:
    versions = sorted(
        (program for program in programs if program.rstrip("0123456789.") == name.rstrip("0123456789.")),
        key=lambda program: (len(program), program),
    )
    if versions:
        return versions[:1]
    if name in _MODULES:
        return [f"{python} -m {_MODULES[name]}" for python in ("python3", "python") if python in programs][:1]
    # A short name that is one letter off is usually another program, as `npm` is to `npx`.
    alike = [program for program in sorted(programs) if len(name) > 4 or sorted(program) == sorted(name)]
    return difflib.get_close_matches(name, alike, n=_SHOWN, cutoff=0.75)
