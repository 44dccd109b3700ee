"""Metrics of single sites and single people: frequencies, fixation indices and heterozygosity."""

import itertools
from dataclasses import replace

import numpy as np

from ppds_bench.core import Records
from ppds_bench.core.arrays import Floats
from ppds_bench.core.interfaces.metric import Measured, Metric
from ppds_bench.evaluation.comparison import Role
from ppds_bench.evaluation.subsets import Undefined
from ppds_bench.kinds.genomes.metrics import alleles
from ppds_bench.kinds.genomes.metrics.sets import Sets
from ppds_bench.kinds.genomes.schema import Calls


def _frequencies(metric: Metric, sets: Sets) -> Measured:
    """The error is the same for a site's major allele as for its alternative one."""

    def error(role: Role) -> float:
        real, other = sets.people("train").x, sets.people(role).x
        return float(np.abs(alleles.frequencies(real) - alleles.frequencies(other)).mean())

    return Measured({metric.name: sets.compared(metric, error)})


def hudson_index(first: Calls, second: Calls) -> float:
    """Hudson's F_ST as a ratio of sums over the sites (Bhatia et al. 2013)."""
    alternative, called = np.stack([alleles.counts(first), alleles.counts(second)], axis=1)
    usable = (called > 1).all(0)
    shares, called = alternative[:, usable] / called[:, usable], called[:, usable]
    between = (shares * (1 - shares[::-1])).sum()
    within = (shares * (1 - shares) * called / (called - 1)).sum()
    if not between:
        raise Undefined("It needs a site that varies, and two called alleles in each set.")
    return float(1 - within / between)


def _fixation_index(metric: Metric, sets: Sets) -> Measured:
    """It allows for the noise of sampling, so it is below 0 for sets that agree more than that."""

    def index(role: Role) -> float:
        return hudson_index(sets.people("train").x, sets.people(role).x)

    return Measured({metric.name: sets.compared(metric, index)})


def _population_fixation(metric: Metric, sets: Sets) -> Measured:
    names, parts = sets.schema.classes, {}
    if len(names) < 2:
        return Measured()

    def indices(people: Records) -> dict[str, float]:
        sides = {name: people.x[people.y == label] for label, name in enumerate(names)}
        pairs = itertools.combinations(names, 2)
        return {f"{a} {b}": hudson_index(sides[a], sides[b]) for a, b in pairs}

    def error(role: Role) -> float:
        parts["train"], parts[role] = indices(sets.people("train")), indices(sets.people(role))
        return float(np.mean([abs(parts[role][k] - real) for k, real in parts["train"].items()]))

    return Measured({metric.name: replace(sets.compared(metric, error), parts=parts)})


def heterozygosities(x: Calls) -> Floats:
    """For each person with calls of two alleles, the share of those in which the two differ."""
    is_whole = (x >= 0).all(1)
    whole, differing = is_whole.sum(1), (is_whole & (x[:, 0] != x[:, 1])).sum(1)
    if not whole.any():
        raise Undefined("It needs people with two alleles at a site.")
    return differing[whole > 0] / whole[whole > 0]


def _heterozygosity(metric: Metric, sets: Sets) -> Measured:
    from scipy.stats import ks_2samp

    def distance(role: Role) -> float:
        real, other = sets.people("train").x, sets.people(role).x
        return float(ks_2samp(*map(heterozygosities, (real, other)), method="asymp").statistic)

    return Measured({metric.name: sets.compared(metric, distance)})


FREQUENCIES = Metric(
    "Frequency error", "lower", "Mean error of the major alleles' frequencies", "sets", _frequencies
)
FIXATION_INDEX = Metric(
    "Fixation index", "lower", "Hudson's F_ST of real and synthetic people", "sets", _fixation_index
)
POPULATION_FIXATION = Metric(
    "Populations' F_ST error",
    "lower",
    "Mean error of Hudson's F_ST between declared populations",
    "sets",
    _population_fixation,
)
HETEROZYGOSITY = Metric(
    "Heterozygosity KS",
    "lower",
    "Kolmogorov–Smirnov distance of people's heterozygosity",
    "sets",
    _heterozygosity,
)
