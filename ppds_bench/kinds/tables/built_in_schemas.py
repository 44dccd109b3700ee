"""A built-in table's public schema, which is a file of configs/schema."""

import functools
import math
from dataclasses import replace

from ppds_bench.core import UsageError
from ppds_bench.core.names import match
from ppds_bench.core.registry import CONFIGS, built_in
from ppds_bench.data import schema_file
from ppds_bench.kinds.tables.column_types import column_of
from ppds_bench.kinds.tables.columns import Table
from ppds_bench.kinds.tables.facts import TableFields, TableOptions


@functools.cache
def _declared(name: str) -> TableOptions:
    return TableOptions.parsed(schema_file.read(CONFIGS / "schema" / f"{name}.yaml", [TableFields]))


def table(name: str) -> Table:
    declared = _declared(name)
    columns = tuple(column_of(column) for column in declared.columns or () if column.kind != "id")
    plain = Table(columns, declared.target, 1, declared.analyses or (), declared.rules or ())
    if not declared.unit:
        return plain
    sizes = built_in("dataset")[name].fields
    most_rows = math.ceil(sizes["samples"] / sizes["size"])
    return replace(plain, rows_per_person=most_rows, clipping="chosen")


def with_options(name: str, typed: TableOptions) -> tuple[Table, TableOptions]:
    """The table and its `data.*` settings, with any target or rows per person that was typed."""
    unit, usual = _declared(name).unit, table(name)
    allowed = TableOptions(
        target=typed.target,
        groups=typed.groups,
        unit=typed.unit and unit,
        rows_per_person=typed.rows_per_person if unit else None,
    )
    if typed != allowed:
        raise UsageError(
            f"dataset={name} has its own schema, and takes only data.target and data.groups. "
            "Name your own table with --train."
        )
    target = match(typed.target or usual.target or "", usual.names, "target")
    if typed.rows_per_person:
        usual = replace(usual, rows_per_person=typed.rows_per_person, clipping="declared")
    return replace(usual, target=target), replace(allowed, target=target, unit=unit)
