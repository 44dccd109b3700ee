"""Weights rows so that their regressions give the estimates of other rows, and draws by weight."""

import itertools
from collections.abc import Sequence

import numpy as np

from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.core.influence import (
    Design,
    Influence,
    Products,
    Statistic,
    cases_of,
    clipped,
    clipped_in_order,
    evaluated,
)
from ppds_bench.kinds.tables.analyses.clipping_bound import NO_NOISE, Errors
from ppds_bench.kinds.tables.analyses.fitting import Fitter

_RIDGE, _MOST_STEPS = 1e-3, 10
_LONGEST_SHIFT = 0.7
"""Of the statistics' mean. A longer one would leave the weight on a few rows."""
_PRODUCT_SCALE, _MOST_PRODUCTS = 0.7, 100
"""The first is a product's standard deviation, where an influence has 1."""
_ROOM = 2.5
"""Products are matched only as far as the squared bound is so many times the mean squared norm."""
_UNCLIPPED = 0.9
"""The bound is above this quantile of the rows' norms."""
_MOST_EXCHANGES = 2048


class Weighting:
    """Weights for some rows, which move towards the estimates of other rows in rounds.

    A round is a Newton step. `statistics` gives the influence functions at the present estimates.
    Their mean over the other rows says how far those rows' estimates lie, and `match` gives these
    rows that mean too. Products of the inputs are matched as well, so that the step has the right
    length.
    """

    def __init__(self, designs: Sequence[Design], rows: Floats, errors: Errors = NO_NOISE) -> None:
        self._columns, self._errors = np.ascontiguousarray(rows.T), errors
        self._fitters = [Fitter(design, self._columns) for design in designs]
        self._terms = sum(len(design.columns) for design in designs)
        self._weights = np.full(len(rows), 1 / len(rows))
        self._vectors = np.zeros((self._terms, len(rows)))
        self._products = _products(
            designs, self._columns, errors.even_bound**2 / _ROOM - self._terms
        )
        self._of_products = evaluated(self._products, self._columns)

    def statistics(self) -> tuple[list[Statistic], float]:
        """Those whose mean the next `match` needs, and the norm that each row's are clipped to."""
        functions, parts = zip(*map(self._whitened_influence, self._fitters), strict=True)
        influences = np.concatenate(parts)
        norms = np.sqrt(np.einsum("ij,ij->j", influences, influences))
        whole = np.sqrt(norms**2 + np.einsum("ij,ij->j", self._of_products, self._of_products))
        least = max(float(np.quantile(whole, _UNCLIPPED)), 1.0)
        bound = max(self._errors.bound(norms, self._weights), least)
        self._vectors = clipped_in_order(influences, self._of_products, bound)
        return [*functions, *self._products], bound

    def match(self, mean: Floats, gain: float = 1.0) -> float:
        """Close the share `gain` of the gap to this mean of the statistics, and return how far
        that moves the estimates.

        The weights change by a factor exp(λ · statistics), which is the least change in relative
        entropy.
        """
        vectors, shares = self._vectors, self._weights
        shift = gain * (mean - vectors @ shares)
        wanted = vectors @ shares + shift / max(float(np.linalg.norm(shift)) / _LONGEST_SHIFT, 1)
        slopes = np.zeros(len(wanted))
        for _ in range(_MOST_STEPS):
            present = vectors @ shares
            covariance = (vectors * shares) @ vectors.T - np.outer(present, present)
            covariance += _RIDGE * np.eye(len(wanted))
            step = np.linalg.solve(covariance, wanted - present - _RIDGE * slopes)
            reach = np.abs(step @ vectors).max()
            slopes += step / max(reach / 2, 1)
            exponents = slopes @ vectors
            shares = self._weights * np.exp(exponents - exponents.max())
            shares /= shares.sum()
            if reach < 0.05:
                break
        self._weights = shares
        return float(np.linalg.norm(shift[: self._terms]))

    def draw(self, count: int, random: np.random.Generator) -> Ints:
        """The places of `count` rows, drawn by their weights and shuffled.

        Each row is drawn as often as its weight asks, rounded up or down. The roundings are then
        exchanged until the rows have the weighted mean influence, so that drawing adds no error.
        """
        wanted, order = count * self._weights, random.permutation(len(self._weights))
        copies = np.zeros(len(wanted), np.int64)
        reached = np.floor(wanted[order].cumsum() + random.random()).clip(max=count)
        copies[order] = np.diff(np.append(reached[:-1], count), prepend=0)
        over, under = order[(copies > wanted)[order]], order[(copies < wanted)[order]]
        pairs = min(len(over), len(under), _MOST_EXCHANGES)
        over, under, influences = over[:pairs], under[:pairs], self._vectors[: self._terms]
        changes = influences[:, under] - influences[:, over]
        made = _closing(influences @ (wanted - copies), changes)
        copies[over[made]] -= 1
        copies[under[made]] += 1
        return random.permutation(np.repeat(np.arange(len(copies)), copies))

    def _whitened_influence(self, fitter: Fitter) -> tuple[Influence, Floats]:
        """The influence function, scaled to have the identity as its covariance, and its values."""
        function = fitter.influence(self._weights)
        vectors = clipped(evaluated([function], self._columns), 1e100)
        variances, axes = np.linalg.eigh((vectors * self._weights) @ vectors.T)
        roots = np.sqrt(np.maximum(variances, 1e-10 * variances[-1] + 1e-200))
        whitening = (axes / roots) @ axes.T
        return function._replace(transform=whitening @ function.transform), whitening @ vectors


