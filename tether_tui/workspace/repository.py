"""A git repository for the copy: one commit of the originals, and for a worker the history before it.

Nothing else of the user's repository is in it: no other branch, stash, remote, hook or setting.
"""

import os
import re
import shutil
import subprocess
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from tether_tui.workspace.git import GitFailed
from tether_tui.workspace.history import add_history
from tether_tui.workspace.originals import Originals

_LARGE = 2000
"""From this many files on, the commit takes noticeable time, and so is made only when git is used."""
_MAY_RUN_GIT = re.compile(r"test|spec|setup|build|makefile|pyproject|package\.json|\.sh$", re.IGNORECASE)
_RUNS_GIT = re.compile(rb"""git(?:["'`]| (?:status|diff|log|ls-files|rev-parse|describe))|-vcs|tools.scm""")
_MODES = {"file": b"100644", "executable": b"100755", "symlink": b"120000"}
_FILES = {
    "HEAD": "ref: refs/heads/main\n",
    "config": "[core]\nrepositoryformatversion = 0\nbare = false\ncompression = 0\n"
    "[user]\nname = Tether\nemail = tether@localhost\n[gc]\nauto = 0\n",
    # The commit holds each file's exact bytes, so git must not convert them for a comparison.
    "info/attributes": "* -text -filter -ident -working-tree-encoding\n",
}


class Repository:
    def __init__(self, originals: Originals, folder: Path) -> None:
        self._originals, self._folder = originals, folder
        self._lock = threading.Lock()
        self.history = ""
        """The user's commit whose history the worker may read, if any."""

    def prepare(self, needed: bool, for_worker: bool) -> Path | None:
        """A folder with a `template` for `.git` and the `objects` that it refers to.

        None if git is not installed, or if the project is large and nothing seems to need git.
        """
        with self._lock:
            plain = self._folder / "plain"
            if not (plain / "template").exists():
                if not (needed or len(self._originals.sources) < _LARGE or self._tests_use_git):
                    return None
                try:
                    self._create(plain)
                except (OSError, subprocess.CalledProcessError):
                    return None
            if not (for_worker and self.history):
                return plain

            # Copying the history takes time, so it waits for the worker's first use of git.
            full = self._folder / "history"
            if needed and not (full / "template").exists():
                try:
                    add_history(self._originals, self.history, plain, full)
                except (OSError, GitFailed):
                    self.history = ""
            return full if (full / "template").exists() else plain

    @cached_property
    def _tests_use_git(self) -> bool:
        files = (self._originals.read(path) for path in filter(_MAY_RUN_GIT.search, self._originals.sources))
        return any(file and _RUNS_GIT.search(file.data) for file in files)

    def _create(self, folder: Path) -> None:
        """Git runs on the host only here and in `add_history`, on files that no command can write."""
        new = folder / "new"
        objects = folder / "objects"
        shutil.rmtree(folder, ignore_errors=True)
        for each in (new / "refs", new / "info", new / "objects/info", objects):
            each.mkdir(parents=True)
        for name, text in _FILES.items():
            (new / name).write_text(text)
        not_committed = sorted(self._originals.borrowed | self._originals.carried)
        patterns = ("/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", path) for path in not_committed)
        (new / "info/exclude").write_bytes(os.fsencode("\n".join(["__pycache__/", *patterns, ""])))
        env = {"PATH": os.environ.get("PATH", os.defpath), "GIT_CONFIG_NOSYSTEM": "1"}
        env |= {"GIT_DIR": str(new), "GIT_OBJECT_DIRECTORY": str(objects), "GIT_WORK_TREE": str(new)}
        importing = ["git", "fast-import", "--quiet", "--done", "--depth=0"]
        with subprocess.Popen(importing, env=env, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as git:
            assert git.stdin
            with suppress(BrokenPipeError):
                git.stdin.writelines(self._commit())
        subprocess.run(["git", "read-tree", "HEAD"], env=env, check=True, stderr=subprocess.DEVNULL)
        (new / "objects/info/alternates").write_bytes(os.fsencode(objects) + b"\n")
        new.rename(folder / "template")

    def _commit(self) -> Iterator[bytes]:
        yield b"commit refs/heads/main\ncommitter Tether <tether@localhost> 1700000000 +0000\n"
        yield b"data <<END\nThe project at the start of the session\nEND\n"
        for path in self._originals.sources:
            if file := self._originals.read(path):
                name = re.sub(rb'["\\\n]', lambda match: b"\\%03o" % ord(match[0]), os.fsencode(path))
                yield b'M %s inline "%s"\ndata %d\n%s\n' % (
                    _MODES[file.kind],
                    name,
                    len(file.data),
                    file.data,
                )
        yield b"done\n"
