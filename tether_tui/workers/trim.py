"""What the worker made is the patch. This finds the changes that are shown to be by-products.

That the gate passes without a change shows nothing, since tests need no docs, migrations or scripts. The
evidence is that a test run wrote the file, or that it is plainly scratch. It comes from the runs that are
made anyway: the first run here is the verdict's own, and there is another only if that one casts a doubt.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable, Collection, Set
from dataclasses import replace
from pathlib import PurePosixPath
from posixpath import basename

from tether_tui.core.files import Changes, LeftOutReason
from tether_tui.core.gate import Finding, GateResult
from tether_tui.core.text import file_names_in
from tether_tui.judge.languages.table import language_of
from tether_tui.judge.protection.patch_filter import FilteredPatch
from tether_tui.patch.scratch import NewFiles
from tether_tui.workers.commands import Commands
from tether_tui.workspace.moves import find_moves, other_halves
from tether_tui.workspace.nofollow import is_within, parents
from tether_tui.workspace.source import text_of
from tether_tui.workspace.workspace import Workspace

Trial = Callable[[Changes], Awaitable[GateResult]]
"""Judges a patch. Asking twice about the same one costs nothing."""
Reasons = dict[str, LeftOutReason]

MAX_SEARCH_RUNS = 4


def with_whole_moves(workspace: Workspace, changes: Changes, filtered: FilteredPatch) -> FilteredPatch:
    """Where one half of a move is protected, the other half is dropped too."""
    refused = [finding for finding in filtered.findings if finding.path not in filtered.allowed]
    moves = find_moves(changes, workspace.original) if refused else {}

    findings = list(filtered.findings)
    allowed = dict(filtered.allowed)
    for finding in refused:
        for path in other_halves([finding.path], moves) & allowed.keys():
            del allowed[path]
            detail = f"{finding.path} may not change, so the move that changed {path} was taken back."
            findings.append(Finding(finding.kind, path, detail))

    return replace(filtered, allowed=allowed, findings=tuple(findings))


def restore_edits(workspace: Workspace, changes: Changes, commands: Commands) -> Changes:
    """Put back the data files that the worker edited and its tests then wrote over. Gives those."""
    restored = {}
    for path in commands.made_by_tests & changes.keys():
        is_edited = path in workspace.writers.edited or basename(path) in commands.written
        if is_edited and not language_of(path):
            earlier = workspace.load(commands.before_tests[path])
            if file := earlier.get(path):
                workspace.write(path, file)
                restored[path] = file

    return restored


class Trimmer:
    """`asked` is the goal and the nudges."""

    def __init__(
        self, workspace: Workspace, changes: Changes, commands: Commands, asked: str, *, is_fix: bool
    ) -> None:
        self._workspace = workspace
        self._writers = workspace.writers
        self._changes = changes
        self._commands = commands
        self._asked = file_names_in(asked)
        self._moves = find_moves(changes, workspace.original)

        versions = {path: (workspace.original(path), file) for path, file in changes.items()}
        self._scratch = NewFiles(versions, asked, is_fix=is_fix).scratch(
            commands.scripts, commands.made_by_scripts
        )

    async def left_out(self, trial: Trial, may_delete: Callable[[str], bool]) -> Reasons:
        """`may_delete` says of a file whether it is worth a run to see if the tests delete it."""

        async def without(paths: Collection[str]) -> GateResult:
            result = await trial({path: file for path, file in self._changes.items() if path not in paths})
            await asyncio.to_thread(self._workspace.learn_test_output)
            return result

        left = self._by_products()
        result = await without(left)
        if not result.green:
            wanted = {path for path in left if self._could_be_fix(path, result.feedback)}
            return await self._take_back(left, wanted, without)

        suspects = self._suspects(may_delete) - left.keys()
        if not suspects:
            return left

        # If the tests make these changes, they make them again on a patch that lacks them.
        if (await without(suspects.union(left))).green:
            shown = self._by_products()
            return left | {path: shown[path] for path in suspects & shown.keys()}

        overwritten = suspects & self._writers.touched
        left |= dict.fromkeys(overwritten, "test_output")
        return await self._take_back(left, overwritten, without)

    async def _take_back(
        self, left: Reasons, wanted: set[str], without: Callable[[Collection[str]], Awaitable[GateResult]]
    ) -> Reasons:
        """The gate is red without `left`. If `wanted` mends that, as much of it as is needed stays in."""
        wanted = wanted | other_halves(wanted, self._moves)
        out = left.keys() - wanted
        if not wanted or not (await without(out)).green:
            return left

        spare = sorted(wanted - {*self._moves, *self._moves.values()}) if len(wanted) > 1 else []
        for path in spare[:MAX_SEARCH_RUNS]:
            if (await without(out | {path})).green:
                out.add(path)

        return {path: left[path] for path in out}

    def _by_products(self) -> Reasons:
        outputs = (path for path in self._writers.tests if path not in self._changes)
        sorts = {sort for path in outputs for sort in self._sorts(path)}
        left: Reasons = dict.fromkeys(self._scratch, "scratch")
        left |= {path: "test_output" for path in self._changes if self._is_test_output(path, sorts)}
        return {path: left[path] for path in self._whole(set(left))}

    def _is_test_output(self, path: str, sorts: Set[tuple[str, ...]]) -> bool:
        """Tests also make files with a new name each time, so a new file counts if it is of the same sort."""
        file = self._changes[path]
        if path in self._writers.edited:
            return False
        if self._writers.is_exact_output(path, file):
            return True
        if self._is_written_by_name(path) or language_of(path):
            return False

        if self._writers.is_test_output(path, file) or path in self._commands.made_by_tests:
            return True

        return basename(path) not in self._asked and not sorts.isdisjoint(self._sorts(path))

    def _suspects(self, may_delete: Callable[[str], bool]) -> set[str]:
        """The changes that the tests may have made, though only once they pass."""

        def is_suspect(path: str) -> bool:
            if path in self._writers.edited or self._is_written_by_name(path):
                return False

            is_data = not language_of(path)
            if path in self._writers.touched:
                return is_data or self._is_new(path)

            # A run cannot be seen to delete a file that the patch has deleted already.
            gone = old_paths.get(path, path)
            is_unexplained = self._changes[gone] is None and basename(gone) not in self._asked
            return is_data and is_unexplained and may_delete(gone)

        old_paths = {new: old for old, new in self._moves.items()}
        return self._whole({*self._by_products(), *filter(is_suspect, self._changes)})

    def _could_be_fix(self, path: str, failure: str) -> bool:
        """What the tests write is never the fix, unless it is an existing text file with other content."""
        file = self._changes[path]
        if self._writers.is_exact_output(path, file):
            return False
        if self._is_new(path):
            return path not in self._writers.tests and PurePosixPath(path).stem in failure

        return bool(text_of(file))

    def _whole(self, paths: set[str]) -> set[str]:
        """`paths`, less each half of a move whose other half stays in the patch."""
        return paths - other_halves(self._changes.keys() - paths, self._moves)

    def _is_written_by_name(self, path: str) -> bool:
        if self._changes[path] is None:
            return is_within(path, self._commands.removed)

        return basename(path) in self._commands.written

    def _sorts(self, path: str) -> set[tuple[str, ...]]:
        """What random names share: a folder, a type, a length, and either a beginning or having digits."""
        if not self._is_new(path):
            return set()

        known = (folder for folder in parents(path) if folder in self._workspace.originals.folders)
        folder = next(known, "")
        name = path.removeprefix(folder).lstrip("/")
        marks = {name[:3], "digits"} if re.search(r"\d", name) else {name[:3]}
        return {(folder, PurePosixPath(path).suffix, re.sub(r"[^/]", "x", name), mark) for mark in marks}

    def _is_new(self, path: str) -> bool:
        return path not in self._workspace.originals
