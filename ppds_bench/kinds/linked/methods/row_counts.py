"""How many rows each parent has: counted with noise, and kept exactly in the samples."""

import math

import numpy as np

from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.kinds.linked import views
from ppds_bench.kinds.linked.methods.denoising import denoised
from ppds_bench.kinds.linked.schema import linked
from ppds_bench.kinds.linked.summaries import TOTALS, TOTALS_WIDTHS
from ppds_bench.kinds.tables.methods import bins
from ppds_bench.privacy.counting_handle import CountingHandle

_MOST_PARENTS = 0.9
_NEW_SERIES, _LAST_ROW = 0.3, 0.01
"""How much less a correction likes to start a series than to lengthen one, and to end one."""


def measure(data: CountingHandle, release: str, view: views.Totals, share: float) -> Floats:
    """The share of the parents in each cell of `TOTALS`."""
    marginals = data.view(view).marginals(release)
    noised = marginals.measure((0,), share)
    deviation = max(marginals.deviation(share), bins.LEAST_DEVIATION / 10)
    counts = np.empty(len(noised))
    for own in (slice(0, None, 2), slice(1, None, 2)):
        counts[own] = denoised(noised[own], deviation)
    if linked(data.schema).tree.header:  # In one long file, a person without rows is not there.
        counts[0] = 0
    counts[1] += not counts.any()
    return counts / counts.sum()


def usual_count(totals: Floats, share: float = _MOST_PARENTS) -> int:
    """The number of rows that this share of the parents with any stay within."""
    reached = totals[1:].cumsum()
    return int(TOTALS[1 + np.searchsorted(reached, share * reached[-1])])


def clipping_norm(rows: int) -> int:
    """For people with up to so many rows, which mostly fall into different cells."""
    return min(rows, math.ceil(1.5 * math.sqrt(rows)))


def by_rank(keys: Floats, shares: Floats, random: np.random.Generator) -> tuple[Ints, Floats]:
    """Cells that rise with the keys and have these shares, and where each entry lies in its own."""
    quantiles = np.empty(len(keys))
    order = np.lexsort((random.random(len(keys)), keys))
    quantiles[order] = (np.arange(len(keys)) + random.random()) / max(len(keys), 1)
    reached = shares.cumsum() / shares.sum()
    cells = np.searchsorted(reached[:-1], quantiles, "right")
    within = 1 - (reached[cells] - quantiles) * shares.sum() / shares[cells].clip(1e-300)
    return cells, within.clip(0, 1 - 1e-9)


def drawn_totals(keys: Floats, totals: Floats, random: np.random.Generator) -> Ints:
    """Numbers of rows that have the measured shares, and rise with the keys."""
    cells, within = by_rank(keys, totals, random)
    return TOTALS[cells] + 2 * (within * TOTALS_WIDTHS[cells]).astype(np.int64)


def with_totals(
    counts: Ints, totals: Floats, flagged: list[int], random: np.random.Generator
) -> Ints:
    """Each parent's rows by series, corrected until their sums have the measured shares.

    Whether a parent has a `flagged` series never changes.
    """
    counts, sums = counts.copy(), counts.sum(1)
    lacking = drawn_totals(sums.astype(float), totals, random) - sums
    holders = np.count_nonzero(counts, 0)
    repeats = (np.count_nonzero(counts > 1, 0) + 0.5) / (holders + 1)
    starts = _NEW_SERIES * (holders + 0.5) / (len(counts) + 1)
    ends = np.full(counts.shape[1], _LAST_ROW)
    starts[flagged] = ends[flagged] = 0
    while len(wrong := np.flatnonzero(lacking)):
        own, signs = counts[wrong], np.sign(lacking[wrong])
        adding = np.where(own > 0, own * repeats, starts)
        removing = np.where(own == 1, ends, (own - 1).clip(0))
        weights = np.where(signs[:, None] > 0, adding, removing)
        signs *= weights.any(1)
        counts[wrong, weighted_choices(weights, random)] += signs
        lacking[wrong] = np.where(signs, lacking[wrong] - signs, 0)
    return counts


def weighted_choices(weights: Floats, random: np.random.Generator) -> Ints:
    """For each line of weights, a place that is drawn in proportion to them."""
    reached = weights.cumsum(1)
    drawn = random.random((len(weights), 1)) * reached[:, -1:]
    places: Ints = (reached[:, :-1] <= drawn).sum(1)
    return places
