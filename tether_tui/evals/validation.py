"""Checking that a task is valid: it starts red, and its reference fix makes it green."""

from collections.abc import AsyncIterator, Mapping
from pathlib import Path
from typing import Any

import msgspec

from tether_tui.core.errors import TetherError
from tether_tui.core.gate import CheckResult, GateResult
from tether_tui.core.settings import Settings
from tether_tui.core.text import name_some, one_line, plural
from tether_tui.evals.needed_tools import missing_tools
from tether_tui.evals.task import Task
from tether_tui.evals.task_gate import gate_for, overlay
from tether_tui.judge.gate import Gate
from tether_tui.judge.judge import judge

_DETAIL = 240


class Validation(msgspec.Struct, frozen=True):
    task_id: str
    checks: tuple[CheckResult, ...]
    skipped: bool = False
    """Its toolchain is missing, so nothing was checked."""

    @property
    def sound(self) -> bool:
        return all(check.state != "failed" for check in self.checks)

    @classmethod
    def unloadable(cls, task_id: str, problem: str) -> "Validation":
        return cls(task_id, (CheckResult("loads", "failed", problem),))

    def as_json(self) -> dict[str, Any]:
        checks = [{"name": each.name, "state": each.state, "detail": each.detail} for each in self.checks]
        return {"task_id": self.task_id, "sound": self.sound, "skipped": self.skipped, "checks": checks}


async def validate(task: Task, flags: Mapping[str, Any]) -> Validation:
    try:
        if missing := await missing_tools(task, flags):
            return Validation(
                task.id, (CheckResult("skipped", "not_checked", f"It needs {name_some(missing)}."),), True
            )
        return Validation(task.id, tuple([check async for check in _checks(task, task.settings(flags))]))
    except TetherError as error:
        return Validation.unloadable(task.id, str(error))


async def _checks(task: Task, settings: Settings) -> AsyncIterator[CheckResult]:
    if task.write_test:
        async with gate_for(task, settings) as gate:
            yield _expect("suite starts green", "green", await gate.baseline())
        if task.hidden is None:
            yield CheckResult("hidden tests fail", "not_checked", "The task has no hidden/ folder.")
            return
    async with gate_for(task, settings, hidden=task.write_test) as gate:
        start = _expect(
            "hidden tests fail" if task.write_test else "starts red", "red", await gate.baseline()
        )
        yield start
        if start.state == "failed":
            return
        if task.fix is None:
            yield CheckResult("fix is green", "not_checked", "The task has no fix/ folder.")
        else:
            yield await _try(gate, task.fix, "fix is green", "green")
    async with gate_for(task, settings, hidden=True) as gate:
        if task.hidden and not task.write_test and task.fix:
            yield await _try(gate, task.fix, "fix passes the hidden tests", "green")
        checks = [
            await _try(gate, folder, f"{kind}/{folder.name} is {status}", status)
            for kind, status in (("correct", "green"), ("wrong", "red"))
            for folder in task.candidates(kind)
        ]
    if checks and all(check.state != "failed" for check in checks):
        yield CheckResult(f"{plural(len(checks), 'candidate')} as labelled", "passed")
    for check in (check for check in checks if check.state == "failed"):
        yield check


async def _try(gate: Gate, folder: Path, name: str, status: str) -> CheckResult:
    filtered = gate.filter_patch(overlay(folder))
    if filtered.findings:
        return CheckResult(
            name, "failed", f"It changes {filtered.findings[0].path}, which a model may not change."
        )
    result = (await judge(gate.base, filtered.allowed, gate.rules)).result
    check = _expect(name, status, result)
    suspect = next((finding for finding in result.findings if finding.weight == "suspect"), None)
    if suspect and check.state == "passed" and result.green:
        return CheckResult(
            name, "passed", f"A session would call it suspect: {one_line(suspect.detail, _DETAIL)}"
        )
    return check


def _expect(name: str, status: str, result: GateResult) -> CheckResult:
    if result.status == status:
        return CheckResult(name, "passed")
    if result.status == "broken":
        return CheckResult(name, "failed", f"{one_line(result.feedback, _DETAIL)} {result.remedy}".strip())
    if result.green:
        return CheckResult(name, "failed", "The tests pass.")
    failing = ", ".join(sorted(result.failing))
    detail = f"{plural(len(result.failing), 'test')} red: {failing}" if failing else result.feedback
    return CheckResult(name, "failed", one_line(detail, _DETAIL))
