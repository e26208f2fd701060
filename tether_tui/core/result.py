"""A session's result, as `--json` prints it."""

from typing import Any

import msgspec

from tether_tui.core.critic import Counterexample, CriticShare
from tether_tui.core.gate import CheckResult, Failure, Finding
from tether_tui.core.outcome import EXIT_CODES, GREEN_REASONS, Reason, Share, Status, Waiting
from tether_tui.core.settings import JobKind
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
    agent: str | None = None
    cost: float | None = None
    cached_tokens: int = 0
    summary: str = ""
    left_out: tuple[str, ...] = ()
    checks: tuple[CheckResult, ...] = ()
    failures: tuple[Failure, ...] = ()
    follows: str | None = None
    commit: str | None = None
    workers: tuple[Share, ...] = ()
    """In the order in which they worked. There are several only with `--then`."""
    job: JobKind = "fix"
    known_failures: tuple[str, ...] = ()
    waiting: Waiting | None = None
    branch: str | None = None
    counterexamples: tuple[Counterexample, ...] = ()
    critic: CriticShare | None = None
    """What the critic spent. It is not in the totals above."""

    @classmethod
    def of(cls, state: State, log: str) -> "Result":
        verdict, gate, agent = state.verdict, state.gate, state.settings.agent
        return cls(
            id=state.id,
            status=state.status,
            reason=verdict.reason if verdict else None,
            model=(state.model.name if state.model else "") if agent else state.settings.model,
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
            message=verdict.message if verdict else _queued_message(state),
            remedy=verdict.remedy if verdict else "",
            agent=agent,
            cost=state.cost,
            cached_tokens=state.cached_tokens,
            summary=state.summary,
            left_out=tuple(file.path for file in state.left_out),
            checks=gate.checks if gate else (),
            failures=gate.failures if gate else (),
            follows=state.follows,
            workers=(*state.earlier_workers, state.share(verdict.reason if verdict else None)),
            commit=state.commit or None,
            job=state.settings.job,
            known_failures=state.baseline.known_failures if state.baseline else (),
            waiting=state.waiting,
            branch=state.branch or None,
            counterexamples=gate.counterexamples if gate else (),
            critic=state.critic.share,
        )

    @property
    def worker(self) -> str:
        return self.agent or self.model

    @property
    def active(self) -> bool:
        """Its process is alive: it works, waits for the person, or is queued."""
        return self.status in ("queued", "running")

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.reason or "aborted"]

    @property
    def can_apply(self) -> bool:
        return (
            self.reason in GREEN_REASONS
            and bool(self.changed)
            and not (self.applied or self.branch or self.task_id)
        )

    def as_json(self) -> dict[str, Any]:
        """Every field, defaults included, so that scripts can rely on the keys."""
        fields: dict[str, Any] = with_defaults(self)
        return fields


def _queued_message(state: State) -> str:
    return f"Queued {state.queued}." if state.queued else ""


def with_defaults(value: Any) -> Any:
    """`value` as plain lists and dicts. msgspec would leave out each field that has its default."""
    if isinstance(value, msgspec.Struct):
        return {name: with_defaults(field) for name, field in msgspec.structs.asdict(value).items()}
    return [with_defaults(item) for item in value] if isinstance(value, tuple) else value
