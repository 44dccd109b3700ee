"""A sweep on private data pays for all its fits, and chooses under noise."""

import math
import shutil

import numpy as np
import pytest
from own_data import as_npz, entries, scans

from ppds_bench.config.sweep import compose_sweep
from ppds_bench.pipeline.paths import Paths
from ppds_bench.privacy.noised_counts import NoisedCounts
from ppds_bench.sweep import driver

RUN = "method=dp_gmm eps=1 profile=smoke classifiers=[lda] metrics=[] samples=60"
SWEEP = f"sweep {RUN} method.spread=1,30 repeats=1 --json"


class Inline:
    def submit(self, key, task, *, gpu):
        self.done = {key: task()}

    def wait(self):
        return self.done

    def has_room(self, *, gpu):
        return True

    def close(self):
        pass


@pytest.fixture
def on_scans(ppds, tmp_path, monkeypatch):
    monkeypatch.setattr(driver.Driver, "_executor", lambda self, note: Inline())
    train = as_npz(tmp_path / "train.npz", *scans(1500))
    return lambda line, *more, train=train: ppds(line, "--train", train, *more)


def test_it_needs_a_total_and_counts_every_fit(on_scans, store):
    grid = "method.spread=range(1,11)"
    refused = on_scans(f"sweep {RUN} {grid}")
    assert (refused.exit_code, "10 fits and 1 choice need total_eps=3.82" in refused.stderr) == (
        2,
        True,
    )
    assert (
        "30 fits and 3 choices"
        in on_scans(f"sweep {RUN} {grid} seed=0,1,2 total_eps=9 --dry-run").stderr
    )
    assert not store.exists()
    assert on_scans(f"sweep {RUN} {grid} total_eps=3.8").exit_code == 2
    assert "past this store's total of 3.8" in on_scans(f"sweep {RUN} {grid}").stderr
    assert on_scans(f"{SWEEP} total_eps=9 protocol.choose_on=test").exit_code == 2
    assert not list(store.glob("spending/*"))


def test_only_the_noised_scores_choose_and_the_export_claims_it_all(
    on_scans, ppds, store, tmp_path, monkeypatch
):
    of_cells, asked = NoisedCounts.of_cells, []

    def reversed_choice(mechanism, name, exact, *share):
        if name != "choice":
            return of_cells(mechanism, name, exact, *share)
        asked.append((exact * math.sqrt(2) / 2, mechanism.budget.multipliers[name]))
        return np.array([0.0, 1.0])

    monkeypatch.setattr(NoisedCounts, "of_cells", reversed_choice)
    (cell,) = on_scans(f"{SWEEP} total_eps=3").record["cells"]
    ((exact, multiplier),) = asked
    paths = Paths(train=tmp_path / "train.npz")
    config = paths.configure([*RUN.split(), "data.selection_share=0.125"])
    train, selection, test = paths.user_data(config).divide(config.data, 1.0)
    assert len({*train, *selection, *test}) == len(train) + len(selection) + len(test)
    assert len(selection) / 2 + 1e-9 >= max(exact) >= exact[0] > 0.4 * len(selection)
    assert (multiplier, cell["winner"]) == (pytest.approx(1 / 0.2664, rel=1e-3), 1)
    assert [trial["screening"] for trial in cell["trials"]] == [{}, {}]
    privacy = ppds("export --json", cell["runs"][0], "--out", tmp_path / "out").record["privacy"]
    assert (privacy["covers"], privacy["epsilon"]) == ("sweep", pytest.approx(1.834, abs=1e-3))
    assert on_scans(SWEEP.replace("[lda]", "[gaussian_nb]")).record["cells"][0]["winner"] == 1
    assert (len(entries(store)), len(asked)) == (3, 1)
    shutil.rmtree(store / "choices")
    assert (on_scans(SWEEP).exit_code, len(entries(store))) == (2, 3)


def test_a_saved_winner_stays_with_its_data_and_its_store(on_scans, ppds, store, tmp_path):
    swept = on_scans(f"{SWEEP} total_eps=4 --save-winners").record
    (saved,), (run,) = swept["saved_winners"], swept["cells"][0]["results"]
    line = f"run {RUN} --json"
    again = on_scans(line).record
    assert (again["tuned"], again["stages"]["fit"], len(entries(store))) == (
        saved,
        run["stages"]["fit"],
        3,
    )
    fresh = on_scans(line, "seed=1", "refit=true").record
    privacy = ppds("export --json", fresh["id"], "--out", tmp_path / "out").record["privacy"]
    assert (fresh["tuned"], privacy["covers"], privacy["epsilon"]) == (saved, "total", 4)
    (tmp_path / "other").mkdir()
    namesake = as_npz(tmp_path / "other/train.npz", *scans(seed=1))
    for result in (
        on_scans(line, "--store", tmp_path / "new"),
        on_scans(line, "refit=true", train=namesake),
    ):
        assert (result.record["tuned"], "is not used" in result.stderr) == (None, True)


@pytest.mark.parametrize("method", ["dp_cgan", "dpgan", "dp_sinkhorn", "gs_wgan"])
def test_the_grid_does_not_follow_an_undeclared_size(method, tmp_path):
    def trials(count):
        paths = Paths(train=as_npz(tmp_path / f"{count}.npz", *scans(count)))
        return compose_sweep([f"method={method}", "eps=1"], paths.configure).searches[0].trials

    assert trials(200) == trials(12_000)


def test_a_winner_never_passes_for_a_plain_fit_with_its_settings(on_scans, ppds, tmp_path):
    def claim(*words):
        run = on_scans(f"run {RUN} --json", *words).record["id"]
        return ppds("export --json", run, "--out", tmp_path / run).record["privacy"]["covers"]

    for spread in (1, 30):
        assert claim(f"method.spread={spread}", "seed=1") == "fit"
    assert on_scans(f"{SWEEP} total_eps=5 --save-winners").exit_code == 0
    assert (claim(), claim("seed=1")) == ("sweep", "total")


def test_a_winner_that_was_lost_and_fitted_again_still_carries_its_sweep(
    on_scans, ppds, store, tmp_path
):
    (run,) = on_scans(f"{SWEEP} total_eps=4").record["cells"][0]["results"]
    shutil.rmtree(store / "fits" / run["stages"]["fit"])
    (again,) = on_scans(f"{SWEEP} refit=true").record["cells"][0]["runs"]
    privacy = ppds("export --json", again, "--out", tmp_path / "out").record["privacy"]
    assert (len(entries(store)), privacy["covers"], privacy["epsilon"]) == (4, "total", 4)
