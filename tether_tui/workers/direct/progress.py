"""Whether a change that leaves the gate red is worth building on."""

from collections.abc import Callable
from enum import Enum, auto

from tether_tui.core.gate import GateResult


class Progress(Enum):
    NONE = auto()
    FURTHER = auto()
    """A test fails at a later line than it did. The change may still be wrong."""
    MORE_PASS = auto()


def progress(before: GateResult, after: GateResult, is_test: Callable[[str], bool]) -> Progress:
    if after.green:
        return Progress.MORE_PASS
    if not ran_to_end(after):
        return Progress.NONE
    if after.failing < before.failing or any(failure.collection for failure in before.failures):
        return Progress.MORE_PASS
    if after.failing == before.failing and gets_further(before, after, is_test):
        return Progress.FURTHER
    return Progress.NONE


def gets_further(before: GateResult, after: GateResult, is_test: Callable[[str], bool]) -> bool:
    """Whether some test now fails at a later line, and none at an earlier one."""
    old = _failing_lines(before, is_test)
    new = _failing_lines(after, is_test)
    both = old.keys() & new.keys()
    return any(new[test] > old[test] for test in both) and all(new[test] >= old[test] for test in both)


def ran_to_end(gate: GateResult) -> bool:
    """Whether the tests were loaded, and no limit stopped them."""
    ended = all(run.exit_code is not None for run in gate.runs)
    return ended and gate.total > 0 and not any(failure.collection for failure in gate.failures)


def _failing_lines(gate: GateResult, is_test: Callable[[str], bool]) -> dict[str, int]:
    """For each test, the line of its own code at which it first fails."""
    lines: dict[str, int] = {}
    for failure in gate.failures:
        own = [frame.line for frame in failure.frames if is_test(frame.path)]
        if own:
            lines.setdefault(failure.test, own[0])
    return lines
