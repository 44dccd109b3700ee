"""One table gives the same columns from every file, database and data frame."""

import decimal
import sqlite3
import sys
import uuid

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
import sqlalchemy
from own_data import uncommented
from own_tables import QUICK, as_csv
from pyarrow import parquet
from table_formats import PASSWORD, as_ods, as_xls, postgres

import ppds_bench
from ppds_bench.core import UsageError
from ppds_bench.core.sources import source_of
from ppds_bench.kinds.tables import file_formats
from ppds_bench.kinds.tables.columns import ColumnSpec
from ppds_bench.kinds.tables.facts import TableOptions
from ppds_bench.kinds.tables.reader import TableReader

ODD_NAME = 'stays"; DROP TABLE other; -- 5%'


def made_up(count=600):
    random = np.random.default_rng(0)
    weights = random.normal(70, 9, count).round(1)
    return pa.table(
        {
            "ward": random.choice(["day", "=1+1", "é, ü"], count),
            "code": random.choice(["007", "012"], count),
            "age": random.integers(20, 80, count),
            "weight": pa.array(weights, mask=random.random(count) < 0.2),
            "day": np.datetime64("2021-01-01") + random.integers(365, size=count),
        }
    )


TABLE = made_up()
ROWS = [TABLE.column_names, *(list(row.values()) for row in TABLE.to_pylist())]


def texts(source, **how):
    columns = file_formats.read(source_of(source), TableOptions(**how)).columns
    return {name: [cells.texts[k] for k in cells.index] for name, cells in columns.items()}


def in_database(url):
    engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
    TABLE.to_pandas().to_sql(ODD_NAME, engine, index=False)
    with engine.begin() as connection:
        connection.exec_driver_sql("CREATE TABLE other AS SELECT 1 AS one")
    return url


@pytest.fixture(scope="module")
def server():
    with postgres() as url:
        yield in_database(url)


def as_xlsx(path, *sheets):
    book = openpyxl.Workbook(write_only=False)
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet(f"Part {number}") if number else book.active
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet.iter_rows() for cell in row if cell.value == "=1+1"):
            cell.data_type = "s"
    book.save(path)
    return book


def as_duckdb(path):
    with duckdb.connect(str(path)) as connection:
        connection.from_arrow(TABLE).create("stays")


SAVERS = {
    "parquet": lambda path: parquet.write_table(TABLE, path),
    "xlsx": lambda path: as_xlsx(path, ROWS),
    "xls": lambda path: as_xls(path, ROWS),
    "ods": lambda path: as_ods(path, ROWS),
    "sav": lambda path: pyreadstat.write_sav(TABLE.to_pandas(), str(path)),
    "dta": lambda path: pyreadstat.write_dta(TABLE.to_pandas(), str(path)),
    "xpt": lambda path: pyreadstat.write_xport(TABLE.to_pandas(), str(path)),
    "duckdb": as_duckdb,
    "sqlite": lambda path: in_database(f"sqlite:///{path}"),
}


@pytest.mark.parametrize("form", [*SAVERS, "postgresql", "pandas", "polars", "arrow"])
def test_each_form_gives_the_schema_and_the_rows_of_the_csv_file(form, tmp_path, ppds, request):
    frames = {"pandas": TABLE.to_pandas(), "polars": pl.from_arrow(TABLE), "arrow": TABLE}
    source = frames.get(form, tmp_path / f"t.{form}")
    if form == "postgresql":
        source = request.getfixturevalue("server")
    elif form in SAVERS:
        SAVERS[form](source)
    table = ODD_NAME if form in ("sqlite", "postgresql") else None
    plain = as_csv(tmp_path / "t.csv", ROWS[1:], ROWS[0])
    units = TableReader().read(source_of(source), TableOptions(table=table))
    assert units.digest() == TableReader().read(plain, TableOptions()).digest()
    if form not in frames:
        words = [f"data.table={table}"] if table else []
        ours = ppds("describe --json --out", tmp_path / "a.yaml", "--train", source, *words)
        theirs = ppds("describe --json --out", tmp_path / "b.yaml", "--train", plain)
        assert ours.record["schema"] == theirs.record["schema"]


