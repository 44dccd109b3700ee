"""Made-up tables for `ppds check` and `ppds audit`."""

import csv
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ppds_bench.core import Json, Records, Schema, gaussian_dp
from ppds_bench.core.arrays import Floats
from ppds_bench.data.made_up import AuditFiles, MadeUpData
from ppds_bench.kinds.tables.attacks import shadow
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.columns import Column, Table
from ppds_bench.kinds.tables.schema import TableSchema, table_of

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
_AUDITED = Table(tuple(Column(name, "category", ("0", "1", "2")) for name in "abc"), "c")
_FOR_PROGRAMS = Table(
    (
        Column("kind", "category", ("a", "b", "c")),
        Column("amount", "integer", bounds=(0, 1000)),
        Column("side", "category", ("x", "y", "z")),
    ),
    "side",
)
_FOR_PROGRAMS_ROWS = 1000
_HEADER = "kind,amount,side"
_QUOTED_ROW = 'a,300,"x'
"""It opens a quote, which a later row's inch mark closes."""


def rows(schema: Schema, seed: int = 0, count: int | None = None, lean: float = 1.0) -> Records:
    """Rows whose columns follow one hidden number, which a larger `lean` pushes to 0."""
    random, count = np.random.default_rng(seed), schema.size if count is None else count
    hidden, columns = random.random(count) ** lean, []
    for codes in map(typed, table_of(schema).columns):
        places = np.where(random.random(count) < 0.8, hidden, random.random(count))
        columns.append(codes.decode((places * codes.size).astype(np.int64), random.random(count)))
    return Records(np.stack(columns, 1))


class MadeUpTables(MadeUpData):
    schema = TableSchema.of(TABLE, 600)
    uneven_check = "few_rows"
    uneven_result = "fits with unreadable cells, and far fewer rows than the nominal size"

    def records(self, schema: Schema, seed: int = 0, count: int | None = None) -> Records:
        return rows(schema, seed, count)

    def other_records(self, schema: Schema) -> Records:
        records = rows(schema, seed=1, count=47, lean=4)
        np.fill_diagonal(records.x, np.nan)
        return records

    def neighbours(self, schema: Schema) -> Records:
        """Each of the three rows has one category in every column."""
        return Records(np.stack([np.full(schema.shape, float(place)) for place in range(3)]))

    def variants(self, schema: Schema) -> dict[str, Schema]:
        tables = {
            "no_target": replace(TABLE, target=None),
            "numeric_target": replace(TABLE, target="integer"),
            "one_column": Table(TABLE.columns[:1]),
        }
        return {name: TableSchema.of(table, schema.size) for name, table in tables.items()}

    def fault(self, samples: Records, schema: Schema) -> str | None:
        for column, values in zip(table_of(schema).columns, samples.x.T, strict=True):
            low, high = column.bounds if column.ordered else (0, len(column.categories) - 1)
            allowed = (low <= values) & (values <= high) & (values == values.round(column.decimals))
            allowed |= np.isin(values, column.special)
            if column.missing:
                allowed |= np.isnan(values)
            if not allowed.all():
                return f"The column {column.name!r} cannot hold {values[~allowed][0]}."
        return None

    def described(self, samples: Records, schema: Schema) -> str:
        return f"{len(samples)} rows, each cell one that its column allows"

    def audit_schemas(self, full: Schema) -> list[Schema]:
        return [TableSchema.of(_AUDITED, full.size)]

    def schema_text(self, schema: Schema) -> str:
        return f"a made-up table of {schema.features} columns"

    def summary(self, samples: Records, target: np.ndarray, schema: Schema) -> Floats:
        return shadow.features(table_of(schema), samples.x, target)

    def program_game(self) -> tuple[Schema, Records, Records]:
        """The target has two categories and a number that no other row has, and the schema does."""
        k = np.arange(_FOR_PROGRAMS_ROWS, dtype=float)
        known = Records(np.stack([k % 2, 300 + k * 37 % 200, k // 2 % 2], 1))
        return TableSchema.of(_FOR_PROGRAMS, len(known)), known, Records(np.array([[2, 1000, 2.0]]))

    def audit_files(self) -> AuditFiles:
        return AuditFiles(
            schema=Schema((3,)),
            source="table",
            enough=_enough,
            plain=_plain,
            odd_records={"odd row": "a,-7654321.125,x", "lone category": "z,,y"},
            statistics=(
                "size",
                "columns",
                "categories",
                "least",
                "most",
                "form",
                "samples",
                "mean",
            ),
            summary=_summary,
            rare_record="z,300,x",
            second_class=_two_classes,
            class_settings=("data.target=kind",),
            numbered=_numbered,
            spelt_id="\0{:.1f}",
            malformed={"stray quote": _stray_quote},
        )


def _enough(eps: float, delta: float) -> int:
    return 200 if math.isinf(eps) else 200 + math.ceil(300 / gaussian_dp.mu_of(eps, delta))


def _lines(count: int) -> list[str]:
    return [f"{'ab'[k % 2]},{300 + k * 37 % 200},{'xy'[k // 2 % 2]}" for k in range(count)]


def _write(home: Path, lines: Sequence[str]) -> Path:
    path = home.with_suffix(".csv")
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def _plain(home: Path, count: int, others: Sequence[str]) -> Path:
    return _write(home, [_HEADER, *_lines(count), *others])


def _two_classes(home: Path, first: int, second: int) -> Path:
    """The other columns vary, since a constant one would be left out with a warning."""
    others = [line.partition(",")[2] for line in _lines(first + second)]
    return _write(home, [_HEADER, *(f"{'ab'[k >= first]},{rest}" for k, rest in enumerate(others))])


def _stray_quote(folder: Path, count: int) -> tuple[Path, Path, Path]:
    """Files with a space after each comma, and a stray inch mark three quarters down."""

    def write(name: str, first_lines: list[str]) -> Path:
        lines = [line.replace(",", ", ") for line in (*first_lines, *_lines(4 * count))]
        lines[-count] += '"'
        return _write(folder / name, [_HEADER, *lines])

    mended = _QUOTED_ROW.replace('"', "")
    return write("unquoted", []), write("quoted", [_QUOTED_ROW]), write("mended", [mended])


def _numbered(home: Path, marked: Sequence[bool]) -> Path:
    lines = (f"{number},a,{400 if mark else 300},x" for number, mark in enumerate(marked, 1))
    return _write(home, [f"person,{_HEADER}", *lines])


def _summary(manifest: Json, out: Path) -> Floats:
    columns = manifest["table"]["columns"]
    with (out / "samples.csv").open(encoding="utf-8", newline="") as file:
        amounts = [float(row.get("amount") or 0) for row in csv.DictReader(file)]
    numbers = [number for c in columns for number in (*c["bounds"], *c["special"])]
    form = sum(c["decimals"] + len(c["missing"]) for c in columns)
    counts = manifest["size"], len(columns), sum(len(c["categories"]) for c in columns)
    return np.array([*counts, min(numbers), max(numbers), form, len(amounts), np.mean(amounts)])
