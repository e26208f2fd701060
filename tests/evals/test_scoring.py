import pytest

from tests.support.sessions import GREEN, RED
from tether_tui.core import events as ev
from tether_tui.core.files import FileDiff
from tether_tui.core.gate import Contract
from tether_tui.core.state import State
from tether_tui.evals.scoring import Scores, grade_repair, score_bundle

PATCH = {"a.py": FileDiff("a.py", "modified")}
CHECK = ev.CheckFrozen(Contract(("test_a.py::test_a",)), "", ())


def score(correct, wrong, *, bug=False, reference=True):
    return score_bundle(
        passes_bug=bug, passes_reference=reference, passes_correct=correct, passes_wrong=wrong
    )


@pytest.mark.parametrize(
    ("correct", "wrong", "points", "accuracy"),
    [
        ([True, True], [False, False, False], 1.0, 1.0),
        ([True], [False, False, True], 0.5, 5 / 6),
        ([True], [False, False, False, True, True], 0.5, 0.8),
        ([True] * 9 + [False], [False] * 7 + [True] * 3, 0.5, 0.8),
        ([True, False], [False] * 20, 0.2, 0.75),
        ([True], [True], 0.2, 0.5),
    ],
)
def test_a_bundle_scores_by_its_balanced_accuracy(correct, wrong, points, accuracy):
    result = score(correct, wrong)
    assert (result.score, result.accuracy) == (points, pytest.approx(accuracy))


def test_a_bundle_scores_nothing_unless_it_tells_the_bug_from_the_reference():
    assert score([True], [False], bug=True).score == 0
    assert score([False], [], reference=False).score == 0


def test_a_bundle_is_unscored_without_candidates_of_both_kinds():
    result = score([True], [])
    assert result.score is None
    assert result.why.startswith("Unscored")


@pytest.mark.parametrize(
    ("rank", "state", "solved"),
    [
        (0, State(frozen_test=CHECK, gate=GREEN), False),
        (1, State(patch=PATCH, frozen_test=CHECK, frozen_test_result=RED, gate=GREEN), False),
        (1, State(patch=PATCH, frozen_test=CHECK, gate=GREEN), False),
        (1, State(patch=PATCH, gate=RED), False),
        (2, State(patch=PATCH, frozen_test=CHECK, frozen_test_result=GREEN, gate=RED), False),
        (2, State(patch=PATCH, gate=GREEN), False),
        (3, State(patch=PATCH, frozen_test=CHECK, phase=ev.PhaseStarted("repair", 2)), True),
        (4, State(patch=PATCH, frozen_test=CHECK, phase=ev.PhaseStarted("repair")), True),
        (4, State(patch=PATCH), True),
    ],
)
def test_repairs_are_ranked_in_rising_order(rank, state, solved):
    assert Scores(grade_repair(state, solved=solved)).as_json()["repair"]["rank"] == rank
