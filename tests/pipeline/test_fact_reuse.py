"""A fit may take an earlier one's facts. Its ε counts them, and the store's total does so once."""

import json

import pytest
from own_data import QUICK as QUICK_IMAGES
from own_data import as_npz, entries, scans
from own_tables import QUICK, as_csv, stays

from ppds_bench.core import gaussian_dp
from ppds_bench.privacy.noised_counts import NoisedCounts

ROWS = stays()
FIRST = f"run method=independent eps=2 total_eps=9 {QUICK} --train"


def mu_squared(eps):
    return gaussian_dp.mu_of(eps, 1e-5) ** 2


def fit_of(store, record):
    return json.loads((store / "fits" / record["stages"]["fit"] / "record.json").read_bytes())


def forbid_learning(monkeypatch):
    for name in ("of_cells", "of_names"):
        monkeypatch.setattr(NoisedCounts, name, lambda *_: pytest.fail("It asked for facts."))


@pytest.fixture
def file(tmp_path):
    return as_csv(tmp_path / "stays.csv", ROWS)


@pytest.fixture
def first(ppds, file):
    return ppds(FIRST, file).record


@pytest.mark.parametrize("eps", [2, 4])
def test_the_export_counts_reused_facts_and_the_total_counts_them_once(
    ppds, file, first, store, tmp_path, monkeypatch, eps
):
    forbid_learning(monkeypatch)
    command = f"method=mst eps={eps} facts={first['id'][:8]} {QUICK} --train"
    foreseen = ppds("budget", *command.replace("--jobs 1 --json", "--json").split(), file)
    second = ppds(f"run {command}", file).record
    earlier, later = fit_of(store, first), fit_of(store, second)
    assert later["facts"] | {"cost": 0} == earlier["facts"] | {"cost": 0}

    assert ppds("export", second["id"], "--out", tmp_path / "out").exit_code == 0
    manifest = (tmp_path / "out" / "export.json").read_text("utf-8")
    claim = json.loads(manifest)["privacy"]
    squares = [release["noise_multiplier"] ** -2 for release in claim["releases"]]
    assert (claim["epsilon"], claim["releases"][0]) == (eps, first["privacy"]["releases"][0])
    assert sum(squares) == pytest.approx(mu_squared(eps))
    assert first["stages"]["fit"] not in manifest

    together = mu_squared(2) + mu_squared(eps) - squares[0]
    assert sum(entry["mu"] ** 2 for entry in entries(store)) == pytest.approx(together)
    assert second["spent"] == pytest.approx(gaussian_dp.epsilon_of(together**0.5, 1e-5))
    assert json.loads(foreseen.stdout)["spent_after"] == pytest.approx(second["spent"])


def test_a_smaller_delta_counts_reused_facts_too(ppds, file):
    command = f"run eps=2 delta=1e-3 {QUICK} --train"
    first = ppds(command, file, "method=independent").record
    second = ppds(command, file, "method=mst", f"facts={first['id']}").record
    smaller = first["export_privacy"]["at_smaller_delta"]
    assert smaller["epsilon"] > 2
    assert second["export_privacy"]["at_smaller_delta"] == smaller


def test_a_repeat_is_free_and_facts_that_are_passed_on_keep_their_cost(ppds, file, first, store):
    command = f"run method=independent {QUICK} --train"
    second = ppds(command, file, "eps=3", f"facts={first['id']}").record
    again = ppds(command, file, "eps=3", f"facts={first['stages']['fit'][:9]}").record
    assert (again["id"], len(entries(store))) == (second["id"], 2)
    third = ppds(command, file, "eps=4", f"facts={second['id']}").record
    costs = [fit_of(store, run)["facts"]["cost"] for run in (first, third)]
    assert costs[0] * mu_squared(2) == pytest.approx(costs[1] * mu_squared(4))
    assert ppds(command, file, "eps=3").record["stages"]["fit"] != second["stages"]["fit"]
    assert ppds(command, file, f"fit={second['id']}").record["stages"] == second["stages"]


def test_images_pass_their_facts_on_too(ppds, tmp_path, store, monkeypatch):
    file, command = as_npz(tmp_path / "scans.npz", *scans()), f"run eps=5 {QUICK_IMAGES} --train"
    first = ppds(command, file, "method=dp_gmm").record
    forbid_learning(monkeypatch)
    second = ppds(command, file, "method=dp_gmm", "seed=1", f"facts={first['id']}").record
    assert fit_of(store, second)["facts"] == fit_of(store, first)["facts"]
    assert second["privacy"]["releases"] == first["privacy"]["releases"]


def test_facts_that_do_not_suit_are_refused_before_any_spending(ppds, file, first, store, tmp_path):
    other = as_csv(tmp_path / "other.csv", ROWS[1:])
    refusals = [
        ("run eps=1 --train", file, "within eps=2"),
        ("run eps=2 delta=1e-6 --train", file, "delta=1e-05"),
        ("run eps=2 --train", other, "other records"),
        ("run eps=2 data.target=ill --train", file, "other records"),
        ("run eps=2 data.unit=id --train", file, "other records"),
        ("run eps=inf --train", file, "has a guarantee"),
        (f"run fit={first['id']} --train", file, "Keep one"),
        ("sweep eps=2 --train", file, "its own facts"),
    ]
    for command, path, reason in refusals:
        result = ppds(command, path, "method=mst", f"facts={first['id']}")
        assert (result.exit_code, reason in " ".join(result.stderr.split())) == (2, True), command
    assert "no run or usable fit" in ppds("run method=mst eps=2 facts=12e4 --train", file).stderr
    assert len(entries(store)) == 1


def test_the_facts_of_a_fit_that_a_sweep_may_have_chosen_are_refused(ppds, file):
    command = f"run method=independent eps=2 data.selection_share=0.125 {QUICK} --train"
    first = ppds(command, file).record
    result = ppds(command, file, f"facts={first['id']}")
    assert (result.exit_code, "sweep" in result.stderr) == (2, True)
