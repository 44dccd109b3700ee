"""Makes the samples of linked tables obey their rules. It reads no real row."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from ppds_bench.core import UsageError
from ppds_bench.core.arrays import Floats
from ppds_bench.kinds.linked.people import Rows, Tables, in_order
from ppds_bench.kinds.linked.tree import LinkedTable, Tree
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.columns import Table
from ppds_bench.kinds.tables.rules import evaluation
from ppds_bench.kinds.tables.rules.syntax import Clause, Comparison, Name, clauses_of, names_in

FEWEST_PEOPLE = 1000
"""Rows are mended with the values of others, so a batch may not be small."""
_ROUNDS = 12
_MOST_LOST = 0.5
"""The share of a table's rows past which those that cannot be mended stop the sampling."""


def of_parent(parent: str, name: str) -> str:
    return f"{parent}.{name}"


def with_parent(tree: Tree, index: int) -> Table:
    """A table's columns and then its parent's, as its rules name them."""
    table, columns = tree.tables[index], list(tree.tables[index].columns)
    if index:
        parent = tree.tables[table.parent]
        for column in parent.columns:  # In one long file they are all of one table.
            name = column.name if tree.header else of_parent(parent.name, column.name)
            columns.append(replace(column, name=name))
    return Table(tuple(columns), rules=table.rules)


def values_with_parent(tables: Tables, index: int) -> Floats:
    values, parent = tables.rows[index]
    above = [tables.rows[tables.parents[index]].values[parent]] if index else []
    return np.hstack([values, *above])


def clauses(table: Table) -> list[Clause]:
    return [clause for rule in table.rules for clause in clauses_of(rule, table.names)]


def obeying(tree: Tree, tables: Tables, random: np.random.Generator) -> Tables:
    """From the root down, each broken row is mended, or else left out with its descendants."""
    for index, table in enumerate(tree.tables):
        if not table.rules:
            continue
        wide, values = with_parent(tree, index), values_with_parent(tables, index)
        for _ in range(_ROUNDS):
            for clause in clauses(wide):
                _mend(wide, values, clause, table.names, random)
        is_sound = evaluation.Rows(wide, values).broken(clauses(wide)) == 0
        if (~is_sound).sum() > _MOST_LOST * max(len(values), 100):
            raise UsageError(
                f"Most of the generator's rows of {table.name!r} cannot be made to obey its rules. "
                "Change the rules or the bounds, and fit again."
            )
        rows = list(tables.rows)
        rows[index] = Rows(values[:, : len(table.columns)], rows[index].parent)
        order = _order(table, rows[index])
        tables = Tables(rows, tables.parents).with_rows(index, order[is_sound[order]])
    return tables


def _order(table: LinkedTable, rows: Rows) -> np.ndarray:
    place = table.place(table.order)
    return np.arange(len(rows.parent)) if place is None else in_order(rows, rows.values[:, place])


def _mend(
    wide: Table, values: Floats, clause: Clause, own: Collection[str], random: np.random.Generator
) -> None:
    """An equation sets its column. Else a broken row tries another row's values."""
    rows = evaluation.Rows(wide, values)
    broken = np.flatnonzero(rows.broken([clause]))
    if not len(broken):
        return
    tried = values[broken]
    if (equated := _equated(clause, own)) and random.random() < 0.75:
        name, amount = equated
        wanted = np.broadcast_to(evaluation.Rows(wide, tried).as_stored(name, amount), len(tried))
        place = wide.names.index(name)
        tried[:, place] = np.where(
            typed(wide.columns[place]).allows(wanted), wanted, tried[:, place]
        )
    else:
        places = [wide.names.index(name) for name in _changeable(clause, own)]
        tried[:, places] = values[random.integers(len(values), size=len(broken))][:, places]
    is_mended = evaluation.Rows(wide, tried).broken([clause]) == 0
    if equated:  # Other inputs may let the equation hold next time.
        is_mended[:] = True
    values[broken[is_mended]] = tried[is_mended]


def _equated(clause: Clause, own: Collection[str]) -> tuple[str, evaluation.Amount] | None:
    """The row's own column that an equation sets, and the amount that it sets it to."""
    then = clause.then
    if not isinstance(then, Comparison) or then.sign != "==" or isinstance(then.right, str):
        return None
    for side, other in ((then.left, then.right), (then.right, then.left)):
        if isinstance(side, Name) and side.name in own:
            return side.name, other
    return None


def _changeable(clause: Clause, own: Collection[str]) -> Sequence[str]:
    """The row's own columns in the `then`, or else those in the `if`."""
    in_then = [name for name in names_in(clause.then) if name in own]
    return in_then or [name for name in names_in(clause.condition) if name in own]
