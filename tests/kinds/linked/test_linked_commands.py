"""From linked files to a release, through the commands."""

import contextlib
import shutil
import sqlite3

import duckdb
import numpy as np
import pandas as pd
import pytest
import yaml
from own_people import DECLARED, TREE, loaded, saved, study
from own_tables import QUICK

import ppds_bench
from ppds_bench.privacy.marginals import Marginals

RULED = DECLARED.replace(
    "    order: day\n", "    order: day\n    rules: [day <= people.followed]\n"
)
DEATH = 'analyses: {death: {model: logistic, outcome: died, terms: [events.has(event="diabetes")]}}'


@pytest.fixture
def fit(ppds, tmp_path):
    def run(schema=DECLARED, train=None, words=f"run method=linked_aim eps=3 {QUICK}"):
        (tmp_path / "schema.yaml").write_text(schema, encoding="utf-8")
        train = train or saved(tmp_path / "study", study(300))
        return ppds(words, "--schema", tmp_path / "schema.yaml", "--train", train)

    return run


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    (folder / "schema.yaml").write_text(RULED + DEATH, encoding="utf-8")
    train, store = saved(folder / "study", study(4000)), folder / "store"
    given = {"train": train, "schema": folder / "schema.yaml", "store": store, "metrics": []}
    record = ppds_bench.run(method="linked_aim", eps=8, **given)
    ppds_bench.export(record["id"], folder / "out", store=store, format="sqlite")
    return record, folder / "out"


def test_a_release_has_new_keys_no_orphan_and_obeys_a_rule_across_tables(release):
    record, folder = release
    people, labs, events = map(loaded(folder / "samples").get, ("people", "labs", "events"))
    assert people.id.tolist() == list(range(1, record["samples"] + 1))
    assert labs.id.isin(people.id).all() and events.person.isin(people.id).all()
    assert (labs.day <= labs.id.map(people.set_index("id").followed)).all()
    assert (labs.groupby("id").day.diff().dropna() >= 0).all()
    assert record["privacy"]["unit"] == "id"
    assert "people.followed" in (folder / "privacy.md").read_text("utf-8")


def test_a_release_keeps_counts_order_and_ties_between_tables(release):
    def figures(tables):
        people, labs, events = map(tables.get, ("people", "labs", "events"))
        hdl, counts = labs[labs.test == "hdl"], labs.id.value_counts()
        has_diabetes = hdl.id.isin(events.person[events.event == "diabetes"])
        successive = hdl.value.corr(hdl.groupby("id").value.shift())
        shares = [len(counts) / len(people), (counts % 2).mean(), counts.mean() / 10]
        return [successive, hdl.value.corr(has_diabetes), hdl.value.mean() / 100, *shares]

    np.testing.assert_allclose(
        figures(loaded(release[1] / "samples")), figures(study(4000)), atol=0.1
    )


def test_each_series_keeps_its_own_spread_whatever_is_selected(fit, ppds, tmp_path, monkeypatch):
    """Blood pressure varies more about its level, and would blur HDL if they shared a spread."""
    monkeypatch.setattr(Marginals, "select_dependent", lambda self, sets, share: len(sets) - 1)
    train = saved(tmp_path / "study", study(4000))
    record = fit(train=train, words="run method=linked_aim eps=8 metrics=[] --json").record
    ppds("export", record["id"], "--out", tmp_path / "out")
    hdl = loaded(tmp_path / "out" / "samples")["labs"].query("test == 'hdl'")
    assert hdl.value.corr(hdl.groupby("id").value.shift()) == pytest.approx(0.78, abs=0.08)


def test_an_analysis_reaches_a_childs_series(release):
    record, folder = release
    (term,) = ppds_bench.analyse(folder)["analyses"]["death"].values()
    (real,) = (own["real"] for own in record["analyses"]["death"].values())
    assert term["low"] < real["estimate"] < term["high"]
    assert real["estimate"] == pytest.approx(np.log(3), abs=0.25)
    people, events = map(loaded(folder / "samples").get, ("people", "events"))
    cells = pd.crosstab(
        people.died, people.id.isin(events.person[events.event == "diabetes"])
    ).values
    odds = cells[0, 0] * cells[1, 1] / (cells[0, 1] * cells[1, 0])
    assert np.log(odds) == pytest.approx(term["estimate"], abs=0.03)


