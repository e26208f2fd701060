"""The subprocess backend: a scrubbed environment and resource limits, but no isolation."""

import os
import re
import shlex
import tempfile
from itertools import product
from pathlib import Path

from tether_tui.config.folders import bundled
from tether_tui.core.files import Tree
from tether_tui.core.settings import Settings
from tether_tui.sandbox.backends.common import Backend
from tether_tui.sandbox.borrowing import is_free, lendable, link, make_mount_point
from tether_tui.sandbox.environment import environment, launcher
from tether_tui.sandbox.poetry import poetry_virtualenv
from tether_tui.sandbox.profile import Limits
from tether_tui.sandbox.supervise import Launch, Setup
from tether_tui.sandbox.usage import process_limit, task_allowance

_LONGEST_TMPDIR = 20


class Subprocess(Backend):
    name = "subprocess"
    isolated = False

    def __init__(self, settings: Settings, limits: Limits) -> None:
        super().__init__(settings, limits)
        # Tests make sockets in TMPDIR, and a socket's path may have only about 100 characters.
        if len(os.path.realpath(tempfile.gettempdir())) > _LONGEST_TMPDIR and os.access("/tmp", os.W_OK):
            self._scratch_parent = Path("/tmp")

    def inside(self, tree: Tree) -> Path:
        return tree.root

    def _launch(self, setup: Setup) -> Launch:
        command = setup.command
        processes = setup.processes
        limits = self._limits
        tree = command.tree
        self._link(setup, _home(setup))

        env = environment(command, self._settings, self._variables(setup), network=self._has_network(command))
        env |= _redirection(tree, env.get("PYTHONPATH")) | processes.marker
        if "VIRTUAL_ENV" not in env and (poetrys := poetry_virtualenv(tree.project)):
            env["VIRTUAL_ENV"] = str(poetrys)
        if _link_user_packages(_home(setup)):
            env.pop("PYTHONUSERBASE", None)

        argv = launcher(_redirected(command.script, tree), limits, tasks=task_allowance(limits))
        return Launch(argv, env, processes.terminate, lambda: process_limit(processes.members(), limits))

    def _variables(self, setup: Setup) -> dict[str, str]:
        own = {"HOME": str(_home(setup)), "TMPDIR": str(setup.scratch / "tmp")}
        if setup.cache:
            cache = setup.cache.writable(setup.scratch)
            # Without mounts the cache cannot appear at `target`, where such a gate looks for its program.
            names_target = any("target/" in gate for gate in self._settings.verify)
            own |= cache.variables(cache.tools, None if names_target else cache.cargo)
        return own

    def _link(self, setup: Setup, home: Path) -> None:
        """Without mounts, symlinks stand in."""
        tree = setup.command.tree
        for name in lendable(tree, with_builds=False):
            link(tree.root, name, tree.lender(name) / name)
        if setup.git:
            link(tree.root, ".git", setup.git.path)
        # An absolute path needs no help. These are for `~/data`, `.env` and `../data`.
        places = {Path.home(): home, tree.project: tree.root}
        places |= {} if tree.repository else {tree.project.parent: tree.root.parent}
        for path, (outer, root) in product(map(Path, self._settings.allow_path), places.items()):
            name = os.path.relpath(path, outer)
            if outer in path.parents and is_free(root / name):
                make_mount_point(root, name, is_folder=False, with_parents=True)
                link(root, name, path)


def _home(setup: Setup) -> Path:
    return setup.command.home or setup.scratch / "home"


def _link_user_packages(home: Path) -> bool:
    """A Mac's Pythons have two places for user packages, and PYTHONUSERBASE can name only one."""
    if "PYTHONUSERBASE" in os.environ or not (Path.home() / "Library/Python").is_dir():
        return False
    for name in ("Library/Python", ".local/lib"):
        packages = Path.home() / name
        if packages.is_dir() and make_mount_point(home, name, is_folder=True, with_parents=True):
            link(home, name, packages)
    return True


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