def _products(designs: Sequence[Design], columns: Floats, room: float) -> list[Products]:
    """The inputs' means and squares, and then the terms' products, as far as there is room.

    `room` is the most that they may add to a row's mean squared norm.
    """
    cases = [(design, cases_of(design, columns)) for design in designs]
    inputs = [(design, np.vstack([c.terms, c.outcome])) for design, c in cases if len(c.rows)]
    for with_pairs in (True, False):
        pairs = [_pairs(design, values, with_pairs) for design, values in inputs]
        if sum(map(len, pairs)) <= min(room / _PRODUCT_SCALE**2, _MOST_PRODUCTS):
            return [_scaled(*each, own) for each, own in zip(inputs, pairs, strict=True)]
    return []


def _pairs(design: Design, inputs: Floats, with_terms: bool) -> list[tuple[int, int]]:
    """Places among the inputs. The place after the last is that of the number 1."""
    low, high = inputs.min(1, keepdims=True), inputs.max(1, keepdims=True)
    pairs = [(place, len(inputs)) for place in range(len(inputs))]
    pairs += [(k, k) for k in np.flatnonzero(((inputs > low) & (inputs < high)).any(1)).tolist()]
    if with_terms:
        terms = itertools.combinations(range(len(design.columns)), 2)
        pairs += [(a, b) for a, b in terms if design.columns[a] != design.columns[b]]
    return pairs


def _scaled(design: Design, inputs: Floats, pairs: list[tuple[int, int]]) -> Products:
    centre, scale, places = inputs.mean(1), inputs.std(1), np.array(pairs).T
    scale[scale == 0] = np.inf
    standard = np.vstack([(inputs - centre[:, None]) / scale[:, None], np.ones(inputs.shape[1])])
    products = standard[places[0]] * standard[places[1]]
    factor = _PRODUCT_SCALE / products.std(1).clip(0.1)
    return Products(design, centre, scale, places, products.mean(1), factor)


def _closing(gap: Floats, changes: Floats) -> list[int]:
    """The places of some changes whose sum is near the gap. The best one left is taken in turn."""
    costs, taken = np.einsum("ij,ij->j", changes, changes), []
    while len(gains := 2 * gap @ changes - costs) and gains.max() > 0:
        taken.append(best := int(gains.argmax()))
        gap, costs[best] = gap - changes[:, best], np.inf
    return taken
