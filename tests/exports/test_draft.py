"""A draft does nothing until its holder uncomments a line, and never holds names or ids."""

import numpy as np
import pytest
import yaml
from own_data import as_npz, scans, uncommented
from own_tables import QUICK, as_csv

from ppds_bench.data import schema_file
from ppds_bench.kinds.images.facts import ImageFields
from ppds_bench.kinds.tables.facts import TableFields

HEADER = ["mrn", "surname", "c3", "born", "code", "ward", "weight"]
FREQUENT = ["7731904", "Vantongeren", "Ada Vantongeren", "1961-03-17", "B20", "day", "83.47"]
IDENTIFYING = ["7731904", "Vantongeren", "1961-03-17", "83.47"]


@pytest.fixture
def visits(tmp_path):
    """One patient has 40 visits, and the others one each."""
    random, letters = np.random.default_rng(0), list("abcdefghijklmnop")
    rows = []
    for _ in range(1500):
        surname = "".join(random.choice(letters, 7)).title()
        born = str(np.datetime64("1940-01-01") + random.integers(20_000))
        code, ward = random.choice(["J45", "E11", "I10"]), random.choice(["day", "night"])
        number, weight = random.integers(10**6, 10**7), f"{random.normal(80, 9):.2f}"
        rows.append([number, surname, f"Kim {surname}", born, code, ward, weight])
    return as_csv(tmp_path / "visits.csv", rows + [FREQUENT] * 40, HEADER)


def test_an_unedited_draft_declares_only_what_was_typed(ppds, visits, tmp_path):
    draft, out = tmp_path / "schema.yaml", tmp_path / "out"
    ppds("describe data.unit=record data.target=ward --train", visits, "--out", draft)
    assert schema_file.read(draft, [ImageFields, TableFields]) == {
        "unit": "record",
        "target": "ward",
    }
    run = ppds(f"run method=aim eps=1 {QUICK} --train", visits, "--schema", draft).record
    assert ppds("export", run["id"], "--out", out).exit_code == 0
    content = b"".join(path.read_bytes() for path in out.iterdir())
    assert [text for text in [*IDENTIFYING[:2], "B20"] if f"`{text}`".encode() in content] == []
    assert b"Vantongeren" not in content


def test_names_ids_and_repeated_values_are_not_written(ppds, visits, tmp_path):
    draft = tmp_path / "schema.yaml"
    said = ppds("describe --train", visits, "--out", draft).stdout
    assert [text for text in IDENTIFYING if text in said + draft.read_text()] == []
    columns = yaml.safe_load(uncommented(draft).read_text())["columns"]
    assert list(columns) == HEADER
    assert [columns[name] for name in HEADER[:3]] == [{"kind": "id"}] * 3
    assert (columns["born"]["special"], columns["weight"]["special"]) == ([], [])
    assert [bound[4:] for bound in columns["born"]["bounds"]] == ["-01-01", "-12-31"]
    assert columns["ward"]["categories"] == ["day", "night"]


def test_one_line_declares_one_column(ppds, visits, tmp_path):
    draft = tmp_path / "schema.yaml"
    ppds("describe --train", visits, "--out", draft)
    draft.write_text(draft.read_text().replace('# "ward"', '"ward"'))
    assert [
        column["name"] for column in schema_file.read(draft, [ImageFields, TableFields])["columns"]
    ] == ["ward"]


@pytest.mark.parametrize("names", [("well", "ill"), ("Ada Byron", "Kim Lee")])
def test_a_draft_of_images_declares_nothing_either(ppds, tmp_path, names):
    x, y = scans(100)
    train, draft = as_npz(tmp_path / "a.npz", x, np.where(y == "well", *names)), tmp_path / "s.yaml"
    ppds("describe --train", train, "--out", draft)
    assert schema_file.read(draft, [ImageFields, TableFields]) == {}
    declared = schema_file.read(uncommented(draft), [ImageFields, TableFields])
    assert declared.get("classes") == (["ill", "well"] if "ill" in names else None)
    assert (declared["count"], declared["size"]) == (100, (6, 8))
