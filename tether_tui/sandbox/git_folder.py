"""The `.git` folder that a command sees. It lies outside the copy, so the host runs nothing from it."""

import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from tether_tui.sandbox.base import Command
from tether_tui.sandbox.scratch import remove_folder


class GitFolder(NamedTuple):
    path: Path
    objects: Path
    """The objects that it starts with, which commands share and none may change."""


def git_folder(command: Command, scratch: Path, interactive: bool) -> GitFolder | None:
    """The worker keeps its commits and stashes from one command to the next. A gate run starts afresh."""
    needed = interactive or bool(re.search(r"\bgit\b", command.script))
    is_worker = command.role == "worker"
    if not (command.role and command.tree.git and (repository := command.tree.git(needed, is_worker))):
        return None
    path = repository / "worker" if is_worker else scratch / "git"
    if is_worker and not os.path.lexists(path / "HEAD"):
        remove_folder(path)
    if not path.exists():
        shutil.copytree(repository / "template", path)
    return GitFolder(path, repository / "objects")
