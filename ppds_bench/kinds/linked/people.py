"""The records of linked tables: each is one person, with all their rows in every table."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ppds_bench.core import Records
from ppds_bench.core.arrays import Floats, Ints

Mask = NDArray[np.bool_]
MOST_ROWS = 1000
"""Of one person in one table."""
BOOKKEEPING = 2
"""A line of `People` starts with its table's number, and its parent's among its person's rows."""


class Rows(NamedTuple):
    """One table's rows, sorted by parent, and within a parent by their order."""

    values: Floats
    parent: Ints
    """Each row's place in the parent table. In the root it is the row's own."""


@dataclass(frozen=True, eq=False)
class People(Records):
    """`x` has a line for each row, person after person. Length and indices count people."""

    @cached_property
    def _starts(self) -> Ints:
        return np.append(np.flatnonzero(self.x[:, 0] == 0), len(self.x))

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, chosen: Any) -> Self:
        starts, lengths = self._starts[:-1][chosen], np.diff(self._starts)[chosen]
        return type(self)(self.x[np.repeat(starts, lengths) + places_in_runs(lengths)])


@dataclass(frozen=True, eq=False)
class Tables:
    """The same people, table by table. A parent comes before its children."""

    rows: Sequence[Rows]
    parents: Sequence[int]
    """Each table's parent. The root, which is the first, has -1."""

    @classmethod
    def unpacked(cls, x: Floats, parents: Sequence[int], widths: Sequence[int]) -> Self:
        table = x[:, 0].astype(np.int16)
        person, rows = np.cumsum(table == 0) - 1, []
        owners = [person[table == index] for index in range(len(parents))]
        for index, (above, width) in enumerate(zip(parents, widths, strict=True)):
            lines, parent = np.flatnonzero(table == index), owners[index]
            if above >= 0:
                parent = np.searchsorted(owners[above], parent) + x[lines, 1].astype(np.int64)
            rows.append(Rows(x[lines, BOOKKEEPING : BOOKKEEPING + width], parent))
        return cls(rows, parents)

    def packed(self) -> People:
        owners = [self.person(index) for index in range(len(self.rows))]
        lines = np.empty(sum(map(len, owners)), np.int64)
        lines[np.concatenate(owners).argsort(kind="stable")] = np.arange(len(lines))
        x = np.zeros((len(lines), BOOKKEEPING + max(rows.values.shape[1] for rows in self.rows)))
        for index, own in enumerate(np.split(lines, np.cumsum([*map(len, owners)])[:-1])):
            values, parent = self.rows[index]
            x[own, 0], x[own, BOOKKEEPING : BOOKKEEPING + values.shape[1]] = index, values
            if index:
                x[own, 1] = parent - np.searchsorted(owners[self.parents[index]], owners[index])
        return People(x)

    def __len__(self) -> int:
        return len(self.rows[0].values)

    def person(self, table: int) -> Ints:
        """Whose each row of this table is."""
        parent = self.rows[table].parent
        return parent if self.parents[table] <= 0 else self.person(self.parents[table])[parent]

    def counts(self, table: int) -> Ints:
        """How many rows of this table each row of its parent has."""
        parents = len(self.rows[self.parents[table]].values)
        return np.bincount(self.rows[table].parent, minlength=parents)

    def with_rows(self, table: int, kept: Ints) -> Self:
        """With only these rows of one table, in this order, and what descends from them."""
        rows = list(self.rows)
        moved: dict[int, Ints] = {}
        for index in range(table, len(rows)):
            (values, parent), above = rows[index], self.parents[index]
            if index > table and above not in moved:
                continue
            if index > table:
                parent = moved[above][parent]
                kept = np.flatnonzero(parent >= 0)
                kept = kept[parent[kept].argsort(kind="stable")]
            moved[index] = np.full(len(values), -1)
            moved[index][kept] = np.arange(len(kept))
            rows[index] = Rows(values[kept], parent[kept] if index else np.arange(len(kept)))
        return type(self)(rows, self.parents)


def places_in_runs(lengths: Ints) -> Ints:
    """0, 1, 2, … within each of some consecutive runs of these lengths."""
    places: Ints = np.arange(lengths.sum()) - np.repeat(lengths.cumsum() - lengths, lengths)
    return places


def places_in_groups(groups: Ints) -> Ints:
    """Each entry's number within its group, from 0. The groups are sorted."""
    return places_in_runs(np.bincount(groups))


def earlier_rows(groups: Ints) -> Ints:
    """For each row, the latest one before it of the same group, or -1."""
    order, earlier = groups.argsort(kind="stable"), np.full(len(groups), -1)
    follows = groups[order[1:]] == groups[order[:-1]]
    earlier[order[1:][follows]] = order[:-1][follows]
    return earlier


def in_order(rows: Rows, times: Floats) -> Ints:
    """The rows' places by parent and time. Their values break ties, and a missing time is last."""
    order = np.lexsort((times, rows.parent))
    sorted_times, is_tied = np.nan_to_num(times[order], nan=np.inf), np.zeros(len(order), bool)
    is_tied[1:] = (sorted_times[1:] == sorted_times[:-1]) & (np.diff(rows.parent[order]) == 0)
    tied = np.flatnonzero(is_tied | np.roll(is_tied, -1))
    runs = np.cumsum(~is_tied)[tied]
    order[tied] = order[tied][np.lexsort((*rows.values[order[tied]].T[::-1], runs))]
    return order
