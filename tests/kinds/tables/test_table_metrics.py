"""A table's metrics against values worked out by hand, and its attacks on planted leaks."""

import numpy as np
import pytest
from own_tables import categories

from ppds_bench.config import plugins
from ppds_bench.core import Records
from ppds_bench.kinds.tables.attacks import risks, shadow
from ppds_bench.kinds.tables.columns import Column, Table
from ppds_bench.kinds.tables.metrics import associations
from ppds_bench.kinds.tables.metrics.sets import Rows, on_real_ranges
from ppds_bench.kinds.tables.scorers import outcome
from ppds_bench.pipeline.scoring.score import job_of

BITS = Table(tuple(Column(name, "integer", bounds=(0, 1)) for name in "ab"))
WIDE = Table(tuple(Column(name, "integer", bounds=(0, 999)) for name in "abcdef"))
REAL, SYNTHETIC = [[0, 0], [0, 0], [1, 1], [1, 1]], [[0, 0], [0, 1], [1, 1], [1, 1]]


def rows_of(table, train, synthetic, test=None):
    sets = {"train": train, "synthetic": synthetic, "test": train if test is None else test}
    return Rows(table, lambda role: np.array(sets[role], float))


def measured(name, rows):
    metric = plugins.metric(name, None, "tables")
    return metric.measure(metric, rows).values[name]


def uniform(seed, count=1500):
    return np.random.default_rng(seed).integers(1000, size=(count, 6)).astype(float)


@pytest.mark.parametrize(
    ("name", "wanted"),
    {
        **{"tvd_1": 0.125, "tvd_2": 0.25, "correlations": 0.5977, "rank_correlations": 0.5977},
        **{"jensen_shannon": 0.0488 / 2, "kl": 0.1438 / 2, "bhattacharyya": 0.0347 / 2},
        **{"euclidean": 0.3536 / 2, "kolmogorov_smirnov": 0.125, "wasserstein": 0.125},
        **{"dcr": 0.125, "collisions": 1},
    }.items(),
)
def test_values_worked_out_by_hand(name, wanted):
    assert measured(name, rows_of(BITS, REAL, SYNTHETIC)).value == pytest.approx(wanted, abs=2e-4)


def test_theils_u():
    found = associations.theil(rows_of(BITS, REAL, SYNTHETIC), "synthetic")
    assert found[0, 1] == pytest.approx(0.3113, abs=1e-4)


def test_pmse_has_its_value_by_cell():
    rows = rows_of(BITS, np.repeat(REAL, 300, 0), np.repeat(SYNTHETIC, 300, 0))
    assert measured("pmse", rows).value == pytest.approx(1 / 24, abs=0.002)


@pytest.mark.parametrize("name", ["mmd", "pmse", "tvd_3", "theil", "silhouette"])
def test_a_false_tie_between_columns_shows(name):
    table, tied = categories(4, 4, 4), uniform(1)[:, [0, 0, 0]] % 4
    value = measured(name, rows_of(table, uniform(0)[:, :3] % 4, tied, uniform(2)[:, :3] % 4))
    assert value.value > 5 * abs(value.real)


def test_the_figures_of_predictions():
    errors = outcome._of_numbers(np.array([1.0, 2, 3, 6]), np.array([2.0, 2, 2, 4]))["errors"]
    wanted = {"rmse": 1.2247, "mean_error": 1, "median_error": 1, "r2": 0.5714, "mape": 0.4167}
    assert errors == pytest.approx(wanted, abs=1e-4)
    scores = np.array([0.1, 0.6, 0.4, 0.8])
    found = outcome._of_classes(np.array([0.0, 0, 1, 1]), np.c_[1 - scores, scores])
    figures = [found["accuracy"], *(found["classes"][key] for key in ("f1", "auroc", "auprc"))]
    assert figures == pytest.approx([0.5, 0.5, 0.75, 0.8333], abs=1e-4)


@pytest.mark.parametrize("scorer", ["boosted_trees", "linear", "xgboost"])
def test_a_scorer_learns_either_kind_of_target_but_not_from_a_barred_column(scorer):
    def merit(target, predicts):
        columns = (
            Column("a", "integer", bounds=(0, 999), predicts=predicts),
            WIDE.columns[1],
            target,
        )
        job = job_of(scorer, "fast", 0, kind="tables")
        train, test = (
            Records(np.c_[x[:, :2], x[:, 0] // (1 if target.ordered else 500)])
            for x in (uniform(0), uniform(1))
        )
        train.x[:50, 1], train.x[50:60, 2] = np.nan, np.nan
        return outcome.outcome(job, Table(columns, "y"), train, {"test": test})["merit"]["test"]

    classes, number = Column("y", "category", ("n", "y")), Column("y", "integer", bounds=(0, 999))
    assert min(merit(classes, True), merit(number, True)) > 0.99
    assert (merit(classes, False) < 0.56, merit(number, False) < 0.02) == (True, True)


def test_a_risk_has_its_known_value():
    members, others = (np.arange(500) < count for count in (150, 100))
    assert risks.risk(members, others) == pytest.approx((0.1244, 0.0632), abs=1e-4)


@pytest.mark.parametrize("name", ["singling_out", "linkability", "attribute_inference"])
def test_an_attack_finds_copied_rows_and_nothing_in_fresh_ones(name):
    train, test = uniform(0), uniform(1)
    copied, fresh = (measured(name, rows_of(WIDE, train, x, test)) for x in (train, uniform(2)))
    assert (copied.value > 0.95, fresh.interval[0], fresh.value < 0.1) == (True, 0, True)


def test_shadow_models_find_a_bound_that_is_read_from_the_rows():
    rows = uniform(0, 200) / 2
    rows[7] = 999

    def generator(leaks):
        def generate(world, number):
            return np.random.default_rng(number).uniform(
                0, world.max(0) if leaks else 999, (100, 6)
            )

        return generate

    assert shadow.attack(WIDE, rows, generator(True)) == (1, 1)
    assert shadow.attack(WIDE, rows, generator(False))[0] == pytest.approx(0.5, abs=0.2)


def on_real_rows(table, train, synthetic):
    return rows_of(on_real_ranges(table, np.array(train, float)), train, synthetic)


@pytest.mark.parametrize(
    ("bounds", "drawn", "wanted"),
    [
        ((0, 31), np.arange(320).clip(0, 31), 0.9),  # Nine rows in ten were clipped.
        ((0, 639), np.arange(640), 0.5),  # Half of the samples lie beyond all real rows.
        ((0, 10**6), np.arange(160), 0.5),  # All lie in one of the bounds' 32 bins.
        ((0, 10**6), np.arange(320), 0),
    ],
)
def test_wrong_bounds_hide_no_error(bounds, drawn, wanted):
    table = Table((Column("a", "integer", bounds=bounds),))
    rows = on_real_rows(table, np.arange(320)[:, None], drawn[:, None])
    assert measured("tvd_1", rows).value == pytest.approx(wanted, abs=0.035)


def test_special_values_and_strays_do_not_stretch_the_bins():
    table = Table((Column("a", "integer", bounds=(0, 5), special=(999,)),))
    real = np.r_[np.arange(200) % 50 + 10, [999] * 200, 10**9][:, None].astype(float)
    assert on_real_ranges(table, real).columns[0].bounds == (10, 59)


def test_each_columns_error_is_given_and_the_worst_is_the_value():
    worst = measured("worst_column", rows_of(BITS, REAL, SYNTHETIC))
    assert (worst.value, worst.real, worst.parts) == (0.25, 0, {"a": 0, "b": 0.25})
