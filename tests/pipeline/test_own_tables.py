"""From a user's table to its export, with and without a schema."""

import copy
import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from own_data import entries, uncommented
from own_tables import HEADER, QUICK, as_csv, columns_in, stays
from pyarrow import parquet

from ppds_bench.privacy.ledger import Ledger
from ppds_bench.privacy.noised_counts import NoisedCounts

ROWS = stays()
RUN = f"run method=aim eps=20 {QUICK} --train"
MANUAL = Path(__file__).parents[2] / "docs" / "tables.md"


@pytest.fixture
def file(tmp_path):
    return as_csv(tmp_path / "stays.csv", ROWS)


def exported(ppds, record, out, *more):
    result = ppds("export", record["id"], "--out", out, *more)
    assert result.exit_code == 0, result.stderr
    return out


def test_without_a_schema_samples_keep_the_columns_their_spelling_and_their_spikes(
    ppds, file, tmp_path
):
    result = ppds(RUN, file)
    out = exported(ppds, result.record, tmp_path / "out")
    found = columns_in(out / "samples.csv")
    assert list(found) == HEADER[1:]
    assert "ids or free text: 'id'" in result.stderr
    assert "for lack of frequent values: 1." in (out / "privacy.md").read_text("utf-8")
    assert (set(found["ward"]), set(found["code"])) == (
        {"None", "NA", "'=1+1", "a, b"},
        {"007", "012"},
    )
    forms = {
        "age": r"(\d+)?",
        "temp": r"1000\d\d\.\d\d",
        "day": r"202\d-\d\d-\d\d",
        "cost": r"0|-\d+",
    }
    for name, form in forms.items():
        assert all(re.fullmatch(form, cell) for cell in found[name]), name
    shares = [
        found[name].count(cell) / len(found[name]) for name, cell in (("age", ""), ("cost", "0"))
    ]
    assert shares == pytest.approx([0.1, 0.8], abs=0.04)
    temperatures = np.array(found["temp"], float)
    assert (temperatures.mean() - 100_037, temperatures.std()) == pytest.approx((0, 0.5), abs=0.15)
    assert not list(out.glob("*.png"))
    assert result.record["privacy"]["epsilon"] == 20


@pytest.mark.parametrize("unit", [[], ["data.unit=id"]])
def test_a_hostile_unit_changes_the_export_only_through_noised_answers(
    ppds, tmp_path, monkeypatch, unit
):
    tape, release, of_names, exports = [], Ledger.release, NoisedCounts.of_names, []
    odd = ["P", "Jane Roe", "1.25", "-8e9", "1e-9", "31.12.1903", "n/a", "maybe"]

    def taped(real, answers):
        def mechanism(*args, **options):
            with monkeypatch.context() as inner:
                inner.setattr(Ledger, "release", release)
                answer = real(*args, **options)
            if exports:
                return answers.pop(0)
            tape.append(copy.deepcopy(answer))
            return answer

        return mechanism

    for k, rows in enumerate((ROWS, [odd] * (40 if unit else 1) + ROWS)):
        answers, store = list(tape), ("--store", tmp_path / f"store{k}")
        monkeypatch.setattr(Ledger, "release", taped(release, answers))
        monkeypatch.setattr(NoisedCounts, "of_names", taped(of_names, answers))
        file = as_csv(tmp_path / f"{k}.csv", rows)
        record = ppds(RUN, file, "data.test_share=0", "data.target=ill", *unit, *store).record
        out = exported(ppds, record, tmp_path / f"out{k}", *store)
        exports.append({path.name: path.read_bytes() for path in out.iterdir()})
    assert exports[0] == exports[1]


def test_a_value_of_one_person_is_never_named_however_many_rows_they_have(ppds, tmp_path):
    file = as_csv(tmp_path / "t.csv", ROWS + [["P", "Jane Roe", *ROWS[0][2:]]] * 500)
    record = ppds(RUN, file, "data.unit=id", "data.test_share=0").record
    out = exported(ppds, record, tmp_path / "out")
    assert not any(b"Jane" in path.read_bytes() for path in out.iterdir())
    assert record["privacy"]["unit"] == "id"


@pytest.mark.parametrize("edited", [True, False])
def test_the_manuals_five_commands_give_a_release_that_its_recipient_can_use(
    ppds, tmp_path, monkeypatch, edited
):
    monkeypatch.chdir(tmp_path)
    header = [*HEADER[:-1], "readmitted"]
    as_csv(Path("stays.csv"), stays(4000), header), as_csv(Path("mine.csv"), stays(500, 1), header)
    commands = re.findall(r"```sh\nppds (.*)\n", MANUAL.read_text("utf-8"))
    assert len(commands) == 5
    for command in commands:
        runs = ppds("status --json").record["runs"]
        words = shlex.split(command.replace("RUN", runs[0]["id"] if runs else ""))
        result = ppds(*words, as_typed=True)
        assert result.exit_code == 0, result.stderr
        if edited:
            uncommented(Path("schema.yaml"))
    assert {"histograms", "associations"} <= runs[0]["files"].keys()
    manifest = json.loads(Path("release/export.json").read_bytes())
    if not edited:
        assert set(manifest["origins"].values()) - {"declared"} == {"learnt"}
        assert manifest["declared"] == {}
        return
    assert (manifest["origins"]["columns"], manifest["undeclared"]) == ("declared", [])
    assert [release["name"] for release in manifest["privacy"]["releases"]] == ["marginals"]

    theirs = ppds("evaluate release --test mine.csv --json --store theirs").record
    assert theirs["metrics"]["auroc"] > 0.75
    for name in ("more.csv", "more.parquet"):
        assert ppds("sample release --n 50 --seed 1 --out", name).exit_code == 0
    assert (
        parquet.read_table("more.parquet")["code"].to_pylist()
        == columns_in(Path("more.csv"))["code"]
    )
    assert "in .csv, .parquet, .xlsx" in ppds("sample release --n 50 --out more.npz").stderr


