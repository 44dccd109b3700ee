"""Turns a declared analysis into the terms of its regression, given the table's columns."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ppds_bench.core.influence import Design
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.column_types.ordered import Ordered
from ppds_bench.kinds.tables.columns import Analysis, Column, Table

MOST_TERMS = 40
"""In all of a table's analyses together."""
ABSENT_LEVELS = ("", "NA")
"""Categories that count as missing, as they do in R."""
_NUMBERS = ("integer", "real")
_EVENT_WORDS = {"1", "y", "yes", "t", "true", "dead", "death", "deceased", "died", "event"}


@dataclass(frozen=True)
class Regression:
    analysis: Analysis
    design: Design
    terms: tuple[str, ...]
    """A number's name, or `COLUMN=LEVEL` for each level of a category but the first."""


def analysed_part(table: Table) -> Table:
    """The table of the columns that its possible analyses use, with those analyses."""
    table = replace(table, analyses=tuple(each.analysis for each in regressions(table)))
    columns = tuple(table.columns[table.names.index(name)] for name in table.analysed)
    return Table(columns, None, table.rows_per_person, table.analyses)


def regressions(table: Table) -> list[Regression]:
    """Those of the table's analyses that its columns allow."""
    return _sorted(table)[0]


def problems(table: Table) -> dict[str, str]:
    """Why each of the other analyses is not possible, by its name."""
    return _sorted(table)[1]


def least_count(table: Table) -> int:
    """The number of terms in all analyses. One that is not possible has one for each column."""
    counts = {analysis.name: len(analysis.terms) for analysis in table.analyses}
    counts |= {each.analysis.name: len(each.terms) for each in regressions(table)}
    return sum(counts.values())


def tables_of(table: Table) -> list[tuple[str, ...]]:
    """The sets of columns whose counts the analyses need, the most needed first."""
    wanted: list[tuple[str, ...]] = []
    for analysis in table.analyses:
        wanted += [(*analysis.columns[: -len(analysis.terms)], term) for term in analysis.terms]
    for analysis in table.analyses:
        wanted += itertools.combinations(analysis.terms, 2)
    return list(dict.fromkeys(tuple(sorted(names, key=table.names.index)) for names in wanted))


def _sorted(table: Table) -> tuple[list[Regression], dict[str, str]]:
    possible: list[Regression] = []
    reasons = {}
    for analysis in table.analyses:
        try:
            found = regression_of(analysis, table)
            if (count := sum(len(each.terms) for each in (*possible, found))) > MOST_TERMS:
                raise ValueError(f"it brings the terms to {count}, and the limit is {MOST_TERMS}")
            possible.append(found)
        except ValueError as error:
            reasons[analysis.name] = str(error)
    return possible, reasons


def regression_of(analysis: Analysis, table: Table) -> Regression:
    """The analysis on this table, or a `ValueError` that says why it is not possible."""
    for name in analysis.columns:
        if name not in table.names:
            raise ValueError(f"the column {name!r} is left out")
        check_column(analysis, table.columns[table.names.index(name)])
    place = {name: table.names.index(name) for name in analysis.columns}
    column = {name: table.columns[place[name]] for name in analysis.columns}
    event = binary_column(analysis)
    names: list[str] = []
    places: list[int] = []
    values: list[float] = []
    for name in analysis.terms:
        terms = {name: np.nan}
        if not column[name].ordered:
            later = levels(column[name])[1:]
            terms = {f"{name}={column[name].categories[level]}": level for level in later}
        names += terms
        places += [place[name]] * len(terms)
        values += terms.values()
    design = Design(
        analysis.model,
        place[analysis.outcome],
        place[event or analysis.outcome],
        event_value(column[event]) if event else np.nan,
        np.array(places),
        np.array(values, np.float64),
        tuple((place[name], value) for name in place for value in absent_values(column[name])),
    )
    return Regression(analysis, design, tuple(names))


def binary_column(analysis: Analysis) -> str | None:
    """The column that must have two values."""
    return analysis.outcome if analysis.model == "logistic" else analysis.event


def check_column(analysis: Analysis, column: Column) -> None:
    """Raise a `ValueError` if the column cannot have its part in the analysis."""
    name = column.name
    if column.ordered and column.kind not in _NUMBERS:
        raise ValueError(
            f"{name!r} is a {column.kind}, and only numbers and categories can be used"
        )
    if name == binary_column(analysis):
        event_value(column)
    elif name == analysis.outcome and not column.ordered:
        raise ValueError(f"the outcome {name!r} of a {analysis.model} model must be a number")
    elif len({*column.bounds, *column.special} if column.ordered else levels(column)) < 2:
        raise ValueError(f"{name!r} has only one value")


def levels(column: Column) -> list[int]:
    """The places of a column's categories that are not missing."""
    return [place for place, name in enumerate(column.categories) if name not in ABSENT_LEVELS]


def event_value(column: Column) -> float:
    """The value of a binary column that counts as 1: the larger number, or else the category that
    is a word for yes, or else the second category."""
    column_type = typed(column)
    values: Sequence[float] = levels(column)
    if isinstance(column_type, Ordered):
        first, after = column_type.edges
        is_exact = (column_type.to_steps(after) - column_type.to_steps(first) == 1).all()
        values = first.tolist() if is_exact else []
    if len(values) != 2:
        raise ValueError(f"{column.name!r} must be binary, with exactly two values")
    words = [value for value in values if column_type.text(value).casefold() in _EVENT_WORDS]
    return float(words[0] if len(words) == 1 and not column.ordered else values[1])


def absent_values(column: Column) -> list[float]:
    """Marks such as `<5` are no numbers to a regression."""
    column_type = typed(column)
    if isinstance(column_type, Ordered):
        return column_type.mark_values.tolist() if column.marks else []
    return [place for place, name in enumerate(column.categories) if name in ABSENT_LEVELS]
