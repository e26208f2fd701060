"""What a list says of a session. It is small, so that the index can hold it for thousands."""

import msgspec

from tether_tui.core.events import ActivityChanged
from tether_tui.core.gate import GateStatus
from tether_tui.core.result import Result
from tether_tui.core.state import State


class Listing(msgspec.Struct, frozen=True, array_like=True):
    result: Result
    updated: float
    """When its log last grew, in Unix time."""
    activity: ActivityChanged | None
    gate: GateStatus | None
    passed: int
    total: int
    """0 if the gate's last run counted no tests, or ran only some."""
    added: int
    removed: int
    batch: str | None
    """The comparison or eval that it is part of."""
    undone: bool

    @classmethod
    def of(cls, result: Result, state: State, updated: float) -> "Listing":
        gate = state.gate
        return cls(
            result=result,
            updated=updated,
            activity=state.activity,
            gate=gate.status if gate else None,
            passed=gate.passed if gate else 0,
            total=gate.total if gate and not gate.subset else 0,
            added=sum(diff.added for diff in state.patch.values()),
            removed=sum(diff.removed for diff in state.patch.values()),
            batch=state.job.group,
            undone=state.undone,
        )
