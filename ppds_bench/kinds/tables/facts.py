"""What a user may declare of their table, and the facts that a fit knows of it."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Literal, Self

from ppds_bench.core import Json, UsageError
from ppds_bench.core.facts import Facts, ReadOptions
from ppds_bench.core.names import match
from ppds_bench.core.settings import Count, attributes
from ppds_bench.data.schema_file import SchemaFields
from ppds_bench.kinds.tables import schema_analyses, schema_columns
from ppds_bench.kinds.tables.columns import Analysis, Column, ColumnSpec, Rule, Table, as_json
from ppds_bench.kinds.tables.rules import declaring
from ppds_bench.kinds.tables.schema import TableSchema

_LARGE, _SAMPLES_OF_LARGE = 2_100_000, 500_000


@dataclass(frozen=True)
class TableOptions(ReadOptions):
    """None and `auto` leave a fact to be learnt."""

    target: str | None = None
    """The column to predict. Without one, only fidelity is scored."""
    decimal: Literal["auto", "point", "comma"] = "auto"
    """The sign that marks decimals in 1,234."""
    rows_per_person: Count | None = None
    """More rows than this give a person no more weight."""
    columns: tuple[ColumnSpec, ...] | None = None
    analyses: tuple[Analysis, ...] | None = None
    rules: tuple[Rule, ...] | None = None
    groups: tuple[str, ...] | None = None
    """The columns between whose values `group_gap` compares. No fit reads it."""
    sheet: str | None = None
    table: str | None = None
    query: str | None = None
    """These three choose the rows in a workbook or a database. Keys hold those rows' hash."""

    ONLY_IN_FILE = ("columns", "analyses", "rules")

    @classmethod
    def parsed(cls, settings: Json) -> Self:
        signs, typed = ["auto", "point", "comma"], str(settings.get("decimal", "auto"))
        return super().parsed(settings | {"decimal": match(typed, signs, "decimal sign")})

    def require_unit(self) -> None:
        if self.rows_per_person and not self.unit:
            raise UsageError(
                "data.rows_per_person needs data.unit, the column that names the people."
            )

    def key_fields(self) -> Json:
        shared = attributes(self, "test_share selection_share count unit")
        if self.groups:
            shared["groups"] = self.groups
        return shared | self._of_columns() | {"kind": "table"}

    def declared(self) -> Json:
        # The keys of stored fits have these four names too.
        return self._of_columns() | {"classes": None, "mode": "auto", "sides": None, "range": None}

    def _of_columns(self) -> Json:
        columns = self.columns and [as_json(column) for column in self.columns]
        named = attributes(self, "target decimal rows_per_person") | {"columns": columns}
        if self.analyses:
            named["analyses"] = [asdict(analysis) for analysis in self.analyses]
        if self.rules:
            named["rules"] = [asdict(rule) for rule in self.rules]
        return named


class TableFields(SchemaFields):
    target: str | None = None
    rows_per_person: Count | None = None
    columns: dict[str, object] | None = None
    analyses: dict[str, object] | None = None
    rules: list[object] | None = None

    def settings(self, path: Path) -> Json:
        columns = [schema_columns.read(path, *pair) for pair in (self.columns or {}).items()]
        analyses = schema_analyses.read(path, self.analyses or {})
        rules = declaring.read(path, self.rules or [])
        lists = {"columns": columns, "analyses": analyses, "rules": rules}
        return super().settings(path) | {name: each or None for name, each in lists.items()}


@dataclass(frozen=True, kw_only=True)
class TableFacts(Facts):
    """`origins` has those of the `size`, the `rows_per_person` and the `columns`."""

    table: Table | None
    """None if no column is left."""
    left_out: tuple[str, ...] = ()
    """The columns that `table` lacks."""
    undeclared: tuple[str, ...] = ()
    """The columns of which something was not declared."""
    rows: int = 0
    """About how many the training units have."""

    NAMES = ("size", "columns")
    LEARNABLE = ("size", "rows_per_person", "columns")

    @property
    def schema(self) -> TableSchema:
        assert self.table
        return TableSchema.of(self.table, self.size)

    def public_part(self) -> Self:
        known, public = self.schema.table, super().public_part()
        declared = [column for column in known.columns if column.name not in self.undeclared]
        columns = (*declared, *map(placeholder_column, self.undeclared))
        is_hidden = "rows_per_person" in self.with_origin("read", "learnt")
        most_rows = 1 if is_hidden else known.rows_per_person
        rules = declaring.among(known.rules, known.names, [column.name for column in declared])
        table = replace(known, columns=columns, rows_per_person=most_rows, rules=rules)
        return replace(public, shape=(len(columns),), rows=public.size, table=table)

    def default_samples(self, of_people: bool) -> int:
        rows = self.rows or self.size
        if rows > _LARGE:  # The scorers hold the samples in memory. `ppds sample` draws more.
            rows = _SAMPLES_OF_LARGE
        return Facts.default_samples(replace(self, size=rows), of_people)


def placeholder_column(name: str) -> Column:
    return Column(name, "integer", bounds=(0, 9))
