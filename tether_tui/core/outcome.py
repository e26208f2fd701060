"""How a session ends, and the exit code that goes with it."""

from typing import Literal

from tether_tui.core.record import Record

Status = Literal["queued", "running", "interrupted", "completed", "failed", "review", "aborted"]
Reason = Literal[
    "verified",
    "finished_by_harness",
    "answered",
    "max_steps",
    "timeout",
    "gave_up",
    "no_change",
    "no_valid_test",
    "apply_conflict",
    "never_started",
    "red",
    "gate_misconfigured",
    "gate_already_green",
    "stalled",
    "model_error",
    "agent_error",
    "suspect",
    "tests_changed",
    "needs_confirmation",
    "unverified",
    "needs_answer",
    "tampered",
    "aborted",
]

EXIT_USAGE = 2
EXIT_CODES: dict[Reason, int] = {
    "verified": 0,
    "finished_by_harness": 0,
    "answered": 0,
    "max_steps": 1,
    "timeout": 1,
    "gave_up": 1,
    "no_change": 1,
    "no_valid_test": 1,
    "apply_conflict": 1,
    "never_started": 1,
    "red": 1,
    "gate_misconfigured": 3,
    "gate_already_green": 3,
    "stalled": 4,
    "model_error": 5,
    "agent_error": 5,
    "suspect": 6,
    "tests_changed": 6,
    "needs_confirmation": 6,
    "unverified": 6,
    "needs_answer": 6,
    "tampered": 7,
    "aborted": 130,
}
GREEN_REASONS: tuple[Reason, ...] = (
    "verified",
    "finished_by_harness",
    "suspect",
    "tests_changed",
    "needs_confirmation",
    "unverified",
    "apply_conflict",
)
"""The endings at which the gate has nothing against the patch, so that it can be applied."""
_STATUSES: dict[int, Status] = {0: "completed", 6: "review", 130: "aborted"}


class Share(Record, frozen=True):
    """What one worker of a session spent, and how its part ended."""

    worker: str
    reason: Reason | None
    steps: int
    prompt_tokens: int
    completion_tokens: int
    cost: float | None


class Waiting(Record, frozen=True):
    """What a running session needs from the person."""

    kind: Literal["question", "approval", "stall", "review", "pause"]
    text: str


class Verdict(Record, frozen=True):
    reason: Reason
    message: str = ""
    remedy: str = ""

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.reason]

    @property
    def status(self) -> Status:
        return _STATUSES.get(self.exit_code, "failed")
