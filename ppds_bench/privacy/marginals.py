"""Noised marginals of a table, and the choice among them, within one adaptive total."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ppds_bench.core import PrivacyError
from ppds_bench.core.arrays import Codes, Floats, Ints
from ppds_bench.privacy.ledger import Ledger
from ppds_bench.privacy.plan import Release

Columns = tuple[int, ...]
MOST_CELLS = 2**24
_ROWS_AT_ONCE, _SETS_AT_ONCE = 2**17, 256


class Part(NamedTuple):
    """Some of the rows, with all those of their units."""

    codes: Codes
    weights: Floats | None
    """None if each row weighs 1."""


class LongPart(NamedTuple):
    """All the rows of some people who have too many rows for each to count in full."""

    codes: Codes
    person: Ints
    """Each row's person, counted from 0."""
    weight: float
    """That of a row which counts in full."""


class Marginals:
    """Noised marginals: tables of the counts of some columns' codes.

    A marginal is the table of counts of some columns' codes. Each call takes a `share` of the
    release's μ², which may depend on earlier answers.

    Sensitivity: in `parts`, a unit's rows weigh 1 at most in all, and each adds its weight to one
    cell or to none. So a marginal moves by at most 1, in the L1 norm and hence in the L2 norm.
    For a selection, the rows of a person in `long_parts` share a weight of 1 in the same way. For
    a measurement, that person's own marginal is scaled down to an L2 norm of at most 1, which is
    all that Gaussian noise needs. Rows in different cells then keep more of their weight.
    """

    def __init__(
        self,
        ledger: Ledger,
        release: Release,
        parts: Iterable[Part],
        sizes: Sequence[int],
        long_parts: Iterable[LongPart] = (),
    ) -> None:
        """Both lists can be gone through again and again. A unit lies whole in one of all parts."""
        self._ledger, self._release = ledger, release
        self._parts, self._long_parts, self._sizes = parts, long_parts, list(sizes)
        self._slots = [np.append(np.arange(1, size + 1), 0).astype(np.int16) for size in sizes]
        """Each code's place on a marginal's axis. Place 0 takes `ABSENT`, and is cut off."""
        self._counted: dict[Columns, Floats] = {}
        """The marginals of `parts` alone."""
        self._scored: dict[Columns, Floats] = {}
        """Those of all rows, as selections weigh them."""
        self._dependence: dict[Columns, float] = {}

    def deviation(self, share: float) -> float:
        """That of the noise on each cell of a marginal that is measured at this share."""
        return self._ledger.budget.multipliers[self._release.name] / math.sqrt(share)

    def measure(self, columns: Columns, share: float) -> Floats:
        """The marginal, with an axis for each of the columns, and noise on every cell."""
        if (counts := self._counted.get(columns)) is None:
            counts = self._count([columns], self._parts)[0]
        exact = counts + self._clipped_count(columns)
        return self._ledger.release(self._release, exact, 1.0, share=share)

    def select(
        self,
        candidates: Sequence[Columns],
        estimates: Sequence[Floats],
        share: float,
        weights: Floats | None = None,
        offsets: Floats | float = 0.0,
    ) -> int:
        """The index of a marginal that is far from its estimate, by the exponential mechanism.

        Sensitivity: a score is weight × (L1 distance − offset), so it moves by at most its weight.
        """
        return self.select_several(candidates, estimates, share, 1, weights, offsets)[0]

    def select_several(
        self,
        candidates: Sequence[Columns],
        estimates: Sequence[Floats],
        share: float,
        count: int,
        weights: Floats | None = None,
        offsets: Floats | float = 0.0,
    ) -> list[int]:
        """`select`, `count` times among the candidates that are left. Each time costs `share`."""
        weights = np.ones(len(candidates)) if weights is None else np.array(weights, float)
        distances = np.empty(len(candidates))
        new = [columns for columns in candidates if columns not in self._counted]
        self._counted.update(zip(new, self._count(new, self._parts), strict=True))
        for columns, counts in zip(new, self._count(new, self._shared_parts()), strict=True):
            self._scored[columns] = self._counted[columns] + counts
        for place, (columns, estimate) in enumerate(zip(candidates, estimates, strict=True)):
            exact = self._scored[columns]
            if estimate.shape != exact.shape:
                raise PrivacyError(f"The estimate of {columns} needs the shape {exact.shape}.")
            distances[place] = np.abs(exact - np.asarray(estimate, float)).sum()
        scores, left, chosen = weights * (distances - offsets), list(range(len(candidates))), []
        for _ in range(count):
            chosen.append(left.pop(self._winner(scores[left], np.abs(weights).max(), share)))
        return chosen

    def select_dependent(self, candidates: Sequence[Columns], share: float) -> int:
        """The place of a candidate whose last column depends much on its others.

        Sensitivity: the score is half the L1 distance between x[p, v] and x[p] x[v] / n. A row of
        weight w changes their difference by less than w (e − s)(f − t)ᵀ, where e and f mark its
        cell and s and t are the earlier shares. Each factor has an L1 norm of at most 2, so the
        score moves by less than 2 w, and by less than 2 for a unit.
        """
        new = [columns for columns in candidates if columns not in self._dependence]
        for start in range(0, len(new), _SETS_AT_ONCE):
            some = new[start : start + _SETS_AT_ONCE]
            parts = itertools.chain(self._parts, self._shared_parts())
            for columns, counts in zip(some, self._count(some, parts), strict=True):
                joint = counts.reshape(-1, self._sizes[columns[-1]])
                apart = np.outer(joint.sum(1), joint.sum(0)) / (joint.sum() or 1)
                self._dependence[columns] = np.abs(joint - apart).sum() / 2
        return self._winner(np.array([self._dependence[c] for c in candidates]), 2.0, share)

    def merge(self, column: int, groups: Ints) -> None:
        """From now on, the column's code k counts as `groups[k]`. It is free: no answer is
        given."""
        groups = np.array(groups, np.int16)
        if groups.shape != (self._sizes[column],) or groups.min() < 0:
            raise PrivacyError(f"Column {column} needs a group for each of its codes.")
        self._slots[column] = np.append(0, groups + 1).astype(np.int16)[self._slots[column]]
        self._sizes[column] = int(groups.max()) + 1
        self._counted.clear()
        self._scored.clear()
        self._dependence.clear()

    def _shared_parts(self) -> Iterator[Part]:
        """`long_parts`, with a weight of 1 shared among each person's rows."""
        for codes, person, _ in self._long_parts:
            yield Part(codes, 1 / np.bincount(person)[person])

    def _count(self, sets: Sequence[Columns], parts: Iterable[Part]) -> list[Floats]:
        """The exact marginals of these parts, from one pass over their rows."""
        totals = [self._zeros(columns) for columns in sets]
        needed = {column for columns in sets for column in columns}
        for codes, weights in parts if sets else ():
            for start in range(0, codes.shape[1], _ROWS_AT_ONCE):
                rows = slice(start, start + _ROWS_AT_ONCE)
                slots = {column: self._slots[column].take(codes[column, rows]) for column in needed}
                for columns, total in zip(sets, totals, strict=True):
                    total += np.bincount(
                        self._cells(columns, slots),
                        None if weights is None else weights[rows],
                        len(total),
                    )
        return [self._table(*pair) for pair in zip(sets, totals, strict=True)]

    def _clipped_count(self, columns: Columns) -> Floats:
        """The sum of the marginals of the people in `long_parts`, each of an L2 norm up to 1."""
        total = self._zeros(columns)
        for codes, person, weight in self._long_parts:
            slots = {column: self._slots[column].take(codes[column]) for column in columns}
            keys = person * len(total) + self._cells(columns, slots)
            held, rows = np.unique(keys, return_counts=True)
            owners, cells = np.divmod(held, len(total))
            counts = weight * rows
            norms = np.sqrt(np.bincount(owners, counts**2))
            total += np.bincount(cells, counts / np.maximum(norms[owners], 1), len(total))
        return self._table(columns, total)

    def _zeros(self, columns: Columns) -> Floats:
        """A flat marginal, with the places for `ABSENT`."""
        if not columns or math.prod(self._sizes[column] for column in columns) > MOST_CELLS:
            raise PrivacyError(f"A marginal needs a column, and at most {MOST_CELLS:,} cells.")
        return np.zeros(math.prod(self._sizes[column] + 1 for column in columns))

    def _cells(self, columns: Columns, slots: dict[int, Codes]) -> Ints:
        """Each row's place in a flat marginal."""
        cells = slots[columns[0]].astype(np.int64)
        for column in columns[1:]:
            cells *= self._sizes[column] + 1
            cells += slots[column]
        return cells

    def _table(self, columns: Columns, flat: Floats) -> Floats:
        """A flat marginal with an axis for each column, and without the places for `ABSENT`."""
        table = flat.reshape([self._sizes[column] + 1 for column in columns])
        return table[(slice(1, None),) * len(columns)].copy()

    def _winner(self, scores: Floats, sensitivity: float, share: float) -> int:
        if not np.isfinite(scores).all():
            raise PrivacyError("Estimates, weights and offsets must be finite.")
        bound = float(sensitivity)
        marks = self._ledger.release(self._release, scores, bound, share=share, select=True)
        return int(marks.argmax())
