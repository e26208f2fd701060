"""What the judge found."""

from dataclasses import dataclass, field

from tether_tui.core.critic import CriticState
from tether_tui.core.gate import GateResult
from tether_tui.core.outcome import Verdict


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    result: GateResult
    """Each test as fixed, still red, broken, new or not run; each check's state; and the findings."""
    changed: tuple[str, ...]
    baseline: GateResult
    critic: CriticState = field(default_factory=CriticState)
    """Outside a session, which has it in its own state."""

    @property
    def is_sound(self) -> bool:
        """Nothing speaks against the change, though a person may have to look at it."""
        return self.verdict.reason in ("verified", "tests_changed", "unverified")
