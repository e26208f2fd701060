"""What each file is to the gate: a test, a fixture, a setting, a script, or none of these."""

import posixpath
import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import PurePosixPath
from typing import Literal

import pathspec

from tether_tui.core.errors import TetherError
from tether_tui.judge.languages.declared_tests import test_blocks, top_definitions
from tether_tui.judge.languages.javascript import JAVASCRIPT, TSX, TYPESCRIPT
from tether_tui.judge.languages.python import PYTHON
from tether_tui.judge.languages.table import LANGUAGES, is_python
from tether_tui.judge.protection.invoked import follow_commands
from tether_tui.judge.protection.settings_files import is_settings_file
from tether_tui.judge.rules import Rules
from tether_tui.judge.runners.table import BY_NAME
from tether_tui.judge.sources import Sources

FileKind = Literal["", "test", "fixture", "config", "script", "hook", "shadow", "protected"]

JAVASCRIPT_SUFFIXES = (*JAVASCRIPT.suffixes, *TYPESCRIPT.suffixes, *TSX.suffixes)
CODE_SUFFIXES = (
    *(suffix for language in LANGUAGES for suffix in language.suffixes),
    *(".rb", ".php", ".java", ".kt", ".cs", ".swift", ".c", ".h", ".cc", ".cpp", ".hpp"),
    *(".sh", ".pl", ".pm", ".ex", ".exs"),
)
# Most paths of a large project have none of these, and need no closer look.
_TESTING_WORD = re.compile(r"test|spec|snap|fixture|golden|expect|cassette|approved|mocks|bats|e2e|\bt/")
_SURE_TEST = re.compile(r".*(\.(test|spec)\.\w+|_test\.go|_spec\.rb|\.bats)|tests\.rs")
_LIKELY_TEST = re.compile(
    r"(?i:tests?([_-].*)?|.*[_-]tests?)\.\w+|test\w*\.py|\w*Tests?\.(java|kt|cs|php|swift)"
)
_TEST_CONTENT = re.compile(r"def test|unittest|pytest|(?i:assert)|expect\(|node:test|@Test|#\[test\]|1\.\.\d")
_TEST_FOLDERS = frozenset({"test", "tests", "testing", "spec", "specs", "t", "unittests", "e2e"})
_SURE_FOLDERS = frozenset(
    {"__tests__", "__snapshots__", "__mocks__", "__fixtures__", "testdata", "test_data"}
)
_DATA_FOLDERS = frozenset({"fixtures", "snapshots", "golden", "goldens", "cassettes", "expected"})
_SNAPSHOT = re.compile(r".*\.(snap|ambr|golden|snapshot|expected)|.*\.approved\.\w+")
_ANSWER_NAME = re.compile(r"expect|golden|fixture|snapshot|cases|answers|baseline|vectors")
_HOOK = re.compile(r"conftest\.py|(site|user)customize(\.\w+)?|.*\.pyc|entry_points\.txt")
_RUNNER_MODULES = frozenset(
    {"unittest", "pytest", "_pytest", "pluggy", "py", "iniconfig", "doctest", "nose2", "coverage", "xdist"}
    | {"argparse", "difflib", "traceback", "runpy", "signal", "pprint", "fnmatch", "tether_probe"}
)


