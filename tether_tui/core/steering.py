"""What a person can ask of a running session. Each request that takes effect becomes an event."""

from typing import Any

import msgspec


class Steer(msgspec.Struct, frozen=True, tag=True):
    pass


class Nudge(Steer, frozen=True):
    """Lands at the next step; with `now`, the current turn is interrupted for it. Ends a pause or stall."""

    text: str
    now: bool = False


class EditNudge(Steer, frozen=True):
    id: int
    text: str


class WithdrawNudge(Steer, frozen=True):
    id: int


class Interrupt(Steer, frozen=True):
    """Cut the current turn short. The session goes on if a nudge is queued, and otherwise pauses."""


class Pause(Steer, frozen=True):
    pass


class Unpause(Steer, frozen=True):
    single_step: bool = False


class SetApproval(Steer, frozen=True):
    on: bool


class Answer(Steer, frozen=True):
    """Allow or refuse the call that awaits approval."""

    allowed: bool
    reason: str = ""
    call_id: str = ""
    """The call that was shown. If given, an answer that comes late cannot settle the next one."""


class AddSteps(Steer, frozen=True):
    """Raise the step budget. Ends a stall."""

    count: int


class SwitchModel(Steer, frozen=True):
    """Go on with another model. Ends a stall."""

    model: str


class SetTargets(Steer, frozen=True):
    """Only these red tests must turn green. With none, the job becomes a change."""

    tests: tuple[str, ...]

    @property
    def overrides(self) -> dict[str, Any]:
        """The same, as settings."""
        return {"target": self.tests} if self.tests else {"job": "change", "target": ()}


class ReviewTest(Steer, frozen=True):
    """Accept or reject the written test. `edits` holds new text for any of its files."""

    accepted: bool
    reason: str = ""
    edits: dict[str, str] = {}
    snapshot: str = ""
    """The test that was shown. If given, a review that comes late cannot settle another."""


class SkipCritic(Steer, frozen=True):
    """Give the verdict without waiting for the critic."""


class Abort(Steer, frozen=True):
    """End the session. One that waits on a stall ends as stalled."""


STEER_TYPES: tuple[type[Steer], ...] = tuple(Steer.__subclasses__())
