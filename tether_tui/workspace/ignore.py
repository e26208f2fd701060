"""Which paths are no part of a project's source: secrets, caches, and whatever it tells git to ignore."""

import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from fnmatch import translate
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tether_tui.core.files import Changes, File
from tether_tui.workspace.nofollow import parents

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


def named(*patterns: str) -> Callable[[str], object]:
    return re.compile("|".join(map(translate, patterns))).match


_VERSION_CONTROL = frozenset({".git", ".hg", ".svn", ".jj"})
_TEMPLATES = (".example", ".sample", ".template", ".dist")
is_cache = named(
    *("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".nyc_output", "htmlcov"),
    *(".coverage", ".coverage.*", ".DS_Store", ".*.sw[a-p]", "*.tether-tmp"),
)
is_environment = named("node_modules", ".venv", ".tox", ".nox", "*.egg-info", ".eggs")
is_backup = named("*.orig", "*.rej", "*.bak", "*~")
_is_leftover = named(
    "*.py[co]", "*.o", "*.so", "*.class", "a.out", "*.log", "nohup.out", "coverage.xml", ".cache"
)
# An ignore rule must not be able to hide a file that changes how the tests run.
_NEVER_IGNORED = frozenset({"conftest.py", "sitecustomize.py", "usercustomize.py", "pytest.ini", "tox.ini"})


def is_secret(name: str, *, is_folder: bool = False) -> bool:
    """Private even where no rule ignores it, unless git tracks it. A folder called `.env` is a virtualenv."""
    name = name.lower()
    if name in _VERSION_CONTROL:
        return True
    is_env = name in (".env", ".envrc") or (name.startswith(".env.") and not name.endswith(_TEMPLATES))
    return is_env and not is_folder


def is_noise(name: str) -> bool:
    """What tools keep for themselves. It is never a change, so it is not even listed as left out."""
    return bool(name.lower() in _VERSION_CONTROL or is_cache(name) or is_environment(name))


def is_installed(folder: str | Path) -> bool:
    """A virtualenv, a conda environment or cargo's output, whatever it is called."""
    return any(os.path.lexists(f"{folder}/{sign}") for sign in ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"))


def _text(data: bytes) -> str:
    return data.decode("utf-8-sig", "replace")


class Rules:
    """Git's ignore rules. Each set is keyed by the folder that it governs, seen from the repository's top."""

    def __init__(self, prefix: str = "", texts: Mapping[str, str] | None = None) -> None:
        self.prefix = prefix
        """Where the project lies in the repository: empty, or a path that ends in a slash."""
        self.texts = dict(texts or {})
        self._specs: dict[str, GitIgnoreSpec] = {}

    def add(self, folder: str, data: bytes) -> None:
        self.texts[folder] = f"{self.texts.get(folder, '')}\n{_text(data)}"
        self._specs.pop(folder, None)

    def ignores(self, path: str, *, is_folder: bool) -> bool:
        """For a path whose folder is not ignored."""
        if path.rpartition("/")[2] in _NEVER_IGNORED:
            return False
        full = self.prefix + path
        for folder in (*parents(full), ""):
            if folder in self.texts:
                relative = full[len(folder) :].lstrip("/") + ("/" if is_folder else "")
                verdict = self._spec(folder).check_file(relative).include
                if verdict is not None:
                    return verdict
        return False

    def ignores_within(self, path: str) -> bool:
        """For a file, which is ignored with any folder that holds it."""
        in_ignored_folder = any(self.ignores(folder, is_folder=True) for folder in parents(path))
        return in_ignored_folder or self.ignores(path, is_folder=False)

    def edited(self, files: Changes, original: Callable[[str], File | None]) -> "Rules":
        """The rules once these `.gitignore` files have changed."""
        rules = Rules(self.prefix, self.texts)
        for path, file in files.items():
            folder = (self.prefix + path).rpartition("/")[0]
            if old := original(path):
                rules.texts[folder] = rules.texts.get(folder, "").removesuffix(_text(old.data))
            if file:
                rules.add(folder, file.data)

        return rules

    def drops(self, path: str, *, is_folder: bool) -> bool:
        """Whether a new path is a by-product of commands, which stays out of the patch."""
        name = path.rpartition("/")[2]
        if is_secret(name, is_folder=is_folder) or is_noise(name) or is_backup(name):
            return True
        # A name that is not text could be neither shown nor logged.
        if _is_leftover(name) or not name.isprintable():
            return True
        return self.ignores(path, is_folder=is_folder)

    def _spec(self, folder: str) -> "GitIgnoreSpec":
        if folder not in self._specs:
            from pathspec import GitIgnoreSpec

            patterns: list[Any] = []
            for line in self.texts[folder].splitlines():
                # `logs/**` names what is inside. If it matched the folder too, `!logs/keep` would fail.
                pattern = line[:-1] if line.endswith("/**") else line
                # Git skips a pattern that it cannot read.
                with suppress(ValueError, re.error):
                    patterns += GitIgnoreSpec.from_lines([pattern], backend="simple").patterns
            self._specs[folder] = GitIgnoreSpec(patterns, backend="simple")
        return self._specs[folder]
