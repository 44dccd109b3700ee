"""Small files that would fill the memory, and valid Parquet types that are seldom used."""

import gzip
import uuid

import numpy as np
import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet

import ppds_bench
from ppds_bench.core import UsageError
from ppds_bench.data import sheets
from ppds_bench.kinds.tables import file_formats
from ppds_bench.kinds.tables.facts import TableOptions
from ppds_bench.kinds.tables.files import arrow_tables


def texts(path):
    columns = file_formats.read(path, TableOptions()).columns
    return {name: [cells.texts[k] for k in cells.index[:3]] for name, cells in columns.items()}


def test_cells_in_the_last_column_of_a_workbook_are_named(tmp_path, monkeypatch):
    monkeypatch.setattr(sheets, "MAX_CELLS", 100_000)
    book = openpyxl.Workbook()
    for row in range(1, 11):
        book.active[f"A{row}"], book.active[f"XFD{row}"] = "a", "stray"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(UsageError, match="in row 7, which reaches column 16,384"):
        texts(tmp_path / "t.xlsx")


def test_an_endless_line_is_refused(tmp_path):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"a,b\n" + b"x" * 20_000_000, 1))
    with pytest.raises(UsageError, match="a line of over 8 MB"):
        texts(tmp_path / "t.csv.gz")


@pytest.mark.parametrize("store_schema", [True, False])
def test_a_repeated_text_is_held_once(tmp_path, store_schema):
    """Spelt out for each row, it would take 200 GB."""
    long = "x" * 1_000_000
    column = pa.DictionaryArray.from_arrays(np.zeros(200_000, np.int32), [long])
    parquet.write_table(
        pa.table({"note": column}),
        tmp_path / "t.parquet",
        store_schema=store_schema,
        write_statistics=False,
    )
    assert texts(tmp_path / "t.parquet") == {"note": [long] * 3}


def test_a_column_that_unpacks_past_the_limit_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(arrow_tables, "MOST_BATCH_BYTES", 2**20)
    notes = pa.table({"age": range(300), "note": [f"{k:9000}" for k in range(300)]})
    parquet.write_table(notes, tmp_path / "t.parquet", compression="zstd")
    with pytest.raises(UsageError, match="column 'note' is over the limit of 1 MB"):
        texts(tmp_path / "t.parquet")


def test_nanoseconds_uuids_and_json_are_read(tmp_path):
    nanoseconds = [86_400 * 10**9 + 61_000_000_001, None, 1]
    columns = {
        "seen": pa.array(nanoseconds, pa.timestamp("ns", "UTC")),
        "took": pa.array(nanoseconds, pa.duration("ns")),
        "clock": pa.array([61_000_000_001, None, 1], pa.time64("ns")),
        "key": pa.array([uuid.UUID(int=k).bytes for k in (1, 2, 1)], pa.uuid()),
        "extra": pa.array(['{"a": 1}', None, "[]"], pa.json_()),
        "ward": pa.array(["b", None, "a"]).dictionary_encode(),
    }
    parquet.write_table(pa.table(columns), tmp_path / "t.parquet", row_group_size=2)
    found = texts(tmp_path / "t.parquet")
    first, second, third = found.pop("key")
    assert first == third != second
    assert found == {
        "seen": ["1970-01-02 00:01:01", "", "1970-01-01"],
        "took": ["1 day, 0:01:01", "", "0:00:00"],
        "clock": ["00:01:01", "", "00:00:00"],
        "extra": ['{"a": 1}', "", "[]"],
        "ward": ["b", "", "a"],
    }


def test_an_object_that_is_no_table_is_a_usage_error():
    with pytest.raises(UsageError, match="The list cannot be read as a table"):
        ppds_bench.run(method="aim", eps=1, train=[[1, 2]])


def test_a_stray_cell_beside_the_header_is_named(tmp_path):
    book = openpyxl.Workbook()
    for row in [["a", "b"], *[[1, 2]] * 9]:
        book.active.append(row)
    book.active["XFD1"] = "stray"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(UsageError, match="row 1 reaches column 16,384"):
        texts(tmp_path / "t.xlsx")


@pytest.mark.parametrize(
    ("rest", "message"),
    [("\n" * 5000, "empty lines follow"), ("," * 2**20, "over 524,288 cells")],
    ids=["lines", "cells"],
)
def test_endless_emptiness_is_refused(tmp_path, monkeypatch, rest, message):
    monkeypatch.setattr(sheets, "MAX_SHEET_ROWS", 1000)
    (tmp_path / "t.csv").write_text(f"a,b\n1,2\n{rest}")
    with pytest.raises(UsageError, match=message):
        texts(tmp_path / "t.csv")
