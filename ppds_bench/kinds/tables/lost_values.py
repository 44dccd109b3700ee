"""Warnings of the values that noise will probably lose. They are for the holder alone."""

from collections.abc import Collection, Sequence

from ppds_bench.data import sheets
from ppds_bench.kinds.tables import schema_columns
from ppds_bench.kinds.tables.columns import Column
from ppds_bench.kinds.tables.exact_summary import listed, min_distinct_values


def warnings(
    seen: Sequence[Column], likely: Sequence[Column], ids: Collection[str], eps: float
) -> list[str]:
    """`seen` are the columns without noise, and `likely` those that a fit will probably learn."""
    kept = {column.name: column for column in likely}
    counts = {column.name: min_distinct_values(column) for column in likely}
    lost = [c.name for c in seen if counts.get(c.name, 0) < min(min_distinct_values(c), 2)]
    found = of_lost_columns(lost, ids, eps)
    remedies = {
        column.name: _declaration_of_missing(column)
        for column in seen
        if column.name in kept.keys() - {*lost, *ids}
        and _missing_texts(column)
        and not _missing_texts(kept[column.name])
    }
    if remedies:
        found.append(
            f"{_start(eps)} the missing values of {listed(remedies)}, and the samples would have "
            "none. To keep them, declare in --schema, under columns: "
            + "; ".join(remedies.values())
        )
    return found


def of_lost_columns(lost: Sequence[str], ids: Collection[str], eps: float) -> list[str]:
    """Advice to declare the values of these columns, except for those among the `ids`."""
    found = []
    if others := [name for name in lost if name not in ids]:
        found.append(
            f"{_start(eps)} values of {listed(others)}. If they are public, declare them with "
            "--schema; `ppds describe` drafts one."
        )
    if lost_ids := [name for name in lost if name in ids]:
        found.append(
            f"{_start(eps)} values of {listed(lost_ids)}. They look like ids or names. "
            "Never declare values that point to a person."
        )
    return found


def _start(eps: float) -> str:
    return f"At eps={eps:g}, noise will probably lose"


def _missing_texts(column: Column) -> list[str]:
    """In a column of categories, a text for a missing value is one of them."""
    if column.ordered:
        return list(column.missing)
    return [name for name in column.categories if sheets.is_missing(name)]


def _declaration_of_missing(column: Column) -> str:
    if column.ordered:
        fields = {"kind": column.kind, "missing": _missing_texts(column)}
        return schema_columns.as_line(column.name, fields)
    texts = " and ".join(f'"{text}"' for text in _missing_texts(column))
    return f"the categories of {column.name!r}, if they are public, with {texts} among them"
