"""Finding the part of a patch that the worker meant, from the files alone.

A change is in doubt if running the tests could have made it, or if it is a new file of a fix. The gate
runs without all such changes. That shows what the tests write, and whether the fix needs any of them.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable, Collection, Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath

from tether_tui.core import events as ev
from tether_tui.core.files import Changes, LeftOutReason
from tether_tui.judge.gate import Gate
from tether_tui.judge.languages.code import parse
from tether_tui.judge.languages.table import language_of
from tether_tui.workspace.nofollow import parents
from tether_tui.workspace.source import is_binary, text_of
from tether_tui.workspace.workspace import Workspace

Passes = Callable[[Changes], Awaitable[bool]]
MAX_SEARCH_RUNS = 8
_IMPORT = re.compile(r"\b(?:import|from|require|include|mod|use)\b")
_RUNS_TESTS = re.compile(r"test|spec\b|\b(?:jest|mocha|tox|nox)\b")


def find_by_products(events: Iterable[ev.Event]) -> set[str]:
    """The data files whose last change came from a command that ran tests and did not name them."""
    paths: set[str] = set()
    command = ""
    for event in events:
        if isinstance(event, ev.CallStarted):
            command = str(event.call.arguments.get("command", ""))
        elif isinstance(event, ev.StepStarted | ev.GateStarted):
            command = ""
        elif isinstance(event, ev.FilesChanged) and command:
            changed = {diff.path for diff in event.diffs if not language_of(diff.path)}
            unnamed = {path for path in changed if PurePosixPath(path).name not in command}
            paths = paths - changed | (unnamed if _RUNS_TESTS.search(command) else set())
    return paths


@dataclass(frozen=True)
class Trimmer:
    workspace: Workspace
    gate: Gate
    changes: Changes
    passes: Passes
    is_fix: bool
    """A fix keeps only the new files that something needs. Other work is free to add files."""
    asked: str
    """The goal and the nudges."""
    by_products: Collection[str] = ()
    """Files that changed while the worker ran some tests, which need not be the gate's."""

    async def left_out(self) -> dict[str, LeftOutReason]:
        named = await asyncio.to_thread(self._named_new_files)
        doubtful = await asyncio.to_thread(lambda: {p for p in self.changes if self._is_in_doubt(p, named)})
        if not doubtful:
            return {}
        needed = await self._needed(doubtful)
        await asyncio.to_thread(self.workspace.learn_test_output)
        unneeded = doubtful.difference(needed or ())
        output = await asyncio.to_thread(self._test_output, unneeded)
        left: dict[str, LeftOutReason] = {}
        if needed is not None:
            output |= unneeded.intersection(self.by_products) - self.workspace.writers.edited
            left = {path: "not_needed" for path in unneeded - named if self.is_fix and self._is_stray(path)}
        return left | dict.fromkeys(output, "test_output")

    def _is_stray(self, path: str) -> bool:
        """Tests outside the gate also delete and rewrite data, and nobody edits a binary file by hand."""
        file = self.changes[path]
        if self._is_new(path):
            return not self._is_test(path)
        is_data = is_binary(file.data) if file else not language_of(path)
        return is_data and PurePosixPath(path).name not in self.asked

    def _is_in_doubt(self, path: str, named: Collection[str]) -> bool:
        writers, file = self.workspace.writers, self.changes[path]
        is_spare = self._is_new(path) and path not in named and not self._is_test(path)
        if path in writers.edited:
            return is_spare and self.is_fix
        return is_spare or file is None or not language_of(path) or writers.is_exact_output(path, file)

    async def _needed(self, doubtful: set[str]) -> set[str] | None:
        """A small set of the doubtful changes with which the gate is green. None if there is none."""

        async def passes_with(groups: list[list[str]]) -> bool:
            without = doubtful.difference(*groups)
            return await self.passes(
                {path: file for path, file in self.changes.items() if path not in without}
            )

        if await passes_with([]):
            return set()
        await asyncio.to_thread(self.workspace.learn_test_output)
        candidates = [path for path in sorted(doubtful) if self._could_be_fix(path)]
        if not (candidates and await passes_with([candidates])):
            return None
        await asyncio.to_thread(self.workspace.learn_test_output)
        groups = self._grouped(candidates)
        halves = _halves(groups)
        for _ in range(MAX_SEARCH_RUNS):
            if not halves:
                break
            half = halves.pop(0)
            rest = [group for group in groups if group not in half]
            if rest and await passes_with(rest):
                groups = rest
            else:
                halves += _halves(half)
        return {path for group in groups for path in group}

    def _could_be_fix(self, path: str) -> bool:
        """What the tests write is never the fix, unless it is an existing text file with other content."""
        writers, file = self.workspace.writers, self.changes[path]
        if not writers.is_test_output(path, file):
            return True
        return not (writers.is_exact_output(path, file) or self._is_new(path)) and bool(text_of(file))

    def _grouped(self, paths: list[str]) -> list[list[str]]:
        """Existing files of one type are tried together, which is enough to tell source from data."""
        groups: dict[str, list[str]] = {}
        for path in paths:
            alone = self._is_new(path) or path in self.workspace.writers.tests
            groups.setdefault(f"/{path}" if alone else PurePosixPath(path).suffix, []).append(path)
        return list(groups.values())

    def _test_output(self, paths: set[str]) -> set[str]:
        """Tests also make files with a new name each time, so a new file counts if it is of the same sort."""
        writers = self.workspace.writers
        sorts = {
            self._sort(path) for path in writers.tests if self._is_new(path) and path not in self.changes
        }
        return {
            path
            for path in paths - writers.edited
            if writers.is_test_output(path, self.changes[path])
            or (self._is_new(path) and self._sort(path) in sorts)
        }

    def _sort(self, path: str) -> tuple[str, str, int]:
        """The nearest existing folder, the file's type, and the length, which a random name keeps."""
        known = (folder for folder in parents(path) if folder in self.workspace.originals.folders)
        return next(known, ""), PurePosixPath(path).suffix, len(path)

    def _named_new_files(self) -> set[str]:
        """Those that the user asked for or that the patch refers to. No test has to reach them."""
        unnamed = {path for path in self.changes if self._is_new(path)}
        named: set[str] = set()
        readers = [path for path in self.changes if path not in unnamed or self._is_test(path)]
        lines = self.asked.split("\n")
        while lines := lines + [line for path in readers for line in self._added_lines(path)]:
            names = set(re.findall(r"[\w.-]*\w", "\n".join(lines)))
            imported = set(re.findall(r"[\w-]+", "\n".join(filter(_IMPORT.search, lines))))
            readers = [path for path in unnamed - named if self._is_named(path, names, imported)]
            named.update(readers)
            lines = []
        return named

    def _is_named(self, path: str, names: set[str], imported: set[str]) -> bool:
        file = PurePosixPath(path)
        new_folders = (folder for folder in parents(path) if folder not in self.workspace.originals.folders)
        modules = {file.stem, *(folder.rpartition("/")[2] for folder in new_folders)}
        return file.name in names or not imported.isdisjoint(modules)

    def _added_lines(self, path: str) -> list[str]:
        old = set(text_of(self.workspace.original(path)).split("\n"))
        return [line for line in text_of(self.changes[path]).split("\n") if line not in old]

    def _is_new(self, path: str) -> bool:
        return path not in self.workspace.originals

    def _is_test(self, path: str) -> bool:
        """New tests land with a fix. A script that has a test's name, and no function, is not one."""
        if not self.gate.is_test_file(path):
            return False
        code = parse(path, text := text_of(self.changes[path]))
        return not (code and text.strip()) or bool(code.nodes(*code.language.functions))


def _halves(groups: list[list[str]]) -> list[list[list[str]]]:
    middle = len(groups) // 2
    return [groups[:middle], groups[middle:]] if middle else []
