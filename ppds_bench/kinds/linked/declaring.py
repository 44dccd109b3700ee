"""What a user may declare of linked tables. docs/linked.md describes the fields."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self

import pydantic

from ppds_bench.core import Json, UsageError
from ppds_bench.core.facts import ReadOptions
from ppds_bench.core.settings import attributes
from ppds_bench.data.schema_file import SchemaFields
from ppds_bench.kinds.linked import rule_texts
from ppds_bench.kinds.tables import schema_columns
from ppds_bench.kinds.tables.columns import Analysis, ColumnSpec, Rule, as_json

MOST_TABLES = 20
NAME = re.compile(r"[^\W\d]\w{0,59}")
"""A table's name is that of a file too, and is written in rules."""


@dataclass(frozen=True)
class TableSpec:
    """One entry of `tables:`. `LinkedTable` says what the fields mean."""

    name: str
    file: str | None = None
    """In a folder, its file; in a database, its table. By default it has the entry's name."""
    key: str | None = None
    parent: str | None = None
    link: str | None = None
    order: str | None = None
    series: str | None = None
    trace: tuple[str, str] | None = None
    columns: tuple[ColumnSpec, ...] = ()
    rules: tuple[Rule, ...] = ()

    def as_json(self) -> Json:
        """Without the file, since keys hold the hash of its rows."""
        return asdict(self) | {"file": None, "columns": [as_json(c) for c in self.columns]}


@dataclass(frozen=True)
class LinkedOptions(ReadOptions):
    tables: tuple[TableSpec, ...] | None = None
    """Parents come before their children."""
    target: str | None = None
    decimal: Literal["auto", "point", "comma"] = "auto"
    analyses: tuple[Analysis, ...] | None = None
    order: str | None = None
    """This and the rest are for one long file."""
    series: str | None = None
    trace: tuple[str, str] | None = None
    constant: tuple[str, ...] | None = None
    """The columns that are the same in all of a person's rows. None leaves that to be learnt."""
    columns: tuple[ColumnSpec, ...] | None = None
    rules: tuple[Rule, ...] | None = None
    sheet: str | None = None
    table: str | None = None
    query: str | None = None

    ONLY_IN_FILE = ("tables", "analyses", "columns", "rules")

    @classmethod
    def parsed(cls, settings: Json) -> Self:
        options = super().parsed(settings)
        if not options.tables:
            return options
        for name in ("order", "series", "trace", "constant", "columns", "rules", "table", "query"):
            if getattr(options, name):
                raise UsageError(
                    f"With `tables:`, {name} belongs in a table's own entry, if at all."
                )
        root = options.tables[0]
        if (options.unit or "").casefold() != (root.key or "").casefold():
            raise UsageError(
                f"With `tables:`, the unit is one row of {root.name!r} with all that descends from "
                "it. Drop data.unit."
            )
        return options

    def key_fields(self) -> Json:
        shared = attributes(self, "test_share selection_share count unit")
        return shared | self.declared() | {"kind": "linked"}

    def declared(self) -> Json:
        return attributes(self, "target decimal order series trace constant") | {
            "tables": self.tables and [table.as_json() for table in self.tables],
            "columns": self.columns and [as_json(column) for column in self.columns],
            "analyses": self.analyses and [asdict(analysis) for analysis in self.analyses],
            "rules": self.rules and [asdict(rule) for rule in self.rules],
        }


class _Entry(pydantic.BaseModel, extra="forbid"):
    file: str | None = None
    key: str | None = None
    parent: str | list[str] | None = None
    link: str | list[str] | None = None
    order: str | None = None
    series: str | None = None
    columns: dict[str, object] = {}
    rules: list[object] = []


