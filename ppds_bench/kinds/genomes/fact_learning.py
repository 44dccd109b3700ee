"""Learns the sites and the phasing that were not declared.

docs/methods/dp_genomes.md has the argument.
"""

import math
from collections.abc import Iterator
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from ppds_bench.core.arrays import Floats
from ppds_bench.data.user_data import Rows, hashed
from ppds_bench.kinds.genomes import sites
from ppds_bench.kinds.genomes.schema import Phasing
from ppds_bench.kinds.genomes.units import GenomeUnits
from ppds_bench.privacy.fact_queries import RARE, Queries

SITES_SHARE, PHASING_SHARE = 0.3, 0.02
_PASSING = 4.5
"""The deviations of noise that a vote must pass."""
_COMMON, _THRESHOLD = 0.25, 7
"""A site that this share of the units carry should reach about so many deviations of noise."""


def common_sites(part: GenomeUnits, rows: Rows) -> tuple[str, ...]:
    """Without noise: the sites that several units carry."""
    carriers = np.zeros(len(part.cohort.variants))
    for carried in _carried(part, rows):
        carriers += carried
    return _kept([part.cohort.variants[place] for place in np.flatnonzero(carriers >= RARE)])


def learnt_sites(part: GenomeUnits, rows: Rows, size: float, queries: Queries) -> tuple[str, ...]:
    """The sites whose noised weight of carriers passes a threshold, among about `size` units."""
    threshold = 1 + _THRESHOLD * queries.deviation(SITES_SHARE)
    most = int(np.clip((_COMMON * size / threshold) ** 2, 1, sites.MOST_SITES))
    weights = carrier_weights(part, rows, most)
    exact = {part.cohort.variants[place]: weights[place] for place in np.flatnonzero(weights)}
    return _kept(list(queries.names(exact, SITES_SHARE, size, most)))


def carrier_weights(part: GenomeUnits, rows: Rows, most: int) -> Floats:
    """Each variant's weight. A unit adds a vector of length 1, over at most `most` that it carries.

    It takes those whose names have the lowest hashes. That depends on no other unit, and yet all
    of them favour the same variants, so that some pass even in a long file.
    """
    order = hashed(part.cohort.variants)[:, 0].argsort()
    weights = np.zeros(len(order))
    for carried in _carried(part, rows):
        chosen = order[carried[order]][:most]
        weights[chosen] += 1 / math.sqrt(max(len(chosen), 1))
    return weights


def voted_phasing(part: GenomeUnits, rows: Rows, queries: Queries) -> Phasing:
    """One person of each unit votes for what most of their calls show. Unphased claims least."""
    shown = part.cohort.phasings[part.one_per_unit(rows)]
    votes = np.bincount(shown[shown.any(1)].argmax(1), minlength=3).astype(float)
    noised = queries.cells(votes, PHASING_SHARE)
    passes = noised.max() > _PASSING * queries.deviation(PHASING_SHARE)
    phasing: Phasing = get_args(Phasing)[noised.argmax()] if passes else "unphased"
    return phasing


def _carried(part: GenomeUnits, rows: Rows) -> Iterator[NDArray[np.bool_]]:
    """For each unit, the variants that any of its people carry."""
    for members in np.split(rows, np.flatnonzero(np.diff(part.units(rows))) + 1):
        yield (part.cohort.calls[members] == 1).any((0, 1))


def _kept(names: list[str]) -> tuple[str, ...]:
    order = hashed(names)[:, 0].argsort()[: sites.MOST_SITES]
    return sites.in_order(names[place] for place in order)
