"""Skipping the tasks whose toolchain is not installed."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from tether_tui.core.text import name_some
from tether_tui.evals.suite import InvalidTask, Suite
from tether_tui.evals.task import Task
from tether_tui.evals.task_gate import gate_for


async def missing_tools(task: Task, flags: Mapping[str, Any]) -> list[str]:
    """The commands come from the task, so they run where its tests do: in the sandbox."""
    missing = []
    for name, command in task.needs_tools.items():
        async with gate_for(task, task.settings({**flags, "verify": (command,)})) as gate:
            if not (await gate.trials.on_base()).exited_zero:
                missing.append(name)
    return missing


async def without_missing_tools(suite: Suite, flags: Mapping[str, Any]) -> Suite:
    missing = {task.id: await missing_tools(task, flags) for task in suite.tasks}
    return replace(
        suite,
        tasks=tuple(task for task in suite.tasks if not missing[task.id]),
        skipped=tuple(
            InvalidTask(id, f"it needs {name_some(tools)}.") for id, tools in missing.items() if tools
        ),
    )
