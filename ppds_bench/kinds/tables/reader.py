"""Reads a user's table, and drafts and learns its facts."""

import itertools
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ppds_bench.core import Json, Records, Schema
from ppds_bench.core.settings import attributes
from ppds_bench.core.sources import DataObject, Source
from ppds_bench.data.reader import ExternalSamples, FactInputs, Reader
from ppds_bench.data.schema_file import Draft
from ppds_bench.data.user_data import rounded
from ppds_bench.kinds.tables import (
    built_in_schemas,
    column_types,
    drafting,
    exact_summary,
    external_samples,
    fact_learning,
    file_formats,
    lost_values,
    schema_columns,
)
from ppds_bench.kinds.tables.columns import ColumnSpec, as_json
from ppds_bench.kinds.tables.exact_summary import listed
from ppds_bench.kinds.tables.facts import TableFacts, TableFields, TableOptions
from ppds_bench.kinds.tables.rules import suggestions
from ppds_bench.kinds.tables.schema import TableSchema, table_of
from ppds_bench.kinds.tables.text import RawTable
from ppds_bench.kinds.tables.user_table import TableUnits, UserTable
from ppds_bench.privacy.fact_queries import FactNoise, NoisedQueries, Queries

TableFactInputs = FactInputs[TableOptions, TableFacts]
_REMARKS = {
    "unit": "the column that names each row's person, or record if each row is another person",
    "rows_per_person": "a person with more rows weighs no more than one with this many",
    "size": "about how many rows there are, or people if they are the unit",
    "target": "the column to predict",
}
_COLUMNS = "columns:  # category, integer, real, date, time, duration or id; an id is left out"


class TableReader(Reader[TableOptions, TableFacts]):
    options_type = TableOptions
    facts_type = TableFacts
    schema_fields = TableFields
    unit_help = "COLUMN, the column that names each row's person"

    def owns(self, path: Path) -> bool:
        return path.is_file() and path.suffix.lower() in file_formats.ONLY_TABLES

    def resembles(self, path: Path, unit: str | None) -> bool:
        return path.is_file() and path.suffix.lower() in file_formats.SUFFIXES

    def accepts(self, source: DataObject) -> bool:
        return source.is_url or hasattr(source.value, "__arrow_c_stream__")

    def read(self, path: Source, options: TableOptions) -> TableUnits:
        batches = file_formats.batches(path, options)
        first, is_whole = file_formats.within_memory(batches)
        if is_whole:
            return TableUnits(RawTable.joined(first), options.unit)
        from ppds_bench.kinds.tables.large_table import LargeTableUnits  # It starts numba.

        earlier = (first.pop(0) for _ in range(len(first)))
        return LargeTableUnits(itertools.chain(earlier, batches), options.unit)

    def load(
        self, train: Source, test: Source | None, options: TableOptions, *, private: bool
    ) -> UserTable:
        options.require_unit()
        # Only these bear on reading, so that other options need no second reading.
        how = TableOptions(**attributes(options, "unit decimal columns sheet table query"))
        return super().load(train, test, how, private=private)

    def built_in(
        self, name: str, fields: Json, options: TableOptions
    ) -> tuple[Schema, TableOptions]:
        table, options = built_in_schemas.with_options(name, options)
        return TableSchema.of(table, fields["size"]), options

    def exact_facts(
        self, data: UserTable, options: TableOptions, private: bool, report: Callable[[str], None]
    ) -> TableFacts:
        return exact_summary.exact_facts(data, options, report)

    def learn_facts(
        self, learning: TableFactInputs, queries: Queries
    ) -> tuple[TableFacts, str | None]:
        data, options, fraction = learning.data, learning.options, learning.fraction
        if isinstance(queries, NoisedQueries):
            texts, trainings = data.train.texts(), data.train.trainings(data, options, fraction)
            facts = fact_learning.learn(data, texts, trainings, options, fraction, queries)
        else:
            facts = fact_learning.learn_in_memory(data, learning.rows, options, fraction, queries)
        if not facts.table:
            return facts, "no column showed a value. Declare them with --schema"
        if options.target and not facts.table.target:
            return facts, "the target showed no value. Declare it with --schema"
        return facts, exact_summary.target_problem(facts.table)

    def noise_warnings(
        self, learning: TableFactInputs, seen: TableFacts, likely: TableFacts, noise: FactNoise
    ) -> list[str]:
        ids = exact_summary.ids_of(learning.data, seen)
        kept = likely.table.columns if likely.table else ()
        found = lost_values.warnings(seen.schema.table.columns, kept, ids, noise.eps)
        return found + super().noise_warnings(learning, seen, likely, noise)

    def notes(self, data: UserTable, facts: TableFacts) -> list[str]:
        return exact_summary.notes(data, facts)

    def warnings(self, data: UserTable, facts: TableFacts, learnt: bool) -> list[str]:
        if not (learnt and facts.table and facts.undeclared):
            return []
        ids = exact_summary.ids_of(data, facts)
        declarable = [name for name in facts.undeclared if name not in ids]
        misread = exact_summary.misread_columns(facts.table, declarable, data)
        found = [f"In this fit, {line}. Declare it with --schema." for line in misread]
        left_out = [name for name in facts.left_out if name in facts.undeclared]
        if lost_ids := [name for name in left_out if name in ids]:
            found.append(f"Left out, as ids or free text: {listed(lost_ids)}.")
        if lost := [name for name in left_out if name not in ids]:
            found.append(
                f"Left out, for lack of frequent values: {listed(lost)}. "
                "One value alone is too few. To keep such a column, declare it with --schema."
            )
        return found

    def draft(self, data: UserTable, options: TableOptions, facts: TableFacts) -> Draft:
        part, table, kept, hidden = data.train, facts.schema.table, {}, []
        for column in table.columns:
            if not drafting.names_people(column, part.text.columns[column.name]):
                kept[column.name] = drafting.drafted(column, part.text.codebooks.get(column.name))
            elif column.name == table.target:
                kept[column.name] = ColumnSpec(column.name, column.kind)
            else:
                hidden.append(column.name)
        columns = {
            name: schema_columns.as_fields(kept.get(name) or ColumnSpec(name, "id"))
            for name in part.text.columns
        }
        drafted = {
            "unit": part.unit,
            "rows_per_person": table.rows_per_person if part.unit else None,
            "size": options.count or rounded(round(len(part.one_per_unit(part.rows)) * part.scale)),
            "target": table.target,
            "columns": columns,
        }
        notes = self.notes(data, replace(facts, undeclared=tuple(part.text.columns)))
        if hidden:
            notes.append(f"Drafted as ids, since they look like names or ids: {listed(hidden)}.")
        typed = {"target", "rows_per_person"} if options.rows_per_person else {"target"}
        lines = (f"  # {schema_columns.as_line(*pair)}" for pair in columns.items())
        rules = suggestions.draft_lines(table, part.text, part.one_per_unit(part.rows), hidden)
        return Draft(drafted, _REMARKS, typed, notes, [_COLUMNS, *lines, *rules])

    def as_settings(self, schema: Schema, has_train: bool) -> Json:
        table = table_of(schema)
        return {
            "columns": [as_json(column_types.typed(c).declared()) for c in table.columns],
            "target": table.target,
        }

    def read_samples(
        self, samples: ExternalSamples, schema: Schema, options: TableOptions, from_user: bool
    ) -> tuple[Schema, Records, list[str]]:
        """A user's table is compared in the columns that the samples have."""
        table, records, notes = external_samples.read(
            samples.path(), table_of(schema), options, whole=not from_user
        )
        return TableSchema.of(table, schema.size), records, notes
