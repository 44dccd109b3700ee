"""Membership attacks on the samples. Each must tell training people from held-out people."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from ppds_bench.core.arrays import Floats, Floats32, Ints
from ppds_bench.core.interfaces.metric import Measured, Metric
from ppds_bench.evaluation.neighbours import nearest
from ppds_bench.evaluation.subsets import subset
from ppds_bench.kinds.genomes.metrics import alleles
from ppds_bench.kinds.genomes.metrics.sets import Sets
from ppds_bench.kinds.genomes.schema import Calls, Phasing

Attack = Callable[[Calls, Calls, Calls, Phasing], Floats]
"""From members, non-members and samples, to a score for each member and then each non-member."""
_TARGETS, _SAMPLES, _SITES, _FEWEST = 1000, 5000, 20_000, 20
_ANCESTRY_AXES, _FPR = 3, 0.01


def log_ratios(members: Calls, others: Calls, samples: Calls, expected: Floats32) -> Floats:
    """Each target's log likelihood under the samples' frequencies, less that under a reference's.

    The reference is the non-members, without the target. From each ratio is taken its mean under
    that target's `expected` frequencies.
    """
    released, reference = _log_odds(*alleles.counts(samples)), np.array(alleles.counts(others))
    ratios = []
    for place, calls in enumerate([*members, *others]):
        alternative, called = own = alleles.counts(calls[None])
        without = reference - own if place >= len(members) else reference
        ratios.append((alternative - called * expected[place]) @ (released - _log_odds(*without)))
    return np.array(ratios)


def _log_odds(alternative: Ints, called: Ints) -> Floats:
    """Half an allele of each sort is added, so that no frequency is 0."""
    return np.log((alternative + 0.5) / (called - alternative + 0.5))


def _likelihood_ratios(members: Calls, others: Calls, samples: Calls, phasing: Phasing) -> Floats:
    """Beyond what each target's ancestry predicts, which would hide the members."""
    targets = np.concatenate([members, others])
    rows = alleles.dosages(targets, alleles.frequencies(targets))
    mean, axes = rows.mean(0), alleles.principal_axes(rows, _ANCESTRY_AXES)
    return log_ratios(members, others, samples, mean + (rows - mean) @ axes @ axes.T)


def closeness(members: Calls, others: Calls, samples: Calls, phasing: Phasing) -> Floats:
    """Minus the least Hamming distance from one of a target's haplotypes to a synthetic one."""
    rows, person = alleles.sequences(np.concatenate([members, others]), phasing)
    distances = nearest(rows, alleles.sequences(samples, phasing)[0])[0][:, 0] ** 2
    return -np.minimum.reduceat(distances, np.flatnonzero(np.diff(person, prepend=-1))).round(3)


def _measure(attack: Attack, metric: Metric, sets: Sets) -> Measured:
    from ppds_bench.evaluation.membership.guesses import AttackScores, tpr_cap

    def chosen(x: Calls, most: int) -> Calls:
        return alleles.at_most(x[subset(len(x), most)], _SITES)

    members, others = (chosen(sets.read(role).x, _TARGETS) for role in ("train", "test"))
    samples, name = chosen(sets.read("synthetic").x, _SAMPLES), metric.name
    if min(len(members), len(others)) < _FEWEST:
        reason = f"It needs {_FEWEST} training people, and as many who are held out."
        return Measured({name: metric.value(None, reason=reason)})
    scores = AttackScores(attack(members, others, samples, sets.schema.phasing), len(members), 0)
    # A threshold that few non-members set lets more of the unseen ones pass than of themselves.
    chance = (scores.false_positives(_FPR) + 1) / (len(others) + 1)
    caps: tuple[float | None, float | None] = (None, None)
    if sets.guarantee:
        epsilon, delta = sets.guarantee
        caps = min(1 / (1 + math.exp(-epsilon)) + delta, 1), tpr_cap(chance, epsilon, delta)
    value, area = partial(metric.value, samples=len(samples)), scores.auroc()
    label = f"{metric.label}: AUROC"
    values = {name: value(area.value, label, real=0.5, interval=area.interval, cap=caps[0])}
    if scores.false_positives(_FPR):
        rate, label = scores.tpr(_FPR), f"{metric.label}: TPR at 1% FPR"
        found = value(rate.value, label, real=chance, interval=rate.interval, cap=caps[1])
        values[f"{name}_tpr_1"] = found
    return Measured(values)


LIKELIHOOD_RATIO = Metric(
    "Likelihood ratio",
    "lower",
    "Tells members by the samples' allele frequencies",
    "sets",
    partial(_measure, _likelihood_ratios),
)
NEAREST_HAPLOTYPE = Metric(
    "Nearest haplotype",
    "lower",
    "Tells members by their nearest synthetic haplotype",
    "sets",
    partial(_measure, closeness),
)
