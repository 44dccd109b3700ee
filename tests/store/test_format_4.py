"""A private store of format 4 keeps its sound fits. The fixture must not be regenerated."""

import json
import shutil
from pathlib import Path

import pytest
from own_data import as_npz, entries, scans

FIXTURE = Path(__file__).parents[1] / "fixtures" / "own-store-v4"
COMMANDS = json.loads((FIXTURE / "commands.json").read_bytes())
FAULT = "gave noise on processors with AVX-512 VNNI"


@pytest.fixture
def again(ppds, store, monkeypatch):
    shutil.copytree(FIXTURE / "store", store)
    monkeypatch.chdir(FIXTURE)
    return lambda name, more="": ppds(
        f"{COMMANDS[name]['command']} {more} --jobs 1 --json", as_typed=True
    )


@pytest.mark.parametrize("unit", ["", "data.unit=record refit=true"])
@pytest.mark.parametrize("name", ["images", "table", "fine_merf", "sweep"])
def test_its_command_gives_the_same_run_and_spends_nothing(again, store, name, unit):
    before, record = entries(store), again(name, unit).record
    run, known = record["cells"][0]["results"][0] if name == "sweep" else record, COMMANDS[name]
    assert (run["id"], run["stages"]["fit"]) == (known["run"], known["fit"])
    assert run["accuracy"] == pytest.approx(known["accuracy"])
    assert entries(store) == before


def test_its_sheet_says_that_the_split_had_no_key_and_a_new_fit_has_one(again, ppds, tmp_path):
    new = again("table", "seed=1 refit=true data.unit=record").record
    for run, keyed in ((COMMANDS["table"]["run"], False), (new["id"], True)):
        assert ppds("export --json", run, "--out", tmp_path / run).record["keyed_split"] == keyed
        assert ("hash without" in (tmp_path / run / "privacy.md").read_text("utf-8")) != keyed


def test_its_fits_count_in_other_stores_once_it_has_been_used(again, tmp_path):
    again("table")
    elsewhere = again("table", f"data.unit=record --store {tmp_path / 'new'}").record
    assert elsewhere["all_stores"]["total"] == 80


def test_a_longer_sweep_leaves_the_stored_one_whole(again, ppds, store):
    longer = COMMANDS["sweep"]["command"].replace("0.6,1.0", "0.6,1.0,2")
    assert ppds(f"{longer} refit=true --jobs 1").exit_code == 0
    before, (cell,) = entries(store), again("sweep").record["cells"]
    assert (cell["runs"], entries(store)) == ([COMMANDS["sweep"]["run"]], before)


def test_its_fits_count_plainly_toward_a_total_that_was_set_meanwhile(again, ppds, tmp_path):
    line = f"run method=mst eps=1 profile=smoke classifiers=[] --store {tmp_path / 'new'}"
    assert ppds(f"{line} total_eps=2 --train rows.csv").exit_code == 0
    assert again("table").record["all_stores"]["spent"] == pytest.approx(11)
    assert ppds(f"{line} seed=1 total_eps=11 --train rows.csv").exit_code == 2


def test_its_fits_never_count_for_other_data(again, ppds, tmp_path):
    train, line = as_npz(tmp_path / "a.npz", *scans(seed=5)), "budget method=dp_gmm eps=1 --json"
    assert ppds("run method=dp_gmm eps=99 --train", train).exit_code == 2
    assert "all_stores" not in ppds(line, "--train", train, "--store", tmp_path / "new").record


def test_a_private_merf_fit_that_may_be_wrong_is_neither_used_nor_redone_unasked(again, store):
    known, before = COMMANDS["coarse_merf"], entries(store)
    for words in ("", "data.unit=record"):
        refused = again("coarse_merf", words)
        assert (refused.exit_code, FAULT in refused.stderr) == (2, True)
    named = again("coarse_merf", f"fit={known['fit']}")
    assert (named.record["stages"]["fit"], FAULT in named.stderr) == (known["fit"], True)
    assert entries(store) == before
    redone = again("coarse_merf", "refit=true data.unit=record")
    assert (FAULT in redone.stderr, len(entries(store))) == (False, len(before) + 1)
    assert again("coarse_merf").record["id"] == redone.record["id"]


def test_its_export_and_its_report_warn(again, ppds, tmp_path):
    assert FAULT in ppds("export", COMMANDS["coarse_merf"]["run"], "--out", tmp_path / "e").stderr
    ppds("report --no-committed --out", tmp_path / "report")
    assert FAULT in (tmp_path / "report" / "report.md").read_text("utf-8")


def test_a_public_merf_fit_that_may_be_wrong_is_made_again_once(again):
    first, second = again("public_merf"), again("public_merf")
    assert (FAULT in first.stderr, FAULT in second.stderr) == (True, False)
    assert first.record["processor"]
