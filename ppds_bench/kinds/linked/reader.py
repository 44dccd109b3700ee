"""Reads a user's linked tables, and drafts and learns their facts."""

import functools
from collections.abc import Callable
from pathlib import Path

import numpy as np

from ppds_bench.core import Json, Records, Schema, UsageError
from ppds_bench.core.settings import attributes
from ppds_bench.core.sources import DataObject, Source
from ppds_bench.data.reader import ExternalSamples, FactInputs, Reader
from ppds_bench.data.schema_file import Draft
from ppds_bench.data.user_data import DATASETS_KEPT
from ppds_bench.kinds.linked import drafting, fact_learning, naming, public_datasets, sources
from ppds_bench.kinds.linked.declaring import LinkedFields, LinkedOptions, TableSpec
from ppds_bench.kinds.linked.facts import LinkedFacts, Named
from ppds_bench.kinds.linked.people import MOST_ROWS, People
from ppds_bench.kinds.linked.schema import LinkedSchema, linked
from ppds_bench.kinds.linked.tree import Tree
from ppds_bench.kinds.linked.units import LinkedData, LinkedUnits
from ppds_bench.kinds.tables import exact_summary, lost_values
from ppds_bench.kinds.tables.analyses import terms
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.columns import as_json
from ppds_bench.kinds.tables.drafting import looks_like_ids
from ppds_bench.kinds.tables.facts import TableOptions
from ppds_bench.privacy.fact_queries import FactNoise, Queries

LinkedFactInputs = FactInputs[LinkedOptions, LinkedFacts]
ROOT, CHILD = "people", "rows"
"""The names of the two tables of one long file."""
_FOR_READING = "unit decimal tables order series trace columns rules sheet table query"


