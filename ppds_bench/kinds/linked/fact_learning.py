"""The facts of linked tables: those that are declared, and the rest learnt through `Queries`.

Each table's columns are learnt as a flat table's, with one vote for each person who has a row in
it. The number of those voters is one more noised count.

In one long file, a column is constant if few people vary in it. That takes one count of people for
each column, and one of the people with several rows. Each count has a sensitivity of 1.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ppds_bench.core.facts import Origin
from ppds_bench.data.reader import learnt_size
from ppds_bench.data.sheets import find_column
from ppds_bench.data.user_data import Rows
from ppds_bench.kinds.linked import naming, rules
from ppds_bench.kinds.linked.declaring import LinkedOptions
from ppds_bench.kinds.linked.facts import LinkedFacts
from ppds_bench.kinds.linked.people import places_in_groups
from ppds_bench.kinds.linked.schema import shape_of
from ppds_bench.kinds.linked.tree import Has, LinkedTable, Tree
from ppds_bench.kinds.linked.units import LinkedData, LinkedUnits, Part
from ppds_bench.kinds.tables import column_learning
from ppds_bench.kinds.tables.column_types import column_of, is_complete, typed
from ppds_bench.kinds.tables.columns import Analysis, Column, ColumnSpec
from ppds_bench.kinds.tables.rules import declaring
from ppds_bench.privacy.fact_queries import Portion, Queries

_VOTERS, _CONSTANT, _COLUMNS = 0.001, 0.03, 0.9
"""Shares of the fit's μ²: for a table's people, for constancy, and at most for columns."""
_VARYING, _CLEAR = 0.03, 0.05
"""Of the people with several rows: in whom a constant column may vary, and the most noise."""
MOST_SERIES, _NARROW = 50, 4
"""Without a declared series, that of a table of so few columns is its only category."""


def learn(
    data: LinkedData, people: Rows, options: LinkedOptions, fraction: float, queries: Queries
) -> LinkedFacts:
    """The facts of these people, who are a `fraction` of the training set."""
    units, analyses = data.train, naming.analyses(data.train, options)
    size = learnt_size(data, len(people), options, fraction, queries)
    target, declared = naming.target(units, options), naming.declared_columns(units)
    unknown = [[spec.name for spec in specs if not is_complete(spec)] for specs in declared]
    columns: list[list[Column]] = []
    for index, (part, specs) in enumerate(zip(units.parts, declared, strict=True)):
        if unknown[index]:
            rows, voters = units.voters(index, people), size * fraction
            if index and not units.is_long:
                voters = max(queries.cells(np.array([float(len(rows))]), _VOTERS)[0], 1.0)
            share = _COLUMNS * len(unknown[index]) / sum(map(len, unknown))
            own = Portion(queries, share, sum(map(bool, unknown)))
            predicted = target[1] if target and target[0] == index else None
            needed = analyses if units.is_long or not index else ()
            specs, _ = column_learning.learn(specs, predicted, needed, part.text, rows, voters, own)
            # No row is lost for being of a series that is too rare to name.
            specs = [
                _with_other(spec) if spec.name in unknown[index] and index else spec
                for spec in specs
            ]
        columns.append([column_of(spec) for spec in specs if spec.kind != "id"])
    left_out = _left_out(units, declared, columns)
    is_voted = units.is_long and options.constant is None
    if units.is_long:
        constant = _constant(units, people, options, analyses, columns[1], queries)
        columns = [[c for c in columns[1] if (c.name in constant) == is_root] for is_root in (1, 0)]
        unknown = [[n for n in unknown[1] if (n in constant) == is_root] for is_root in (1, 0)]
    tree = _tree(units, columns, target, analyses)
    origins: dict[str, Origin] = {
        "size": "declared" if options.count else "read",
        "columns": "read" if any(unknown) else "declared",
        "constant": "read" if is_voted else "declared",
    }
    named = zip(tree.tables, unknown, strict=True)
    return LinkedFacts(
        shape=shape_of(tree.tables),
        size=size,
        origins=tuple(origins.items()),
        tree=tree,
        left_out=left_out,
        undeclared=tuple((table.name, name) for table, names in named for name in names),
    )


def _with_other(spec: ColumnSpec) -> ColumnSpec:
    return replace(spec, other=True) if spec.kind == "category" else spec


def _left_out(
    units: LinkedUnits, declared: list[list[ColumnSpec]], columns: list[list[Column]]
) -> tuple[tuple[str, str], ...]:
    return tuple(
        (part.spec.name, spec.name)
        for part, specs, kept in zip(units.parts, declared, columns, strict=True)
        for spec in specs
        if spec.name not in [column.name for column in kept]
    )


def _constant(
    units: LinkedUnits,
    people: Rows,
    options: LinkedOptions,
    analyses: Sequence[Analysis],
    columns: Sequence[Column],
    queries: Queries,
) -> list[str]:
    """The columns of one long file that belong to the person, and not to each of their rows."""
    part = units.parts[1]
    spec, header = part.spec, part.text.columns
    if options.constant is not None:
        return [
            find_column(header, name, part.text.source, "constant") for name in options.constant
        ]
    of_rows = (spec.order, spec.series, *(spec.trace or ()))
    voted = [column for column in columns if column.name not in of_rows]
    is_voter, share = np.isin(part.person, people, kind="table"), _CONSTANT / (len(voted) + 1)
    is_later = is_voter & (places_in_groups(part.person) > 0)

    def noised_people(rows: np.ndarray) -> float:
        return queries.cells(np.array([float(len(np.unique(part.person[rows])))]), share)[0]

    several, constant = noised_people(is_later), []
    if not queries.is_exact and queries.deviation(share) > _CLEAR * several:
        return []
    for column in voted:
        cells = header[column.name]
        values = np.nan_to_num(typed(column).read(cells), nan=np.inf)[cells.index[part.rows]]
        if noised_people(is_later & (values != np.roll(values, 1))) < _VARYING * several:
            constant.append(column.name)
    return constant


def _tree(
    units: LinkedUnits,
    columns: list[list[Column]],
    target: tuple[int, str] | None,
    analyses: tuple[Analysis, ...],
) -> Tree:
    pairs = zip(units.parts, columns, strict=True)
    tree = Tree(tuple(_table(part, own, analyses) for part, own in pairs), None, analyses)
    if units.is_long:
        kept = {units.parts[0].spec.key, *(column.name for own in columns for column in own)}
        tree = replace(tree, header=tuple(n for n in units.parts[0].text.columns if n in kept))
    if target:
        holders = range(2) if units.is_long else target[:1]
        found = [(k, target[1]) for k in holders if target[1] in tree.tables[k].names]
        tree = replace(tree, target=found[0] if found else None)
    tables = []
    for index, table in enumerate(tree.tables):
        header, known = naming.rule_names(units, index), rules.with_parent(tree, index).names
        tables.append(replace(table, rules=declaring.among(table.rules, header, known)))
    return replace(tree, tables=tuple(tables))


def _table(part: Part, columns: list[Column], analyses: Sequence[Analysis]) -> LinkedTable:
    spec, by_name = part.spec, {column.name: column for column in columns}
    terms = filter(None, (Has.parsed(name) for each in analyses for name in each.columns))
    series = spec.series or next((has.column for has in terms if has.table == spec.name), None)
    categories = [c.name for c in columns if not c.ordered and c.name != spec.order]
    if not series and spec.parent and len(categories) == 1 and len(columns) <= _NARROW:
        series = categories[0]
    if series not in categories or typed(by_name[series or ""]).size > MOST_SERIES:
        series = None
    has_trace = all(n in by_name and by_name[n].kind == "real" for n in spec.trace or [""])
    return LinkedTable(
        spec.name,
        tuple(columns),
        part.above,
        spec.key,
        spec.link,
        spec.order if spec.order in by_name and by_name[spec.order].ordered else None,
        series,
        spec.trace if has_trace else None,
        spec.rules,
    )
