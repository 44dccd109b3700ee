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
    """All the rows of some people who have more than one."""

    codes: Codes
    person: Ints
    """Each row's person, counted from 0."""


class Marginals:
    """Noised marginals: tables of the counts of some columns' codes.

    Each call takes a `share` of the release's μ², which may depend on earlier answers. A row that
    counts in full weighs 1 / `rows_per_person`.

    Sensitivity: it is the *bound* on a unit's weight, which is 1 unless `clip_people` changes it,
    and never less than what a unit weighs in `parts`. There, each row adds its weight to one cell
    or to none. So a marginal moves by at most the bound, in the L1 norm and hence in the L2 norm.
    For a selection, the rows of a person in `long_parts` share at most the bound in the same way.
    For a measurement, that person's own marginal is scaled down to an L2 norm of at most the bound,
    which is all that Gaussian noise needs. Rows in different cells then keep more of their weight.
    """

    def __init__(
        self,
        ledger: Ledger,
        release: Release,
        parts: Iterable[Part],
        sizes: Sequence[int],
        long_parts: Iterable[LongPart] = (),
        rows_per_person: int = 1,
    ) -> None:
        """Both lists can be gone through again and again. A unit lies whole in one of all parts.

        In `parts`, a unit weighs at most 1 / `rows_per_person`.
        """
        self._ledger, self._release = ledger, release
        self._parts, self._long_parts, self._sizes = parts, long_parts, list(sizes)
        self._row_weight, self._bound = 1 / rows_per_person, 1.0
        self._slots = [np.append(np.arange(1, size + 1), 0).astype(np.int16) for size in sizes]
        """Each code's place on a marginal's axis. Place 0 takes `ABSENT`, and is cut off."""
        self._counted: dict[Columns, Floats] = {}
        """The marginals of `parts` alone."""
        self._scored: dict[Columns, Floats] = {}
        """Those of all rows, as selections weigh them."""
        self._dependence: dict[Columns, float] = {}

    def deviation(self, share: float) -> float:
        """That of the noise on each cell of a marginal that is measured at this share."""
        return self._bound * self._ledger.budget.multipliers[self._release.name] / math.sqrt(share)

    def clip_people(self, rows: float) -> None:
        """From now on, a person weighs no more than so many rows. The noise is in proportion.

        It is free: no answer is given.
        """
        if not 1 <= rows < math.inf:
            raise PrivacyError("A person must be allowed a finite weight of at least one row.")
        self._bound = float(rows) * self._row_weight
        self._scored.clear()
        self._dependence.clear()

    def people_by_rows(self, most_rows: Ints, share: float) -> Floats:
        """How many people have more than one row, and at most each of these rising numbers.

        The last cell also takes those with more. Sensitivity: a person is in one cell or in none.
        """
        if not (np.diff(most_rows) > 0).all():  # Else one person could change where another lands.
            raise PrivacyError("The numbers of rows must rise.")
        exact = np.zeros(len(most_rows))
        for _, person in self._long_parts:
            rows = np.unique(person, return_counts=True)[1]
            exact += np.bincount(np.searchsorted(most_rows[:-1], rows), minlength=len(exact))
        return self._ledger.release(self._release, exact, 1.0, share=share)

    def total(self, share: float) -> float:
        """The weight of all rows, as selections count it. A unit adds at most the bound."""
        parts = itertools.chain(self._parts, self._shared_parts())
        exact = sum(
            codes.shape[1] if weights is None else weights.sum() for codes, weights in parts
        )
        noised = self._ledger.release(
            self._release, np.array([exact], float), self._bound, share=share
        )
        return float(noised[0])

    def measure(self, columns: Columns, share: float) -> Floats:
        """The marginal, with an axis for each of the columns, and noise on every cell."""
        if (counts := self._counted.get(columns)) is None:
            counts = self._count([columns], self._parts)[0]
        exact = counts + self._clipped_count(columns)
        return self._ledger.release(self._release, exact, self._bound, share=share)

    def select(
        self,
        candidates: Sequence[Columns],
        estimates: Sequence[Floats],
        share: float,
        weights: Floats | None = None,
        offsets: Floats | float = 0.0,
    ) -> int:
        """The index of a marginal that is far from its estimate, by the exponential mechanism.

        Sensitivity: a score is weight × (L1 distance − offset), so it moves by at most its weight
        times the bound.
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
        _require_moderate(np.abs(offsets).max() / self._bound)
        distances = np.array([errors.sum() for errors in self._errors(candidates, estimates)])
        scores, left, chosen = weights * (distances - offsets), list(range(len(candidates))), []
        for _ in range(count):
            chosen.append(left.pop(self._winner(scores[left], np.abs(weights).max(), share)))
        return chosen

    def select_dependent(self, candidates: Sequence[Columns], share: float) -> int:
        """The place of a candidate whose last column depends much on its others.

        Sensitivity: the score is half the L1 distance between x[p, v] and x[p] x[v] / n. A row of
        weight w changes their difference by less than w (e − s)(f − t)ᵀ, where e and f mark its
        cell and s and t are the earlier shares. Each factor has an L1 norm of at most 2, so the
        score moves by less than 2 w, and by less than twice the bound for a unit.
        """
        return self._winner(self._dependences(candidates), 2.0, share)

    def measure_dependence(self, candidates: Sequence[Columns], share: float) -> Floats:
        """Each candidate's L1 distance between x[p, v] and x[p] x[v] / n, with noise.

        Sensitivity: each is twice a score of `select_dependent`, and so moves by less than 4 times
        the bound. Together k of them move by less than √k times that, in the L2 norm.
        """
        sensitivity = 4 * self._bound * math.sqrt(len(candidates))
        exact = 2 * self._dependences(candidates)
        return self._ledger.release(self._release, exact, sensitivity, share=share)

    def select_by_worst_cell(
        self, candidates: Sequence[Columns], estimates: Sequence[Floats], share: float
    ) -> int:
        """The index of a marginal with a cell far from its estimate, by the exponential mechanism.

        Sensitivity: a score is the largest error in a cell, and no cell moves by more than the
        bound.
        """
        worst = np.array([errors.max() for errors in self._errors(candidates, estimates)])
        return self._winner(worst, 1.0, share)

    def merge(self, column: int, groups: Ints) -> None:
        """From now on, the column's code k counts as `groups[k]`. It is free: no answer is
        given.

        `TableSchema.decoded` still takes the codes as they were before.
        """
        groups = np.array(groups, np.int64)
        is_shaped = groups.shape == (self._sizes[column],)
        if not (is_shaped and groups.min() >= 0 and groups.max() < np.iinfo(np.int16).max):
            raise PrivacyError(f"Column {column} needs a group for each of its codes.")
        self._slots[column] = np.append(0, groups + 1).astype(np.int16)[self._slots[column]]
        self._sizes[column] = int(groups.max()) + 1
        self._counted.clear()
        self._scored.clear()
        self._dependence.clear()

    def _errors(
        self, candidates: Sequence[Columns], estimates: Sequence[Floats]
    ) -> Iterator[Floats]:
        """For each candidate, how far each cell is from its estimate."""
        new = [columns for columns in candidates if columns not in self._counted]
        self._counted.update(zip(new, self._count(new, self._parts), strict=True))
        new = [columns for columns in candidates if columns not in self._scored]
        for columns, counts in zip(new, self._count(new, self._shared_parts()), strict=True):
            self._scored[columns] = self._counted[columns] + counts
        for columns, estimate in zip(candidates, estimates, strict=True):
            exact = self._scored[columns]
            if estimate.shape != exact.shape:
                raise PrivacyError(f"The estimate of {columns} needs the shape {exact.shape}.")
            own = np.asarray(estimate, float)
            _require_moderate(np.abs(own).sum() / self._bound)
            yield np.abs(exact - own)

    def _dependences(self, candidates: Sequence[Columns]) -> Floats:
        """The exact scores of `select_dependent`."""
        new = [columns for columns in candidates if columns not in self._dependence]
        for start in range(0, len(new), _SETS_AT_ONCE):
            some = new[start : start + _SETS_AT_ONCE]
            parts = itertools.chain(self._parts, self._shared_parts())
            for columns, counts in zip(some, self._count(some, parts), strict=True):
                joint = counts.reshape(-1, self._sizes[columns[-1]])
                apart = np.outer(joint.sum(1), joint.sum(0)) / (joint.sum() or 1)
                self._dependence[columns] = np.abs(joint - apart).sum() / 2
        return np.array([self._dependence[columns] for columns in candidates])

    def _shared_parts(self) -> Iterator[Part]:
        """`long_parts`, with at most the bound shared among each person's rows."""
        for codes, person in self._long_parts:
            shared = self._bound / np.bincount(person)[person]
            yield Part(codes, np.minimum(shared, self._row_weight))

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
        """The sum of the marginals of the people in `long_parts`, each clipped in the L2 norm."""
        total = self._zeros(columns)
        for codes, person in self._long_parts:
            slots = {column: self._slots[column].take(codes[column]) for column in columns}
            keys = person * len(total) + self._cells(columns, slots)
            held, rows = np.unique(keys, return_counts=True)
            owners, cells = np.divmod(held, len(total))
            counts = self._row_weight * rows
            norms = np.sqrt(np.bincount(owners, counts**2)) / self._bound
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
        bound = float(sensitivity) * self._bound
        marks = self._ledger.release(self._release, scores, bound, share=share, select=True)
        return int(marks.argmax())


def _require_moderate(size: float) -> None:
    """Beside a huge number, floats would round a selection's noise away."""
    if not size <= 2**40:
        raise PrivacyError("Estimates and offsets must be finite, and at most 2⁴⁰ people.")
