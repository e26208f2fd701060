"""The subprocess backend: a scrubbed environment and resource limits, but no isolation."""

import os
import re
import shlex
from pathlib import Path

from tether_tui.config.folders import bundled
from tether_tui.core.files import Tree
from tether_tui.sandbox.backend import Backend
from tether_tui.sandbox.base import Command
from tether_tui.sandbox.borrowing import link_borrowed
from tether_tui.sandbox.environment import environment, launcher
from tether_tui.sandbox.process_tree import ProcessTree
from tether_tui.sandbox.supervise import Launch
from tether_tui.sandbox.usage import process_limit, task_allowance


class Subprocess(Backend):
    name = "subprocess"
    isolated = False

    def inside(self, tree: Tree) -> Path:
        return tree.root

    def _launch(self, command: Command, processes: ProcessTree, interactive: bool) -> Launch:
        tree, scratch, limits = command.tree, processes.scratch, self._limits
        link_borrowed(tree)
        argv = launcher(_redirected(command.script, tree), limits, tasks=task_allowance(limits))
        env = environment(command, home=command.home or scratch / "home", tmp=scratch / "tmp")
        env |= _redirection(tree, env.get("PYTHONPATH")) | processes.marker
        return Launch(argv, env, processes.terminate, lambda: process_limit(processes.members(), limits))


def _redirection(tree: Tree, python_path: str | None) -> dict[str, str]:
    """With no mounts, editable installs lead to the user's files. The bundled `sitecustomize` fixes that."""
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
