"""How well the samples keep each column, the rows of a parent, and ties between tables."""

import itertools

import numpy as np

from ppds_bench.evaluation.comparison import Role
from ppds_bench.evaluation.subsets import subset
from ppds_bench.kinds.linked.metrics.sets import Parts, Sets, mean_of, tvd

_MOST_PAIRS = 200


def columns(sets: Sets, role: Role) -> Parts:
    return {
        f"{table.name}.{name}": tvd([real], [other])
        for index, table in enumerate(sets.tree.tables)
        for name, real, other in zip(
            table.names, sets.codes("train", index), sets.codes(role, index), strict=True
        )
    }


def children(sets: Sets, role: Role) -> Parts:
    return {
        table.name: tvd([sets.tables("train").counts(index)], [sets.tables(role).counts(index)])
        for index, table in sets.children()
    }


def parent_child(sets: Sets, role: Role) -> Parts:
    parts = {}
    for index, table in sets.children():
        above = sets.tree.tables[table.parent]
        pairs = list(itertools.product(range(len(above.columns)), range(len(table.columns))))
        distances = []
        for first, second in (pairs[k] for k in subset(len(pairs), _MOST_PAIRS)):
            sides = [
                (
                    sets.codes(side, table.parent)[first, sets.tables(side).rows[index].parent],
                    sets.codes(side, index)[second],
                )
                for side in ("train", role)
            ]
            distances.append(tvd(*sides))
        if distances:
            parts[table.name] = float(np.mean(distances))
    return parts


TVD_1 = mean_of("1-way TVD", "Total variation over single columns, of all tables", columns)
CHILDREN = mean_of("Rows a parent, TVD", "Total variation of a parent's number of rows", children)
PARENT_CHILD = mean_of(
    "Parent–child TVD",
    "Total variation over pairs of a parent's and a child's column",
    parent_child,
)
