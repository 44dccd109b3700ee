"""The contract of a method for tables: the same checks, on rows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ppds_bench.check import trial
from ppds_bench.check.contract import BreachError, Contract
from ppds_bench.core import Records, Schema
from ppds_bench.core.tables.columns import Column, Table

TABLE = Table(
    (
        Column("category", "category", ("a", "b", "c")),
        Column("integer", "integer", bounds=(1, 500), special=(0,), missing=("",)),
        Column("real", "real", bounds=(36, 38), decimals=1),
        Column("date", "date", bounds=(18_000, 18_900), format="%Y-%m-%d"),
        Column("target", "category", ("no", "yes")),
    ),
    "target",
)
SCHEMA = Schema.of_table(TABLE, 600)
CHECKS = (
    "samples",
    "plan",
    "determinism",
    "replay",
    "resume",
    "no_target",
    "numeric_target",
    "one_column",
    "few_rows",
)
_SAMPLES = 30


@dataclass(frozen=True)
class TableContract(Contract):
    schema: Schema = SCHEMA

    def no_target(self) -> str:
        return self._on(replace(TABLE, target=None))

    def numeric_target(self) -> str:
        return self._on(replace(TABLE, target="integer"))

    def one_column(self) -> str:
        return self._on(Table(TABLE.columns[:1]))

    def few_rows(self) -> str:
        self._check(self._fit(self._others).samples, _SAMPLES)
        return "fits with unreadable cells, and far fewer rows than the nominal size"

    def _on(self, table: Table) -> str:
        return replace(self, schema=Schema.of_table(table, self.schema.size)).samples(_SAMPLES)

    @cached_property
    def _records(self) -> Records:
        return trial.rows(self.schema)

    @cached_property
    def _others(self) -> Records:
        records = trial.rows(self.schema, seed=1, count=47, lean=4)
        np.fill_diagonal(records.x, np.nan)
        return records

    def _described(self, samples: Records) -> str:
        return f"{len(samples)} rows, each cell one that its column allows"

    def _check(self, samples: Records, count: int) -> None:
        assert self.schema.table
        if samples.x.shape != (shape := (count, *self.schema.shape)):
            raise BreachError(f"The rows have the shape {samples.x.shape}, and must have {shape}.")
        for column, values in zip(self.schema.table.columns, samples.x.T, strict=True):
            low, high = column.bounds if column.ordered else (0, len(column.categories) - 1)
            allowed = (low <= values) & (values <= high) & (values == values.round(column.decimals))
            allowed |= np.isin(values, column.special)
            if column.missing:
                allowed |= np.isnan(values)
            if not allowed.all():
                raise BreachError(f"The column {column.name!r} cannot hold {values[~allowed][0]}.")
