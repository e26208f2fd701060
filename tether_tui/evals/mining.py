"""Making a suite from a project's history: each commit that fixed a tested bug becomes a task."""

import re
import shlex
import shutil
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from tether_tui.config.resolve import resolve_settings
from tether_tui.core.files import File
from tether_tui.core.gate import GateResult
from tether_tui.core.text import one_line
from tether_tui.core.threads import to_the_end
from tether_tui.evals.history import Commit, History
from tether_tui.evals.new_task import describe, red_tests, save_task
from tether_tui.evals.task import DEFAULT_PROMPT, is_task, load_task
from tether_tui.evals.task_gate import gate_for, overlay
from tether_tui.judge.base import Base
from tether_tui.judge.baseline import result_of
from tether_tui.judge.judge import judge
from tether_tui.judge.languages.code import parse
from tether_tui.judge.languages.rust import RUST
from tether_tui.judge.languages.table import language_of
from tether_tui.judge.protection.inline_tests import restore_tests
from tether_tui.judge.rules import for_worker
from tether_tui.judge.run.execute import Subset
from tether_tui.judge.trials import trial_seconds
from tether_tui.patch.diff import diff_file
from tether_tui.sandbox.scratch import scratch_folder
from tether_tui.workspace.source import decode
from tether_tui.workspace.workspace import Workspace

TESTS_WORD = "{tests}"
GIVE_UP_AFTER = 12
"""Commits in a row whose tests fail even with the fix. Older ones would not suit this environment either."""

Outcome = Literal["made", "already_made", "green_without_fix", "red_with_fix", "cannot_run"]
_SLOWER_MACHINE = 1.0
"""Seconds that are added to the tests' own, since a task is run again elsewhere."""
_VERSION_FILE = re.compile(r"(^|/)_*version_*\.\w+$")
_RUST_TEST = r"#\[test\]|assert(_eq|_ne)?!"
_TEST_NAME = re.compile(r"(^|[._-])(tests?|spec)([._-]|$)", re.IGNORECASE)


@dataclass(frozen=True)
class Limits:
    tasks: int
    commits: int
    lines: int
    files: int


@dataclass(frozen=True)
class Candidate:
    """A commit that changed tests, and a little source code."""

    commit: Commit
    tests: Sequence[str]
    """With their fixtures."""
    source: Sequence[str]
    mixed: Mapping[str, bytes]
    """The source files that hold tests too: the parent's code, with the commit's tests."""

    @property
    def test_files(self) -> list[str]:
        """Those that can be named to a runner."""
        code = (path for path in self.tests if language_of(path) and path not in self.commit.deleted)
        return [path for path in code if _TEST_NAME.search(PurePosixPath(path).stem)]


@dataclass(frozen=True)
class Tried:
    commit: Commit
    outcome: Outcome
    detail: str = ""
    folder: Path | None = None
    """Set if the commit is a task."""


@dataclass
class Mined:
    """The progress of a search, and in the end its result."""

    commits: int = 0
    candidates: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    """The commits that were not run, by reason."""
    tried: list[Tried] = field(default_factory=list)

    @property
    def tasks(self) -> list[Path]:
        return [tried.folder for tried in self.tried if tried.folder]

    @property
    def gave_up(self) -> bool:
        latest = [tried.outcome in ("red_with_fix", "cannot_run") for tried in self.tried[-GIVE_UP_AFTER:]]
        return sum(latest) == GIVE_UP_AFTER


