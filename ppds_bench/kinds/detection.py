"""The two kinds of data: which one a user's path holds, and how each is written."""

from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

from ppds_bench.core import Json, Records, Schema
from ppds_bench.core.facts import IMAGE_SETTINGS, TABLE_SETTINGS, ReadOptions
from ppds_bench.core.records import DataKind
from ppds_bench.data import sheets
from ppds_bench.kinds.images import writing as of_images
from ppds_bench.kinds.images.readers import columns, parquet
from ppds_bench.kinds.images.readers.locating import Locator
from ppds_bench.kinds.tables import writing as of_tables
from ppds_bench.kinds.tables.reading import SUFFIXES as TABLE_SUFFIXES


def kind_of(path: Path, reading: ReadOptions, takes: list[DataKind]) -> DataKind:
    """The kind of data at `path`. `takes` has the kinds that the method can use."""
    suffix = path.suffix.lower()
    if reading.kind != "auto":
        return "tables" if reading.kind == "table" else "images"
    if path.is_dir() or suffix == ".npz":
        return "images"
    if suffix in sheets.PARQUET and path.is_file() and parquet.holds_images(path):
        return "images"
    if reading.given(TABLE_SETTINGS) or takes == ["tables"]:
        return "tables"
    if reading.given(IMAGE_SETTINGS) or not path.is_file() or "tables" not in takes:
        return "images"
    return "tables" if _is_table(path, reading) else "images"


def _is_table(path: Path, reading: ReadOptions) -> bool:
    """A CSV file may be a table, or a list of image files."""
    suffix = path.suffix.lower()
    if suffix not in sheets.SUFFIXES:
        return suffix in TABLE_SUFFIXES
    return not columns.lists_images(sheets.read(path), Locator(path), reading)


class Writer(Protocol):
    FILES: tuple[str, str]

    def write(self, batches: Iterable[Records], schema: Schema, out: Path) -> Json: ...


def writer_of(schema: Schema) -> Writer:
    return of_tables if schema.table else of_images
