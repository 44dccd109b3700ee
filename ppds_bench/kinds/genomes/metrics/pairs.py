"""Metrics of pairs of sites: their correlations, and r² by distance."""

import functools
from dataclasses import replace

import numpy as np

from ppds_bench.core.arrays import Floats, Floats32
from ppds_bench.core.interfaces.metric import Measured, Metric
from ppds_bench.evaluation.comparison import Role
from ppds_bench.evaluation.subsets import Undefined
from ppds_bench.kinds.genomes import sites
from ppds_bench.kinds.genomes.metrics import alleles
from ppds_bench.kinds.genomes.metrics.sets import Sets
from ppds_bench.kinds.genomes.schema import Calls

_PAIRED_SITES = 2000
_RUN, _FURTHEST = 5000, 16
"""r² is measured in the first so many sites, from each to the next so many."""


def _columns(x: Calls, sets: Sets) -> Floats32:
    return alleles.standardised(alleles.sequences(x, sets.schema.phasing)[0])


def _site_correlations(metric: Metric, sets: Sets) -> Measured:
    """Of the sites that vary among the training people."""

    @functools.cache
    def columns(role: Role) -> Floats32:
        return _columns(alleles.at_most(sets.people(role).x, _PAIRED_SITES), sets)

    def correlations(role: Role) -> Floats32:
        varying = columns(role)[:, columns("train").any(0)]
        if varying.shape[1] < 3:
            raise Undefined("It needs three sites that vary.")
        return (varying.T @ varying)[np.triu_indices(varying.shape[1], 1)]

    def agreement(role: Role) -> float:
        both = np.array([correlations("train"), correlations(role)], float)
        return float(np.corrcoef(both)[0, 1]) if both.std(1).all() else 0.0

    return Measured({metric.name: sets.compared(metric, agreement)})


def _r2_by_distance(metric: Metric, sets: Sets) -> Measured:
    """Pairs are binned by their distance in bases, with an edge at each power of two."""
    steps, parts = range(1, _FURTHEST + 1), dict[str, Floats]()
    distances = np.concatenate([sites.distances(sets.schema.sites[:_RUN], step) for step in steps])
    is_near = np.isfinite(distances)
    powers, bins = np.unique(np.log2(distances[is_near].clip(1)).astype(int), return_inverse=True)

    @functools.cache
    def means(role: Role) -> Floats:
        if not is_near.any():
            raise Undefined("It needs two sites on one chromosome.")
        own = _columns(sets.people(role).x[:, :, :_RUN], sets)
        r = np.concatenate([np.einsum("ij,ij->j", own[:, :-k], own[:, k:]) for k in steps])
        parts[role] = np.bincount(bins, r[is_near] ** 2) / np.bincount(bins)
        return parts[role]

    value = sets.compared(metric, lambda role: float(np.abs(means(role) - means("train")).mean()))
    return Measured({metric.name: replace(value, parts={"from_bases": 2**powers, **parts})})


SITE_CORRELATIONS = Metric(
    "Correlation agreement",
    "higher",
    "Correlation of the real and the synthetic correlations between sites",
    "sets",
    _site_correlations,
)
R2_BY_DISTANCE = Metric(
    "r² error", "lower", "Mean error of r² between sites, by distance", "sets", _r2_by_distance
)
