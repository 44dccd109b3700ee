"""A table that is dealt into parts is split and counted as one in memory is."""

from collections import defaultdict

import numpy as np
import pyarrow as pa
import pytest
from own_data import entries
from own_tables import as_csv, columns_in
from pyarrow import parquet

from ppds_bench.core import PrivacyError
from ppds_bench.data import sheets
from ppds_bench.data.user_data import keyed
from ppds_bench.kinds.tables import file_formats, large_table
from ppds_bench.kinds.tables.columns import Column, Table
from ppds_bench.kinds.tables.facts import TableFacts, TableOptions
from ppds_bench.kinds.tables.files import headers
from ppds_bench.kinds.tables.reader import TableReader
from ppds_bench.privacy import accounting
from ppds_bench.privacy.counting_handle import CountingHandle
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.ledger import Ledger
from ppds_bench.privacy.plan import Plan, Release
from ppds_bench.privacy.stream import SecretStream

HEADER = ["person", "group", "number"]
TABLE = Table(
    (Column("group", "category", ("a", "b", "c")), Column("number", "integer", bounds=(0, 99))),
    rows_per_person=2,
)
FACTS = TableFacts(size=1, origins=(), table=TABLE)


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(file_formats, "ROWS_IN_MEMORY", 1000)
    monkeypatch.setattr(large_table, "PART_ROWS", 600)
    monkeypatch.setattr(large_table, "_BUCKETS", 16)
    monkeypatch.setattr(headers, "BATCH_ROWS", 700)
    monkeypatch.setattr(sheets, "FIRST_BLOCK", 500)
    monkeypatch.setattr(sheets, "BLOCK", 4000)


def visits(count=4000):
    """Most rows have copies, and a person's rows lie far apart."""
    random = np.random.default_rng(0)
    groups = random.integers(3, size=count)
    numbers = 30 * groups + random.integers(5, size=count)
    return [
        [f"p{k % 1500}", "abc"[g], n] for k, (g, n) in enumerate(zip(groups, numbers, strict=True))
    ]


def loaded(tmp_path, rows, unit):
    path = tmp_path / f"{len(list(tmp_path.iterdir()))}.csv"
    start = 0 if unit else 1
    as_csv(path, [row[start:] for row in rows], HEADER[start:])
    return keyed(TableReader().load(path, None, TableOptions(unit=unit), private=True), b"key")


def splits(data, **options):
    return data.splits(TableOptions(**options), FACTS, 1.0, hold_out=False)


def ledger():
    budget = accounting.calibrate(Plan((Release("m", "adaptive"),)), np.inf, 1e-5)
    return Ledger(budget, SecretStream(None, 0))


def counted(data, **options):
    handle = CountingHandle(splits(data, **options).train, FACTS.schema, ledger())
    return handle.marginals("m").measure((0, 1), 0.5)


@pytest.mark.parametrize("unit", [None, "person"])
def test_all_rows_are_counted_with_their_weights(tmp_path, unit):
    rows, wanted = visits(), np.zeros((3, 100))
    of_person = defaultdict(lambda: np.zeros((3, 100)))
    for person, group, number in rows:
        of_person[person]["abc".index(group), number] += 1
    for counts in of_person.values():
        wanted += counts / max(np.linalg.norm(counts), 2) if unit else counts
    data = loaded(tmp_path, rows, unit)
    assert 400 < len(data.train.rows) < 800
    np.testing.assert_allclose(counted(data, test_share=0), wanted)


@pytest.mark.parametrize("unit", [None, "person"])
def test_the_order_changes_nothing_and_one_more_unit_moves_no_other(tmp_path, monkeypatch, unit):
    rows = visits()
    data, turned = loaded(tmp_path, rows, unit), loaded(tmp_path, rows[::-1], unit)
    before = counted(data)
    assert data.digest == turned.digest
    np.testing.assert_allclose(counted(turned), before)
    monkeypatch.setattr(large_table, "PART_ROWS", 350)
    moved = []
    for number in range(4):
        other = loaded(tmp_path, [[f"new{number}", "a", number]] * (9 if unit else 1) + rows, unit)
        assert other.digest != data.digest
        moved.append(np.abs(counted(other) - before).sum())
    assert max(moved) == pytest.approx(1)


def training_rows(data):
    """The cells of every training row and of every voter, sorted."""
    found = [], []
    trainings = data.train.trainings(data, TableOptions(), 0.7)
    for text, training in zip(data.train.texts(), trainings, strict=True):
        rows = np.stack([np.array(cells.texts)[cells.index] for cells in text.columns.values()], 1)
        found[0].extend(rows[training.rows].tolist())
        found[1].extend(zip(rows[training.voters].tolist(), training.lots, strict=True))
    return sorted(found[0]), sorted(found[1])


@pytest.mark.parametrize("unit", [None, "person"])
def test_a_large_table_trains_on_the_rows_that_it_would_if_small(tmp_path, monkeypatch, unit):
    """So the unit that makes a table large moves no other, whatever the quick hashes are."""
    colliding = ["a", "-2.0937377193361235e-80"]  # The number's bits are the text's quick hash.
    spelt = ["1.5", "1.50", "15e-1", "-0.0", "0", "1e17", "1.0e17", "007", ""]
    rows = visits() + [[f"q{k}", "a", text] for k in range(50) for text in colliding + spelt]
    large = loaded(tmp_path, rows, unit)
    monkeypatch.setattr(file_formats, "ROWS_IN_MEMORY", len(rows))
    small = loaded(tmp_path, rows, unit)
    assert (large.train.is_sample, small.train.is_sample) == (True, False)
    assert training_rows(large) == training_rows(small)


