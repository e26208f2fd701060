"""How a session ends, and the exit code that goes with it."""

from typing import Literal, NamedTuple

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


class Ending(NamedTuple):
    exit_code: int
    meaning: str


ENDINGS: dict[Reason, Ending] = {
    "verified": Ending(0, "The gate is green, and nothing speaks against the change."),
    "finished_by_harness": Ending(0, "The same, for a worker that did not call `done`."),
    "answered": Ending(0, "A question has its answer, in `summary`."),
    "max_steps": Ending(1, "The worker ran out of steps."),
    "timeout": Ending(1, "The session ran out of time."),
    "gave_up": Ending(1, "The worker gave up."),
    "no_change": Ending(1, "No file was changed. If the worker asked something, `message` has that."),
    "no_valid_test": Ending(1, "The test writer made no test that qualifies."),
    "apply_conflict": Ending(1, "The patch is green, but could not be made to fit the project as it is now."),
    "never_started": Ending(1, "A patch that `--after` waits for will never land."),
    "red": Ending(1, "The gate fails. Only from `check`."),
    "gate_misconfigured": Ending(
        3, "The gate cannot run, finds no tests, or lacks what the sandbox keeps out."
    ),
    "gate_already_green": Ending(3, "There is no red test to fix."),
    "stalled": Ending(4, "The worker went round in circles."),
    "model_error": Ending(5, "The server failed, or its window is too small."),
    "agent_error": Ending(5, "A hosted agent cannot start, log in or go on."),
    "suspect": Ending(6, "Green, with evidence against the change."),
    "tests_changed": Ending(6, "Green, with changes to tests that a person has to see."),
    "needs_confirmation": Ending(6, "Green, but landing it could lose something of yours."),
    "unverified": Ending(6, "There is a patch, and no gate, or its tests could not all be run."),
    "needs_answer": Ending(6, "There is a patch, the worker needs an answer, and nobody is attached."),
    "tampered": Ending(7, "It passes only because tests or their settings changed. Only from `check`."),
    "aborted": Ending(130, "Someone ended the session."),
}
EXIT_CODES = {reason: ending.exit_code for reason, ending in ENDINGS.items()}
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
