"""The graphical model against a full joint table, and what each table method learns."""

import functools
import math

import numpy as np
import pytest
from own_tables import categories
from scipy import optimize, special
from support import TABLE_METHODS, fitted, method_of, sampled

from ppds_bench.check.contract import BreachError, Contract
from ppds_bench.core import Records
from ppds_bench.kinds.tables.columns import Column, Table
from ppds_bench.kinds.tables.made_up import MadeUpTables
from ppds_bench.kinds.tables.methods import bayes_net, bins, kernels
from ppds_bench.kinds.tables.methods.estimator import PrivatePGM
from ppds_bench.kinds.tables.noised_histograms import projected
from ppds_bench.kinds.tables.schema import TableSchema

SIZES = (3, 2, 4, 2, 3, 2)
SETS = [(0,), (5,), (0, 1), (2, 1), (2, 3), (3, 0), (4, 1, 3)]
"""A ring, a triple whose axes are out of order, and a column apart."""


def summed(joint, columns):
    return np.einsum(joint, range(joint.ndim), columns)


def joint_of(theta):
    ones = np.ones(SIZES)
    logs = sum(np.einsum(ones, range(6), own, c, range(6)) for c, own in theta.items())
    return special.softmax(logs)


@pytest.fixture(scope="module")
def model():
    random, model = np.random.default_rng(0), PrivatePGM(SIZES)
    truth = 1000 * random.dirichlet(np.full(math.prod(SIZES), 0.3)).reshape(SIZES)
    model.noised = {c: random.normal(summed(truth, c), 5) for c in SETS}
    for columns, noised in model.noised.items():
        model.add(columns, noised, 25.0)
    model.fit(3000)
    return model


def test_inference_gives_the_full_joint_tables_marginals(model):
    joint = model.total * joint_of(model.theta)
    for columns in SETS:
        np.testing.assert_allclose(model.marginal(columns), summed(joint, columns), rtol=1e-9)


def test_the_fit_is_the_least_squares_one_over_all_joint_tables(model):
    cells = np.eye(math.prod(SIZES)).reshape(-1, *SIZES)
    rows = [np.stack([summed(cell, c).ravel() for cell in cells], 1) for c in SETS]
    wanted = [*(own.ravel() for own in model.noised.values()), [1e3 * model.total]]
    best = optimize.nnls(np.vstack([*rows, np.full(len(cells), 1e3)]), np.concatenate(wanted))[0]
    for columns in SETS:
        np.testing.assert_allclose(
            model.marginal(columns), summed(best.reshape(SIZES), columns), atol=0.1
        )


def test_drawn_rows_follow_the_model_in_pairs_that_it_never_measured(model):
    codes = bayes_net.drawn(model.conditionals(), 200_000, np.random.default_rng(0))
    counts = kernels.count(codes, model.sizes, np.array([[4, 2, 5]]), np.array([0, 24]))
    wanted = summed(joint_of(model.theta), (4, 2, 5)).ravel()
    np.testing.assert_allclose(counts / 200_000, wanted, atol=0.002)


def test_known_values():
    model = PrivatePGM([3])
    model.add((0,), np.array([60.0, 30, -10]), 1.0)
    model.fit(2000)
    np.testing.assert_allclose(model.marginal((0,)), [55, 25, 0], atol=0.01)
    assert projected(np.array([60.0, 30, -10]), 80).tolist() == [55, 25, 0]
    model = PrivatePGM([1])
    model.add((0,), np.array([10.0]), 1.0)
    model.add((0,), np.array([20.0]), 4.0)
    assert model.total == pytest.approx(12)


@functools.cache
def contract(name):
    return Contract(method_of(name, "dataset=clinic"), MadeUpTables(), MadeUpTables.schema)


@pytest.mark.parametrize("check", contract("independent").checks())
@pytest.mark.parametrize("name", TABLE_METHODS)
def test_the_contract(name, check):
    if check == "resume" and name not in ("pate_gan", "dp_merf", "gem", "dp_ctgan"):
        with pytest.raises(Exception, match="it has no loop"):
            contract(name).resume()
    else:
        assert contract(name).checks()[check]()


def test_the_replay_catches_a_count_that_is_read_without_noise(monkeypatch):
    measured = bins.measure_and_bin

    def leaky(marginals, *more):
        return [
            own._replace(counts=own.counts + marginals._parts[0].codes.shape[1])
            for own in measured(marginals, *more)
        ]

    monkeypatch.setattr(bins, "measure_and_bin", leaky)
    with pytest.raises(BreachError, match="without noise"):
        contract.__wrapped__("independent").replay()


@pytest.mark.parametrize("name", [name for name in TABLE_METHODS if name != "tab_pe"])
def test_a_method_learns_the_shares_and_unless_independent_the_tie(name):
    """Tab-PE ranks rows, and so keeps no shares among so few different ones."""
    random = np.random.default_rng(0)
    first, apart = random.random(6000) < 0.3, random.integers(4, size=6000)
    rows = np.stack([first, apart, first ^ (random.random(6000) < 0.05)], 1).astype(float)
    schema = TableSchema.of(categories(2, 4, 2, target="c2"), 6000)
    shorter = {
        "dp_merf": ["method.steps=150"],
        "gem": ["method.rounds=10"],
        "dp_ctgan": ["method.steps=400", "method.batch_size=200", "method.averaging=0.9"],
    }.get(name, [])
    method = method_of(name, "dataset=clinic", *shorter, profile="fast")
    x = sampled(method, fitted(method, Records(rows), schema).state, schema, 4000).x
    assert x[:, 0].mean() == pytest.approx(0.3, abs=0.06)
    agreeing = 0.3 * 0.32 + 0.7 * 0.68 if name == "independent" else 0.95
    assert np.mean(x[:, 0] == x[:, 2]) == pytest.approx(agreeing, abs=0.06)


@pytest.mark.parametrize("name", ["aim", "auto"])
def test_a_small_table_keeps_a_strong_tie_between_two_numbers(name):
    """In 32 bins each, their pair would drown in noise."""
    random = np.random.default_rng(0)
    numbers = random.normal(50, 12, (3000, 6))
    numbers[:, 1] = numbers[:, 0] + random.normal(0, 4, 3000)
    rows = numbers.clip(0, 100).round()
    table = Table(tuple(Column(f"c{k}", "integer", bounds=(0, 100)) for k in range(6)))
    schema, method = TableSchema.of(table, 3000), method_of(name, "dataset=clinic", profile="fast")
    for seed in range(3):
        state = fitted(method, Records(rows), schema, 1.0, secret_seed=seed).state
        x = sampled(method, state, schema, 3000).x
        assert np.corrcoef(x[:, 0], x[:, 1])[0, 1] > 0.65  # The real one is 0.95.
