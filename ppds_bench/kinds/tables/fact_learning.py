"""A table's public facts: those that its holder declares, and the rest learnt through `Queries`.

Each unit votes with one row, which its own rows decide. Each question puts that row in at most one
bin, or adds at most 1 to one count, so its sensitivity is 1. Past two million units by the declared
or noised size, or fewer in a wide table, each votes only with the chance that leaves so many. Its
keyed hash decides that.

The questions are:

- size: the number of units.
- rows per person: how many people have up to 1, 2, 3, 4, 6, … rows.
- kind: how many cells read as an integer, a real, a date, a time, text or nothing.
- categories, special values, listed values and marks: the count of each text, above a threshold.
  If they look like codes, or one is alone, this is asked once more with less noise.
- `(other)`: how many cells have none of the kept categories.
- decimals, digits, formats and zone: a vote among the possible ones.
- bounds and growing bins: counts on a public grid, of powers of two or ten, of years or of hours;
  then on finer grids within the cells that passed.
- weekdays, hours, months and a fixed day: how many dates fall on each.
- an id, or scattered codes: how many cells repeat an earlier one, or how many do not.
- in a small table, those of `column_survey`.

A text that one unit alone holds passes the threshold with a chance below δ/1000, over both
questions of all columns together. In a large table the threshold rises, so that under a thousandth
of such a text is expected in all: at δ = 1e-5, past 100,000 units by the declared or noised size.
The texts that pass are sorted, and the rest leave no trace.

Each question's share follows from the noised size: the fewer the rows, the larger. Questions that
are not essential stop once 45% of μ² is spent, and the ledger refuses any that would pass the
whole. What is left for the method depends only on the answers.
"""

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

import numpy as np

from ppds_bench.core import UsageError
from ppds_bench.core.facts import Origin
from ppds_bench.data.reader import learnt_size
from ppds_bench.data.sheets import find_column
from ppds_bench.data.user_data import MAX_PER_PERSON, Rows
from ppds_bench.kinds.tables import column_learning, schema_analyses
from ppds_bench.kinds.tables.column_survey import Survey
from ppds_bench.kinds.tables.column_types import column_of, is_complete
from ppds_bench.kinds.tables.columns import Column, ColumnSpec, Table
from ppds_bench.kinds.tables.facts import TableFacts, TableOptions
from ppds_bench.kinds.tables.rules import declaring
from ppds_bench.kinds.tables.text import Codebook, RawTable
from ppds_bench.kinds.tables.user_table import TableUnits, Training, UserTable
from ppds_bench.privacy.fact_queries import Queries

_PEOPLE = 0.01
"""A share of the fit's μ²."""
_MOST_VOTERS, _MOST_VOTES = 2_000_000, 2**27
_ROW_COUNTS = np.array([1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128, 256, MAX_PER_PERSON])
_WHOLE_PEOPLE = 0.85


def learn_in_memory(
    data: UserTable, rows: Rows, reading: TableOptions, fraction: float, queries: Queries
) -> TableFacts:
    """The facts of these rows, which may be of a large table's sample. No fit may use that."""
    part = data.train
    return learn(data, [part.text], [part.training(rows)], reading, fraction / part.scale, queries)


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
    texts: Iterable[RawTable],
    trainings: Iterable[Training],
    reading: TableOptions,
    fraction: float,
    queries: Queries,
) -> TableFacts:
    """Learn the table's facts from the training rows of these parts of it.

    They are a `fraction` of the training set. `table` is None if no column is left, and lacks the
    target if that is left out.
    """
    part = data.train
    columns, target = declared(part, reading)
    units = sum(len(training.voters) for training in trainings)
    size = learnt_size(data, units, reading, fraction, queries)
    most = reading.rows_per_person or 1
    mean_rows = (1 + most) / 2
    counted = part.has_people and not reading.rows_per_person
    if counted:
        most, mean_rows = _rows_per_person(trainings, queries)
    analyses = schema_analyses.with_header_names(
        reading.analyses or (), list(part.text.columns), part.text.source
    )
    undeclared = [column.name for column in columns if not is_complete(column)]
    surveys: dict[str, Survey] = {}
    if undeclared:
        # The noised size decides how many units vote, and each unit's own hash whether it does.
        voters = min(size * fraction, _MOST_VOTERS, _MOST_VOTES / len(columns))
        text, rows = _votes(texts, trainings, voters / (size * fraction))
        columns, surveys = column_learning.learn(
            columns, target, analyses, text, rows, voters, queries
        )
    kept = tuple(
        _with_file_type(column_of(column), part.text, column.name not in undeclared)
        for column in columns
        if column.kind != "id"
    )
    if not part.has_people:  # A person votes with one row, and a method counts them all.
        kept = tuple(surveys[c.name].with_shares(c) if c.name in surveys else c for c in kept)
    left_out = tuple(column.name for column in columns if column.kind == "id")
    rules = declaring.among(reading.rules or (), part.text.columns, [c.name for c in kept])
    table = Table(kept, None if target in left_out else target, most, analyses, rules)
    if part.has_people:
        table = replace(table, clipping="chosen" if counted else "declared")
    origins: dict[str, Origin] = {
        "size": "declared" if reading.count else "read",
        "rows_per_person": "read" if counted else "declared",
        "columns": "read" if undeclared else "declared",
    }
    return TableFacts(
        shape=(max(len(kept), 1),),
        size=size,
        origins=tuple(origins.items()),
        table=table if kept else None,
        left_out=left_out,
        undeclared=tuple(undeclared),
        rows=math.ceil(size * mean_rows),
    )


def _votes(
    texts: Iterable[RawTable], trainings: Iterable[Training], rate: float
) -> tuple[RawTable, Rows]:
    """A table, and those of its rows that vote. Each unit votes with this chance."""
    pairs = ((text, t.voters[t.lots < rate]) for text, t in zip(texts, trainings, strict=True))
    first, second = next(pairs), next(pairs, None)
    if second is None:
        return first
    text = RawTable.joined([text.take(rows) for text, rows in chain([first, second], pairs)])
    return text, np.arange(len(text))


def _with_file_type(column: Column, text: RawTable, is_declared: bool) -> Column:
    """The column with the type that its file declares, and with the order of an ordered type."""
    codebook = text.codebooks.get(column.name, Codebook())
    if codebook.order and not is_declared:
        places = {name: place for place, name in enumerate(codebook.order)}
        ordered = sorted(column.categories, key=lambda name: places.get(name, len(places)))
        column = replace(column, categories=tuple(ordered))
    return replace(column, file_type=codebook.file_type)


def _rows_per_person(trainings: Iterable[Training], queries: Queries) -> tuple[int, float]:
    """The number of rows that most people stay within, and about the mean for a person."""
    exact = np.zeros(len(_ROW_COUNTS))
    for training in trainings:
        assert training.person is not None
        places = np.searchsorted(_ROW_COUNTS, np.bincount(training.person))
        exact += np.bincount(places, minlength=len(_ROW_COUNTS))
    noised = queries.cells(exact, _PEOPLE)
    counts = np.where(noised > 3.5 * queries.deviation(_PEOPLE), noised, 0)
    if not counts.any():
        return 1, 1.0
    middles = (_ROW_COUNTS + np.append(0, _ROW_COUNTS[:-1]) + 1) / 2
    most = _ROW_COUNTS[np.searchsorted(counts.cumsum(), _WHOLE_PEOPLE * counts.sum())]
    return int(most), float(np.average(middles, weights=counts))
