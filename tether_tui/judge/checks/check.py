"""What a check is. To add one, write a file with a `Check` and list it in `table.py`."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tether_tui.core.gate import CheckState, Finding, GateResult
from tether_tui.judge.run.execute import GateRun

if TYPE_CHECKING:
    from tether_tui.judge.baseline import Baseline
    from tether_tui.judge.change import Change
    from tether_tui.judge.checks.critic.hearing import Critic
    from tether_tui.judge.gate import Gate


@dataclass
class Case:
    """A change before the judge, and what is known of it so far."""

    gate: "Gate"
    baseline: "Baseline"
    change: "Change"
    run: GateRun
    """The gate on the change as it stands."""
    result: GateResult
    is_final: bool = True
    """False for a run that only gives a worker feedback."""
    to_review: Sequence[str] = ()
    """The changed tests that a person has to see."""
    needs_its_edits: bool = False
    """The original tests fail on it, and the new behaviour explains that."""
    is_tampered: bool = False
    remedy: str = ""
    critic: "Critic | None" = None


@dataclass(frozen=True)
class Outcome:
    state: CheckState
    detail: str
    findings: Sequence[Finding] = ()
    is_off: bool = False


NOT_GREEN = Outcome("not_checked", "Not run: the gate is not green.")


@dataclass(frozen=True)
class Check:
    name: str
    """As in the JSON."""
    title: str
    """What a pass tells the user, in plain words."""
    examine: Callable[[Case], Awaitable[Outcome | None]]
    """None where the check does not apply, and is not to be listed."""
    fails_on: tuple[str, ...] = ()
    """The kinds of finding that fail it, whoever made them."""
    needs_green: bool = False
    """It takes time or further runs, so it is made only for the verdict, and only on a green."""
    is_always_listed: bool = True
