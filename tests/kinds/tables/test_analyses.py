"""Declared regressions: their fits, the model that keeps them, and their intervals."""

from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from own_trials import ANALYSES, table, values
from scipy import stats

from ppds_bench.core.influence import evaluated
from ppds_bench.kinds.tables.analyses import intervals, terms
from ppds_bench.kinds.tables.analyses.calibration import calibrated
from ppds_bench.kinds.tables.analyses.draws import REPLICATES, Draws
from ppds_bench.kinds.tables.analyses.fitting import Fitter, estimates
from ppds_bench.kinds.tables.columns import Analysis, Column, Table
from ppds_bench.kinds.tables.methods import analysis_forecast, analysis_model
from ppds_bench.kinds.tables.methods.pareto_tails import with_tails

DEVIATION = 5.3
"""About that of half the budget at ε = 1."""


def regression(model):
    return terms.regressions(table(model))[0]


def part_of(model, rows):
    whole = table(model)
    part = terms.analysed_part(whole)
    return part, rows[:, [whole.names.index(name) for name in part.names]]


def by_statsmodels(model, rows):
    if model == "logistic":
        inputs = np.column_stack([rows[:, 0], rows[:, 5] == 1, rows[:, 5] == 2])
        found = sm.Logit(rows[:, 3], sm.add_constant(inputs)).fit(disp=False)
        return found.params[1:], found.bse[1:]
    rows = rows[~np.isnan(rows[:, 1])]
    if model == "cox":
        found = sm.PHReg(rows[:, 2], rows[:, :2], status=rows[:, 3], ties="efron").fit()
        return found.params, found.bse
    found = sm.OLS(rows[:, 4], sm.add_constant(rows[:, :2])).fit()
    return found.params[1:], found.bse[1:]


@pytest.mark.parametrize("model", ANALYSES)
def test_estimates_and_errors_are_those_of_statsmodels(model):
    rows = values(600)
    rows[:, 2] = rows[:, 2] // 50  # Many events are tied.
    found, wanted = estimates(regression(model).design, rows), by_statsmodels(model, rows)
    np.testing.assert_allclose(found.values, wanted[0], rtol=1e-5)
    np.testing.assert_allclose(found.errors, wanted[1], rtol=1e-3)


@pytest.mark.parametrize("model", ANALYSES)
def test_a_rows_influence_is_how_far_it_moves_the_estimates(model):
    rows, design = values(3000), regression(model).design
    function = Fitter(design, rows.T.copy()).influence(np.ones(len(rows)))
    complete = len(rows) if model == "logistic" else np.isfinite(rows[:, 1]).sum()
    for added in values(4, seed=5):
        moved = by_statsmodels(model, np.vstack([rows, added]))[0] - by_statsmodels(model, rows)[0]
        influence = evaluated([function], added[:, None])[:, 0]
        np.testing.assert_allclose(influence, moved * function.scale * complete, atol=0.05)


@pytest.mark.parametrize("model", ANALYSES)
@pytest.mark.parametrize("fault", ["constant term", "no rows"])
def test_rows_that_do_not_determine_an_estimate_give_none(model, fault):
    rows = values(200) if fault == "constant term" else values(0)
    rows[:, 0] = 1
    found = intervals.usual(regression(model), rows)
    assert found["arm=drug"] == {"estimate": None, "low": None, "high": None}


def test_an_interval_is_t_times_the_replicates_spread_and_one_failure_unbounds_it():
    draws = Draws(values(500), [values(300, seed) for seed in range(1, REPLICATES + 1)])
    own, *others = (by_statsmodels("linear", r)[0][0] for r in (draws.fitted, *draws.replicates))
    margin = stats.t.ppf(0.975, 20) * np.sqrt(np.mean((np.array(others) - own) ** 2))
    wanted = {"estimate": own, "low": own - margin, "high": own + margin}
    assert intervals.with_noise(regression("linear"), draws)["arm=drug"] == pytest.approx(
        wanted, abs=1e-3
    )
    draws.replicates[7][:, 0] = 0
    failed = intervals.with_noise(regression("linear"), draws)["arm=drug"]
    assert failed == {"estimate": pytest.approx(own), "low": None, "high": None}


