"""Rates where people have several rows, and the parts with which AIM uses a larger budget."""

import json

import numpy as np
import pytest
from own_tables import QUICK, as_csv, categories
from support import fitted, method_of, sampled

from ppds_bench.core import Records
from ppds_bench.kinds.tables.methods.clipping import STATE, Clipping
from ppds_bench.kinds.tables.methods.estimator import PrivatePGM
from ppds_bench.kinds.tables.methods.shrinkage import shrunk
from ppds_bench.kinds.tables.schema import TableSchema
from ppds_bench.pipeline import array_stages
from ppds_bench.privacy.accounting import calibrate


def visits(people):
    """One person in twenty has eight rows, and only they have the last column's second value."""
    counts = np.where(np.arange(people) % 20, 1, 8)
    person = np.repeat(np.arange(people), counts)
    rows = np.random.default_rng(0).integers(2, size=(len(person), 6))
    rows[:, -1] = counts[person] == 8
    return Records(rows.astype(float), person=person)


def fit(name, eps, *overrides, target=None, clipping="chosen"):
    """The generator's arrays, and the share of the frequent visitors' rows, which is 8/27."""
    table = categories(*[2] * 6, target=target, clipping=clipping)
    schema = TableSchema.of(table, 10_000)
    method = method_of(name, "dataset=clinic", *overrides, profile="fast")
    budget = calibrate(method.plan(schema, eps), eps, 1e-5)
    state = array_stages.fit(
        method, visits(10_000), schema, budget, seed=0, secret_seed=0, secret_key=None
    ).state
    (rows,) = method.sample_arrays(state, schema, 5000, np.random.default_rng(0))
    return state, rows[:, -1].mean()


@pytest.mark.parametrize("name", ["aim", "mst", "privbayes", "independent"])
def test_a_large_budget_clips_nobody_unless_the_bound_is_declared(name):
    state, rate = fit(name, 10)
    assert (state[STATE].tolist(), rate) == ([0, 8], pytest.approx(8 / 27, abs=0.015))
    state, rate = fit(name, 10, clipping="declared")
    assert state[STATE][1:].tolist() == [1]
    assert 0.04 < rate < 0.11  # It is 1/20, and more where a person's rows lie in several cells.
    assert state[STATE][0] == pytest.approx(7 / 27, abs=0.03)


@pytest.mark.parametrize("target", ["c5", "c0", None])
def test_aim_corrects_the_rate_that_a_low_bound_shifts(target):
    state, rate = fit("aim", 1, target=target)
    assert (state[STATE][1:].tolist(), rate) == ([1, 8], pytest.approx(8 / 27, abs=0.04))
    assert fit("aim", 1, "method.rates_share=0", target=target)[1] < 0.1


def test_the_holder_sees_the_exact_loss_and_the_export_a_noised_one(ppds, tmp_path):
    records = visits(2000)
    rows = [[f"p{p}", "ab"[int(x)]] for p, x in zip(records.person, records.x[:, -1], strict=True)]
    file = as_csv(tmp_path / "visits.csv", rows, ["patient", "ward"])
    options = "data.unit=patient data.rows_per_person=1 data.test_share=0"
    result = ppds(f"run method=aim eps=20 {options} {QUICK} --train", file)
    assert "5.0% of the people have more, so up to 25.9%" in json.dumps(result.record["warnings"])
    assert ppds("export", result.record["id"], "--out", tmp_path / "out").exit_code == 0
    texts = "".join(path.read_text("utf-8") for path in (tmp_path / "out").glob("*.md"))
    assert "to that of 1 row. By a noised count, about 2" in texts
    assert "25.9%" not in texts


def test_a_marginal_that_lost_more_weight_keeps_its_rare_cell():
    model = PrivatePGM([2], Clipping(total=1000))
    model.add((0,), np.array([784.0, 16.0]), 1.0)
    model.fit(500)
    np.testing.assert_allclose(model.marginal((0,)), [980, 20], atol=0.2)


def test_measurements_that_disagree_do_not_drive_the_parameters_apart():
    model = PrivatePGM([2, 2])
    model.add((0,), np.array([300.0, 700]), 1.0)
    model.add((1,), np.array([500.0, 500]), 1.0)
    model.add((1, 0), np.array([[350.0, 150], [350, 150]]), 1.0)
    for _ in range(100):
        model.fit(40)
    assert max(np.ptp(theta) for theta in model.theta.values()) < 1
    # Least squares: a cell's error counts twice in its row, so (300 + 700 / 2) / 1.5.
    np.testing.assert_allclose(model.marginal((0,)), [1300 / 3, 1700 / 3], atol=0.1)


def test_raking_sets_a_columns_shares_and_keeps_the_odds_ratio():
    model, joint = PrivatePGM([2, 2]), np.array([[400.0, 100], [200, 300]])
    for columns, counts in {(0,): joint.sum(1), (1,): joint.sum(0), (0, 1): joint}.items():
        model.add(columns, counts, 1.0)
    model.fit(1000)
    model.rake({(0,): np.array([200.0, 800])})
    np.testing.assert_allclose(model.marginal((0, 1)), [[160, 40], [320, 480]], atol=0.5)


def test_shrinking_removes_noise_and_keeps_a_real_difference():
    truth = expected = np.full((200, 2), 20.0)
    truth = np.vstack([[200, 20], truth[1:]])
    noised = np.random.default_rng(0).normal(truth, 15)
    found = shrunk(noised, np.full(noised.shape, 225.0), expected)
    assert found.min() > 0
    assert found[0, 0] == pytest.approx(noised[0, 0], rel=0.05)
    assert np.abs(found - truth).mean() < np.abs(noised - truth).mean() / 4


def test_aim_keeps_many_weak_ties_to_the_target():
    random = np.random.default_rng(0)
    target = random.random(20_000) < 0.5
    rows = np.column_stack([target[:, None] ^ (random.random((20_000, 20)) < 0.45), target])
    schema = TableSchema.of(categories(*[2] * 21, target="c20"), 20_000)
    few_rounds = "method.joint_cells=0", "method.rounds_per_column=0.1"
    method = method_of("aim", "dataset=clinic", *few_rounds, profile="fast")
    x = sampled(method, fitted(method, Records(rows * 1.0), schema).state, schema, 20_000).x
    assert (x[:, :-1] == x[:, -1:]).mean(0).min() > 0.52
