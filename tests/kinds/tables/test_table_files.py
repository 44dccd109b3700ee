"""A table as people save it gives the clean file's values, or a message."""

import datetime
import functools
import gzip
import hashlib
import http.server
import io
import threading
import zipfile
from collections import Counter

import numpy as np
import openpyxl
import pyarrow as pa
import pytest
from own_tables import as_csv
from pyarrow import parquet

from ppds_bench.core import UsageError
from ppds_bench.core.arrays import ABSENT
from ppds_bench.data import datasets, downloads
from ppds_bench.kinds.tables import file_formats
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.columns import Column, Table
from ppds_bench.kinds.tables.facts import TableOptions
from ppds_bench.kinds.tables.files import writing
from ppds_bench.kinds.tables.reader import TableReader
from ppds_bench.kinds.tables.user_table import values_of
from ppds_bench.pipeline.paths import Paths

load = functools.partial(TableReader().load, private=True)
TABLE = Table(
    (
        Column("code", "category", ("007", "NA", "None", "é; x")),
        Column("dose", "real", bounds=(-5, 2000), decimals=2, missing=("",)),
        Column("day", "date", bounds=(0, 30_000), format="%Y-%m-%d"),
    )
)
VALUES = [[0, 1.5, 1], [2, np.nan, 365], [1, -2.25, 31], [3, 1234.5, 0]]
CLEAN = (
    "code,dose,day\n007,1.5,1970-01-02\nNone,,1971-01-01\nNA,-2.25,1970-02-01\n"
    "é; x,1234.5,1970-01-01\n"
)
SEMICOLONS = CLEAN.replace("é; x", '"é@ x"').replace(",", ";").replace(".", ",").replace("@", ";")


def values(path, **how):
    return values_of(file_formats.read(path, TableOptions(**how)), TABLE)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", "\t"),
        SEMICOLONS,
        SEMICOLONS.replace("1234,5", "1.234,5"),
        CLEAN.replace("1234.5", '"1,234.5"'),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        *(CLEAN.replace("-2.25", text) for text in ("−2.25", "(2.25)", "2.25-", "-$2.25")),
        SEMICOLONS.replace("1234,5", "1\xa0234,50 €"),
        "Stays in 1970\n\n" + CLEAN,
        "Stays in 1970,,\n" + CLEAN.replace("\nNA", "\n,,\n\nNA"),
        CLEAN.replace("code,dose", '"CODE", Dose'),
        "".join(f"{k or ''},{line}\n" for k, line in enumerate(CLEAN.splitlines())),
    ],
)
def test_each_way_to_save_it_gives_the_same_values(tmp_path, text):
    (path := tmp_path / "t.CSV").write_bytes(text.encode())
    np.testing.assert_array_equal(values(path), VALUES)


def test_the_other_file_types_give_them_too(tmp_path):
    days = [datetime.date(1970, 1, 1) + datetime.timedelta(row[2]) for row in VALUES]
    columns = {
        "code": ["007", "None", "NA", "é; x"],
        "dose": [1.5, None, -2.25, 1234.5],
        "day": days,
    }
    parquet.write_table(pa.table(columns), tmp_path / "t.parquet")
    book = openpyxl.Workbook()
    for row in [list(columns), *zip(*columns.values(), strict=True)]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    writing.write_csv([np.array(VALUES)], TABLE, tmp_path / "ours.csv")
    writing.write_parquet([np.array(VALUES)], TABLE, tmp_path / "ours.parquet")
    for path in tmp_path.iterdir():
        np.testing.assert_array_equal(values(path), VALUES, path.name)
    assert parquet.read_table(tmp_path / "ours.parquet").to_pydict() == columns


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "007,1\n", "line 6 has 2 cells"),
        (CLEAN + "007,1,1970-01-01,x\n", "line 6 has 4 cells"),
        (CLEAN.replace("day", "dose"), "2 columns are named 'dose'"),
        (CLEAN.replace("dose", ""), "column 2 has no name"),
        (CLEAN.partition("\n")[2], "looks like a record"),
        ("code,dose,day\n", "no rows"),
        ("", "is empty"),
        ('sex,height\nF,"tall\nM,short\nM,5ft10"\nF,short\n', "seems to hold further rows"),
        (SEMICOLONS.replace("1234,5", "1.234"), "1.234 could have decimals or thousands"),
        (",".join(f"c{k}" for k in range(1001)) + "\n" + "1," * 1000 + "1", "limit is 1,000"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    (path := tmp_path / "t.csv").write_text(text, "utf-8")
    with pytest.raises(UsageError, match=message) as refusal:
        values(path)
    assert "t.csv" in str(refusal.value)


def test_one_more_row_moves_no_other_across_the_split(tmp_path):
    def sides(rows):
        data = load(as_csv(tmp_path / f"{len(rows)}.csv", rows, ["a", "b"]), None, TableOptions())
        return Counter(rows[k][0] for k in data.divide(TableOptions(), 1.0).train)

    rows = [[f"{k % 7}.0" + "0" * (k % 2), "x"] for k in range(200)]
    assert 130 < sides(rows).total() < 190
    without, within = sides(rows), sides([["3.0", "x"], *rows])
    assert (without - within, (within - without).total() <= 1) == (Counter(), True)


def test_ids_that_may_be_one_person_or_two_are_refused(tmp_path):
    path = as_csv(tmp_path / "t.csv", [["12.1", "x"], ["12.10", "y"]], ["id", "b"])
    with pytest.raises(UsageError, match="one person or two"):
        load(path, None, TableOptions(unit="id"))


def test_the_grid_keeps_special_values_clips_others_and_decodes_within_each_code():
    grid = typed(Column("x", "integer", bounds=(10, 9999), special=(0, 500, 99_999)))
    given = np.array([0, 500, 99_999, -5, 20_000, 499, 501])
    codes = grid.encode(given).astype(int)
    first, last = (grid.decode(codes, np.full(len(given), place)) for place in (0, 0.999999))
    assert first[:4].tolist() == [0, 500, 99_999, 10]
    assert (last[:3].tolist(), last[4], last[5], first[6]) == ([0, 500, 99_999], 9999, 499, 501)
    assert grid.encode(np.array([np.nan])) == ABSENT


@pytest.fixture
def served():
    """A zip of one file, from a server on this machine."""
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("inner/t.csv", CLEAN)

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path == "/t.zip" else 404)
            self.end_headers()
            self.wfile.write(content.getvalue())

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_download_is_kept_only_if_it_is_whole(served, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    digest = hashlib.sha256(CLEAN.encode()).hexdigest()
    for name, claimed, message in (("t.zip", "0" * 64, "checksum"), ("gone.zip", digest, "404")):
        with pytest.raises(UsageError, match=message):
            downloads.path_of(
                downloads.DatasetFile("t", "t.csv", f"{served}/{name}", claimed), None
            )
    assert not list(tmp_path.rglob("*.csv"))
    path = downloads.path_of(downloads.DatasetFile("t", "t.csv", f"{served}/t.zip", digest), None)
    assert path.read_text("utf-8") == CLEAN


@pytest.mark.parametrize(
    ("name", "rows"), [("adult", 48_842), ("diabetes", 101_766), ("characters", 8685)]
)
def test_the_public_tables_are_read_whole(data_dir, name, rows):
    table = Paths().configure(["method=mst", f"dataset={name}"]).schema.table
    x = np.concatenate([datasets.load(name, data_dir, part).x for part in ("train", "test")])
    lacking = [
        c.name for c, values in zip(table.columns, x.T, strict=True) if np.isnan(values).any()
    ]
    assert (len(x), lacking) == (rows, [])