@pytest.mark.parametrize("model", ANALYSES)
def test_with_little_noise_the_model_has_the_real_estimates(model):
    rows, random = values(4000), np.random.default_rng(0)
    part, own = part_of(model, rows)
    cohort = analysis_model.cohort_of(part, own, np.ones(len(own)))
    found = estimates(
        terms.regressions(part)[0].design, analysis_model.refit(cohort, part, 0.1, random)
    )
    wanted, errors = by_statsmodels(model, rows)
    assert (np.abs(found.values - wanted) < 0.3 * errors).all()


def test_the_replicates_spread_at_least_as_whole_releases_do():
    """Sixty releases of new trials, against the replicates of three. The slopes are 2 and 0.2."""
    random, found, spreads = np.random.default_rng(0), [], []
    for seed in range(60):
        part, rows = part_of("linear", values(1000, seed))
        design, cohort = (
            terms.regressions(part)[0].design,
            analysis_model.cohort_of(part, rows, np.ones(1000)),
        )
        draw = analysis_model.refit(cohort, part, DEVIATION, random)
        found.append(estimates(design, draw).values)
        if seed < 3:
            model = analysis_model.AnalysisModel(draw, 1000)
            others = analysis_model.replicates(model, part, DEVIATION, REPLICATES, random)
            spreads += [estimates(design, other).values - found[-1] for other in others]
    error = np.sqrt(np.mean((np.array(found) - [2, 0.2]) ** 2, 0))
    assert (error > 1.25 * estimates(design, rows).errors).all()  # A usual interval is too narrow.
    ratios = np.sqrt(np.mean(np.square(spreads), 0)) / error
    assert ((ratios > 1) & (ratios < 1.6)).all()


def test_samples_are_distinct_rows_of_the_source_with_the_draws_estimates():
    def source(count, seed):
        rows = values(count, seed)
        rows[::2, 0] = np.random.default_rng(seed).permutation(rows[::2, 0])  # Half the effect.
        yield np.column_stack([rows, np.arange(count)])

    whole, wanted = table("cox"), values(8000, seed=9)
    whole = replace(whole, columns=(*whole.columns, Column("row", "integer")))
    state = Draws(part_of("cox", wanted)[1], []).to_state()
    (samples,) = calibrated(source, whole, state)(2000, 0)
    assert len(np.unique(samples[:, -1])) == len(samples) == 2000
    found, errors = by_statsmodels("cox", samples)
    assert (np.abs(found - by_statsmodels("cox", wanted)[0]) < 0.2 * errors).all()
    assert calibrated(source, whole, {}) is source


@pytest.mark.parametrize(
    ("categories", "event"),
    [
        (("no", "yes"), "yes"),
        (("Yes", "No"), "Yes"),
        (("dead", "alive", ""), "dead"),
        (("x", "y"), "y"),
    ],
)
def test_the_event_is_the_word_for_yes_or_else_the_second_category(categories, event):
    assert categories[int(terms.event_value(Column("e", "category", categories)))] == event


def test_a_category_has_a_term_for_each_later_level_and_none_for_missing():
    columns = (
        Column("y", "integer", bounds=(0, 9)),
        Column("x", "category", ("NA", "b", "a", "c")),
    )
    (found,) = terms.regressions(Table(columns, analyses=(Analysis("it", "linear", "y", ("x",)),)))
    assert found.terms == ("x=a", "x=c")
    rows = np.array([[9, 0], [1, 1], [1, 1], [3, 2], [6, 3.0]])
    np.testing.assert_allclose(estimates(found.design, rows).values, [2, 5])


def test_a_tail_that_noise_hides_keeps_its_mass():
    edges = np.arange(65.0)
    counts = -np.diff(5000 * np.exp(-edges / 5))
    smoothed, masses = np.where(counts > 40, counts, 0), []
    for noise in np.random.default_rng(0).normal(0, 20, (20, 64)):
        masses.append(with_tails(counts + noise, smoothed, edges[:-1], edges[1:], 20)[20:].sum())
    assert np.mean(masses) == pytest.approx(counts[20:].sum(), rel=0.5)


def test_the_forecast_widens_with_noise_and_without_it_is_the_allowance_alone():
    part = analysis_forecast.made_up_columns(table("logistic"), ("died",))
    quiet, noisy = (analysis_forecast.widths(part, 1000, d)["death"] for d in (1e-3, 8))
    assert list(quiet.values()) == pytest.approx([2.086 / 1.96 / 0.88**0.5] * 3, abs=0.02)
    assert all(noisy[term] > 1.5 for term in ("arm=drug", "site=b", "site=c"))
