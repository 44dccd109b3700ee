"""Adult, the ACS excerpts, the diabetes stays and the characters. Their configs credit them."""

import functools
from pathlib import Path
from typing import Literal

import numpy as np

from ppds_bench.core import Records
from ppds_bench.data import sheets
from ppds_bench.data.downloads import DatasetFile, path_of
from ppds_bench.data.user_data import hashed
from ppds_bench.kinds.tables import built_in_schemas, file_formats
from ppds_bench.kinds.tables.facts import TableOptions
from ppds_bench.kinds.tables.text import Cells, RawTable
from ppds_bench.kinds.tables.user_table import values_of

Part = Literal["train", "test"]

_UCI = "https://archive.ics.uci.edu/static/public"
_NIST = (
    "https://media.githubusercontent.com/media/usnistgov/SDNist/"
    "f048b1c2ca3815239982ac181ec8cd01840fc351/BenchmarkData/ACSDataExcerpts/national"
)
_TAB_PE = (
    "https://raw.githubusercontent.com/toan-vt/cloud-data-store/"
    "925e23f6339d53cdfe1ba0f9e211aaf6b6785281/tabular"
)
SOURCES = {
    source.name: source
    for source in (
        DatasetFile(
            "adult",
            "adult.data",
            f"{_UCI}/2/adult.zip",
            "5b00264637dbfec36bdeaab5676b0b309ff9eb788d63554ca0a249491c86603d",
        ),
        DatasetFile(
            "adult",
            "adult.test",
            f"{_UCI}/2/adult.zip",
            "a2a9044bc167a35b2361efbabec64e89d69ce82d9790d2980119aac5fd7e9c05",
        ),
        DatasetFile(
            "acs",
            "national2019.csv",
            f"{_NIST}/national2019.csv",
            "b49ba83e18472b6b76438bb511a01668bdbe2c1ace54521614a32edcc748f79a",
        ),
        DatasetFile(
            "acs",
            "national2018.csv",
            f"{_NIST}/national2018.csv",
            "c183f88255b95dfd5715a093b83869958c10d1fe776ea53d7e095bfc417b93f9",
        ),
        DatasetFile(
            "diabetes",
            "diabetic_data.csv",
            f"{_UCI}/296/diabetes+130-us+hospitals+for+years+1999-2008.zip",
            "0689e7ec031237dc63031b938805c48377748761a3b26acab621567afa24df97",
        ),
        DatasetFile(
            "characters",
            "train.csv",
            f"{_TAB_PE}/artificial-characters_train.csv",
            "074a6b0415eb89ce83456930627240e96172a6e27a25f9e7644a5b57463fcb59",
        ),
        DatasetFile(
            "characters",
            "test.csv",
            f"{_TAB_PE}/artificial-characters_test.csv",
            "9ba33b9698a0744e8644e1bfe18c8a8ad02cf4c7edc579436a6e01bf7a84e0c4",
        ),
    )
}


def adult(data_dir: Path | None, part: Part) -> Records:
    """The files have no header. The test file opens with a remark, and its rows end in a stop."""
    path = path_of(SOURCES["adult.data" if part == "train" else "adult.test"], data_dir)
    table = built_in_schemas.table("adult")
    lines = sheets.unpacked(path).decode().splitlines()
    rows = (line.rstrip(".").split(", ") for line in lines if ", " in line)
    columns = dict(zip(table.names, map(Cells.of, zip(*rows, strict=True)), strict=True))
    return Records(values_of(RawTable(str(path), columns), table))


def acs(data_dir: Path | None, part: Part) -> Records:
    """The ACS excerpts: 2019 for training and 2018 for testing, as NIST uses them."""
    source = SOURCES[f"national{2019 if part == 'train' else 2018}.csv"]
    text = file_formats.read(path_of(source, data_dir), TableOptions())
    return Records(values_of(text, built_in_schemas.table("acs")))


def characters(data_dir: Path | None, part: Part) -> Records:
    """Artificial Characters, in the split of Tab-PE's authors. Their validation rows are unused."""
    text = file_formats.read(path_of(SOURCES[f"{part}.csv"], data_dir), TableOptions())
    return Records(values_of(text, built_in_schemas.table("characters")))


def diabetes(data_dir: Path | None, part: Part) -> Records:
    """A fifth of the patients are for testing, by a hash of their number."""
    text = _stays(path_of(SOURCES["diabetic_data.csv"], data_dir))
    patients = text.columns["patient_nbr"]
    tested = (hashed(patients.texts)[:, 0] % 5 == 0)[patients.index]
    rows = np.flatnonzero(tested == (part == "test"))
    rows = rows[patients.index[rows].argsort(kind="stable")]
    person = np.unique(patients.index[rows], return_inverse=True)[1]
    return Records(values_of(text, built_in_schemas.table("diabetes"), rows), person=person)


@functools.lru_cache(maxsize=1)
def _stays(path: Path) -> RawTable:
    return file_formats.read(path, TableOptions())
