"""What a written test and a repair are worth, as rewards that others can train on."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any, Literal, get_args

import msgspec

from tether_tui.core.record import Record
from tether_tui.core.state import State

Grade = Literal["no_patch", "fails_check", "check_only", "after_revision", "first_attempt"]
GRADES: tuple[Grade, ...] = get_args(Grade)
"""In rising order."""

INVALID_BUNDLE = -0.2
_GOOD_ACCURACY = 0.8


class BundleScore(Record, frozen=True):
    score: float | None
    """None when it is unscored."""
    why: str
    accuracy: float | None = None


class Scores(Record, frozen=True):
    repair: Grade | None = None
    bundle: BundleScore | None = None

    def as_json(self) -> dict[str, Any]:
        return {
            "repair": {"grade": self.repair, "rank": GRADES.index(self.repair)} if self.repair else None,
            "test_bundle": msgspec.structs.asdict(self.bundle) if self.bundle else None,
        }


def score_bundle(
    *, passes_bug: bool, passes_reference: bool, passes_correct: Sequence[bool], passes_wrong: Sequence[bool]
) -> BundleScore:
    """The score of a valid bundle, from whether its tests pass on each version of the code."""
    if passes_bug:
        return BundleScore(0.0, "It passes on the bug.")
    if not passes_reference:
        return BundleScore(0.0, "It fails on the reference fix.")
    if not (passes_correct and passes_wrong):
        return BundleScore(None, "Unscored: the task needs both correct and wrong candidate patches.")
    rejected = [not passes for passes in passes_wrong]
    # Rounded, so that 4/5 reached by adding fractions is not taken for less.
    accuracy = round((fmean(passes_correct) + fmean(rejected)) / 2, 9)
    why = (
        f"It accepts {sum(passes_correct)} of {len(passes_correct)} correct patches "
        f"and rejects {sum(rejected)} of {len(rejected)} wrong ones."
    )
    return BundleScore(1.0 if accuracy == 1 else 0.5 if accuracy >= _GOOD_ACCURACY else 0.2, why, accuracy)


def grade_repair(state: State, *, solved: bool) -> Grade:
    """With no frozen check, the gate stands in for it."""
    if solved:
        return "after_revision" if state.phase and state.phase.round else "first_attempt"
    if not state.patch:
        return "no_patch"
    passed = (
        state.frozen_test_result is not None and state.frozen_test_result.green
        if state.frozen_test
        else state.green
    )
    return "check_only" if passed else "fails_check"
