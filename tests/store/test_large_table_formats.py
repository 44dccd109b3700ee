"""A large table's stored fit keeps its split. The fixtures must not be regenerated."""

import shutil
from pathlib import Path

import pytest
from own_data import entries

from ppds_bench.kinds.tables import file_formats, large_table

FIXTURE = Path(__file__).parents[1] / "fixtures" / "large-table-v7"
COMMAND = "run method=mst eps=9 profile=smoke classifiers=[linear] metrics=[] --json"
FIT, SCORE, ACCURACY = "9a190473af0ff55f", "620af15832ab7825", 38 / 43
FIT_8, SCORE_8 = "249f2d4602b61e4a", "3fd760bcc33199f7"


@pytest.fixture
def again(ppds, store, tmp_path, monkeypatch, request):
    """Repeats the fixtures' command, for which their 300 rows were a large table.

    The store is that of format 7, unless the test names another.
    """
    monkeypatch.setattr(file_formats, "ROWS_IN_MEMORY", 200)
    monkeypatch.setattr(large_table, "PART_ROWS", 150)
    monkeypatch.setattr(large_table, "_BUCKETS", 16)
    shutil.copytree(FIXTURE.with_name(getattr(request, "param", FIXTURE.name)) / "store", store)
    shutil.rmtree(store / "scores")
    shutil.rmtree(store / "runs")
    train = shutil.copy(FIXTURE / "rows.csv", tmp_path)
    return lambda more="": ppds(
        f"{COMMAND} {more} --train", train, "--schema", FIXTURE / "schema.yaml"
    )


@pytest.mark.parametrize("more", ["", f"fit={FIT}"])
def test_it_is_scored_on_the_same_rows_and_nothing_is_spent(again, store, more):
    before, result = entries(store), again(more)
    assert (result.record["stages"]["fit"], entries(store)) == (FIT, before)
    assert result.record["accuracy"] == {"linear": pytest.approx(ACCURACY)}
    assert (store / "scores" / SCORE).is_dir()  # A score's key covers the test rows.
    assert "Do not release" not in result.stderr


def test_a_new_fit_has_todays_split_and_is_then_the_one_in_use(again, store):
    new = again("refit=true").record["stages"]["fit"]
    assert (new != FIT, len(entries(store))) == (True, 2)
    assert again().record["stages"]["fit"] == new


def test_one_row_past_the_limit_it_is_used_only_by_its_id(again, store, monkeypatch):
    monkeypatch.setattr(file_formats, "ROWS_IN_MEMORY", 299)
    refused, named = again(), again(f"fit={FIT}")
    assert (refused.exit_code, "one unit fewer would make it small" in refused.stderr) == (2, True)
    assert (named.exit_code, "Do not release this fit" in named.stderr) == (0, True)
    assert len(entries(store)) == 1


def test_no_new_fit_takes_its_facts(again, store):
    result = again(f"facts={FIT} seed=1 refit=true")
    assert (result.exit_code, "under another split" in result.stderr) == (2, True)
    assert len(entries(store)) == 1


@pytest.mark.parametrize("again", ["large-table-v8"], indirect=True)
def test_format_8_is_reused_at_any_size_with_its_split(again, store, monkeypatch):
    monkeypatch.setattr(file_formats, "ROWS_IN_MEMORY", 299)
    assert (again().record["stages"]["fit"], len(entries(store))) == (FIT_8, 1)
    assert (store / "scores" / SCORE_8).is_dir()
