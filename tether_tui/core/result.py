"""A session's result, as `--json` prints it."""

from typing import Any

import msgspec

from tether_tui.core.gate import Finding
from tether_tui.core.outcome import EXIT_CODES, GREEN_REASONS, Reason, Status
from tether_tui.core.state import State


class Result(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    status: Status
    reason: Reason | None
    model: str
    steps: int
    prompt_tokens: int
    completion_tokens: int
    seconds: float
    changed: tuple[str, ...]
    applied: bool
    log: str
    findings: tuple[Finding, ...]
    goal: str = ""
    project: str = ""
    task_id: str | None = None
    parent: str | None = None
    started: float = 0.0
    message: str = ""
    remedy: str = ""

    @classmethod
    def of(cls, state: State, log: str) -> "Result":
        verdict = state.verdict
        return cls(
            id=state.id,
            status=state.status,
            reason=verdict.reason if verdict else None,
            model=state.settings.model,
            steps=state.step,
            prompt_tokens=state.prompt_tokens,
            completion_tokens=state.completion_tokens,
            seconds=round(state.seconds, 1),
            changed=tuple(state.patch),
            applied=state.applied,
            log=log,
            findings=state.findings,
            goal=state.job.goal,
            project=state.job.project,
            task_id=state.job.task_id,
            parent=state.parent,
            started=state.started,
            message=verdict.message if verdict else "",
            remedy=verdict.remedy if verdict else "",
        )

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.reason or "aborted"]

    @property
    def can_apply(self) -> bool:
        return self.reason in GREEN_REASONS and bool(self.changed) and not (self.applied or self.task_id)

    def as_json(self) -> dict[str, Any]:
        """Every field, defaults included, so that scripts can rely on the keys."""
        findings = [msgspec.structs.asdict(finding) for finding in self.findings]
        return msgspec.structs.asdict(self) | {"changed": list(self.changed), "findings": findings}
