"""What a file's content has cost counts in every store."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from own_data import QUICK, as_npz, entries, scans
from own_tables import as_csv, stays

from ppds_bench.store import history
from ppds_bench.store.folder import Store


@pytest.fixture
def fit(ppds, tmp_path):
    train = as_npz(tmp_path / "a.npz", *scans())

    def one(store, words="", data=train, command=f"run {QUICK}"):
        words += "" if "eps=" in words.replace("total_eps", "") else " eps=1"
        words += "" if "method=" in words else " method=noise"
        return ppds(f"{command} {words} --train", data, "--store", tmp_path / store)

    return one


def test_a_total_of_two_allows_three_fits_of_one_in_all_stores_together(fit, tmp_path):
    assert fit("a", "total_eps=2").exit_code == 0
    second = fit("b", "total_eps=2").record
    assert (second["spent"], second["all_stores"]["other_stores"]) == (
        pytest.approx(1),
        [str(tmp_path / "a")],
    )
    assert second["all_stores"]["spent"] == pytest.approx(1.46, abs=0.01)
    assert fit("c").exit_code == 0
    for store, words in (("d", ""), ("d", "total_eps=2 refit=true"), ("a", "seed=1")):
        refused = fit(store, words)
        assert (refused.exit_code, "past this data's total of 2" in refused.stderr) == (2, True)
    assert fit("d", command="budget").exit_code == 2
    assert fit("a").exit_code == 0
    assert sum(len(entries(tmp_path / name)) for name in "abcd") == 3


def test_without_a_total_another_store_needs_refit_and_learns_of_the_first(fit, tmp_path):
    fit("first")
    for command in (f"run {QUICK}", "budget", "sweep total_eps=9 grid=none", "run total_eps=9"):
        refused = fit("second", command=command)
        assert (refused.exit_code, entries(tmp_path / "second")) == (2, [])
        assert all(word in refused.stderr for word in (str(tmp_path / "first"), "refit=true"))
    assert fit("second", "refit=true").exit_code == 0
    assert fit("second", "seed=1").exit_code == fit("first", "seed=1").exit_code == 0
    assert "past this data's total of 9" in fit("first", "eps=9").stderr


def test_a_total_for_other_data_does_not_replace_that_of_this(fit, tmp_path):
    assert fit("a", "eps=3 total_eps=1.5").exit_code == 2
    fit("b", "total_eps=10", as_npz(tmp_path / "other.npz", *scans(seed=1)))
    assert "past this data's total of 1.5" in fit("b", "eps=5").stderr
    assert fit("b").exit_code == 0
    assert "too low" in fit("c", "total_eps=1").stderr


def test_a_new_store_cannot_void_a_total_for_people(fit, tmp_path):
    train = as_npz(tmp_path / "people.npz", *scans(), patient=np.arange(900) // 2)
    fit("a", "total_eps=2 data.unit=patient", train)
    assert "Use data.unit=patient" in fit("b", "", train).stderr


def test_a_moved_store_is_the_same_and_a_deleted_one_still_counts(fit, tmp_path):
    fit("a")
    (tmp_path / "a").rename(tmp_path / "b")
    assert "all_stores" not in fit("b", "seed=1").record
    shutil.rmtree(tmp_path / "b")
    assert all(text in fit("b").stderr for text in ("already cost ε = 2", "moved or deleted"))


def test_the_content_is_known_in_any_spelling_and_for_any_unit(fit, tmp_path):
    rows = stays()
    fit("a", "method=mst", as_csv(tmp_path / "one.csv", rows))
    resaved = as_csv(tmp_path / "two.tsv", rows[::-1], delimiter="\t")
    assert fit("b", "method=aim data.unit=id", resaved).exit_code == 2
    assert fit("b", "method=mst", as_csv(tmp_path / "other.csv", stays(seed=1))).exit_code == 0


def test_no_export_shows_the_history(fit, ppds, tmp_path):
    """A neighbouring file would have none, so showing it would tell the two apart."""
    fit("a", "total_eps=7")
    run, out = fit("b").record, tmp_path / "out"
    ppds("export", run["id"], "--store", tmp_path / "b", "--out", out)
    others = json.loads((out / "export.json").read_bytes())["other_fits"]
    assert (others["private"], others["total"], others["spent"]) == (0, None, 1)


def test_a_damaged_history_stops_new_fits(fit):
    fit("a", "total_eps=1")
    (path,) = Path(os.environ[history.VARIABLE]).glob("*/history.json")
    path.write_text(path.read_text().replace('"epsilon": 1', '"epsilon": 9'))
    assert "Restore it from a backup" in fit("b").stderr


def test_it_lies_in_the_users_data_folder(fit, monkeypatch, tmp_path):
    monkeypatch.delenv(history.VARIABLE)
    monkeypatch.setattr("platformdirs.user_data_path", lambda name: tmp_path / "data" / name)
    fit("a", command="budget")
    assert not (tmp_path / "data").exists()
    fit("a")
    assert len(list((tmp_path / "data/ppds/history").glob("*/history.json"))) == 1


def test_the_first_format_opens(store):
    folder = Path(__file__).parents[1] / "fixtures" / "history-v5"
    (content,) = (path.name for path in folder.iterdir())
    spent = history.read(Store(store, history=folder), "", history.Account([], []), content)
    assert (spent.account.spent, spent.account.totals[0]["epsilon"]) == (pytest.approx(1), 2)


@pytest.mark.parametrize("dry_run", [False, True])
def test_a_refused_experiment_keeps_its_total(fit, ppds, tmp_path, dry_run):
    file = tmp_path / "paper.yaml"
    file.write_text(
        "format: 2\nmethods: [dp_gmm]\nbudgets: [3]\nsettings: {total_eps: 2}\ntables: {main: {}}"
    )
    words = f"experiment {file} --out {tmp_path / 'out'}" + " --dry-run" * dry_run
    refused = ppds(f"{words} --train", tmp_path / "a.npz", "--store", tmp_path / "a")
    assert "past this store's total of 2" in refused.stderr
    assert fit("a", "eps=3").exit_code == (0 if dry_run else 2)


def test_status_and_export_say_that_they_count_one_store(fit, ppds, tmp_path):
    fit("a", "total_eps=2")
    run, store = fit("b", "total_eps=2").record, ("--store", tmp_path / "b")
    assert ppds("status --json", *store).record["left"] > run["left"]
    for line in (("status",), ("export", run["id"], "--out", tmp_path / "out")):
        assert "Other stores are not counted here" in ppds(*line, *store).stdout
    assert "not counted" not in fit("b", command="budget").stdout
