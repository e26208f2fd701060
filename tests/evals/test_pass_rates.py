import itertools
import random
from fractions import Fraction

import pytest

from tether_tui.evals.pass_rates import Tally, holm, paired_p_value, pass_at_k, pass_interval, wilson


def single_trials(solved, total):
    return [Tally(1, 1)] * solved + [Tally(0, 1)] * (total - solved)


@pytest.mark.parametrize(
    ("solved", "total", "low", "high"),
    [
        # The worked examples of Newcombe (1998), "Two-sided confidence intervals for the single proportion".
        (81, 263, 0.2553, 0.3662),
        (15, 148, 0.0624, 0.1605),
        (0, 20, 0.0, 0.1611),
        (1, 29, 0.0061, 0.1718),
        (29, 29, 0.8830, 1.0),
    ],
)
def test_one_trial_of_each_task_gives_the_published_wilson_interval(solved, total, low, high):
    assert pass_interval(single_trials(solved, total)) == pytest.approx((low, high), abs=5e-5)


def test_trials_that_only_repeat_themselves_do_not_narrow_the_interval():
    repeated = [Tally(5, 5)] * 12 + [Tally(0, 5)] * 8
    assert pass_interval(repeated) == pytest.approx(wilson(0.6, 20))


def test_trials_count_in_full_when_the_tasks_are_alike():
    assert pass_interval([Tally(2, 4)] * 10) == pytest.approx(wilson(0.5, 40))


def test_the_interval_covers_the_true_rate_when_tasks_differ_in_difficulty():
    rng = random.Random(1)
    covered = 0
    for _ in range(400):
        chances = [rng.betavariate(0.4, 0.6) for _ in range(20)]
        low, high = pass_interval([Tally(sum(rng.random() < p for _ in range(5)), 5) for p in chances])
        covered += low <= 0.4 <= high
    assert 0.92 <= covered / 400 <= 0.98


def test_nothing_judged_has_no_rate():
    assert pass_interval([]) is None
    assert pass_at_k([], 1) is None


@pytest.mark.parametrize("k", [1, 2, 3, 6])
def test_pass_at_k_is_the_share_of_draws_that_hold_a_success(k):
    draws = list(itertools.combinations([True, True, False, False, False, False], k))
    assert pass_at_k([Tally(2, 6)], k) == pytest.approx(sum(map(any, draws)) / len(draws))


def test_each_task_weighs_the_same_and_must_have_k_trials():
    tallies = [Tally(1, 4), Tally(1, 1)]
    assert pass_at_k(tallies, 1) == pytest.approx(0.625)
    assert pass_at_k(tallies, 2) is None


@pytest.mark.parametrize(
    ("wins", "losses", "p_value"),
    [(0, 0, 1), (5, 0, 2 / 32), (6, 0, 2 / 64), (1, 7, 18 / 256), (8, 2, 112 / 1024), (4, 4, 1)],
)
def test_one_trial_of_each_task_gives_the_exact_mcnemar_test(wins, losses, p_value):
    differences = [Fraction(1)] * wins + [Fraction(-1)] * losses + [Fraction(0)] * 9
    assert paired_p_value(differences) == pytest.approx(p_value)


def test_the_paired_test_gives_fishers_figure_for_darwins_plants():
    heights = [49, -67, 8, 16, 6, 23, 28, 41, 14, 29, 56, 24, 75, 60, -48]
    assert paired_p_value([Fraction(height, 8) for height in heights]) == pytest.approx(1726 / 32768)


def test_holm_raises_each_p_value_by_its_rank():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.9, 0.8]) == [1.0, 1.0]
