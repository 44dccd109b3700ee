"""The graphical model whose marginals are nearest to noised ones (Private-PGM).

It reads only what has been released, so nothing here bears on ε.
"""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.kinds.tables.methods import kernels
from ppds_bench.kinds.tables.methods.bayes_net import Conditional, drawn
from ppds_bench.kinds.tables.methods.bins import Bins
from ppds_bench.kinds.tables.methods.clipping import Clipping
from ppds_bench.kinds.tables.methods.shrinkage import shrunk
from ppds_bench.privacy.marginals import Columns

_DRAWN_ROWS = (500, 100_000)
"""The least and the most rows that are drawn from the model to estimate its marginals."""
_STALLED = 1e-9
"""A step that lowers the loss by less than this share of it has changed nothing."""
_NO_COUNT = 1e-100
"""Stands in for a count of 0 in a division."""
_RAKING_SWEEPS, _MOST_RATIO = 8, 3.0


class PrivatePGM:
    """p(x) is in proportion to exp(Σ θ[columns][x[columns]]), over the measured sets of columns."""

    def __init__(self, sizes: Sequence[int], clipping: Clipping | None = None) -> None:
        self._clipping = clipping or Clipping()
        self.sizes = np.array(sizes, np.int64)
        self.linked = np.zeros((len(sizes), len(sizes)), bool)
        self.theta: dict[Columns, Floats] = {}
        self._weights: dict[Columns, Floats] = {}
        self._targets: dict[Columns, Floats] = {}
        self._marginals: dict[Columns, Floats] = {}
        self._expected: dict[Columns, Floats] = {}
        self._shrunk: dict[Columns, Floats] = {}
        self._tree: _Tree | None = None

    @classmethod
    def of_columns(cls, binned: Sequence[Bins], clipping: Clipping | None = None) -> "PrivatePGM":
        estimator = cls([len(column_bins.counts) for column_bins in binned], clipping)
        for column, column_bins in enumerate(binned):
            estimator.add((column,), column_bins.counts, column_bins.variances)
        return estimator

    def add(self, columns: Columns, noised: Floats, variance: Floats | float) -> None:
        """A repeat is averaged with the earlier ones, each weighted by its precision."""
        noised = self._clipping.rescaled(noised, variance)
        weight = np.broadcast_to(1 / np.asarray(variance), noised.shape)
        if columns not in self.theta:
            least = weight.max() ** -0.5 / 4
            self.theta[columns] = np.log(noised.clip(least)) * (len(columns) == 1)
            self._weights[columns] = self._targets[columns] = np.zeros(noised.shape)
            self.linked[np.ix_(columns, columns)], self._tree = True, None
        earlier = self._weights[columns]
        self._weights[columns] = earlier + weight
        self._targets[columns] = (earlier * self._targets[columns] + weight * noised) / (
            earlier + weight
        )
        if columns in self._shrunk:
            self.shrink(columns)

    def shrink(self, columns: Columns) -> None:
        """Fit this measured set's shrunk counts from now on, in place of its noised ones.

        They are shrunk towards the set's marginal as it stood at the first such call.
        """
        expected = self._expected.setdefault(columns, self._marginals[columns])
        self._shrunk[columns] = shrunk(self._targets[columns], 1 / self._weights[columns], expected)

    @property
    def total(self) -> float:
        """The number of rows, as the measurements have it."""
        if self._clipping.total:
            return self._clipping.total
        precisions = [1 / (1 / weight).sum() for weight in self._weights.values()]
        sums = [target.sum() for target in self._targets.values()]
        return max(float(np.average(sums, weights=precisions)), 1.0)

    def marginal(self, columns: Columns) -> Floats:
        """Of a measured set, as of the latest `fit`."""
        return self._marginals[columns]

    def measured(self, columns: Columns) -> Floats:
        """The mean of a set's measurements."""
        return self._targets[columns]

    def cells_with(self, sets: Ints) -> Floats:
        """The model's size if each row of `sets` were measured too."""
        return kernels.cells_with(self.linked, self.sizes, sets)

    def estimates(self, sets: Ints, cells: Ints, random: np.random.Generator) -> list[Floats]:
        """The marginals of any sets of columns, counted on rows that are drawn from the model."""
        total, sizes = self.total, self.sizes.tolist()
        rows, starts = int(np.clip(total, *_DRAWN_ROWS)), np.append(0, cells.cumsum())
        codes = drawn(self.conditionals(), rows, random)
        counts = kernels.count(codes, self.sizes, sets, starts) * (total / rows)
        return [
            counts[start:end].reshape([sizes[column] for column in columns if column >= 0])
            for columns, start, end in zip(sets.tolist(), starts, starts[1:], strict=False)
        ]

    def fit(self, steps: int) -> None:
        """Mirror descent with momentum, from the present θ. A step that does harm is halved."""
        self._tree = tree = self._tree or _Tree(self.sizes, self.linked, list(self.theta))
        theta, weights, targets = map(
            _flat, (self.theta, self._weights, self._targets | self._shrunk)
        )
        total, velocity, streak = self.total, np.zeros_like(theta), 0
        rate = 1 / (total * weights.max())

        def evaluated(point: Floats) -> tuple[float, Floats]:
            error = tree.infer(point, total) - targets
            slope = weights * error
            return float(slope @ error), slope

        loss, slope = evaluated(theta)
        for _ in range(steps):
            step = velocity * (streak / (streak + 3)) - rate * slope
            new_loss, new_slope = evaluated(theta + step)
            if not new_loss <= loss:
                rate, streak = rate / 2, streak // 2
                continue
            stalled = loss - new_loss < _STALLED * loss and streak > 20
            theta, velocity, loss, slope = theta + step, step, new_loss, new_slope
            rate, streak = rate * 1.05, streak + 1
            if stalled:
                break
        self._marginals = self._split(tree, tree.infer(theta, total).copy())
        self.theta = self._split(tree, theta)
        self._centre()

    def _centre(self) -> None:
        """Move the part of each θ that fewer columns explain to their θ. p(x) stays as it is.

        Where two measurements disagree on what they share, descent raises one's θ and lowers the
        other's without end. That cancels in p(x), but only until it leaves the range of floats.
        """
        for columns in sorted(self.theta, key=len, reverse=True):
            theta, counts = self.theta[columns], self._marginals[columns] + _NO_COUNT
            axes = range(len(columns))
            for size in range(len(columns) - 1, 0, -1):
                for kept in itertools.permutations(axes, size):
                    if (fewer := tuple(columns[axis] for axis in kept)) in self.theta:
                        others = tuple(axis for axis in axes if axis not in kept)
                        mean = (theta * counts).sum(others, keepdims=True) / counts.sum(
                            others, keepdims=True
                        )
                        theta -= mean
                        self.theta[fewer] += np.einsum(mean, axes, kept)

    def rake(self, wanted: dict[Columns, Floats]) -> None:
        """Move these measured sets to the shares of these counts, by proportional fitting."""
        for _ in range(_RAKING_SWEEPS):
            for columns, counts in wanted.items():
                ratios = (counts + _NO_COUNT) / (self._marginals[columns] + _NO_COUNT)
                self.theta[columns] += np.log(ratios.clip(1 / _MOST_RATIO, _MOST_RATIO))
                self.fit(0)

    def blur(self, smooth: Sequence[Ints], amount: float) -> None:
        """Move each tie between columns towards that of its neighbouring bins.

        `smooth` has each column's bins that lie in an order. Fitting restores a cell at a rate
        that grows with its count, so only the cells that noise could explain stay smooth.
        """
        for columns, theta in self.theta.items():
            for axis, column in enumerate(columns if len(columns) > 1 else ()):
                if len(inner := smooth[column]) > 2:
                    view = np.moveaxis(theta, axis, 0)
                    around = view[[inner[0], *inner[:-1]]] + view[[*inner[1:], inner[-1]]]
                    view[inner] += amount * (around / 2 - view[inner])

    def _split(self, tree: "_Tree", flat: Floats) -> dict[Columns, Floats]:
        starts = tree.layout.factors.tolist()
        return {
            columns: flat[start : start + old.size].reshape(old.shape)
            for start, (columns, old) in zip(starts, self.theta.items(), strict=False)
        }

    def conditionals(self) -> list[Conditional]:
        """The model of the latest `fit`, in an order in which rows can be drawn."""
        assert self._tree
        tables = np.split(self._tree.tables.copy(), self._tree.layout.tables[1:-1])
        return [
            Conditional(axes[-1], axes[:-1], table.reshape(-1, self.sizes[axes[-1]]))
            for axes, table in zip(self._tree.buckets[::-1], tables[::-1], strict=True)
        ]


