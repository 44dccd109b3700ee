"""A private store of format 4 keeps its sound fits. The fixture must not be regenerated."""

import json
import shutil
from pathlib import Path

import pytest
from own_data import entries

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


@pytest.mark.parametrize("unit", ["", "data.unit=record"])
@pytest.mark.parametrize("name", ["images", "table", "fine_merf", "sweep"])
def test_its_command_gives_the_same_run_and_spends_nothing(again, store, name, unit):
    before, record = entries(store), again(name, unit).record
    run, known = record["cells"][0]["results"][0] if name == "sweep" else record, COMMANDS[name]
    assert (run["id"], run["stages"]["fit"]) == (known["run"], known["fit"])
    assert run["accuracy"] == pytest.approx(known["accuracy"])
    assert entries(store) == before


def test_its_sheet_says_that_the_split_had_no_key_and_a_new_fit_has_one(again, ppds, tmp_path):
    new = again("table", "refit=true data.unit=record").record
    for run, keyed in ((COMMANDS["table"]["run"], False), (new["id"], True)):
        assert ppds("export --json", run, "--out", tmp_path / run).record["keyed_split"] == keyed
        assert ("hash without" in (tmp_path / run / "privacy.md").read_text("utf-8")) != keyed


def test_its_fits_count_in_other_stores_once_it_has_been_used(again, tmp_path):
    again("table")
    elsewhere = again("table", f"data.unit=record --store {tmp_path / 'new'}").record
    assert elsewhere["all_stores"]["total"] == 80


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
