"""Finds the declared analyses that a user's table does not allow, before any ε is spent."""

from collections.abc import Sequence

import numpy as np

from ppds_bench.core.errors import refuse
from ppds_bench.kinds.tables.analyses import terms
from ppds_bench.kinds.tables.column_types import column_of
from ppds_bench.kinds.tables.columns import Analysis, ColumnSpec
from ppds_bench.kinds.tables.facts import TableFacts
from ppds_bench.kinds.tables.text import Cells, RawTable

_STRAY_SHARE = 0.01
"""Of an event's cells. If more hold a third value, it is the wrong column or is coded otherwise."""


def check(
    facts: TableFacts, analyses: Sequence[Analysis], specs: Sequence[ColumnSpec], text: RawTable
) -> None:
    """Refuse what the declarations rule out, and an undeclared event that is plainly not binary.

    Of the exact `facts` only the declared columns may be used, since one row can change the rest.
    """
    assert facts.table
    declared = {c.name: c for c in facts.table.columns if c.name not in facts.undeclared}
    by_name = {spec.name: spec for spec in specs}
    for analysis in analyses:
        for name in analysis.columns:
            spec, is_event = by_name[name], name == terms.binary_column(analysis)
            try:
                if spec.kind == "id":
                    raise ValueError(f"{name!r} is an id, which is left out")
                if name in declared:
                    terms.check_column(analysis, declared[name])
                elif is_event and (spec.bounds or spec.values):
                    terms.check_column(analysis, column_of(spec))
                elif is_event:
                    _check_binary(name, text.columns[name])
            except ValueError as error:
                refuse(_sentence(analysis.name, str(error)))
    if declared.keys() >= {name for analysis in analyses for name in analysis.columns}:
        for name, reason in terms.problems(facts.table).items():
            refuse(_sentence(name, reason))


def _check_binary(name: str, cells: Cells) -> None:
    """Texts for one number, such as 1 and 1.0, or in another letter case count as one value."""
    counts: dict[object, int] = {}
    for text, number, count in zip(cells.texts, cells.numbers.values, cells.counts, strict=True):
        if text not in terms.ABSENT_LEVELS:
            value = text.casefold() if np.isnan(number) else number
            counts[value] = counts.get(value, 0) + count
    if sum(sorted(counts.values())[:-2]) > _STRAY_SHARE * sum(counts.values()):
        raise ValueError(f"{name!r} must be binary, with exactly two values")


def _sentence(name: str, reason: str) -> str:
    return f"The analysis {name!r} is not possible: {reason}. Correct the schema."
