"""How well an attack's scores tell members from non-members."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import stats
from sklearn import metrics

from ppds_bench.core.arrays import Floats, Ints

_Z = float(stats.norm.ppf(0.975))
_LARGEST_SET, _LEAST_TRIALS = 100, 10
_CURVE_POINTS = 17


@dataclass(frozen=True)
class Estimate:
    value: float
    interval: tuple[float, float] | None = None
    """95% confidence."""


def proportion(hits: int, trials: int) -> Estimate:
    """The share of hits, with its Clopper-Pearson interval."""
    low, high = stats.binomtest(int(hits), trials).proportion_ci(method="exact")
    return Estimate(hits / trials, (low, high))


def tpr_cap(fpr: float, epsilon: float, delta: float) -> float:
    """The highest true positive rate that (ε, δ)-DP allows."""
    return min(math.exp(min(epsilon + math.log(fpr), 0)) + delta, 1)


@dataclass(frozen=True, eq=False)
class AttackScores:
    scores: Floats
    """Those of `members` members, then those of at least as many non-members."""
    members: int
    seed: int

    @property
    def non_members(self) -> int:
        return len(self.scores) - self.members

    @cached_property
    def _truth(self) -> Ints:
        return (np.arange(len(self.scores)) < self.members).astype(np.int64)

    @cached_property
    def _ranks(self) -> Ints:
        """The scores' ranks, with ties broken at random, as an attacker who must answer would."""
        lots = np.random.default_rng([self.seed, 2]).random(len(self.scores))
        return np.lexsort((lots, self.scores)).argsort()

    def false_positives(self, fpr: float) -> int:
        """The most false positives that the rate allows: 0 if the non-members are too few."""
        return math.floor(round(fpr * self.non_members, 9))

    def tpr(self, fpr: float) -> Estimate:
        """The true positive rate, at a threshold that the non-members alone set for `fpr`."""
        members, others = np.split(self._ranks, [self.members])
        threshold = np.sort(others)[-1 - self.false_positives(fpr)]
        return proportion((members > threshold).sum(), self.members)

    def roc(self) -> tuple[Floats, Floats]:
        """False and true positive rates."""
        fpr, tpr, _ = metrics.roc_curve(self._truth, self._ranks)
        return fpr, tpr

    def curve(self) -> dict[str, list[float]]:
        """A few points of the ROC curve for a record, evenly spread on a logarithmic axis."""
        members, others = np.split(self._ranks, [self.members])
        allowed = np.unique(np.geomspace(1, len(others), _CURVE_POINTS).round().astype(int))
        thresholds = np.append(np.sort(others)[::-1], -1)[allowed]
        found = (members > thresholds[:, None]).mean(axis=1)
        return {"fpr": (allowed / len(others)).round(6).tolist(), "tpr": found.round(6).tolist()}

    def auroc(self) -> Estimate:
        """The AUROC, with Wilson's interval at the sample size that has DeLong's variance."""
        area = metrics.roc_auc_score(self._truth, self.scores)
        pooled = np.split(stats.rankdata(self.scores), [self.members])
        variance = sum(
            np.var((ranks - stats.rankdata(ranks)) / (len(self.scores) - len(ranks)), ddof=1)
            / len(ranks)
            for ranks in pooled
        )
        # No AUROC varies more than a proportion of the smaller side does.
        size = area * (1 - area) / variance if variance > 1e-20 else self.members
        centre = (size * area + _Z**2 / 2) / (size + _Z**2)
        reach = _Z * math.sqrt(size * area * (1 - area) + _Z**2 / 4) / (size + _Z**2)
        return Estimate(
            area, (max(min(centre - reach, area), 0), min(max(centre + reach, area), 1))
        )

    def auprc(self) -> Estimate:
        """The average precision, with both sides weighted alike so that chance is a half."""
        weights = np.where(self._truth, 1 / self.members, 1 / self.non_members)
        area = metrics.average_precision_score(self._truth, self.scores, sample_weight=weights)
        return Estimate(min(area, 1))

    def accuracy(self) -> Estimate:
        """The accuracy when, of k members and k non-members, the top k are called members."""
        return Estimate(_in_top_half(self._ranks[: 2 * self.members]) / self.members)

    def advantage(self) -> Estimate:
        """TPR − FPR of the guesses that `accuracy` scores."""
        return Estimate(2 * self.accuracy().value - 1)

    @property
    def set_size(self) -> int:
        return min(max(self.members // _LEAST_TRIALS, 1), _LARGEST_SET)

    def set_accuracy(self) -> Estimate:
        """The accuracy of telling a set of members from a set of non-members.

        The one with more of the top scores is called members, and a coin settles ties.

        No record is in two trials.
        """
        size, coins = self.set_size, np.random.default_rng([self.seed, 3])
        trials = self.members // size
        sides = (side[: trials * size] for side in np.split(self._ranks, [self.members]))
        pairs = np.hstack([side.reshape(trials, size) for side in sides])
        leads = np.array([2 * _in_top_half(pair) - size for pair in pairs])
        return proportion((leads > 0).sum() + coins.binomial((leads == 0).sum(), 0.5), trials)


def _in_top_half(ranks: Ints) -> int:
    """How many of the first half's ranks are in the upper half."""
    return int((ranks[: len(ranks) // 2] > np.median(ranks)).sum())
