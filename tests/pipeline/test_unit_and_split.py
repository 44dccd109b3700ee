"""A private fit must know whom it protects, and holds units out by a secret hash."""

import numpy as np
import pytest
from own_data import as_npz, entries, scans
from own_tables import QUICK, as_csv
from scipy import stats

from ppds_bench.pipeline.paths import Paths
from ppds_bench.store.folder import Store

RUN = f"run method=mst eps=1 {QUICK} --train"
DIALYSIS = [[f"Patient-{k % 15:04d}", "renal", 120 + k % 3 * 60] for k in range(1800)]


@pytest.fixture
def file(tmp_path):
    return as_csv(tmp_path / "dialysis.csv", DIALYSIS, ["patient", "ward", "minutes"])


@pytest.mark.parametrize("command", ["run", "budget", "sweep total_eps=9 grid=none"])
@pytest.mark.parametrize("method", ["mst", "dp_gmm"])
def test_a_new_fit_needs_a_unit(ppds, file, tmp_path, store, command, method):
    train = file if method == "mst" else as_npz(tmp_path / "a.npz", *scans())
    result = ppds(f"{command} method={method} eps=1 --train", train, as_typed=True)
    first, second = result.stderr.splitlines()
    assert (result.exit_code, entries(store)) == (2, [])
    assert ("COLUMN" in first, "data.unit=record" in second) == (True, True)


def test_a_schema_may_name_the_unit_and_a_stored_fit_needs_none(ppds, file, tmp_path, store):
    (tmp_path / "schema.yaml").write_text("unit: Record")
    first = ppds(RUN, file, "--schema", tmp_path / "schema.yaml").record
    assert first["privacy"]["unit"] == "record"
    assert ppds(RUN, file, as_typed=True).record["id"] == first["id"]
    assert len(entries(store)) == 1


def test_with_the_patient_as_the_unit_no_name_is_exported(ppds, file, tmp_path):
    schema = tmp_path / "schema.yaml"
    schema.write_text("unit: patient\nsize: 15\ncolumns: {ward: {categories: [renal]}}")
    run = ppds(RUN, file, "--schema", schema).record
    assert ppds("export", run["id"], "--out", tmp_path / "out").exit_code == 0
    assert not any(b"Patient-" in path.read_bytes() for path in (tmp_path / "out").iterdir())


@pytest.mark.parametrize("method", ["mst", "dp_gmm"])
def test_a_column_named_record_gets_a_message(ppds, tmp_path, method):
    train = as_csv(tmp_path / "t.csv", DIALYSIS, ["Record", "ward", "minutes"])
    if method == "dp_gmm":
        train = as_npz(tmp_path / "a.npz", *scans(60), record=np.arange(60) // 2)
    result = ppds(f"run method={method} eps=1 data.unit=record --train", train)
    assert (result.exit_code, "Rename that column" in result.stderr) == (2, True)


def divided(train, store, *settings):
    paths = Paths(train=train)
    config = paths.configure(["method=mst", "eps=1", "data.test_share=0.5", *settings])
    data = paths.with_split(config, Store(store))
    return data.train, data.divide(config.data, 1.0)


@pytest.mark.parametrize("unit", ["id", "record"])
def test_each_store_has_a_split_of_its_own_and_keeps_it(tmp_path, unit):
    train = as_csv(tmp_path / "t.csv", [[k, "x"] for k in range(1, 2001)], ["id", "kind"])
    first, again, other = (
        set(divided(train, tmp_path / name, f"data.unit={unit}")[1].test) for name in "aab"
    )
    assert first == again
    for count, share in ((len(first), 0.5), (len(first & other), 0.25)):
        assert stats.binomtest(count, 2000, share).pvalue > 1e-4


def test_the_row_that_votes_for_a_person_is_secret_and_their_own_choice(tmp_path):
    rows = [[f"p{k // 2}", k % 2] for k in range(4000)]
    train = as_csv(tmp_path / "t.csv", rows, ["person", "visit"])
    votes = []
    for name in "ab":
        part, _ = divided(train, tmp_path / name, "data.unit=person")
        votes.append(np.sort(part.one_per_unit(part.rows)) % 2)
    for count in (votes[0].sum(), (votes[0] == votes[1]).sum()):
        assert stats.binomtest(int(count), 2000, 0.5).pvalue > 1e-4


def test_a_fit_that_trained_on_every_row_is_not_scored_on_some_of_them(ppds, file, tmp_path, store):
    test = as_csv(tmp_path / "test.csv", DIALYSIS[:50], ["patient", "ward", "minutes"])
    whole = ppds(RUN, file, "--test", test).record
    assert "other records" in ppds(f"run fit={whole['id']} --train", file).stderr
    assert ppds(RUN, file).record["stages"]["fit"] != whole["stages"]["fit"]
