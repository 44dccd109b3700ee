"""One table's rows with their ancestors' columns and plain summaries of their children.

Scorers and attacks work on these. Each row's features come from its own person's rows alone.
"""

from dataclasses import replace

import numpy as np

from ppds_bench.core.arrays import Floats
from ppds_bench.kinds.linked.people import Tables
from ppds_bench.kinds.linked.tree import Tree
from ppds_bench.kinds.tables.columns import Column, Table

_MOST_MEANS = 100
"""Of one child table."""


def flat(tree: Tree, tables: Tables, index: int) -> tuple[Table, Floats]:
    """The table has the tree's target, if that is one of this table's columns."""
    columns, parts = list(tree.tables[index].columns), [tables.rows[index].values]
    above, rows = tree.parents[index], tables.rows[index].parent
    while above >= 0:
        table = tree.tables[above]
        columns += [replace(c, name=f"{table.name}.{c.name}") for c in table.columns]
        parts.append(tables.rows[above].values[rows])
        above, rows = table.parent, tables.rows[above].parent[rows]
    for child in tree.children(index):
        parts.append(of_children(tree, tables, child))
        names = (f"{tree.tables[child].name}.summary {k}" for k in range(parts[-1].shape[1]))
        columns += [Column(name, "real", missing=("",)) for name in names]
    target = tree.target[1] if tree.target and tree.target[0] == index else None
    return Table(tuple(columns), target), np.hstack(parts)


def of_children(tree: Tree, tables: Tables, child: int) -> Floats:
    """For each parent and series: the number of rows, and the mean of each number."""
    table, (values, parent) = tree.tables[child], tables.rows[child]
    counts = tree.series_counts(tables, child)
    cells, means = parent * table.series_count + table.series_of(values), []
    for column, own in zip(table.columns, values.T, strict=True):
        if column.ordered and column.predicts:
            known = ~np.isnan(own)
            sums = np.bincount(cells[known], own[known].clip(*column.bounds), counts.size)
            rows = np.bincount(cells[known], minlength=counts.size)
            means.append(np.where(rows > 0, sums / rows.clip(1), np.nan).reshape(counts.shape))
    return np.hstack([counts, *means])[:, : counts.shape[1] + _MOST_MEANS].astype(float)