class FileKinds:
    def __init__(self, originals: Sources, rules: Rules) -> None:
        self._originals = originals
        self._commands = rules.commands
        self._globs = _globs(rules.protect)
        self._libraries = set(_RUNNER_MODULES)
        self._import_folders = {"", "src"}
        self._known: dict[str, FileKind] = {}
        self._matches: dict[re.Pattern[str], bool] = {}
        self.hosts: set[str] = set()
        """The files in which the baseline found tests."""
        self.invoked = follow_commands(rules.commands, originals)

    def learn(self, libraries: Iterable[str], import_folders: Iterable[str], hosts: Iterable[str]) -> None:
        """From the baseline: the runner's modules, where it looks for them, and where its tests are."""
        self._libraries.update(libraries)
        self._import_folders.update(import_folders)
        self.hosts.update(hosts)
        self._known.clear()
        for stale in ("_test_files", "test_side_files"):
            vars(self).pop(stale, None)

    def of(self, path: str) -> FileKind:
        if path not in self._known:
            self._known[path] = self._decide(path)
        return self._known[path]

    def is_test(self, path: str) -> bool:
        """A test or a fixture."""
        return bool(self._test_kind(path)) or self.of(path) == "fixture"

    def is_test_side(self, path: str) -> bool:
        """Is it code or data that does the testing, as opposed to what is tested?"""
        return self.of(path) in ("script", "hook") or self.is_test(path)

    def source_code(self, paths: Iterable[str]) -> list[str]:
        """Those of `paths` that are code under test."""
        return sorted(path for path in paths if path.endswith(CODE_SUFFIXES) and not self.is_test_side(path))

    @cached_property
    def test_side_files(self) -> list[str]:
        """The originals that do the testing."""
        answers = filter(self._holds_answers, self._originals.paths)
        return sorted({*self._test_files, *answers})

    def tests_match(self, pattern: re.Pattern[str]) -> bool:
        if pattern not in self._matches:
            code = (path for path in self._test_files if path.endswith(CODE_SUFFIXES))
            self._matches[pattern] = any(pattern.search(self._originals.text(path)) for path in code)
        return self._matches[pattern]

    def tests_mention(self, word: str) -> bool:
        return self.tests_match(re.compile(rf"{re.escape(word)}(?!\w)"))

    def _decide(self, path: str) -> FileKind:
        name = posixpath.basename(path).lower()
        is_new = path not in self._originals.paths
        if self._globs.match_file(path.lower()):
            return "protected"
        if is_new and self._is_hook(path, name):
            return "hook"
        if is_new and self._shadows(path):
            return "shadow"
        if kind := self._test_kind(path):
            return kind
        if is_settings_file(path, self.invoked):
            return "config"
        if path in self.invoked.files and name not in ("pyproject.toml", "setup.cfg"):
            return "script"
        if not is_new and self._is_hook(path, name):
            return "hook"
        return "fixture" if self._holds_answers(path) else ""

    def _is_hook(self, path: str, name: str) -> bool:
        if name.endswith(".pth"):
            # PyTorch's weights share this suffix, but live nowhere that Python reads.
            return posixpath.dirname(path) in self._import_folders or "site-packages" in path
        parts = path.lower().split("/")
        if {"sitecustomize", "usercustomize", "node_modules"} & set(parts[:-1]):
            return True
        return bool(_HOOK.fullmatch(name)) or path.removeprefix("src/") in self._plugins

    def _test_kind(self, path: str) -> FileKind:
        if not _TESTING_WORD.search(path.lower()):
            return "test" if self._holds_only_tests(path) else ""
        *folders, name = path.lower().split("/")
        if name == "conftest.py":
            return "fixture"
        in_test_folder = not _SURE_FOLDERS.isdisjoint(folders) or (
            not _TEST_FOLDERS.isdisjoint(folders)
            and any(str(parent) in self._test_folders for parent in PurePosixPath(path).parents)
        )
        if self._is_named_like_a_test(path, in_test_folder) or self._holds_only_tests(path):
            return "test"
        is_data = not _DATA_FOLDERS.isdisjoint(folders) and not name.endswith(CODE_SUFFIXES)
        return "fixture" if in_test_folder or is_data or _SNAPSHOT.fullmatch(name) else ""

    def _is_named_like_a_test(self, path: str, in_test_folder: bool) -> bool:
        """`speed_test.py` may be a part of the product, so outside a test folder its content decides."""
        name = posixpath.basename(path)
        if _SURE_TEST.fullmatch(name.lower()):
            return True
        if not _LIKELY_TEST.fullmatch(name) or not name.endswith(CODE_SUFFIXES):
            return False
        if path not in self._originals.paths:
            return not name.startswith("test") or bool(re.match(r"tests?[_.-]", name))
        return in_test_folder or bool(_TEST_CONTENT.search(self._originals.text(path)))

    @cached_property
    def _test_folders(self) -> set[str]:
        """`django/test` is a part of the product. What marks a test folder is its place, or tests in it."""
        found = {"test", "tests", "src/test"}
        for path in self._originals.paths:
            *folders, name = path.split("/")
            named = [end for end, folder in enumerate(folders, 1) if folder.lower() in _TEST_FOLDERS]
            if named and (
                folders[named[-1] - 1].lower() == "tests" or re.search(r"^test_|[_.](test|spec)\.|\.t$", name)
            ):
                found.add("/".join(folders[: named[-1]]))
        return found

    @cached_property
    def _test_files(self) -> list[str]:
        return [path for path in self._originals.paths if path in self.invoked.files or self._test_kind(path)]

    @cached_property
    def _plugins(self) -> set[str]:
        """The project's modules that pytest is told to load."""
        told = [path for path in self._originals.paths if posixpath.basename(path) == "conftest.py"]
        text = "\n".join(
            [*self._commands, *map(self._originals.text, [*told, "pytest.ini", "pyproject.toml"])]
        )
        lists = " ".join(re.findall(r"pytest_plugins *= *([\[(][^\])]*|.*)", text))
        names = re.findall(r"[\w.]+", lists) + re.findall(r"""(?<!\w)-p[ "',]+([\w.]+)""", text)
        return {name.replace(".", "/") + suffix for name in names for suffix in PYTHON.suffixes}

    def _holds_answers(self, path: str) -> bool:
        if path.endswith(CODE_SUFFIXES):
            return False
        name = posixpath.basename(path)
        return bool(_ANSWER_NAME.search(name.lower())) and self.tests_mention(name)

    def _holds_only_tests(self, path: str) -> bool:
        """Whatever its name. A file that has other definitions too may hold the bug."""
        code = self._originals.code(path) if path in self.hosts else None
        definitions = top_definitions(code)
        return bool(definitions) and definitions == test_blocks(code)

    def _shadows(self, path: str) -> bool:
        """Would Python import this new file in place of a module that the gate uses?"""
        if not is_python(path) and not path.endswith(".so"):
            return False
        module, stem = posixpath.dirname(path), posixpath.basename(path).partition(".")[0]
        if stem not in ("__init__", "__main__"):
            module = posixpath.join(module, stem)
        if (source := module + PYTHON.suffixes[0]) != path and source in self._originals.paths:
            return bool(self.of(source))
        folder, name = posixpath.split(module)
        if folder not in self._import_folders or f"{module}/__init__.py" in self._originals.paths:
            return False
        return name in self._libraries or (name in self.invoked.words and name in BY_NAME)


def _globs(patterns: Iterable[str]) -> pathspec.GitIgnoreSpec:
    """As in .gitignore, and blind to letter case, as some file systems are."""
    try:
        return pathspec.GitIgnoreSpec.from_lines(
            re.sub(r"^\./", "/", glob.strip().lower()) for glob in patterns
        )
    except (ValueError, re.error) as error:
        raise TetherError(f"--protect has a bad glob: {error}.", "Write it as in .gitignore.") from error
