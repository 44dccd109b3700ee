"""Attacks that learn from shadow runs to tell two neighbouring datasets apart.

Statistics are shaped [world, run, statistic], and world 1 holds the target. The first runs fit the
attacks, the next choose one and its threshold, and only the rest are counted.
"""

from dataclasses import dataclass

import numpy as np

from ppds_bench.audit import bounds
from ppds_bench.audit.bounds import Floats

_QUANTILES = np.linspace(0.025, 0.975, 39)


@dataclass(frozen=True)
class BestAttack:
    statistic: int
    calibrated: bool
    """Whether the statistic went through LiRA, or was used as it is."""
    pooled: bool
    """Whether its errors in the two worlds are to be counted together."""
    false_positives: int
    false_negatives: int


def shadow_run_count(runs: int) -> int:
    """The number of runs in each world that fit the attacks. As many again choose among them."""
    return max(runs // 24, min(runs // 4, 100), 10)


def distinguish(
    statistics: Floats, held: int, beta: float, gaussian: bool, even: bool = False
) -> BestAttack:
    """Choose the best attack on held-out runs, and count its errors on the rest.

    The attack is the first statistic's sign, unless LiRA on some statistic clearly beats it.

    Few runs would often choose a useless attack by luck. So a rival's lower bound on those runs
    must exceed what the first statistic promises on all the counted ones. `even` says that the sign
    should err as often in both worlds.
    """
    shadows, choosing, counted = np.split(np.nan_to_num(statistics), [held, 2 * held], axis=1)
    means = shadows.mean(1)
    # A statistic without noise still needs a width.
    deviations = shadows.std(1) + 1e-6 * np.abs(means[1] - means[0]) + 1e-12

    def calibrated(values: Floats) -> Floats:
        return bounds.lira(values, (means[1], deviations[1]), (means[0], deviations[0]))

    def strength(errors: Floats, runs: int, pooled: bool = False) -> Floats:
        without, within = errors * runs / held
        a, b = bounds.error_limits(without, within, runs, beta, pooled)
        return bounds.rates_mu(a, b) if gaussian else bounds.rates_epsilon(a, b, 0.0)

    scores = calibrated(choosing)
    thresholds = np.quantile(scores, _QUANTILES, axis=(0, 1))
    rivals = strength(_errors(scores[:, :, None] > thresholds), held)
    if rivals.max() <= strength(_errors(choosing[..., 0] > 0), counted.shape[1], even):
        return BestAttack(0, False, even, *_errors(counted[..., 0] > 0).tolist())
    level, column = np.unravel_index(rivals.argmax(), rivals.shape)
    guesses = calibrated(counted)[..., column] > thresholds[level, column]
    return BestAttack(int(column), True, False, *_errors(guesses).tolist())


def _errors(guesses: np.ndarray) -> np.ndarray:
    return np.stack([guesses[0].sum(0), (~guesses[1]).sum(0)])


def with_forest(features: Floats, held: int) -> Floats:
    """The features, led by the vote of a random forest that was fitted to the shadow runs."""
    from sklearn.ensemble import RandomForestClassifier

    rows = np.nan_to_num(features)
    forest = RandomForestClassifier(random_state=0)
    forest.fit(np.concatenate(rows[:, :held]), np.repeat([0, 1], held))
    votes = forest.predict_proba(np.concatenate(rows))[:, 1].reshape(2, -1, 1)
    return np.concatenate([votes - 0.5, rows], axis=2)