def _flat(arrays: dict[Columns, Floats]) -> Floats:
    return np.concatenate([array.ravel() for array in arrays.values()])


class _Tree:
    def __init__(self, sizes: Ints, linked: np.ndarray, measured: list[Columns]) -> None:
        order, around, _ = kernels.eliminate(linked, sizes)
        size, turn = sizes.tolist(), np.argsort(order).tolist()
        self.buckets = [(*np.flatnonzero(around[c]).tolist(), c) for c in order.tolist()]
        sources = [*measured, *(axes[:-1] for axes in self.buckets)]
        starts = np.cumsum([0, *(math.prod(size[c] for c in columns) for columns in sources)])
        links: list[list[np.ndarray]] = [[] for _ in order]
        for columns, start in zip(sources, starts.tolist(), strict=False):
            if columns:  # It belongs to the first of its columns to be removed.
                owner = min(turn[column] for column in columns)
                links[owner].append(_places(self.buckets[owner], columns, size, start))
        cells = [math.prod(size[c] for c in axes) for axes in self.buckets]
        self.layout = kernels.Layout(
            starts[: len(measured) + 1],
            starts[len(measured) :],
            np.cumsum([0, *cells]),
            np.cumsum(
                [0, *(n * len(clique_links) for n, clique_links in zip(cells, links, strict=True))]
            ),
            np.concatenate([link for clique_links in links for link in clique_links]),
        )
        self.tables, self._out = np.empty(sum(cells)), np.empty(starts[-1])

    def infer(self, theta: Floats, total: float) -> Floats:
        kernels.infer(self.layout, theta, total, self.tables, self._out)
        return self._out[: len(theta)]


def _places(axes: Columns, columns: Columns, size: list[int], start: int) -> np.ndarray:
    """For each cell of a table over `axes`, its place in one over `columns`."""
    places = np.array([start], np.uint32)
    for axis in axes[::-1]:
        later = columns[columns.index(axis) + 1 :] if axis in columns else None
        stride = 0 if later is None else math.prod(size[column] for column in later)
        places = np.add.outer(np.arange(size[axis], dtype=np.uint32) * stride, places).ravel()
    return places
