"""Counts and matrices of alleles, from which the metrics are worked out."""

import numpy as np

from ppds_bench.core.arrays import Floats, Floats32, Ints
from ppds_bench.evaluation.subsets import subset
from ppds_bench.kinds.genomes.schema import HAPLOID, Calls, Phasing


def at_most(x: Calls, sites: int) -> Calls:
    """The calls at so many random sites, which are the same for all sets."""
    return x if x.shape[2] <= sites else x[:, :, subset(x.shape[2], sites)]


def counts(x: Calls) -> tuple[Ints, Ints]:
    """At each site, the alternative alleles, and all that were called."""
    return (x == 1).sum((0, 1)), (x >= 0).sum((0, 1))


def frequencies(x: Calls) -> Floats:
    """Of each site's alternative allele, among those that were called. It is 0 without any."""
    alternative, called = counts(x)
    return alternative / np.maximum(called, 1)


def dosages(x: Calls, missing: Floats | float) -> Floats32:
    """Each person's share of alternative alleles at each site, or `missing` if none was called."""
    called = (x >= 0).sum(1, dtype=np.float32)
    shares = (x == 1).sum(1, dtype=np.float32) / np.maximum(called, 1)
    return np.where(called > 0, shares, np.asarray(missing, np.float32))


def sequences(x: Calls, phasing: Phasing) -> tuple[Floats32, Ints]:
    """A row for each haplotype, or if they are not known for each genotype; and whose each is.

    A missing allele counts as its site's frequency.
    """
    if phasing == "unphased":
        return dosages(x, frequencies(x)), np.arange(len(x))
    exists = (x != HAPLOID).any(2)
    rows = x[exists]
    return np.where(rows < 0, frequencies(x).astype(np.float32), rows), exists.nonzero()[0]


def standardised(rows: Floats32) -> Floats32:
    """Columns whose inner products are their correlations. A constant column becomes 0."""
    centred = rows - rows.mean(0)
    lengths = np.linalg.norm(centred, axis=0)
    return centred / np.where(np.ptp(rows, axis=0) > 0, lengths, np.inf)


def principal_axes(rows: Floats32, count: int) -> Floats32:
    """The first `count` of them, as columns. Those that the rows lack are 0."""
    from sklearn.utils.extmath import randomized_svd

    axes = np.zeros((rows.shape[1], count), np.float32)
    found = randomized_svd(rows - rows.mean(0), min(count, *rows.shape), random_state=0)[2]
    axes[:, : len(found)] = found.T
    return axes