@pytest.mark.parametrize(
    ("rows", "words", "schema", "message"),
    [
        (ROWS, "data.target=nope", "", "has no column 'nope'"),
        (ROWS, "data.unit=nope", "", "has no column 'nope'"),
        (ROWS, "data.target=ill", "columns: {ill: {categories: [no]}}", "has one value"),
        (ROWS, "", "columns: {height: real}", "has no column 'height'"),
        (ROWS, "", "columns: {age: {kind: integer, bounds: [9, 1]}}", "least value first"),
        (ROWS, "augment=warp", "", "is for images"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_spent(
    ppds, tmp_path, store, rows, words, schema, message
):
    (tmp_path / "schema.yaml").write_text(schema)
    file = as_csv(tmp_path / "t.csv", rows)
    words += "" if "data.unit" in words else " data.unit=record"
    result = ppds(
        f"run method=aim eps=1 {words} --train", file, "--schema", tmp_path / "schema.yaml"
    )
    assert (result.exit_code, entries(store)) == (2, [])
    assert message in result.stderr


def test_a_constant_column_stays_constant(ppds, tmp_path, store):
    rows = [[row[1], "7", "x", ""] for row in ROWS]
    record = ppds(RUN, as_csv(tmp_path / "t.csv", rows, ["a", "b", "c", "d"])).record
    found = columns_in(store / record["files"]["samples_csv"])
    assert [set(found[name]) for name in "bcd"] == [{"7"}, {"x"}, {""}]


def test_a_repeated_command_and_a_resaved_file_spend_nothing(ppds, file, store):
    first = ppds(RUN, file).record
    as_csv(file, ROWS[::-1], encoding="utf-8-sig", delimiter=";")
    assert (ppds(RUN, file).record["stages"], len(entries(store))) == (first["stages"], 1)


@pytest.mark.parametrize("target", ["ill", "age"])
def test_a_private_sweep_chooses_with_noise_and_its_export_claims_it_all(
    ppds, file, tmp_path, target
):
    words = "sweep method=mst eps=10 method.bins=4,8 total_eps=40 profile=smoke repeats=1"
    result = ppds(
        f"{words} metrics=[r2] classifiers=[linear] data.target={target} --jobs 1 --train", file
    )
    assert result.exit_code == 0, result.stderr
    (run,) = ppds("status --json").record["runs"]
    privacy = json.loads((exported(ppds, run, tmp_path / "out") / "export.json").read_bytes())[
        "privacy"
    ]
    assert (privacy["covers"], privacy["candidates"], privacy["epsilon"] > 17) == ("sweep", 2, True)
    assert ppds("report --out", tmp_path / "report").exit_code == 0


def test_outside_rows_are_scored_unless_they_are_the_test_rows(ppds, file, tmp_path):
    test = as_csv(tmp_path / "test.csv", stays(400, 1))
    made = as_csv(tmp_path / "made.csv", [row[3:] for row in stays(800, 2)], HEADER[3:])
    words = ["eps=1", "data.target=ill", "classifiers=[linear]", "metrics=[auroc]"]
    record = ppds("evaluate --json", made, *words, "--train", file, "--test", test).record
    assert (record["metrics"]["auroc"] > 0.9, record["privacy"]["guarantee"]) == (True, "claimed")
    assert (
        "exact copies of 400"
        in ppds("evaluate", test, *words, "--train", file, "--test", test).stderr
    )


def test_samples_keep_the_rare_values_of_a_column_that_999_fills(ppds, tmp_path):
    random, count = np.random.default_rng(0), 40_000
    days = np.where(random.random(count) < 0.963, 999, random.poisson(6, count))
    rows = np.column_stack([days, random.integers(5, size=(count, 4))]).tolist()
    file = as_csv(tmp_path / "calls.csv", rows, ["days", *"abcd"])
    record = ppds(f"run method=aim eps=1 samples=20000 {QUICK} --train", file).record
    drawn = np.array(columns_in(Path(record["files"]["samples_csv"]))["days"], int)
    assert np.mean(drawn == 999) == pytest.approx(0.963, abs=0.015)
    assert np.median(drawn[drawn != 999]) == pytest.approx(6, abs=2)
