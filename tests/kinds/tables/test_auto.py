"""What `auto` chooses, and what its mixture of Gaussians learns."""

from dataclasses import asdict, replace

import numpy as np
import pytest
from support import fitted, method_of, same_state, sampled

from ppds_bench.check.contract import Contract
from ppds_bench.core import Records
from ppds_bench.kinds.tables.columns import Column, Table
from ppds_bench.kinds.tables.made_up import MadeUpTables
from ppds_bench.kinds.tables.methods import gaussian_mixture, mixture_copula
from ppds_bench.kinds.tables.methods.auto import Auto, suits_mixture
from ppds_bench.kinds.tables.schema import TableSchema
from ppds_bench.privacy.mixture_scores import Mixture
from ppds_bench.privacy.stream import SecretStream

LABEL = Column("y", "category", ("0", "1", "2"))
NUMBERS = Table((*(Column(name, "integer", bounds=(0, 60)) for name in "ab"), LABEL), "y")
SCHEMA = TableSchema.of(NUMBERS, 6000)


def stripes(slopes):
    """Three classes, in which two numbers have these correlations."""
    random = np.random.default_rng(0)
    label, (first, other) = random.choice(3, 6000, p=[0.5, 0.3, 0.2]), random.normal(size=(2, 6000))
    slope = np.array(slopes)[label]
    numbers = np.stack([first, slope * first + np.sqrt(1 - slope**2) * other], 1)
    return Records(np.column_stack([(30 + 8 * numbers).round().clip(0, 60), label]))


@pytest.fixture
def always_mixture(monkeypatch):
    tell = Auto._correlations_tell
    monkeypatch.setattr(Auto, "_correlations_tell", lambda *given: tell(*given) or True)


@pytest.mark.parametrize("profile", ["fast", "smoke"])
def test_it_has_aims_defaults(profile):
    auto, aim = (method_of(name, "dataset=clinic", profile=profile) for name in ("auto", "aim"))
    assert asdict(auto).items() >= asdict(aim).items()


def test_it_is_aim_on_a_table_with_categories():
    schema, real = MadeUpTables.schema, MadeUpTables().records(MadeUpTables.schema)
    auto, aim = (fitted(method_of(n, "dataset=clinic"), real, schema) for n in ("auto", "aim"))
    assert same_state(auto.state, aim.state)


def test_only_tables_of_numbers_with_classes_and_rows_enough_have_a_trial():
    def suits(column=NUMBERS.columns[0], target="y", size=60, epsilon=1.0):
        table = Table((column, *NUMBERS.columns[1:]), target)
        return suits_mixture(TableSchema.of(table, size), epsilon)

    assert [suits(), suits(Column("flag", "category", ("no", "yes")))] == [True, True]
    assert not any([suits(size=59), suits(epsilon=0.9), suits(target="b"), suits(target=None)])
    assert not suits(replace(LABEL, name="ward"))
    assert not suits(replace(NUMBERS.columns[0], missing=("",)))


def test_the_mixture_is_chosen_where_correlations_tell_the_class_and_learns_them():
    method, real = method_of("auto", "dataset=clinic", profile="fast"), stripes([0.9, -0.9, 0])
    state = fitted(method, real, SCHEMA, 1.0).state
    x = sampled(method, state, SCHEMA, 6000).x
    assert mixture_copula.is_in(state)
    assert np.bincount(x[:, 2].astype(int)) / 6000 == pytest.approx([0.5, 0.3, 0.2], abs=0.02)
    found = [np.corrcoef(x[x[:, 2] == label, :2].T)[0, 1] for label in range(3)]
    assert found == pytest.approx([0.9, -0.9, 0], abs=0.12)
    levels = np.linspace(0.1, 0.9, 9)
    np.testing.assert_allclose(*(np.quantile(own[:, :2], levels, 0) for own in (x, real.x)), atol=1)


def test_aim_is_chosen_where_they_do_not():
    state = fitted(method_of("auto", "dataset=clinic"), stripes([0.5] * 3), SCHEMA, 1.0).state
    assert not mixture_copula.is_in(state)


def test_slices_keep_the_mean_and_covariance_and_differ_along_their_axis():
    factor = np.array([[2.0, 0], [1, 1]])
    whole = Mixture(np.array([0]), np.array([90.0]), np.array([[1.0, -1]]), factor[None])
    _, weights, means, factors = gaussian_mixture.split(whole, np.array([3]), 0)
    np.testing.assert_allclose([*weights, *means.mean(0)], [30, 30, 30, 1, -1])
    within = factors[0] @ factors[0].T
    np.testing.assert_allclose(within + np.cov(means.T, bias=True), factor @ factor.T)
    assert within[0, 0] == pytest.approx(4 * (1 - 0.95**2))


@pytest.mark.usefixtures("always_mixture")
@pytest.mark.parametrize("check", ["samples", "plan", "determinism", "replay", "uneven"])
def test_the_mixture_keeps_the_contract(check):
    schema = replace(SCHEMA, size=600)
    contract = Contract(method_of("auto", "dataset=clinic"), MadeUpTables(), schema)
    assert getattr(contract, check)()
    assert mixture_copula.is_in(contract._first.state)


@pytest.mark.usefixtures("always_mixture")
@pytest.mark.parametrize(("divisor", "verdict"), [(1, "not refuted"), (20, "violated")])
def test_the_audit_refutes_the_mixture_only_if_it_has_too_little_noise(
    ppds, monkeypatch, divisor, verdict
):
    noised = SecretStream.noised
    monkeypatch.setattr(SecretStream, "noised", lambda own, x, by: noised(own, x, by / divisor))
    monkeypatch.setattr(MadeUpTables, "audit_schemas", lambda *_: [SCHEMA])
    line = "audit method=auto dataset=clinic eps=1 --runs 30 --confidence 0.99 --jobs 1 --json"
    assert ppds(line).record["verdict"] == verdict
