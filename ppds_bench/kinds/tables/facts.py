"""A table's public facts: those that its holder declares, and the rest learnt through `Queries`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ppds_bench.core import UsageError
from ppds_bench.core.arrays import Floats
from ppds_bench.core.facts import Facts, Origin, ReadOptions
from ppds_bench.core.tables.columns import Column, Declared, Table
from ppds_bench.data.sheets import named
from ppds_bench.data.user_data import MAX_PER_PERSON, Rows
from ppds_bench.kinds.tables.column_facts import ColumnEstimator
from ppds_bench.kinds.tables.queries import Queries
from ppds_bench.kinds.tables.user_table import Part, UserTable

SIZE_SHARE, _PEOPLE = 0.005, 0.01
_LEAST_FOR_COLUMNS, _MOST_FOR_COLUMNS = 0.04, 0.35
"""These four are shares of the fit's μ²."""
_OPTIONAL = 0.45
"""No question that can be left out is asked past this. The others then stay below 0.9."""
_RAREST = 0.015
"""The share of the units that a category should need in order to be kept."""
_ROW_COUNTS = np.array([1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128, 256, MAX_PER_PERSON])
_WHOLE_PEOPLE = 0.85


@dataclass
class _Budget:
    """Passes queries on, and adds up the share of the fit's μ² that they spend."""

    queries: Queries
    spent: float = 0.0

    def deviation(self, share: float) -> float:
        return self.queries.deviation(share)

    def cells(self, counts: Floats, share: float) -> Floats:
        self.spent += share
        return self.queries.cells(counts, share)

    def names(self, counts: Mapping[str, float], share: float, size: float) -> dict[str, float]:
        self.spent += share
        return self.queries.names(counts, share, size)

    def may_spend(self, share: float) -> bool:
        return self.spent + share <= _OPTIONAL


def declared(part: Part, options: ReadOptions) -> tuple[list[Declared], str | None]:
    """Each column of the header, with what is declared of it; and the target."""
    header, source = part.text.columns, part.text.source
    known = {name: Declared(name) for name in header}
    for column in options.columns or ():
        name = named(header, column.name, source, "--schema")
        known[name] = replace(column, name=name)
    if part.unit:
        known[part.unit] = Declared(part.unit, "id")
    target = options.target and named(header, options.target, source, "data.target")
    if target and known[target].kind == "id":
        raise UsageError(f"The target {target!r} is an id, which is left out. Choose another.")
    return list(known.values()), target


def learn(
    data: UserTable,
    rows: Rows,
    reading: ReadOptions,
    fraction: float,
    queries: Queries,
    origin: Origin,
) -> Facts:
    """Learn the table's facts from these rows, which are a `fraction` of the training set.

    `table` is None if no column is left, and lacks the target if that is left out.
    """
    part, budget = data.train, _Budget(queries)
    columns, target = declared(part, reading)
    voters = part.firsts(rows)
    size = _size(data, len(voters), reading, fraction, budget)
    most = reading.rows_per_person or 1
    mean_rows = (1 + most) / 2
    counted = part.has_people and not reading.rows_per_person
    if counted:
        most, mean_rows = _rows_per_person(np.bincount(part.units(rows)), budget)
    undeclared = [column.name for column in columns if not column.complete]
    # A name passes at about 6 deviations, and the names get half of a column's share.
    wanted = 2 * len(undeclared) * (6 * queries.deviation(1) / (_RAREST * size * fraction)) ** 2
    share = float(np.clip(wanted, _LEAST_FOR_COLUMNS, _MOST_FOR_COLUMNS)) / max(len(undeclared), 1)
    for place, column in enumerate(columns):
        if not column.complete:
            cells = part.text.columns[column.name]
            votes = np.bincount(cells.index[voters], minlength=len(cells.texts)).astype(float)
            columns[place] = ColumnEstimator(
                known=column,
                cells=cells,
                votes=votes,
                queries=budget,
                share=share,
                may_spend=budget.may_spend,
                is_target=column.name == target,
                size=size * fraction,
            ).learnt()
    kept, left_out = _without_ids(columns)
    origins: dict[str, Origin] = {
        "size": "declared" if reading.count else origin,
        "rows_per_person": origin if counted else "declared",
        "columns": origin if undeclared else "declared",
    }
    return Facts(
        classes=(),
        shape=(max(len(kept), 1),),
        size=size,
        ranges=(),
        origins=tuple(origins.items()),
        table=Table(kept, None if target in left_out else target, most) if kept else None,
        left_out=left_out,
        undeclared=tuple(undeclared),
        rows=math.ceil(size * mean_rows),
        cost=budget.spent,
    )


def _size(
    data: UserTable, units: int, options: ReadOptions, fraction: float, queries: Queries
) -> int:
    """The number of training units: declared, or else one query for the count of `units`."""
    if options.count:
        size = options.count * data.training_share(options)
    else:
        size = queries.cells(np.array([units], float), SIZE_SHARE)[0] / fraction
    return max(round(size), 1)


def _without_ids(columns: list[Declared]) -> tuple[tuple[Column, ...], tuple[str, ...]]:
    """The columns that are kept, and the names of the ids, which are left out."""
    kept = tuple(column.column() for column in columns if column.kind != "id")
    left_out = tuple(column.name for column in columns if column.kind == "id")
    return kept, left_out


def _rows_per_person(rows: np.ndarray, queries: Queries) -> tuple[int, float]:
    """The number of rows that most people stay within, and about the mean for a person."""
    exact = np.bincount(np.searchsorted(_ROW_COUNTS, rows), minlength=len(_ROW_COUNTS))
    noised = queries.cells(exact.astype(float), _PEOPLE)
    counts = np.where(noised > 3.5 * queries.deviation(_PEOPLE), noised, 0)
    if not counts.any():
        return 1, 1.0
    middles = (_ROW_COUNTS + np.append(0, _ROW_COUNTS[:-1]) + 1) / 2
    most = _ROW_COUNTS[np.searchsorted(counts.cumsum(), _WHOLE_PEOPLE * counts.sum())]
    return int(most), float(np.average(middles, weights=counts))
