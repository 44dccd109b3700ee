"""A table's public facts: those that its holder declares, and the rest learnt through `Queries`."""

import math
from dataclasses import replace

import numpy as np

from ppds_bench.core import UsageError
from ppds_bench.core.facts import Origin
from ppds_bench.data.reader import learnt_size
from ppds_bench.data.sheets import find_column
from ppds_bench.data.user_data import MAX_PER_PERSON, Rows
from ppds_bench.kinds.tables.column_facts import ColumnEstimator
from ppds_bench.kinds.tables.columns import Column, ColumnSpec, Table
from ppds_bench.kinds.tables.facts import TableFacts, TableOptions
from ppds_bench.kinds.tables.user_table import TableUnits, UserTable
from ppds_bench.privacy.fact_queries import Queries

_PEOPLE = 0.01
_LEAST_FOR_COLUMNS, _MOST_FOR_COLUMNS = 0.04, 0.35
"""These three are shares of the fit's μ²."""
_OPTIONAL = 0.45
"""No question that can be left out is asked past this. The others then stay below 0.9."""
_RAREST = 0.015
"""The share of the units that a category should need in order to be kept."""
_ROW_COUNTS = np.array([1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128, 256, MAX_PER_PERSON])
_WHOLE_PEOPLE = 0.85


def declared(part: TableUnits, options: TableOptions) -> tuple[list[ColumnSpec], str | None]:
    """Each column of the header, with what is declared of it; and the target."""
    header, source = part.text.columns, part.text.source
    known = {name: ColumnSpec(name) for name in header}
    for column in options.columns or ():
        name = find_column(header, column.name, source, "--schema")
        known[name] = replace(column, name=name)
    if part.unit:
        known[part.unit] = ColumnSpec(part.unit, "id")
    target = options.target and find_column(header, options.target, source, "data.target")
    if target and known[target].kind == "id":
        raise UsageError(f"The target {target!r} is an id, which is left out. Choose another.")
    return list(known.values()), target


def learn(
    data: UserTable,
    rows: Rows,
    reading: TableOptions,
    fraction: float,
    queries: Queries,
) -> TableFacts:
    """Learn the table's facts from these rows, which are a `fraction` of the training set.

    `table` is None if no column is left, and lacks the target if that is left out.
    """
    part = data.train
    columns, target = declared(part, reading)
    voters = part.one_per_unit(rows)
    size = learnt_size(data, len(voters), reading, fraction, queries)
    most = reading.rows_per_person or 1
    mean_rows = (1 + most) / 2
    counted = part.has_people and not reading.rows_per_person
    if counted:
        most, mean_rows = _rows_per_person(np.bincount(part.units(rows)), queries)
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
                queries=queries,
                share=share,
                may_spend=lambda more: queries.spent + more <= _OPTIONAL,
                is_target=column.name == target,
                size=size * fraction,
                columns=len(columns),
            ).learnt()
    kept, left_out = _without_ids(columns)
    origins: dict[str, Origin] = {
        "size": "declared" if reading.count else "read",
        "rows_per_person": "read" if counted else "declared",
        "columns": "read" if undeclared else "declared",
    }
    return TableFacts(
        shape=(max(len(kept), 1),),
        size=size,
        origins=tuple(origins.items()),
        table=Table(kept, None if target in left_out else target, most) if kept else None,
        left_out=left_out,
        undeclared=tuple(undeclared),
        rows=math.ceil(size * mean_rows),
    )


def _without_ids(columns: list[ColumnSpec]) -> tuple[tuple[Column, ...], tuple[str, ...]]:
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
