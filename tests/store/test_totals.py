"""A store's total: what it admits, and that nothing gets past it."""

import json
import shutil
import subprocess
import sys

import pytest
from own_data import QUICK, as_npz, entries, scans

from ppds_bench.core import UsageError, gaussian_dp
from ppds_bench.core.errors import DamagedError
from ppds_bench.store import charging, spending
from ppds_bench.store.charging import SpendingOptions
from ppds_bench.store.folder import Store
from ppds_bench.store.spending import Charge


def charge_of(eps, key, slack=2e-8, **more):
    cost = {"label": "", "method": "m", "eps": eps, "epsilon": eps, "delta": 1e-5, "code": ""}
    cost |= {"guarantee": "dp", "attacked": False, "exportable": True, "after_sweep": False}
    cost["content"] = "one"
    return Charge(
        "fits",
        str(key),
        cost | {"unit": "record", "mu": gaussian_dp.mu_of(eps, 1e-5), "slack": slack} | more,
    )


@pytest.fixture
def admit(store):
    def one(eps, total=None, **more):
        try:
            charging.reserve_budget(
                Store(store),
                [charge_of(eps, len(entries(store)), **more)],
                SpendingOptions(total, 1e-5),
            )
        except UsageError as error:
            return str(error)
        return spending.account(Store(store)).spent

    return one


def test_a_total_of_two_allows_three_fits_of_one(admit):
    assert admit(1, total=2) == pytest.approx(1)
    assert admit(1) < admit(1) < 2
    assert "past this store's total of 2" in admit(1)


def test_what_is_spent_and_left(admit, store):
    admit(0.5, total=2)
    assert admit(1.45) == pytest.approx(1.561, abs=1e-3)
    assert "Nothing was spent" in admit(1.46)
    assert admit(spending.account(Store(store)).left) == pytest.approx(2)
    assert spending.account(Store(store)).left == 0


def test_a_refused_command_still_sets_the_first_total(admit):
    assert "past" in admit(2, total=1)
    assert "past" in admit(2)
    assert admit(1) == pytest.approx(1)


def test_earlier_fits_and_a_raised_total_add_up_plainly(admit, store):
    assert (admit(1), admit(1)) == (1, 2)
    assert "too low" in admit(0.1, total=1.5)
    assert admit(0.5, total=3) == pytest.approx(2.5)
    assert "too low" in admit(0.1, total=2.9)
    assert "past" in admit(2.1, total=5)
    assert admit(2, total=5) == pytest.approx(5)
    assert spending.account(Store(store)).delta == pytest.approx(4e-5)


def test_a_total_refuses_what_it_could_not_cover(admit):
    admit(1, total=9)
    assert "one unit" in admit(1, unit="patient")
    assert "one unit" in admit(1, total=12, unit="patient")
    assert "would void" in admit(1, mu=None, guarantee="none")
    assert "no room" in admit(1, slack=1e-6)
    assert admit(1, mu=None, guarantee="none", exportable=False) == pytest.approx(1)


def test_commands_that_start_together_cannot_pass_it(store):
    code = (
        "import json, sys; from pathlib import Path;"
        "from ppds_bench.store import charging, spending, folder;"
        "import scipy.optimize; print(flush=True); job = spending.Charge(*json.loads(input()));"
        "options = charging.SpendingOptions(2.0, 1e-5);"
        "charging.reserve_budget(folder.Store(Path(sys.argv[1])), [job], options)"
    )
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    racers = [
        subprocess.Popen([sys.executable, "-c", code, store], text=True, **pipes) for _ in range(5)
    ]
    for racer in racers:
        racer.stdout.readline()
    for key, racer in enumerate(racers):
        print(json.dumps(["fits", str(key), charge_of(1, key).cost]), file=racer.stdin, flush=True)
    assert sum("past this store's total" in racer.communicate()[1] for racer in racers) == 2
    assert [entry["number"] for entry in entries(store)] == [1, 2, 3]


@pytest.mark.parametrize("lost", ["first", "last", "spending", "journal.json"])
def test_a_deleted_entry_is_noticed(lost, admit, store):
    admit(1, total=9), admit(1)
    ids = dict(zip(("first", "last"), (f"spending/{e['id']}" for e in entries(store)), strict=True))
    path = store / ids.get(lost, lost)
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert "Restore it from a backup" in admit(1)


def test_the_commands_show_the_total_and_a_baseline_leaves_it_whole(ppds, tmp_path, store):
    train = "--train", as_npz(tmp_path / "a.npz", *scans())
    planned = ppds("budget method=dp_gmm eps=1 total_eps=1.5 --json", *train).record
    assert ([planned[k] for k in ("spent", "total")], store.exists()) == ([0, 1.5], False)
    run = ppds(f"run method=dp_gmm eps=1 total_eps=1.5 {QUICK}", *train).record
    assert ppds(f"run method=real {QUICK}", *train).exit_code == 0
    for command in (f"run method=dp_gmm eps=1.2 {QUICK}", "budget method=dp_gmm eps=1.2"):
        assert ppds(command, *train).exit_code == 2
    status = ppds("status --json").record
    exported = ppds("export --json", run["id"], "--out", tmp_path / "out").record["other_fits"]
    for record in (run, status, exported):
        assert (record["spent"], record["total"]) == (pytest.approx(1), 1.5)
    assert (status["stored"]["fits"], status["unfinished"]) == (2, [])
    assert "ε = 1 of 1.5, at the total's δ = 1e-05." in ppds("status").stdout
    assert "together have ε = 1.5 at most" in (tmp_path / "out/privacy.md").read_text("utf-8")


@pytest.mark.parametrize("spent_before", [True, False])
def test_an_older_journal_cannot_hide_what_was_spent(admit, store, spent_before):
    admit(1 if spent_before else 3, total=1.5)
    older = (store / "journal.json").read_bytes()
    assert admit(4, total=6) >= 3.99
    (store / "journal.json").write_bytes(older)
    with pytest.raises(DamagedError, match="the ε spent on this data is unknown"):
        spending.account(Store(store))


def test_a_restored_reservation_gives_no_second_result(ppds, store, tmp_path, monkeypatch):
    train, commit = as_npz(tmp_path / "train.npz", *scans(1500)), Store.commit

    def backed_up(self, stage, key, work, make):
        if stage == "fits":
            shutil.copytree(work, tmp_path / "backup", dirs_exist_ok=True)
        return commit(self, stage, key, work, make)

    monkeypatch.setattr(Store, "commit", backed_up)
    line = "run method=dp_gmm eps=1 profile=smoke classifiers=[lda] metrics=[] samples=60 --json"
    key = ppds(line, "--train", train).record["stages"]["fit"]
    shutil.rmtree(store / "fits" / key)
    shutil.copytree(tmp_path / "backup", store / "work" / f"fits-{key}")
    for words in ((), (f"fit={key}",)):
        assert ppds(line, *words, "--train", train).exit_code == 2
    assert (ppds(line, "refit=true", "--train", train).exit_code, len(entries(store))) == (0, 2)