def test_a_release_from_postgresql_shows_no_password(server, ppds, tmp_path, store):
    query = "data.query=SELECT n % 2 parity, 'a:b' || n % 3 AS text FROM generate_series(1, 900) n"
    result = ppds(f"run method=aim eps=5 {QUICK} --train", server, query)
    assert ppds("export", result.record["id"], "--out", tmp_path / "out").exit_code == 0
    assert (tmp_path / "out" / "samples.csv").read_text().startswith("parity,text\n")
    failures = [
        ppds("describe --train", server.replace("holder", "nobody")),
        ppds("describe --train", server),
        ppds("describe --train", server.replace("s3cret", "s3c@ret")),
        ppds("sweep method=mst eps=1 executor=slurm --train", server, query),
    ]
    assert [each.exit_code for each in failures] == [2] * 4
    said = "".join(each.stdout + each.stderr for each in (result, *failures)).encode()
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert PASSWORD[-8:].encode() not in said + stored
    assert "needs data.table or data.query" in failures[1].stderr


@pytest.mark.parametrize("form", ["postgresql", "sqlite", "duckdb"])
@pytest.mark.parametrize(
    "query", ["DELETE FROM {} RETURNING 1 AS gone", "SELECT 1; COMMIT; DROP TABLE {}"]
)
def test_a_database_is_only_read(form, query, tmp_path, request):
    source = request.getfixturevalue("server") if form == "postgresql" else tmp_path / f"t.{form}"
    if form in SAVERS:
        SAVERS[form](source)
    name = "stays" if form == "duckdb" else "other"
    before = texts(source, table=name)
    with pytest.raises(UsageError, match="Cannot read"):
        texts(source, query=query.format(name))
    assert texts(source, table=name.upper()) == before


def test_cells_of_mixed_types_are_each_read_alone(tmp_path):
    mixed = [1, 2.5, "<5", None]
    with sqlite3.connect(tmp_path / "t.db") as connection:
        connection.execute("CREATE TABLE t (level)")
        connection.executemany("INSERT INTO t VALUES (?)", [[value] for value in mixed])
    for source in (tmp_path / "t.db", pd.DataFrame({"level": mixed}, index=[*"abcd"])):
        assert texts(source) == {"level": ["1", "2.5", "<5", ""]}


@pytest.mark.parametrize("name", [*SAVERS, "sas7bdat", "db"])
def test_a_damaged_file_is_named(name, tmp_path):
    path = tmp_path / f"t.{name}"
    if name in SAVERS:
        SAVERS[name](path)
    path.write_bytes(path.read_bytes()[:150] if name in SAVERS else b"no such format" * 99)
    with pytest.raises(UsageError, match=rf"t\.{name}"):
        texts(path)


def test_a_missing_library_names_its_extra(tmp_path, monkeypatch):
    SAVERS["sav"](tmp_path / "t.sav")
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(UsageError, match=r"pip install 'ppds\[files\]'"):
        texts(tmp_path / "t.sav")


def exported(tmp_path, train, **more):
    settings = {"data.unit": "record", "data.test_share": 0}
    record = ppds_bench.run(settings, method="aim", eps=30, metrics=[], train=train, **more)
    ppds_bench.export(record["id"], tmp_path / "out")
    return tmp_path / "out"


def test_every_written_format_holds_the_same_rows(tmp_path):
    out = exported(tmp_path, TABLE.to_pandas().rename(columns={"age": "age (years)"}))
    drawn = ppds_bench.sample(out, 50, seed=1)
    assert drawn.schema.types == [pa.string(), pa.string(), pa.int64(), pa.float64(), pa.date32()]
    wanted = list(texts(drawn).values())
    for ending in ("parquet", "xlsx", "sav", "dta", "xpt"):
        ppds_bench.sample(out, 50, tmp_path / f"more.{ending}", seed=1)
        assert list(texts(tmp_path / f"more.{ending}").values()) == wanted, ending
    cells = openpyxl.load_workbook(tmp_path / "more.xlsx").active["A"]
    assert {cell.data_type for cell in cells if cell.value == "=1+1"} == {"s"}
    about = pyreadstat.read_sav(str(tmp_path / "more.sav"))[1]
    assert about.column_names_to_labels["age_years"] == "age (years)"


