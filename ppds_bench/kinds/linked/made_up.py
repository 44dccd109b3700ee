"""Made-up people for `ppds check` and `ppds audit`."""

import csv
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ppds_bench.core import Json, Records, Schema, gaussian_dp
from ppds_bench.core.arrays import Floats
from ppds_bench.data.made_up import AuditFiles, MadeUpData
from ppds_bench.kinds.linked import public_datasets, visits
from ppds_bench.kinds.linked.people import MOST_ROWS, People, Rows, Tables, in_order
from ppds_bench.kinds.linked.schema import LinkedSchema, linked
from ppds_bench.kinds.linked.tree import LinkedTable, Tree
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.columns import Column

_AUDITED = Tree(
    (
        LinkedTable("people", (Column("group", "category", ("0", "1", "2")),), key="id"),
        LinkedTable(
            "rows",
            (Column("time", "integer", bounds=(0, 9)), Column("value", "integer", bounds=(0, 11))),
            parent=0,
            link="id",
            order="time",
        ),
    )
)
_HEADER = "person,day,kind,amount"


def _any_people(tree: Tree, count: int, seed: int) -> Tables:
    """People whose values are drawn alike from all that their columns allow."""
    random = np.random.default_rng(seed)
    found: list[Rows] = []
    for table in tree.tables:
        parent = np.arange(count)
        if found:
            parents = len(found[table.parent].parent)
            parent = np.repeat(np.arange(parents), random.integers(4, size=parents))
        values = np.empty((len(parent), len(table.columns)))
        for place, grid in enumerate(map(typed, table.columns)):
            codes = random.integers(grid.size, size=len(parent))
            values[:, place] = grid.decode(codes, random.random(len(parent)))
        if (order := table.place(table.order)) is not None:
            values = values[in_order(Rows(values, parent), values[:, order])]
        found.append(Rows(values, parent))
    return Tables(found, tree.parents)


class MadeUpPeople(MadeUpData):
    schema = LinkedSchema.of(public_datasets.tree_of("visits"), 600)
    uneven_check = "few_people"
    uneven_result = "fits with unreadable cells, and far fewer people than the nominal size"

    def records(self, schema: Schema, seed: int = 0, count: int | None = None) -> Records:
        count, tree = schema.size if count is None else count, linked(schema).tree
        is_usual = tree == linked(self.schema).tree
        return visits.drawn(count, seed) if is_usual else _any_people(tree, count, seed).packed()

    def other_records(self, schema: Schema) -> Records:
        tables = _any_people(linked(schema).tree, 47, 1)
        for rows in tables.rows:
            np.fill_diagonal(rows.values, np.nan)
        return tables.packed()

    def neighbours(self, schema: Schema) -> Records:
        """The target has as many rows as are allowed, all with the last time and the top value."""
        parent = np.repeat(np.arange(3), (2, 3, MOST_ROWS))
        values = np.array([(0, 0), (1, 1), (2, 3), (4, 2), (5, 4), *[(9, 11)] * MOST_ROWS], float)
        people = Rows(np.arange(3.0)[:, None], np.arange(3))
        return Tables([people, Rows(values, parent)], _AUDITED.parents).packed()

    def variants(self, schema: Schema) -> dict[str, Schema]:
        root, child = _AUDITED.tables
        trees = {
            "only_keys": Tree((replace(root, columns=()), replace(child, columns=(), order=None))),
            "no_order": Tree((root, replace(child, order=None))),
        }
        return {name: LinkedSchema.of(tree, schema.size) for name, tree in trees.items()}

    def fault(self, samples: Records, schema: Schema) -> str | None:
        tables = linked(schema).tables(samples)
        for table, (values, parent) in zip(linked(schema).tree.tables, tables.rows, strict=True):
            if table.parent >= 0 and (parent >= len(tables.rows[table.parent].parent)).any():
                return f"A row of {table.name!r} has no parent."
            for column, own in zip(table.columns, values.T, strict=True):
                if not (allowed := typed(column).allows(own)).all():
                    return f"The column {column.name!r} cannot hold {own[~allowed][0]}."
            order = table.place(table.order)
            if order is not None and (np.diff(values[:, order])[np.diff(parent) == 0] < 0).any():
                return f"The rows of {table.name!r} are out of order."
        return None

    def described(self, samples: Records, schema: Schema) -> str:
        return f"{len(samples)} people, with their rows in order and each cell allowed"

    def audit_schemas(self, full: Schema) -> list[Schema]:
        return [LinkedSchema.of(_AUDITED, full.size)]

    def schema_text(self, schema: Schema) -> str:
        return f"made-up people, of whom the target has {MOST_ROWS:,} extreme rows"

    def summary(self, samples: Records, target: np.ndarray, schema: Schema) -> Floats:
        tables = linked(schema).tables(People(samples.x))
        groups, rows = (own.values for own in tables.rows)
        counts, is_extreme = tables.counts(1), rows == (9, 11)
        sizes = [counts.mean(), counts.max(), (groups == 2).mean()]
        return np.array([*sizes, *is_extreme.sum(0) / max(len(rows), 1)])

    def audit_files(self) -> AuditFiles:
        odd_person = "\n".join(f"odd,{9000 + day},z,-7654321" for day in range(300))
        return AuditFiles(
            schema=Schema((3,)),
            source="long file",
            enough=_enough,
            plain=_plain,
            odd_records={"odd person": odd_person},
            statistics=("size", "columns", "categories", "least", "most", "rows", "mean"),
            summary=_summary,
            settings=("data.unit=person", "data.order=day", "data.test_share=0"),
        )


def _enough(eps: float, delta: float) -> int:
    return 200 if math.isinf(eps) else 200 + math.ceil(300 / gaussian_dp.mu_of(eps, delta))


def _plain(home: Path, count: int, others: Sequence[str]) -> Path:
    lines = [
        f"p{k},{10 * row + k % 7},{'ab'[row % 2]},{300 + k * 37 % 200}"
        for k in range(count)
        for row in range(1 + k % 3)
    ]
    path = home.with_suffix(".csv")
    path.write_text("\n".join([_HEADER, *lines, *others]), encoding="utf-8")
    return path


def _summary(manifest: Json, out: Path) -> Floats:
    columns = [column for table in manifest["tree"]["tables"] for column in table["columns"]]
    with (out / "samples.csv").open(encoding="utf-8", newline="") as file:
        amounts = [float(row.get("amount") or 0) for row in csv.DictReader(file)]
    numbers = [number for c in columns for number in (*c["bounds"], *c["special"])] or [0]
    counts = manifest["size"], len(columns), sum(len(c["categories"]) for c in columns)
    return np.array([*counts, min(numbers), max(numbers), len(amounts), np.mean(amounts)])
