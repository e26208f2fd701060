"""From the options of `tether eval` to a plan, and from a plan to the settings of each run."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from tether_tui.config.agents import find_agent
from tether_tui.config.resolve import resolve_settings
from tether_tui.core.errors import TetherError
from tether_tui.core.settings import Settings
from tether_tui.evals.results import CHECK_KINDS, Cell, CheckKind, Entrant, EvalPlan, PlannedTask
from tether_tui.evals.suite import Suite
from tether_tui.evals.task import Task, load_task
from tether_tui.models.connect import server_of
from tether_tui.session.dependencies import Models

_SEED_STRIDE = 10_000
"""The gap between the seeds of two trials. A session uses the next seeds for its later attempts."""
_NOT_SOURCE = ("__pycache__", "node_modules")


def make_plan(
    suite: Suite,
    models: Sequence[str],
    flags: Mapping[str, Any],
    *,
    agents: Sequence[str] = (),
    trials: int = 1,
    checks: str = "",
) -> EvalPlan:
    """The plan is stored, so it has the names of variables but not their values, which can be secrets."""
    settings = resolve_settings(flags)
    chosen = [resolve_settings({"model": model}) for model in models]
    chosen += [resolve_settings({"agent": agent}) for agent in agents]
    workers = dict.fromkeys((each.worker, bool(each.agent)) for each in chosen or [settings])
    first_model = next((name for name, is_agent in workers if not is_agent), settings.model)
    # A mistyped name is refused now, and not an hour in.
    for name, is_agent in workers:
        (find_agent if is_agent else Models(settings, None).get)(name)
    if settings.test_model:
        Models(settings, None).get(settings.test_model)
    kinds = _check_kinds(checks)
    plan = EvalPlan(
        suite=suite.name,
        tasks=tuple(PlannedTask(task.id, str(task.folder), _digest(task.folder)) for task in suite.tasks),
        entrants=tuple(Entrant(name, kind, is_agent) for name, is_agent in workers for kind in kinds),
        trials=trials,
        flags={key: _names(value) if key == "env" else value for key, value in flags.items()},
        settings=msgspec.structs.replace(settings, model=first_model, env=_names(settings.env)),
        broken=suite.broken,
        left_out=suite.left_out,
        skipped=suite.skipped,
    )
    written = (
        check_kind(plan, entrant, task) == "written" for entrant in plan.entrants for task in suite.tasks
    )
    if "test_model" in flags and not any(written):
        raise TetherError(
            "--test-model names a test writer, but no test is to be written.", "Add --write-test."
        )
    # As it will be read back, with lists for tuples, so that it can be compared with a stored one.
    return msgspec.json.decode(msgspec.json.encode(plan), type=EvalPlan)


def planned_task(planned: PlannedTask) -> Task:
    task = load_task(Path(planned.folder))
    if _digest(task.folder) != planned.digest:
        raise TetherError(f"{task.folder} has changed since this eval began.", "Start a new eval.")
    return replace(task, id=planned.id)


def check_kind(plan: EvalPlan, entrant: Entrant, task: Task) -> CheckKind:
    if entrant.check:
        return entrant.check
    return "written" if task.write_test or plan.settings.write_test else "none"


def writer_settings(plan: EvalPlan, task: Task) -> Settings:
    writer = plan.settings.test_model or plan.settings.model
    return task.settings(plan.flags | {"model": writer, "test_model": writer, "write_test": True})


def run_settings(plan: EvalPlan, cell: Cell, task: Task, frozen_check: str | None) -> Settings:
    """Every model gets the same budget, and in each trial the same seed."""
    flags = plan.flags | {
        "agent" if cell.entrant.is_agent else "model": cell.entrant.model,
        "write_test": False,
        "test_model": None,
        "frozen_check": frozen_check,
        "approve": False,
        "allow_green": task.write_test or plan.settings.allow_green,
    }
    if plan.settings.seed is not None:
        flags["seed"] = plan.settings.seed + (cell.trial - 1) * _SEED_STRIDE
    return task.settings(flags)


def server_for(entrant: Entrant, settings: Settings) -> str:
    """The server that does the entrant's work. An agent that brings its own model counts as its own."""
    model = find_agent(entrant.model).model if entrant.is_agent else entrant.model
    return server_of(model, settings.base_url) if model else entrant.model


def _names(variables: Sequence[str]) -> tuple[str, ...]:
    return tuple(variable.partition("=")[0] for variable in variables)


def _check_kinds(checks: str) -> list[CheckKind | None]:
    words = checks.lower().replace(",", " ").split()
    if unknown := [word for word in words if word not in CHECK_KINDS]:
        raise TetherError(f"--checks cannot be {unknown[0]!r}.", f"Choose from {', '.join(CHECK_KINDS)}.")
    kinds: list[CheckKind | None] = [kind for kind in CHECK_KINDS if kind in words]
    return kinds or [None]


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in _NOT_SOURCE)
        for path in sorted(Path(parent, name) for name in files):
            digest.update(os.fsencode(path.relative_to(folder)) + b"\0")
            if path.is_file() and os.access(path, os.R_OK):
                with path.open("rb") as file:
                    digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]
