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
    """The session's id."""
    status: Status
    """`queued`, `running`, `interrupted` if its process died, or as for its exit code."""
    reason: Reason | None
    """How it ended. `null` until it has."""
    model: str
    """The model that did the work. With an agent, it is empty unless you named one."""
    steps: int
    """The worker's requests to its model."""
    prompt_tokens: int
    """Read by the worker's model."""
    completion_tokens: int
    """Written by it."""
    seconds: float
    """From the start to the verdict."""
    changed: tuple[str, ...]
    """The paths in the patch."""
    applied: bool
    """Whether the patch is on the project."""
    log: str
    """The path of the session's log."""
    findings: tuple[Finding, ...]
    """Each has `kind`, `path`, `detail`, `line` and `weight`: `tampering`, `suspect` or `note`."""
    goal: str = ""
    """What was asked for."""
    project: str = ""
    """The project's folder."""
    task_id: str | None = None
    """Set for a task folder."""
    parent: str | None = None
    """The session that this one is a fork of."""
    started: float = 0.0
    """Unix time."""
    message: str = ""
    """The verdict, in a few sentences for people."""
    remedy: str = ""
    """What to do next."""
    agent: str | None = None
    """The hosted agent that did the work."""
    cost: float | None = None
    """US dollars, as the server reports it or at the list price. `null` if neither is known."""
    cached_tokens: int = 0
    """Those of `prompt_tokens` that the server read from its cache."""
    summary: str = ""
    """The worker's closing words, or the answer to a question."""
    left_out: tuple[str, ...] = ()
    """The files that changed in the copy and are not in the patch."""
    checks: tuple[CheckResult, ...] = ()
    """Of the last run: `name`, `title`, `detail` and `state`: `passed`, `failed` or `not_checked`."""
    failures: tuple[Failure, ...] = ()
    """Of the last run: `test`, `kind`, `message`, `assertion`, `expected`, `actual` and `frames`."""
    follows: str | None = None
    """The session that this one is a follow-up to."""
    commit: str | None = None
    """The commit that holds the patch."""
    workers: tuple[Share, ...] = ()
    """Each one's `steps`, tokens and `cost`, in order. There are several only with `--then`."""
    job: JobKind = "fix"
    """`fix`, `change` or `ask`."""
    known_failures: tuple[str, ...] = ()
    """The tests that were red and may stay so."""
    waiting: Waiting | None = None
    """`null`, or the `kind` and `text` of what a running session waits for."""
    branch: str | None = None
    """The branch that it landed on."""
    counterexamples: tuple[Counterexample, ...] = ()
    """The critic's tests that the patch fails."""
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