class LinkedFields(SchemaFields):
    """A flat table's fields give the `target`, `analyses`, `columns` and `rules` too."""

    tables: dict[str, dict[str, object]] | None = None
    order: str | None = None
    series: str | None = None
    constant: list[str] | None = None
    columns: dict[str, object] | None = None

    def settings(self, path: Path) -> Json:
        settings = {name: getattr(self, name) for name in ("order", "series", "constant")}
        if not self.tables:
            return settings | {"trace": _trace(path, self.columns or {})}
        specs = parents_first(path, [_spec(path, *pair) for pair in self.tables.items()])
        return settings | {"tables": list(map(asdict, specs)), "unit": self.unit or specs[0].key}


def _spec(path: Path, name: str, fields: Mapping[str, object]) -> TableSpec:
    source = f"{path}, table {name!r}"
    if not NAME.fullmatch(name):
        raise UsageError(
            f"Cannot read {source}: name it with letters, digits and _, and give its file."
        )
    try:
        entry = _Entry.model_validate({k.lower(): v for k, v in fields.items() if v != ""})
    except pydantic.ValidationError as errors:
        error = errors.errors()[0]
        raise UsageError(f"Cannot read {source}: {error['loc'][0]}: {error['msg']}.") from None
    if isinstance(entry.parent, list) or isinstance(entry.link, list):
        raise UsageError(
            f"Cannot read {source}: a table has one parent and one link, since a row of two people "
            "could be protected for neither. Make the other link a category, or an id."
        )
    columns = [schema_columns.read(source, *pair) for pair in entry.columns.items()]
    lists: dict[str, Any] = {
        "columns": tuple(ColumnSpec(**column) for column in columns),
        "rules": rule_texts.read(source, entry.rules),
        "trace": _trace(source, entry.columns),
    }
    return TableSpec(name, **entry.model_dump() | lists)


def _trace(source: object, columns: Mapping[str, object]) -> tuple[str, str] | None:
    kinds = {name: schema_columns.declared_kind(fields) for name, fields in columns.items()}
    latitudes, longitudes = (
        [n for n in kinds if kinds[n] == kind] for kind in schema_columns.COORDINATES
    )
    if not latitudes and not longitudes:
        return None
    if (len(latitudes), len(longitudes)) != (1, 1):
        raise UsageError(f"Cannot read {source}: a trace has one latitude and one longitude.")
    return latitudes[0], longitudes[0]


def parents_first(source: object, specs: Sequence[TableSpec]) -> list[TableSpec]:
    """The tables from the root down, or an error if they are no tree."""
    by_name = {spec.name.casefold(): spec for spec in specs}
    problem = _tree_problem(specs, by_name)
    ordered = [spec for spec in specs if not spec.parent]
    for above in ordered if not problem else ():  # The list grows as it is read.
        own = (spec for spec in specs if (spec.parent or "").casefold() == above.name.casefold())
        ordered += [replace(spec, parent=above.name, link=spec.link or above.key) for spec in own]
    if not problem and len(ordered) < len(specs):
        lost = [spec.name for spec in specs if spec.name not in [each.name for each in ordered]]
        problem = f"the parents of {', '.join(map(repr, lost))} form a cycle"
    if problem:
        raise UsageError(f"Cannot read {source}: {problem}.")
    return ordered


def _tree_problem(specs: Sequence[TableSpec], by_name: Mapping[str, TableSpec]) -> str | None:
    if not 2 <= len(specs) <= MOST_TABLES:
        return f"`tables:` takes 2 to {MOST_TABLES} tables. One table needs no such entry"
    if len(by_name) < len(specs):
        return "two tables have the same name"
    for spec in specs:
        parent = by_name.get((spec.parent or "").casefold())
        if spec.parent and not parent:
            return f"the parent of {spec.name!r} is {spec.parent!r}, which is none of the tables"
        if parent and not parent.key:
            return f"{parent.name!r} is a parent, so it needs a key"
        if not spec.parent and (spec.link or spec.order or spec.series or spec.trace):
            return f"{spec.name!r} has no parent, so it takes no link, order, series or trace"
    if len(roots := [spec.name for spec in specs if not spec.parent]) > 1:
        return (
            f"{roots[0]!r} and {roots[1]!r} both have no parent. Only the table of people may "
            "have none"
        )
    return None
