"""Running a task's gate with no model: on its own tests, its hidden tests, or a written test."""

import shutil
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from tether_tui.core.errors import TetherError
from tether_tui.core.files import Changes
from tether_tui.core.settings import Settings
from tether_tui.core.threads import to_the_end
from tether_tui.evals.scoring import BundleScore, score_bundle
from tether_tui.evals.task import Task
from tether_tui.judge.base import Base
from tether_tui.judge.gate import Gate
from tether_tui.judge.judge import judge
from tether_tui.judge.rules import for_worker
from tether_tui.judge.run.named_tests import run_tests
from tether_tui.sandbox.choose import choose_sandbox
from tether_tui.sandbox.scratch import scratch_folder
from tether_tui.workspace.nofollow import read_file
from tether_tui.workspace.workspace import Workspace

_JUNK = frozenset({"__pycache__", ".pytest_cache", ".DS_Store", "Thumbs.db"})


def overlay(folder: Path) -> Changes:
    """The files of a folder such as `fix/`, as changes to `repo/`."""
    names = (path.relative_to(folder) for path in sorted(folder.rglob("*")))
    paths = (name.as_posix() for name in names if _JUNK.isdisjoint(name.parts))
    try:
        return {path: file for path in paths if (file := read_file(folder, path))}
    except OSError as error:
        raise TetherError(f"Cannot read {folder}: {error}.", "Check its permissions.") from error


@asynccontextmanager
async def gate_for(task: Task, settings: Settings, *, hidden: bool = False) -> AsyncIterator[Gate]:
    """A gate on a scratch copy of the task. With `hidden`, the hidden tests are part of the project."""
    with scratch_folder("task") as scratch:
        workspace = await to_the_end(lambda: _workspace(task, scratch, task.hidden if hidden else None))
        sandbox = await to_the_end(lambda: choose_sandbox(settings))
        expected = task.expected_failures if hidden or not task.write_test else ()
        yield Base(workspace, settings, sandbox).gate(for_worker(settings, expected))


async def passes_hidden_tests(task: Task, settings: Settings, patch: Changes) -> bool:
    async with gate_for(task, settings, hidden=True) as gate:
        baseline = await gate.baseline()
        if baseline.status != "red":
            raise TetherError(
                f"The hidden tests of {task.id} do not fail on its bug.",
                f"See `tether tasks check {task.folder}`.",
            )
        return (await judge(gate.base, patch, gate.rules)).result.green


async def run_bundle(task: Task, settings: Settings, tests: Changes, nodes: Sequence[str]) -> BundleScore:
    """Score a written test. The reference fix counts as one of the correct candidates."""
    assert task.fix is not None, "only a task with a reference fix is scored"
    async with gate_for(task, settings) as gate:

        async def passes(patch: Changes) -> bool:
            return (await run_tests(gate.trials, {**patch, **tests}, nodes)).green

        passes_reference = await passes(overlay(task.fix))
        return score_bundle(
            passes_bug=await passes({}),
            passes_reference=passes_reference,
            passes_correct=[passes_reference]
            + [await passes(overlay(c)) for c in task.candidates("correct")],
            passes_wrong=[await passes(overlay(candidate)) for candidate in task.candidates("wrong")],
        )


def _workspace(task: Task, scratch: Path, layer: Path | None) -> Workspace:
    if layer is None:
        return Workspace.create(task.repo, scratch / "workspace", environment=task.environment)
    project = scratch / "project"
    try:
        for folder in (task.repo, layer):
            shutil.copytree(folder, project, symlinks=True, dirs_exist_ok=True)
    except OSError as error:
        raise TetherError(f"Cannot copy the task {task.id}: {error}.", "Check its files.") from error
    return Workspace.create(project, scratch / "workspace", environment=task.environment)
