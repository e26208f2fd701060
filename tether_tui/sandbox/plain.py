"""The subprocess backend: a scrubbed environment and resource limits, but no isolation."""

import os
import re
import shlex
from pathlib import Path

from tether_tui.config.folders import bundled
from tether_tui.core.files import Tree
from tether_tui.sandbox.base import Command, Completed, OnOutput
from tether_tui.sandbox.borrowing import link_borrowed
from tether_tui.sandbox.environment import environment, launcher
from tether_tui.sandbox.local import LocalControl
from tether_tui.sandbox.process_tree import new_process_tree
from tether_tui.sandbox.profile import Limits
from tether_tui.sandbox.supervise import Launch, supervise
from tether_tui.sandbox.usage import task_allowance


class Subprocess:
    name = "subprocess"
    isolated = False

    def __init__(self, limits: Limits, *, network: bool = False) -> None:
        self._limits = limits
        self._network = network

    def inside(self, tree: Tree) -> Path:
        return tree.root

    async def run(self, command: Command, on_output: OnOutput | None = None) -> Completed:
        tree = command.tree
        link_borrowed(tree)
        argv = launcher(_redirected(command.script, tree), self._limits, tasks=task_allowance(self._limits))
        async with new_process_tree() as family:
            scratch = family.scratch
            env = environment(command, network=self._network, home=scratch / "home", tmp=scratch / "tmp")
            env |= _redirection(tree, env.get("PYTHONPATH")) | family.marker
            launch = Launch(argv, env, (tree.root, scratch, *command.shared), command.timeout)
            return await supervise(launch, LocalControl(family, self._limits), self._limits, on_output)


def _redirection(tree: Tree, python_path: str | None) -> dict[str, str]:
    """With no mounts, editable installs lead to the user's files. The bundled `sitecustomize` mends that."""
    return {
        "PYTHONPATH": os.pathsep.join(filter(None, [python_path, str(bundled("sandbox") / "site")])),
        "TETHER_PROJECT": str(tree.project),
        "TETHER_COPY": str(tree.root),
        "TETHER_BORROWED": os.pathsep.join(tree.borrowed),
        # Git would otherwise climb out of the copy, into any repository that holds the state folder.
        "GIT_CEILING_DIRECTORIES": str(tree.root.parent),
    }


def _redirected(script: str, tree: Tree) -> str:
    """`script` with the copy's path wherever it names the project's, quoted to suit the place."""
    root, quote = str(tree.root), ""
    borrowed = "".join(rf"(?!/{re.escape(path)}(?![\w.-]))" for path in tree.borrowed)
    project = rf"(?<![\w./-]){re.escape(str(tree.project))}(?![\w.-]){borrowed}"

    def replace(match: re.Match[str]) -> str:
        nonlocal quote
        text = match[0]
        if match["project"] and quote == '"':
            return re.sub(r'([\\"$`])', r"\\\1", root)
        if match["project"]:
            return root.replace("'", "'\\''") if quote else shlex.quote(root)
        if text in ("'", '"') and quote in ("", text):
            quote = "" if quote else text
        return text

    return re.sub(rf"""(?P<project>{project})|\\.|['"]""", replace, script)
