"""A built-in table's public schema, which is a file of configs/schema."""

import functools
from dataclasses import asdict, replace

from ppds_bench.config import schema_file
from ppds_bench.config.settings import validated
from ppds_bench.core import Json, UsageError
from ppds_bench.core.facts import ReadOptions
from ppds_bench.core.names import match
from ppds_bench.core.registry import CONFIGS
from ppds_bench.core.tables.columns import Table


@functools.cache
def _declared(name: str) -> ReadOptions:
    return validated(ReadOptions, schema_file.read(CONFIGS / "schema" / f"{name}.yaml"))


def described(name: str, typed: ReadOptions) -> tuple[Json, Json]:
    """What a built-in table's schema adds to the dataset's fields and to the `data.*` settings."""
    declared = _declared(name)
    unit = None if typed.unit == declared.unit else typed.unit
    rows = None if declared.unit else typed.rows_per_person
    if replace(typed, target=None, unit=unit, rows_per_person=rows, kind="auto") != ReadOptions():
        raise UsageError(
            f"dataset={name} has its own schema, and takes only data.target. "
            "Name your own table with --train."
        )
    columns = tuple(column.column() for column in declared.columns or () if column.kind != "id")
    target = match(typed.target or declared.target or "", [c.name for c in columns], "target")
    table = Table(columns, target, typed.rows_per_person or declared.rows_per_person or 1)
    settings = {
        "target": target,
        "unit": declared.unit,
        "rows_per_person": declared.unit and table.rows_per_person,
    }
    return {"table": asdict(table), "shape": [len(columns)], "classes": []}, settings