def test_parquet_keeps_its_types_both_ways(tmp_path):
    count, random = 3000, np.random.default_rng(0)
    small, cents = random.integers(3, size=count), random.integers(9999, size=count)
    sizes = pa.DictionaryArray.from_arrays(
        small.astype("int8"), ["small", "mid", "big"], ordered=True
    )
    nanoseconds = (1_700_000_000 + random.integers(10**7, size=count)) * 10**9 + 1
    given = pa.table(
        {
            "grade": pa.array(random.integers(100, 128, count), pa.int8()),
            "urgent": pa.array(small > 0, mask=small == 2),
            "fee": pa.array([decimal.Decimal(int(k)) / 100 for k in cents], pa.decimal128(4, 2)),
            "share": pa.array(random.random(count).round(2), pa.float32()),
            "logged": pa.array(nanoseconds, pa.timestamp("ns", "Europe/Berlin")),
            "clock": pa.array((cents * 8000).astype("int32"), pa.time32("ms")),
            "took": pa.array(cents * 60, pa.duration("s")),
            "size": sizes,
            "site": pa.array([uuid.UUID(int=int(k)).bytes for k in small], pa.uuid()),
            "token": pa.array([uuid.UUID(int=k).bytes for k in range(count)], pa.uuid()),
        }
    )
    parquet.write_table(given, tmp_path / "t.parquet", row_group_size=1000)
    ppds_bench.sample(
        out := exported(tmp_path, tmp_path / "t.parquet"), 500, tmp_path / "o.parquet"
    )
    drawn = parquet.read_table(tmp_path / "o.parquet")
    assert drawn.schema == parquet.read_table(tmp_path / "t.parquet").drop_columns("token").schema
    assert drawn["size"].chunk(0).dictionary.to_pylist() == ["small", "mid", "big"]
    assert set(drawn["urgent"].to_pylist()) == {True, False, None}
    assert "taken as public" in (out / "privacy.md").read_text("utf-8").split("input file")[1][:99]


def test_a_codebook_is_offered_in_the_draft_and_exported_only_if_declared(ppds, tmp_path):
    frame = pd.DataFrame({"smokes": [1.0, 2.0, 2.0] * 300, "age": [*range(20, 80)] * 15})
    labels = {"smokes": {1: "daily", 2: "never"}}
    path, schema = tmp_path / "t.sav", tmp_path / "schema.yaml"
    pyreadstat.write_sav(
        frame, str(path), variable_value_labels=labels, missing_ranges={"age": [999]}
    )
    drafted = ppds("describe --json data.unit=record --train", path, "--out", schema).record
    assert drafted["schema"]["columns"]["age"]["special"] == [999]
    for name, found in (("commented", {}), ("declared", labels)):
        store = "--store", tmp_path / name
        run = ppds(
            f"run method=aim eps=9 refit=true {QUICK} --train", path, "--schema", schema, *store
        )
        out = tmp_path / f"{name}-out"
        ppds("export --format sav", run.record["id"], "--out", out, *store)
        assert pyreadstat.read_sav(str(out / "samples.sav"))[1].variable_value_labels == found
        assert any(b"daily" in each.read_bytes() for each in out.iterdir()) == bool(found)
        uncommented(schema)


def test_a_workbook_is_read_as_it_looks(tmp_path):
    rows = [
        ["region", "postcode", "weight", "note"],
        [None, None, "kg"],
        ["north", 1067, 70, "two_x000D_\nlines"],
        [None, 10115, 80],
        ["south", 2134, 60],
        ["Total", None, 210],
    ]
    book = as_xlsx(path := tmp_path / "t.xlsx", rows, [["a", "b"], [1, 2]])
    book.active.merge_cells("A3:A4"), book.active.merge_cells("A1:A2")
    for cell in book.active["B"]:
        cell.number_format = "00000"
    book.save(path)
    with pytest.raises(UsageError, match=r"both hold tables. Choose one, as in data.sheet=Sheet"):
        texts(path)
    assert texts(path, sheet="part 1") == {"a": ["1"], "b": ["2"]}
    assert texts(path, sheet="Sheet") == {
        "region": ["north", "north", "south"],
        "postcode": ["01067", "10115", "02134"],
        "weight": ["70", "80", "60"],
        "note": ["two\nlines", "", ""],
    }
    book.active["C4"] = "=C3+10"
    book.save(path)
    with pytest.raises(UsageError, match="row 4: a formula has no stored value"):
        texts(path, sheet="Sheet")


