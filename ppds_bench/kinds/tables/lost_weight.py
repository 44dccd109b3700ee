"""Says how much weight the rows lose where people are clipped, and what that does to rates."""

import numpy as np

from ppds_bench.core import Records
from ppds_bench.core.interfaces.method import ArrayState
from ppds_bench.kinds.tables.columns import Table
from ppds_bench.kinds.tables.methods.clipping import STATE

_WORTH_A_WARNING = 0.01
"""A share of the rows' weight."""


def warnings(table: Table, state: ArrayState, train: Records) -> list[str]:
    """For the holder alone: it counts the real rows exactly."""
    if train.person is None or not len(train):
        return []
    rows = np.unique(train.person, return_counts=True)[1]
    bound, *higher = _bounds(table, state)

    def lost(most: int) -> float:
        return float((rows - most).clip(0).sum() / rows.sum())

    if lost(bound) < _WORTH_A_WARNING:
        return []
    if STATE not in state:  # The method has its own way to limit a person.
        return [
            f"Rates lean towards people with few rows, since this method limits a person's weight. "
            f"{lost(bound):.1%} of the rows lie beyond each person's first {_rows(bound)}."
        ]
    said = (
        f"A person weighs no more than {_rows(bound)}. {np.mean(rows > bound):.1%} of the people "
        f"have more, so up to {lost(bound):.1%} of the rows' weight is lost. Rates lean towards "
        "people with few rows."
    )
    if higher:
        said += (
            f" The most shifted rates, and the target's, were corrected at "
            f"{_rows(higher[0])}, which loses up to {lost(higher[0]):.1%}."
        )
    if table.clipping == "declared":
        said += " Leave out rows_per_person, and the bound follows the budget."
    return [said]


def readme(table: Table, state: ArrayState) -> list[str]:
    """For an export: its figures are the generator's, and so come from noised counts."""
    bound, *higher = _bounds(table, state)
    said = "Rates lean towards people with few rows, since one person's weight was limited"
    if STATE not in state:
        return [f"{said}."]
    said += (
        f" to that of {_rows(bound)}. By a noised count, about {state[STATE][0]:.0%} of the rows "
        "lie beyond that limit. The count misses small groups of people with very many rows."
    )
    if higher:
        said += f" The most shifted rates were corrected with a limit of {_rows(higher[0])}."
    return [said]


def _bounds(table: Table, state: ArrayState) -> list[int]:
    """The bound on a person's rows, and any higher one under which rates were corrected."""
    return [int(rows) for rows in state[STATE][1:]] if STATE in state else [table.rows_per_person]


def _rows(count: int) -> str:
    return f"{count} row{'s' * (count > 1)}"
