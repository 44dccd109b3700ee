"""The tables whose marginals a method may measure, each worked out from the linked ones.

A view is plain arrays, and never code. Whatever it holds, each of its rows is worked out from one
person's rows alone, and is counted as that person's. The mechanisms on tensors get no rows at all.

One person moves a view's marginal by at most 1:

- The summaries, or some of their numbers, have one row for each person, as a flat table does.
- The number of a child's rows has a row for each row of its parent. If that parent is not the root,
  people are clipped.
- A table's columns, a point's square and a row's features have a row for each row of that table,
  and people are clipped.

Clipping scales a person's own counts down to a norm of 1, in L2 for a measurement and in L1 for a
selection, whatever their number of rows. How many rows count in full is chosen from noised totals.
A quadtree takes one marginal for each of its eight levels, and all four quarters of a split square
get noise.

The tests check that each view of two groups of people is the two groups' views together. The audit
of `linked_aim` takes a person with 1,000 extreme rows as its target, and refutes a version without
the clipping.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ppds_bench.core import PrivacyError, Records, Schema
from ppds_bench.core.arrays import Codes, Floats, Ints
from ppds_bench.core.records import Coded
from ppds_bench.kinds.linked import traces
from ppds_bench.kinds.linked.people import MOST_ROWS, Tables
from ppds_bench.kinds.linked.steps import Steps
from ppds_bench.kinds.linked.summaries import TOTALS, Layout, Scales, cells_of_totals, measurements
from ppds_bench.kinds.linked.tree import LinkedTable, Tree
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.columns import Column, Table
from ppds_bench.kinds.tables.schema import TableSchema

_MOST_DEVIATIONS, _MOST_SQUARES = 3, 30_000


class Totals(NamedTuple):
    """For each row of a table's parent, its number of rows in that table.

    In each view, a person with more than `rows_per_person` rows is clipped.
    """

    table: int
    rows_per_person: int


class Columns(NamedTuple):
    """A table's own columns."""

    table: int
    rows_per_person: int


class Squares(NamedTuple):
    """For each point of a trace, which of these squares it lies in."""

    table: int
    rows_per_person: int
    squares: Ints


class Features(NamedTuple):
    """A table's `Steps`."""

    table: int
    rows_per_person: int
    scales: dict[int, Scales]


class Root(NamedTuple):
    """The root's extended rows, as a flat table with one row for each person."""

    scales: dict[int, Scales]


class Numbers(NamedTuple):
    """Some of the root's extended columns, as standard scores."""

    places: Ints
    values: Floats
    """A number is 1 where its column has another value than this. With NaN, it is the column."""
    centre: Floats
    spread: Floats

    def raw(self, rows: Floats) -> Floats:
        own = rows[:, self.places]
        return np.where(np.isnan(self.values), own, own != self.values)

    def of(self, rows: Floats) -> Floats:
        """A missing value counts as the centre."""
        with np.errstate(all="ignore"):
            scores = np.nan_to_num((self.raw(rows) - self.centre) / self.spread)
        return scores.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)


class Scores(NamedTuple):
    """`Numbers`, as a flat table with one row for each person."""

    scales: dict[int, Scales]
    numbers: Numbers


@dataclass(frozen=True)
class _CodesSchema(Schema):
    """A record is a row of codes."""

    sizes: tuple[int, ...] = field(kw_only=True)
    rows_per_person: int = field(kw_only=True)

    def coded(self, records: Records) -> Coded:
        return Coded(records.x.T, list(self.sizes), self.rows_per_person)


def root_schema(tree: Tree, size: int, scales: dict[int, Scales]) -> TableSchema:
    target = tree.target[1] if tree.target and tree.target[0] == 0 else None
    columns = tuple(Layout(tree, scales).columns(0))
    return TableSchema.of(Table(columns, target, analyses=tree.analyses), size)


def viewed(tree: Tree, size: int, tables: Tables, view: object) -> tuple[Records, Schema]:
    if not _is_valid(tree, view):
        raise PrivacyError("Linked tables are counted only through their own views.")
    if isinstance(view, Root):
        values = Layout(tree, view.scales).values(tables, 0)
        return Records(values), root_schema(tree, size, view.scales)
    if isinstance(view, Scores):
        scores = Numbers(*view.numbers).of(Layout(tree, view.scales).values(tables, 0))
        columns = tuple(Column(str(k), "integer", bounds=(0, 1)) for k in range(scores.shape[1]))
        return Records(scores), TableSchema.of(Table(columns), size)
    assert isinstance(view, Totals | Columns | Squares | Features)
    codes, sizes = _codes(tree, tables, view)
    counted = tree.parents[view.table] if isinstance(view, Totals) else view.table
    person = tables.person(counted) if counted else None
    own = _CodesSchema(
        (len(sizes),), (), size, sizes=tuple(sizes), rows_per_person=view.rows_per_person
    )
    return Records(codes.T, person=person), own


def _is_valid(tree: Tree, view: object) -> bool:
    """Whether its arrays suit the tree. Otherwise an error could depend on the rows."""
    if isinstance(view, Root | Scores | Features):
        children = range(1, len(tree.tables))
        if set(view.scales) != set(children):
            return False
        if not all(_suit(view.scales[index], tree.tables[index]) for index in children):
            return False
    if isinstance(view, Root):
        return True
    if isinstance(view, Scores):
        shapes = {np.shape(array) for array in view.numbers}
        return len(shapes) == 1 and len(shapes.pop()) == 1
    if not isinstance(view, Totals | Columns | Squares | Features):
        return False
    tables = range(0 if isinstance(view, Columns) else 1, len(tree.tables))
    is_small = not isinstance(view, Squares) or len(view.squares) <= _MOST_SQUARES
    return view.table in tables and view.rows_per_person in range(1, MOST_ROWS + 1) and is_small


def _suit(scales: Scales, table: LinkedTable) -> bool:
    sizes = [typed(table.columns[place]).size for place in measurements(table)]
    shapes = [np.shape(array) for array in (scales.totals, *scales.histograms)]
    if shapes != [TOTALS.shape, *((table.series_count, size) for size in sizes)]:
        return False
    if not _are_below(scales.frequent, table.series_count):
        return False
    if (quadtree := scales.quadtree) is None or table.trace is None:
        return quadtree is None and table.trace is None
    return _are_below(quadtree.regions, _MOST_SQUARES) and len(quadtree.regions) == len(
        quadtree.squares
    )


def _are_below(numbers: Ints, limit: int) -> bool:
    is_list = numbers.ndim == 1 and numbers.dtype.kind == "i"
    return is_list and bool(((numbers >= 0) & (numbers < limit)).all())


def _codes(
    tree: Tree, tables: Tables, view: Totals | Columns | Squares | Features
) -> tuple[Codes, list[int]]:
    table, values = tree.tables[view.table], tables.rows[view.table].values
    if isinstance(view, Features):
        steps = Steps(Layout(tree, view.scales), view.table)
        return steps.of_real_rows(tables), steps.sizes
    if isinstance(view, Totals):
        return np.array([cells_of_totals(tables.counts(view.table))], np.int16), [len(TOTALS)]
    if isinstance(view, Squares):
        labels = traces.painted(view.squares, np.arange(len(view.squares)))
        cells = traces.looked_up(labels, traces.cells_of(table, values))
        return np.array([cells], np.int16), [len(view.squares)]
    grids = [typed(column) for column in table.columns]
    codes = [grid.encode(own) for grid, own in zip(grids, values.T, strict=True)]
    return np.array(codes, np.int16).reshape(len(grids), len(values)), [grid.size for grid in grids]