def test_an_ods_file_keeps_merged_cells_and_zeros_and_cannot_repeat_without_end(tmp_path):
    merged = (
        b'<table:table-cell table:number-rows-spanned="2"><text:p>n</text:p></table:table-cell>'
    )
    zeros = (
        b'<table:table-cell office:value-type="float" office:value="7">'
        b"<text:p>007</text:p></table:table-cell>"
    )
    rows = [["region", "code"], [merged, zeros], [b"<table:covered-table-cell/>", 1.5]]
    as_ods(tmp_path / "t.ods", rows)
    assert texts(tmp_path / "t.ods") == {"region": ["n", "n"], "code": ["007", "1.5"]}
    as_ods(tmp_path / "t.ods", rows, repeats=10**9)
    with pytest.raises(UsageError, match="passes the limit"):
        texts(tmp_path / "t.ods")


@pytest.mark.parametrize(
    ("totals", "rows"), [([], 9), ([9], 9), ([4], 0), ([4, 9], 0), ([0, 4, 9], 12)]
)
def test_rows_named_total_are_one_total_or_many_records_or_refused(tmp_path, totals, rows):
    lines = [["Partial", k] for k in range(9)]
    for place in reversed(totals):
        lines.insert(place, ["Total", 71])
    path = as_csv(tmp_path / "t.csv", lines, ["surgery", "age"])
    if rows:
        assert len(texts(path)["age"]) == rows
        return
    with pytest.raises(UsageError, match="row 5 below the header looks like a row of totals"):
        texts(path)
    declared = (ColumnSpec("surgery", "category", ("Partial", "Total")),)
    assert len(texts(path, columns=declared)["age"]) == len(lines)


def test_a_row_with_an_id_is_a_record_whatever_it_looks_like(tmp_path):
    rows = [[k, "partial", 3] for k in range(9)]
    for last, count in (([99, "total", 3], 10), (["Total", "", 27], 9)):
        path = as_csv(tmp_path / "t.csv", [*rows, last], ["person", "surgery", "days"])
        assert len(texts(path, unit="person")["days"]) == count


@pytest.mark.parametrize(
    "frame", [pd.DataFrame, lambda columns: pl.DataFrame(columns, strict=False)]
)
def test_one_cell_of_a_frame_changes_no_others_spelling(frame):
    for odd in (None, 0.5):
        assert texts(frame({"code": [12345678901, odd]}))["code"][0] == "12345678901"
    with pytest.raises(UsageError, match=r"data\.decimal is for text files"):
        texts(frame({"level": [1.234]}), decimal="comma")


def test_an_order_that_only_the_rows_give_is_not_used(tmp_path):
    sizes = pd.Categorical(["mid", "low", "high"], ["low", "mid", "high"], ordered=True)
    for is_stored, order in ((True, ("low", "mid", "high")), (False, ())):
        pd.DataFrame({"size": sizes}).to_parquet(tmp_path / "t.parquet", use_dictionary=is_stored)
        codebook = file_formats.read(tmp_path / "t.parquet", TableOptions()).codebooks["size"]
        assert (codebook.order, "ordered=1" in codebook.file_type) == (order, is_stored)


def test_an_endless_duration_is_missing():
    spans = pa.table({"took": pa.array([61, 2**62], pa.duration("s"))})
    assert texts(spans) == {"took": ["0:01:01", ""]}


@pytest.mark.parametrize("url", ["jdbc:sqlite://u:SECRET@/s.db", "sqlite:///s.db;PWD=SECRET"])
def test_a_malformed_url_shows_no_password(ppds, url):
    result = ppds("describe --train", url)
    assert (result.exit_code, "SECRET" in result.stderr) == (2, False)
