"""The scripts behind the published cells, against planted records."""

import pytest

from ppds_bench.config import compose_run
from ppds_bench.core.keys import jsonable
from ppds_bench.core.registry import CONFIGS
from ppds_bench.store.folder import Store
from scripts import common
from scripts.docs import means_and_ties, sok_conclusion_tables
from scripts.reproduction import reproduce, rerun, ship_winners


def finding(method, scenario, *fits):
    runs = [{"accuracy": {"cnn": v / 100}, "stages": {"fit": i}} for i, v in enumerate(fits)]
    return means_and_ties.Finding(method, "mnist", scenario, runs)


def row(method="dp_gmm", **cnn):
    return [finding(method, scenario, value) for scenario, value in cnn.items()]


def odd(own):
    return {
        c.scenario: found for c in own if (found := list(sok_conclusion_tables.shortfalls(c, own)))
    }


def test_a_cell_is_odd_if_a_harder_scenario_is_ahead_by_more_than_a_tie():
    assert odd(row(non_private=90, eps10=91.9, eps1=80, half=89)) == {}
    assert odd(row(non_private=90, eps10=90.5, eps1=92.6, half=93)) == {
        "non_private": [("`half`", 93)],
        "eps10": [("`half`", 93)],
    }
    assert odd(row(eps1=91, half=80, **{"eps0.2": 94})) == {"eps1": [("`eps0.2`", 94)]}


def test_ties_follow_the_scatter_of_fits_and_not_the_size_of_the_gap():
    # By scipy.stats.ttest_ind(equal_var=False), against "best": p = 0.004, 0.23 and 0.29.
    fits = {"close": (89.4, 89.5, 89.6), "best": (89.9, 90, 90.1), "loose": (82, 86, 90)}
    fits["near"] = (89.7, 89.9, 90)
    means = {name: finding("dp_gmm", "eps1", *own).mean("cnn") for name, own in fits.items()}
    assert means_and_ties.leaders(means) == ["best", "near", "loose"]
    assert means_and_ties.leaders(means, higher=False)[0] == "loose"
    assert means_and_ties.with_interval(means["loose"]) == "86.0 ± 9.9"  # t(2) = 4.303, and 4 / √3


def test_a_cell_is_odd_if_the_published_figure_is_over_ten_points_ahead():
    assert odd(row("dpgan", eps10=64.8)) == {}
    assert odd(row("dpgan", eps10=64.6)) == {"eps10": [("the published figure", 74.7)]}


KEPT = {
    "id": "0123456789abcdef",
    "accuracy": {"cnn": 0.9, "gbm": 0.5},
    "metrics": {"frechet": 20.0, "logan_auroc": 0.5, "logan_tpr_0.1": 0.001},
}


@pytest.mark.parametrize(
    ("accuracy", "metrics", "outside"),
    [
        ({"cnn": 0.881, "gbm": 0.59}, {"frechet": 22.9, "logan_tpr_0.1": 0.002}, []),
        ({"cnn": 0.921}, {}, ["cnn"]),
        ({"gbm": 0.39}, {"frechet": 16.9}, ["gbm", "frechet"]),
        ({}, {"logan_auroc": 0.53, "frechet": None}, ["frechet", "logan_auroc"]),
        (None, None, ["cnn", "gbm", "frechet", "logan_auroc"]),
    ],
)
def test_a_rerun_fails_on_each_figure_that_moved_too_far_or_is_missing(
    accuracy, metrics, outside, monkeypatch, tmp_path, capsys
):
    new = metrics is not None and {
        "accuracy": KEPT["accuracy"] | accuracy,
        "metrics": KEPT["metrics"] | metrics,
    }
    monkeypatch.setattr(common, "STORE", Store(tmp_path))
    monkeypatch.setattr(reproduce, "runs_in", lambda *_: [new] if new else [])
    monkeypatch.setattr(reproduce, "runs_of", lambda _: [KEPT])
    monkeypatch.setattr(reproduce, "execute", lambda _: True)
    assert rerun.main(["dpgan-mnist-eps1"]) == bool(outside)
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[1] for line in lines if line.endswith("OUTSIDE")] == outside


@pytest.mark.parametrize("method", sok_conclusion_tables.STEPPED)
def test_the_last_step_from_the_authors_settings_changes_only_the_generator(method):
    tuned, fast = (
        compose_run(reproduce.CELLS[f"{method}-mnist-eps10-step-{step}"][1:]).method.settings
        for step in ("tuning", "generator")
    )
    changed = {key for key in fast if fast[key] != tuned[key]}
    assert (
        {"generator"}
        <= changed
        <= {"generator", "code_size", "learning_rate", "averaging", "black"}
    )


def test_the_shipped_winners_are_those_of_the_committed_sweeps():
    shipped = {path: path.read_text("utf-8") for path in CONFIGS.glob("tuned/*")}
    assert shipped == dict(ship_winners.files()), "run `make report`"


def test_a_plain_run_has_the_settings_of_its_committed_fits():
    swept = [
        n for n, words in reproduce.CELLS.items() if "sweep" in words and reproduce.sweep_of(n)
    ]
    assert swept
    for name in swept:
        method, dataset, scenario, *variant = name.split("-")
        words = [f"method={method}", f"dataset={dataset}", f"scenario={scenario}"]
        if variant:  # Its winner does not ship, so it is typed.
            sweep = reproduce.sweep_of(name)
            changes = sweep["trials"][sweep["winner"]]["changes"] | {"critic": "nearest"}
            words += ["tuned=false", *(f"method.{key}={value}" for key, value in changes.items())]
        plain = compose_run(words)
        runs = reproduce.runs_of(name)
        assert len({run["stages"]["fit"] for run in runs}) == 3
        for run in runs:
            assert (
                run["settings"]["method"]["settings"]
                == jsonable(plain.method.key_fields())["settings"]
            )
            assert len(run["accuracy"]) == 13