class LinkedReader(Reader[LinkedOptions, LinkedFacts]):
    options_type = LinkedOptions
    facts_type = LinkedFacts
    schema_fields = LinkedFields
    unit_help = "COLUMN, the column that names each row's person"

    def owns(self, path: Path) -> bool:
        """A folder of two tables or more, and no images. Parquet files alone may hold images."""
        if not path.is_dir():
            return False
        files = sources.table_files(path)
        others = [each for each in path.glob("[!.~]*") if each not in files]
        is_plain = all(each.suffix.lower() in (".yaml", ".yml", ".md") for each in others)
        stems = {sources.stem_of(each).casefold() for each in files} - {"train", "test", "metadata"}
        return is_plain and len(stems) > 1 and any(f.suffix.lower() != ".parquet" for f in files)

    def accepts(self, source: DataObject) -> bool:
        return source.is_url or hasattr(source.value, "__arrow_c_stream__")

    def read(self, path: Source, options: LinkedOptions) -> LinkedUnits:
        if options.tables:
            return LinkedUnits(options.tables, sources.read(path, options), is_long=False)
        if not options.unit or (isinstance(path, Path) and path.is_dir()):
            raise UsageError(
                "Linked tables need `tables:` in a --schema, which `ppds describe` drafts. "
                "One long file needs data.unit=COLUMN and data.order=COLUMN."
            )
        how = TableOptions(**attributes(options, "unit decimal columns sheet table query"))
        fields = attributes(options, "order series trace")
        fields |= {"columns": options.columns or (), "rules": options.rules or ()}
        specs = (
            TableSpec(ROOT, key=options.unit),
            TableSpec(CHILD, None, None, ROOT, options.unit, **fields),
        )
        return LinkedUnits(specs, [sources.whole(path, how)] * 2, is_long=True)

    def load(
        self, train: Source, test: Source | None, options: LinkedOptions, *, private: bool
    ) -> LinkedData:
        how = LinkedOptions(**attributes(options, _FOR_READING))
        return super().load(train, test, how, private=private)

    def guessed_settings(self, train: Source, settings: Json) -> Json:
        return drafting.guessed_tree(train, settings)

    def built_in(
        self, name: str, fields: Json, options: LinkedOptions
    ) -> tuple[Schema, LinkedOptions]:
        tree, options = public_datasets.with_options(name, options)
        return LinkedSchema.of(tree, fields["size"]), options

    def exact_facts(
        self, data: LinkedData, options: LinkedOptions, private: bool, report: Callable[[str], None]
    ) -> LinkedFacts:
        naming.check_rules(data.train)
        target = naming.target(data.train, options)
        if private and options.selection_share and target and target[0]:
            raise UsageError("A private sweep needs a target in the root, one value a person.")
        facts = _exact(data, options)
        for name, reason in terms.problems(facts.tree.analysis_table).items():
            problem = f"The analysis {name!r} is not possible: {reason}. Correct the schema."
            if not facts.with_origin("read") or facts.with_origin("read") == ["size"]:
                raise UsageError(problem)
            report(problem)
        for part in data.train.parts[1:]:
            if not len(part.rows):
                report(f"No row of {part.text.source} has a parent. Check its link and the key.")
        return facts

    def learn_facts(
        self, learning: LinkedFactInputs, queries: Queries
    ) -> tuple[LinkedFacts, str | None]:
        data, options = learning.data, learning.options
        facts = fact_learning.learn(data, learning.rows, options, learning.fraction, queries)
        if options.target and not facts.tree.target:
            return facts, "the target showed no value. Declare it with --schema"
        return facts, None

    def noise_warnings(
        self, learning: LinkedFactInputs, seen: LinkedFacts, likely: LinkedFacts, noise: FactNoise
    ) -> list[str]:
        found = super().noise_warnings(learning, seen, likely, noise)
        ids = {
            f"{table.name}.{column.name}"
            for part, table in zip(learning.data.train.parts, seen.tree.tables, strict=True)
            for column in table.columns
            if looks_like_ids(column, part.text.columns[column.name])
        }
        lost = [".".join(each) for each in likely.left_out if each not in seen.left_out]
        return found + lost_values.of_lost_columns(lost, ids, noise.eps)

    def notes(self, data: LinkedData, facts: LinkedFacts) -> list[str]:
        parts, tree = data.train.parts, facts.tree
        counts = (f"{len(part.rows):,} rows of {part.spec.name!r}" for part in parts[1:])
        kept = tuple((table.name, name) for table in tree.tables for name in table.names)
        lines = [
            f"Read {len(parts[0].rows):,} people, with {' and '.join(counts)}.",
            f"An export shows the names of the tables, their keys, and {_listed(kept)}.",
        ]
        if facts.left_out:
            lines.append(f"Left out, as ids or free text: {_listed(facts.left_out)}.")
        for part, table in zip(parts, tree.tables, strict=True):
            lines += part.text.notes if part.above < 0 or not tree.header else ()
            if part.orphans:
                lines.append(f"Left out of {table.name!r}, without a parent: {part.orphans:,}.")
            if part.clipped:
                lines.append(
                    f"Left out of {table.name!r}, past a person's {MOST_ROWS:,}th row or with "
                    f"their parent: {part.clipped:,}."
                )
            for column in table.columns:
                if (table.name, column.name) not in facts.undeclared:
                    lines += exact_summary.invalid_cell_notes(
                        column, part.text.columns[column.name]
                    )
        return lines

    def warnings(self, data: LinkedData, facts: LinkedFacts, learnt: bool) -> list[str]:
        if not (learnt and facts.left_out):
            return []
        return [f"Left out, as ids or for lack of frequent values: {_listed(facts.left_out)}."]

    def draft(self, data: LinkedData, options: LinkedOptions, facts: LinkedFacts) -> Draft:
        return drafting.draft(data.train, options, facts, self.notes(data, facts))

    def as_settings(self, schema: Schema, has_train: bool) -> Json:
        return settings_of(linked(schema).tree)

    def read_samples(
        self, samples: ExternalSamples, schema: Schema, options: LinkedOptions, from_user: bool
    ) -> tuple[Schema, Records, list[str]]:
        """The samples must have every table, and every column that the schema keeps."""
        tree = linked(schema).tree
        declared = LinkedOptions.parsed(settings_of(tree) | {"decimal": options.decimal})
        units = self.read(samples.path(), declared)
        tables = units.tables(np.arange(len(units.parts[0].rows)), tree)
        notes = [f"{len(tables):,} people"]
        for part in units.parts[1:]:
            notes.append(
                f"{len(part.rows):,} rows of {part.spec.name!r}, and {part.orphans:,} orphans"
            )
        return schema, tables.packed(), notes

    def copies(self, samples: Records, train: Records, test: Records) -> int:
        return super().copies(*map(_sums, (samples, train, test))) if train is not test else 0


def settings_of(tree: Tree) -> Json:
    """The `data.*` settings that declare all of a tree."""
    columns = [[as_json(typed(c).declared()) for c in table.columns] for table in tree.tables]
    root, settings = tree.tables[0], dict[str, object]()
    if tree.target:
        settings["target"] = f"{tree.tables[tree.target[0]].name}.{tree.target[1]}"
    if tree.header:
        settings |= attributes(tree.tables[1], "order series trace")
        settings |= {"target": tree.target and tree.target[1]}
        return settings | {
            "unit": root.key,
            "constant": root.names,
            "columns": columns[0] + columns[1],
        }
    entries = [
        attributes(table, "name key link order series trace")
        | {"parent": tree.tables[table.parent].name if table.parent >= 0 else None, "columns": own}
        for table, own in zip(tree.tables, columns, strict=True)
    ]
    return settings | {"unit": root.key, "tables": entries}


@functools.lru_cache(maxsize=DATASETS_KEPT)
def _exact(data: LinkedData, options: LinkedOptions) -> LinkedFacts:
    share = 1 if options.count else 1 / max(data.training_share(options), 1e-9)
    return fact_learning.learn(data, data.train.rows, options, share, Queries())


def _listed(named: Named) -> str:
    return ", ".join(repr(f"{table}.{column}") for table, column in named)


def _sums(records: Records) -> Records:
    """One line for each person, which equal people share."""
    lines = np.nan_to_num(People(records.x).x)
    return Records(
        np.add.reduceat(lines, np.flatnonzero(lines[:, 0] == 0)) if len(lines) else lines
    )