def test_databases_have_foreign_keys_and_the_rows_of_the_files(release, ppds, tmp_path):
    with contextlib.closing(sqlite3.connect(release[1] / "samples.sqlite")) as database:
        key = database.execute("PRAGMA foreign_key_list(events)").fetchone()
        assert key[2:5] == ("people", "person", "id")
        assert not database.execute("PRAGMA foreign_key_check").fetchall()
        rows = pd.read_sql("SELECT * FROM labs", database)
    pd.testing.assert_frame_equal(rows, loaded(release[1] / "samples")["labs"])
    for out in ("more", "more.duckdb"):
        assert (
            ppds("sample --n 70 --seed 1 --json --out", tmp_path / out, release[1]).record[
                "samples"
            ]
            == 70
        )
    with duckdb.connect(tmp_path / "more.duckdb") as database:
        assert (
            database.sql("SELECT * FROM labs").df().values.tolist()
            == loaded(tmp_path / "more")["labs"].values.tolist()
        )
        with pytest.raises(duckdb.ConstraintException):
            database.execute("INSERT INTO events VALUES (999, 'stroke')")
    assert ppds("sample --n 5 --out", tmp_path / "more.csv", release[1]).exit_code == 2
    assert len(ppds_bench.sample(release[1], 9)["people"]) == 9


@pytest.mark.parametrize("source", ["folder", "samples.sqlite", "duckdb"])
def test_describe_drafts_the_tree(release, ppds, tmp_path, source):
    train, words = release[1] / source, "describe data.kind=linked"
    if source == "duckdb":
        ppds("sample --n 50 --out", train := tmp_path / "more.duckdb", release[1])
    elif source == "folder":
        tables = study(50)
        tables["events"] = tables["events"].rename(columns={"person": "People ID"})
        train, words = saved(tmp_path / "study", tables), "describe"
    assert ppds(words, "--train", train, "--out", tmp_path / "schema.yaml").exit_code == 0
    tables = yaml.safe_load((tmp_path / "schema.yaml").read_bytes())["tables"]
    assert (tables["people"]["key"], tables["labs"]["parent"], tables["labs"]["order"]) == (
        "id",
        "people",
        "day",
    )
    assert tables["events"]["link"] == ("People ID" if source == "folder" else "person")
    assert not tables["labs"]["columns"]
    again = ppds(
        "budget method=linked_aim eps=1 --train", train, "--schema", tmp_path / "schema.yaml"
    )
    assert again.exit_code == 0


def test_a_recipient_scores_an_export_and_orphans_of_other_code_are_counted(
    release, ppds, tmp_path
):
    mine = saved(tmp_path / "mine", study(400, seed=5))
    result = ppds("evaluate", release[1], "metrics=[children]", "--test", mine)
    assert (result.exit_code, "Rows a parent" in result.stdout) == (0, True)
    samples = shutil.copytree(release[1] / "samples", tmp_path / "theirs")
    with (samples / "events.csv").open("a") as file:
        file.write("999999,stroke\n")
    (tmp_path / "schema.yaml").write_text(DECLARED)
    paths = (
        "--train",
        saved(tmp_path / "train", study(300)),
        "--test",
        mine,
        "--schema",
        tmp_path / "schema.yaml",
    )
    assert (
        "1 orphans"
        in ppds(f"evaluate {samples} eps=1 metrics=[] --json", *paths).record["reading"][-1]
    )


def test_undeclared_columns_are_learnt_and_a_lone_name_never_shows(fit, ppds, tmp_path):
    tables = study(3000)
    tables["events"] = pd.concat(
        [tables["events"], pd.DataFrame({"person": [1001] * 500, "event": "rare"})]
    )
    record = fit(TREE, saved(tmp_path / "study", tables)).record
    ppds("export", record["id"], "--out", tmp_path / "out")
    samples = loaded(tmp_path / "out" / "samples")
    assert set(samples["events"].event) - {"(other)"} == {"diabetes", "stroke"}
    assert list(samples["labs"]) == ["id", "day", "test", "value"]
    assert record["privacy"]["releases"][0]["name"] == "facts"
    assert '"rare"' not in (tmp_path / "out" / "export.json").read_text("utf-8")


def test_one_long_file_comes_back_as_one_with_its_constant_columns(ppds, tmp_path):
    tables = study(4000)
    long = tables["labs"].merge(tables["people"][["id", "died"]])[
        ["day", "died", "id", "test", "value"]
    ]
    long.to_csv(tmp_path / "long.csv", index=False)
    words = f"run method=linked_aim eps=8 data.unit=ID data.order=Day {QUICK} --train"
    ppds("export", ppds(words, tmp_path / "long.csv").record["id"], "--out", tmp_path / "out")
    rows = pd.read_csv(tmp_path / "out" / "samples.csv")
    assert list(rows) == list(long)
    assert rows.groupby("id").died.nunique().max() == 1
    assert rows.id.unique().tolist() == list(range(1, rows.id.max() + 1))
    assert ppds("sample --n 5 --out", tmp_path / "more.csv", tmp_path / "out").exit_code == 0
    flat = ppds(words.replace("linked_aim", "aim"), tmp_path / "long.csv")
    assert (flat.exit_code, "linked_aim" in flat.stderr) == (2, True)


