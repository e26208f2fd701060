"""Making a task folder out of a project whose tests are red."""

import json
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tether_tui.core.errors import TetherError
from tether_tui.core.gate import GateResult
from tether_tui.core.text import one_line
from tether_tui.core.threads import to_the_end
from tether_tui.evals.task import Task, load_task
from tether_tui.evals.task_gate import gate_for
from tether_tui.sandbox.scratch import scratch_folder
from tether_tui.workspace.workspace import Workspace, check_project


async def new_task(
    project: Path, folder: Path, commands: Sequence[str], prompt: str, flags: Mapping[str, Any]
) -> Task:
    """The folder appears only once its own copy of the project has been seen to be red."""
    check_project(project)
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise TetherError(f"{folder} already exists.", "Name a new folder for the task.")
    description: dict[str, Any] = {
        "task_id": folder.name,
        "test_command": " && ".join(commands),
        "prompt": prompt,
    }
    with scratch_folder("task") as scratch:
        draft = scratch / "task"
        await to_the_end(lambda: _copy_project(project, scratch / "workspace", draft / "repo"))
        describe(draft, description)
        description["expected_failures"] = await _baseline_failures(load_task(draft), flags)
        describe(draft, description)
        save_task(draft, folder)
    return load_task(folder)


def _copy_project(project: Path, workspace_folder: Path, repo: Path) -> None:
    """Just what a session would see, so nothing ignored and no secrets."""
    repo.mkdir(parents=True)
    for path in Workspace.create(project, workspace_folder).files():
        (repo / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(project / path, repo / path, follow_symlinks=False)


def save_task(draft: Path, folder: Path) -> None:
    try:
        shutil.copytree(draft, folder, symlinks=True, dirs_exist_ok=True)
    except OSError as error:
        raise TetherError(f"Cannot write {folder}: {error}.", "Name another folder.") from error


def describe(folder: Path, description: dict[str, Any]) -> None:
    text = json.dumps(description, indent=2, ensure_ascii=False) + "\n"
    (folder / "task.json").write_text(text, encoding="utf-8", errors="replace")


async def _baseline_failures(task: Task, flags: Mapping[str, Any]) -> list[str]:
    async with gate_for(task, task.settings(flags)) as gate:
        baseline = await gate.baseline()
    if baseline.status == "broken":
        raise TetherError(
            f"The tests cannot run in a copy of the project: {one_line(baseline.feedback, 300)}",
            'A task holds nothing ignored, such as .venv. Give a --verify that works without: "-m pytest".',
        )
    if baseline.green:
        raise TetherError("The tests pass, so there is nothing to fix.", "Make a task while they are red.")
    return red_tests(baseline)


def red_tests(baseline: GateResult) -> list[str]:
    outcomes = (item for run in baseline.runs for item in run.tests.items())
    return sorted({test for test, outcome in outcomes if outcome in ("failed", "error")})
