"""Pass rates, their intervals, and whether two models differ. The task is the unit, not the trial."""

import math
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from statistics import NormalDist, fmean, pvariance
from typing import NamedTuple

SIGNIFICANCE = 0.05
_Z = NormalDist().inv_cdf(1 - SIGNIFICANCE / 2)


class Tally(NamedTuple):
    """One model's trials of one task."""

    solved: int
    trials: int

    @property
    def rate(self) -> Fraction:
        return Fraction(self.solved, self.trials)


def pass_at_k(tallies: Sequence[Tally], k: int) -> float | None:
    """The chance that one of `k` trials solves a task, by the unbiased estimator of Chen et al. (2021).

    None until every task has `k` trials: leaving some tasks out would give the figure of another suite.
    """
    if not tallies or any(tally.trials < k for tally in tallies):
        return None
    return fmean(1 - math.comb(trials - solved, k) / math.comb(trials, k) for solved, trials in tallies)


def wilson(rate: float, size: float) -> tuple[float, float]:
    """The 95% score interval of a proportion, which stays sound for small samples and at 0 and 1."""
    pull = _Z**2 / size
    centre = (rate + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    return (centre - reach if rate > 0 else 0.0, centre + reach if rate < 1 else 1.0)


def pass_interval(tallies: Sequence[Tally]) -> tuple[float, float] | None:
    """The 95% interval of pass@1.

    Trials of one task resemble each other, so counting them as independent would make it too narrow.
    The sample size is the one at which independent trials would vary as much as these tasks do.
    """
    if not tallies:
        return None
    rates = [tally.rate for tally in tallies]
    rate, spread = sum(rates, Fraction(0)) / len(rates), pvariance(rates)
    runs = sum(tally.trials for tally in tallies)
    if rate in (0, 1):
        return wilson(float(rate), len(tallies))
    size = float(len(tallies) * rate * (1 - rate) / spread) if spread else math.inf
    return wilson(float(rate), min(size, runs))


def paired_p_value(differences: Sequence[Fraction]) -> float:
    """How often two equal models would be at least this far apart, given their difference on each task.

    An exact, two-sided permutation test. With one trial of each task it is McNemar's exact test.
    """
    scale = math.lcm(*(difference.denominator for difference in differences))
    gaps = [int(difference * scale) for difference in differences if difference]
    ways = Counter({0: 1})
    for gap in gaps:
        ahead = Counter({total + gap: count for total, count in ways.items()})
        ways = ahead + Counter({total - gap: count for total, count in ways.items()})
    observed = abs(sum(gaps))
    return sum(count for total, count in ways.items() if abs(total) >= observed) / (1 << len(gaps))


def holm(p_values: Sequence[float]) -> list[float]:
    """The p-values adjusted for their number: among many pairs of models, some differ by luck."""
    adjusted = [0.0] * len(p_values)
    highest = 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, min(1.0, (len(p_values) - rank) * p_values[index]))
        adjusted[index] = highest
    return adjusted