def test_a_regular_series_keeps_its_length_and_its_shape(fit, ppds, tmp_path):
    random, hour = np.random.default_rng(0), np.tile(np.arange(24), 1500)
    load = 60 + 30 * np.sin(hour / 24 * 2 * np.pi) + random.normal(0, 6, 1500).repeat(24)
    rows = pd.DataFrame({"meter": np.arange(1500).repeat(24), "hour": hour, "load": load.round()})
    rows.to_csv(tmp_path / "days.csv", index=False)
    schema = "unit: meter\norder: hour\ncolumns: {hour: {kind: integer, bounds: [0, 23]}}"
    record = fit(
        schema, tmp_path / "days.csv", "run method=linked_aim eps=8 metrics=[] --json"
    ).record
    ppds("export", record["id"], "--out", tmp_path / "out")
    samples = pd.read_csv(tmp_path / "out" / "samples.csv")
    assert (samples.groupby("meter").hour.nunique() == 24).mean() > 0.9
    means = samples.groupby("hour").load.mean()
    np.testing.assert_allclose(means, rows.groupby("hour").load.mean(), atol=6)


def test_rows_out_of_order_and_files_as_people_save_them_are_the_same_data(fit, tmp_path):
    tables = study(300)
    first = fit(train=saved(tmp_path / "sorted", tables)).record
    (tmp_path / "other").mkdir()
    for name, rows in tables.items():
        rows.sample(frac=1, random_state=0).to_csv(
            tmp_path / "other" / f"{name.upper()}.CSV", sep=";", index=False
        )
    assert fit(train=tmp_path / "other").record["stages"] == first["stages"]


def test_orphans_and_rows_past_the_limit_are_left_out(fit, tmp_path):
    tables = study(300)
    more = pd.DataFrame({"id": [7, *[5000] * 1500], "day": 1, "test": "hdl", "value": 50})
    tables["labs"] = pd.concat([tables["labs"], more])
    tables["people"].loc[300] = [5000, 50, 0, 300]
    result = fit(train=saved(tmp_path / "study", tables), words="budget method=linked_aim eps=1")
    said = " ".join(result.output.split())
    assert "without a parent: 1." in said and "their parent: 500." in said


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("people: {key: id}", "people: {key: id, parent: people}", "cycle"),
        ("{parent: people, link", "{key: person, parent: events, link", "cycle"),
        ("parent: people, order", "parent: patients, order", "none of the tables"),
        ("  events:", "  wards:", "no file"),
        ("key: id", "key: number", "no column 'number'"),
        ("key: id", "key: id, file: labs.csv", "repeated"),
        ("people: {key: id}", "people: {file: people.csv}", "needs a key"),
        ("parent: people, link", "parent: [people, labs], link", "one parent"),
        ("{parent: people, link: person}", "{key: person}", "no parent"),
        ("order: day", "order: test", "no number, date or time"),
        ("order: day", "order: day, rules: [day <= people.weight]", "people.weight"),
        ("order: day", "order: day, rules: ['day.real.imag > 0']", "rule 1"),
        ("  labs:", "  ../labs:", "letters"),
        ("tables:", "unit: record\ntables:", "Drop data.unit"),
        ("tables:", DEATH.replace("events.has", "visits.has") + "\ntables:", "no child"),
    ],
)
def test_bad_input_is_refused_before_any_epsilon_is_spent(fit, store, old, new, cause):
    result = fit(TREE.replace(old, new))
    assert (result.exit_code, cause in " ".join(result.stderr.split())) == (2, True), result.stderr
    assert not list(store.glob("spending/*"))


def test_a_sweep_and_a_report_take_linked_tables(ppds, tmp_path):
    words = "sweep method=linked_aim,independent dataset=visits eps=1 profile=smoke protocol=short"
    assert ppds(f"{words} classifiers=[linear] --jobs 1").exit_code == 0
    assert ppds("report --no-committed --out", tmp_path / "report").exit_code == 0
    assert "Linked AIM" in (tmp_path / "report" / "report.md").read_text("utf-8")


def test_a_row_with_a_link_is_never_taken_for_a_total(fit, tmp_path):
    tables = study(300)
    tables["events"].loc[999] = [1001, "total"]
    result = fit(TREE, saved(tmp_path / "study", tables), "budget method=linked_aim eps=1")
    assert f"{len(tables['events'])} rows of 'events'" in " ".join(result.output.split())


def test_a_private_sweep_needs_a_target_of_the_person(fit, store):
    result = fit(
        "target: labs.test\n" + DECLARED,
        words="sweep method=linked_aim eps=1 total_eps=5 data.selection_share=0.2",
    )
    assert (result.exit_code, "target in the root" in result.stderr) == (2, True), result.stderr
    assert not list(store.glob("spending/*"))
