"""The scripts behind the published cells, against planted records."""

import pytest

from ppds_bench.config import compose_run
from ppds_bench.store.folder import Store
from scripts import common, findings, reproduce, rerun


def row(method="dp_gmm", **cnn):
    return [
        findings.Finding(method, "mnist", scenario, [{"accuracy": {"cnn": value / 100}}])
        for scenario, value in cnn.items()
    ]


def odd(cells):
    return {c.scenario: found for c in cells if (found := list(findings.shortfalls(c, cells)))}


def test_a_cell_is_odd_if_a_harder_scenario_is_over_a_point_ahead():
    assert odd(row(non_private=90, eps10=91, eps1=80, half=89)) == {}
    assert odd(row(non_private=90, eps10=91.1, eps1=92, half=93)) == {
        "non_private": [("`half`", 93)],
        "eps10": [("`half`", 93)],
    }
    assert odd(row(eps1=92, half=80, **{"eps0.2": 94})) == {"eps1": [("`eps0.2`", 94)]}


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
    monkeypatch.setattr(reproduce, "stands_for", str)
    monkeypatch.setattr(reproduce, "runs_of", lambda _: [KEPT])
    monkeypatch.setattr(reproduce, "execute", lambda _: True)
    assert rerun.main(["dpgan-mnist-eps1"]) == bool(outside)
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[1] for line in lines if line.endswith("OUTSIDE")] == outside


@pytest.mark.parametrize("method", findings.STEPPED)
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