class Miner:
    def __init__(self, project: Path, out: Path, flags: Mapping[str, Any], limits: Limits) -> None:
        """`flags` must hold `verify`."""
        self.mined = Mined()
        self._project, self._out, self._limits = project, out, limits
        self._settings = resolve_settings(flags, project)
        self._flags = {name: value for name, value in flags.items() if name != "verify"}
        self._version_files: Sequence[str] = ()

    async def run(self, on_progress: Callable[[Mined], None]) -> Mined:
        """`on_progress` is called once the history is read, and after each commit that is tried."""
        mined = self.mined
        with scratch_folder("mine") as scratch:
            history = await to_the_end(lambda: History(self._project, scratch))
            candidates = await to_the_end(lambda: self._candidates(history, scratch))
            on_progress(mined)
            for candidate in candidates:
                if len(mined.tasks) >= self._limits.tasks or mined.gave_up:
                    break
                mined.tried.append(await self._try(history, candidate))
                on_progress(mined)
        return mined

    def _candidates(self, history: History, scratch: Path) -> list[Candidate]:
        """The commits worth running, judged by their diffs alone."""
        workspace = Workspace.create(self._project, scratch / "workspace")
        gate = Base(workspace, self._settings).gate(for_worker(self._settings))
        # Other ignored files may be private, or built from the fixed code.
        self._version_files = [path for path in workspace.originals.carried if _VERSION_FILE.search(path)]
        has_rust = any(language_of(path) is RUST for path in workspace.files())
        with_inline_tests = history.touching(_RUST_TEST, self._limits.commits) if has_rust else set()
        found = []
        for commit in history.commits(self._limits.commits):
            tests = [path for path in commit.lines if gate.is_test_file(path)]
            code = (path for path in commit.lines if language_of(path) and path not in tests)
            source = [path for path in code if not gate.is_protected(path)]
            mixed = _with_new_tests(history, commit, source) if commit.id in with_inline_tests else {}
            lines = sum(mixed[path][1] if path in mixed else commit.lines[path] for path in source)
            self.mined.commits += 1
            if not (source and lines):
                self.mined.left_out["no_source"] += 1
            elif not (tests or mixed):
                self.mined.left_out["no_tests"] += 1
            elif len(source) > self._limits.files or lines > self._limits.lines or commit.deleted & {*source}:
                self.mined.left_out["too_large"] += 1  # A task's fix/ cannot delete a file.
            else:
                found.append(
                    Candidate(commit, tests, source, {path: data for path, (data, _) in mixed.items()})
                )
        self.mined.candidates = len(found)
        return found

    async def _try(self, history: History, candidate: Candidate) -> Tried:
        commit = candidate.commit
        folder = self._out / f"{self._project.name}-{commit.id[:7]}"
        if is_task(folder):
            return Tried(commit, "already_made", folder=folder)
        command = " && ".join(self._settings.verify)
        description: dict[str, Any] = {
            "task_id": folder.name,
            "test_command": command.replace(TESTS_WORD, shlex.join(candidate.test_files)).strip(),
            "prompt": DEFAULT_PROMPT,
            "commit": commit.id,
            "dependencies_from": str(self._project),
        }
        with scratch_folder("task") as scratch:
            draft = scratch / "task"
            if not await to_the_end(lambda: self._lay_out(history, candidate, draft)):
                return Tried(commit, "cannot_run", "Git cannot check it out.")
            describe(draft, description)
            task, fix = load_task(draft), overlay(draft / "fix")
            async with gate_for(task, task.settings(self._flags)) as gate:
                # Most commits that are no task show it in their own test files, which are quick to run.
                if TESTS_WORD not in command and (files := candidate.test_files):
                    without_fix = await gate.trials.experiment({}, Subset(files=files))
                    if result_of(without_fix, gate.kinds).green:
                        return Tried(commit, "green_without_fix")
                    with_fix = await gate.trials.experiment(fix, Subset(files=files))
                    if (own := result_of(with_fix, gate.kinds)).failures:
                        return _failed(commit, own)
                if (before := await gate.baseline()).green:
                    return Tried(commit, "green_without_fix")
                if before.status == "broken":
                    return _failed(commit, before)
                after = (await judge(gate.base, fix, gate.rules)).result
            if not after.green:
                return _failed(commit, after)
            if any(run.exit_code is None for run in before.runs):
                # Each wrong attempt at an endless loop would wait for the whole of the default limit.
                description["gate_timeout"] = round(trial_seconds(after.seconds + _SLOWER_MACHINE))
            describe(draft, description | {"expected_failures": red_tests(before)})
            await to_the_end(lambda: save_task(draft, folder))
        return Tried(commit, "made", folder=folder)

    def _lay_out(self, history: History, candidate: Candidate, draft: Path) -> bool:
        """`repo/` is the parent with the commit's tests. Its docs and changelog would give the fix away."""
        commit, repo = candidate.commit, draft / "repo"
        if not history.check_out(f"{commit.id}^", repo):
            return False
        for path in commit.deleted.intersection(candidate.tests):
            (repo / path).unlink(missing_ok=True)
        for path in self._version_files:
            if (repo / path).parent.is_dir() and not (repo / path).exists():
                shutil.copy(self._project / path, repo / path, follow_symlinks=False)
        for path, data in candidate.mixed.items():
            (repo / path).unlink()  # It could be a symlink.
            (repo / path).write_bytes(data)
        tests = [path for path in candidate.tests if path not in commit.deleted]
        parts = ((repo, tests), (draft / "fix", candidate.source))
        return all(history.check_out(commit.id, folder, paths) for folder, paths in parts)


def _with_new_tests(history: History, commit: Commit, paths: Sequence[str]) -> dict[str, tuple[bytes, int]]:
    """Each file whose own tests changed, with only that change made. Also the size of the rest."""
    mixed = {}
    for path in paths:
        old, new = (history.read(revision, path) for revision in (f"{commit.id}^", commit.id))
        before, after = parse(path, decode(old)), parse(path, decode(new))
        if old and before and after and (text := restore_tests(after, before)) != before.text:
            rest = diff_file(path, File(text.encode()), File(after.text.encode()))
            mixed[path] = text.encode(), rest.added + rest.removed
    return mixed


def _failed(commit: Commit, result: GateResult) -> Tried:
    if result.status == "broken":
        return Tried(commit, "cannot_run", one_line(f"{result.feedback} {result.remedy}", 300))
    first = next((f"{f.test}: {f.kind} {f.message}" for f in result.failures), result.feedback)
    return Tried(commit, "red_with_fix", one_line(first, 300))