def test_a_sampled_copy_of_a_row_is_held_out_as_in_the_whole_table(tmp_path):
    rows = [["", "a", k // 2] for k in range(4000)]
    found = splits(loaded(tmp_path, rows, None))
    trained = np.concatenate([part.x[:, 1] for part in found.train.parts()])
    uses = np.bincount(np.r_[trained, found.test.x[:, 1]].astype(int))
    assert (len(found.test) > 80, uses.max()) == (True, 2)


def test_the_order_of_categories_is_the_first_row_groups_as_in_a_small_table(tmp_path):
    def group(names, count):
        grades = pa.DictionaryArray.from_arrays([0] * count, names, ordered=True)
        return pa.table({"grade": grades, "number": np.arange(count) * (count > 700)})

    first, second = group(["low", "mid"], 700), group(["none", "low", "mid"], 3000)
    with parquet.ParquetWriter(tmp_path / "t.parquet", first.schema) as writer:
        writer.write_table(first)
        writer.write_table(second)
    table = TableReader().read(tmp_path / "t.parquet", TableOptions())
    assert (table.is_sample, table.text.codebooks["grade"].order) == (True, ("low", "mid"))


def test_test_people_who_are_in_any_part_are_not_scored(ppds, tmp_path):
    train = as_csv(tmp_path / "train.csv", visits(), HEADER)
    strangers = [[f"new{k}", "a", 99] for k in range(20)]
    test = as_csv(tmp_path / "test.csv", visits(300) + strangers, HEADER)
    data = TableReader().load(train, test, TableOptions(unit="person"), private=True)
    assert splits(keyed(data, b"key")).test.x[:, 1].tolist() == [99] * 20
    result = ppds("budget method=mst eps=1 data.unit=person --train", train, "--test", test)
    assert "being of training people: 300." in result.output


def test_the_samples_test_rows_are_not_trained_on(tmp_path):
    rows = [["", "abc"[k % 3], k] for k in range(3000)]
    found = splits(loaded(tmp_path, rows, None))
    trained = np.concatenate([part.x[:, 1] for part in found.train.parts()])
    assert (len(found.test) > 80, 2300 < len(trained) < 2500) == (True, True)
    assert not np.isin(found.test.x[:, 1], trained).any()
    unkeyed = TableReader().load(tmp_path / "0.csv", None, TableOptions(), private=False)
    assert len(splits(unkeyed).test) / len(unkeyed.train.rows) == pytest.approx(0.2, abs=0.06)
    with pytest.raises(PrivacyError, match="can only be counted"):
        PrivateData(found.train, FACTS.schema, ledger())


def test_a_run_learns_from_all_rows_and_other_uses_are_refused(ppds, tmp_path, store):
    path = as_csv(tmp_path / "t.csv", visits(), HEADER)
    for words in ("run method=pate_gan", "sweep method=mst method.bins=4,8 total_eps=20"):
        result = ppds(f"{words} eps=5 data.unit=person data.target=group --train", path)
        assert (result.exit_code, "too large" in result.stderr, entries(store)) == (2, True, [])
    result = ppds("run method=aim eps=9 data.unit=person data.target=group --json --train", path)
    assert result.record["settings"]["dataset"]["size"] == pytest.approx(1200, abs=70)
    assert ("Read 4,000 rows" in result.stderr, result.record["metrics"]["auroc"] > 0.95) == (
        True,
        True,
    )


@pytest.mark.parametrize("name", ["privsyn", "private_gsd", "tab_pe"])
def test_the_other_methods_that_only_count_learn_from_a_large_table(ppds, tmp_path, name):
    path = as_csv(tmp_path / "t.csv", visits(), HEADER)
    line = f"run method={name} eps=9 data.unit=person data.target=group --json --train"
    assert ppds(line, path).record["metrics"]["auroc"] > 0.8


def test_too_many_rows_are_refused_before_the_file_is_read_whole(ppds, tmp_path, monkeypatch):
    monkeypatch.setattr(large_table, "MAX_ROWS", 2000)
    result = ppds("describe --train", as_csv(tmp_path / "t.csv", [*visits(), ["ragged"]], HEADER))
    assert (result.exit_code, "over the limit of 2,000 rows" in result.stderr) == (2, True)


def test_a_wide_table_keeps_the_ties_of_its_columns(ppds, tmp_path, store):
    random = np.random.default_rng(0)
    halves = random.integers(2, size=(1000, 30))
    path = as_csv(tmp_path / "t.csv", np.c_[halves, halves], [f"c{k}" for k in range(60)])
    record = ppds("run method=aim eps=20 metrics=[] data.test_share=0 --json --train", path).record
    drawn = np.array(list(columns_in(store / record["files"]["samples_csv"]).values()))
    assert (drawn[:30] == drawn[30:]).mean() > 0.95


def test_two_spellings_of_an_id_are_refused_however_far_apart(ppds, tmp_path, store):
    path = as_csv(tmp_path / "t.csv", [["12.1", "a", 1], *visits(), ["12.10", "a", 1]], HEADER)
    result = ppds("run method=aim eps=1 data.unit=person --train", path)
    assert (result.exit_code, "one person or two" in result.stderr, entries(store)) == (2, True, [])
