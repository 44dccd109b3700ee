"""Columns are learnt where noise is large beside the rows: in small tables, and of rare values."""

import numpy as np
import pytest
from own_tables import as_csv

from ppds_bench.kinds.tables import quantile_bounds
from ppds_bench.kinds.tables.bounds import octaves
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.columns import Column, Table
from ppds_bench.kinds.tables.methods import bins
from ppds_bench.kinds.tables.schema import TableSchema
from ppds_bench.pipeline.paths import Paths
from ppds_bench.pipeline.run_accounting import RunAccounting
from ppds_bench.privacy.fact_queries import NoisedQueries

KEYS = range(1, 11)
ANALYSIS = "analyses: {survival: {model: cox, outcome: days, event: died, terms: [treat]}}"


def learner_of(folder, columns, *settings, eps=1, schema=None):
    path = as_csv(folder / "t.csv", zip(*columns.values(), strict=True), list(columns))
    if schema:
        (folder / "schema.yaml").write_text(schema)
    paths = Paths(train=path, schema=schema and folder / "schema.yaml")
    config = paths.configure(["method=aim", f"eps={eps}", "data.test_share=0", *settings])
    return RunAccounting(config, paths).learner


def learnt(learner):
    return [learner.learn(learner.data, key)[0] for key in KEYS]


def column(facts, name):
    return facts.table.columns[facts.table.names.index(name)]


@pytest.fixture(scope="module")
def cohort():
    random, count = np.random.default_rng(0), 1800
    shares = {"treat": 0.75, "died": 0.24, "rare": 0.09, "usual": 0.88, "never": 0}
    columns = {name: (random.random(count) < share).astype(int) for name, share in shares.items()}
    is_early = random.random(count) < 0.35
    columns["days"] = random.integers(np.where(is_early, 14, 900), np.where(is_early, 900, 1230))
    columns["year"] = random.integers(1995, 2004, count)
    columns["stage"] = random.integers(1, 5, count)
    columns["smoker"] = random.choice(["No", "Yes"], count, p=[0.8, 0.2])
    columns["site"] = random.choice(["north", "south"], count)
    return columns | {f"count{k}": random.lognormal(6, 0.4, count).astype(int) for k in range(6)}


@pytest.fixture(scope="module")
def releases(cohort, tmp_path_factory):
    return learnt(learner_of(tmp_path_factory.mktemp("cohort"), cohort, schema=ANALYSIS))


def test_flags_are_integers_from_0_to_1_with_their_shares(cohort, releases):
    for facts in releases:
        for name in ("treat", "died", "rare", "usual"):
            flag = column(facts, name)
            assert (flag.kind, flag.bounds, typed(flag).size) == ("integer", (0, 1), 2)
            assert flag.shares[1] == pytest.approx(
                cohort[name].mean(), abs=4 * flag.share_deviation
            )
        assert column(facts, "stage").bounds == (1, 4)
        assert column(facts, "smoker").categories == ("No", "Yes")
        assert column(facts, "site").categories == ("north", "south")


def test_bounds_hold_nearly_all_values_and_are_not_far_wider(cohort, releases):
    for name, widest in {"days": 4000, "count0": 4000, "year": 200}.items():
        ranges = np.array([column(facts, name).bounds for facts in releases])
        held = (cohort[name] >= ranges[:, :1]) & (cohort[name] <= ranges[:, 1:])
        assert held.mean(1).min() > 0.9, name
        assert np.median(np.diff(ranges)) < widest, name


def test_no_column_is_constant_and_most_of_the_budget_is_left(releases):
    assert all(typed(c).size > 1 for facts in releases for c in facts.table.columns)
    assert sum("never" in facts.left_out for facts in releases) >= 8
    assert max(facts.cost for facts in releases) < 0.4


def test_an_analysed_column_gets_more_budget_and_is_never_left_out(cohort, releases, tmp_path):
    plain = learnt(learner_of(tmp_path, cohort))
    noises = [
        np.median([column(facts, "treat").share_deviation for facts in side])
        for side in (releases, plain)
    ]
    assert noises[0] < 0.8 * noises[1]
    with_never = learner_of(tmp_path, cohort, schema=ANALYSIS.replace("treat", "never"))
    assert sum(column(facts, "never").bounds == (0, 1) for facts in learnt(with_never)) >= 8


def test_a_person_of_many_rows_passes_no_shares_on(cohort, tmp_path):
    learner = learner_of(tmp_path, cohort | {"who": np.arange(1800)}, "data.unit=who")
    assert not any(c.shares for c in learner.learn(learner.data, 1)[0].table.columns)


@pytest.mark.parametrize("count", [3, 60, 700])
def test_a_wide_table_of_any_size_leaves_the_method_some_budget(tmp_path, count):
    random = np.random.default_rng(0)
    makers = [
        lambda: random.choice(["a", "bb", "ccc"], count),
        lambda: random.normal(50, 9, count).round(2),
        lambda: np.datetime64("2020-01-01T00:00") + random.integers(10**6, size=count),
        lambda: np.where(random.random(count) < 0.95, 999, random.integers(50, size=count)),
    ]
    columns = {f"c{k}": makers[k % 4]() for k in range(40)}
    assert max(facts.cost for facts in learnt(learner_of(tmp_path, columns))) < 0.9


def test_one_more_row_moves_each_answer_by_at_most_1(cohort, tmp_path, monkeypatch):
    """The larger table gets the smaller one's answers, so both are asked the same questions."""
    exact, answers, cells = ([], []), [], NoisedQueries.cells

    def recorded(self, counts, share):
        exact[side].append(counts.copy())
        answers.append(cells(self, counts, share))
        return answers[len(exact[side]) - 1]

    monkeypatch.setattr(NoisedQueries, "cells", recorded)
    monkeypatch.setattr(NoisedQueries, "names", lambda *_: {})
    larger = {name: np.append(values, values[7]) for name, values in cohort.items()}
    found = []
    for side, columns in enumerate((cohort, larger)):
        (folder := tmp_path / str(side)).mkdir()
        learner = learner_of(folder, columns, schema=ANALYSIS)
        found.append(learner.learn(learner.data, 1)[0])
    assert found[0] == found[1]
    assert {np.abs(a - b).sum() for a, b in zip(*exact, strict=True)} - {0} == {1}


@pytest.mark.parametrize(("count", "eps"), [(8000, 1), (40_000, 0.5), (40_000, 3)])
def test_the_rest_of_a_column_that_one_value_fills_is_kept(tmp_path, count, eps):
    random = np.random.default_rng(0)
    rest = {"spread": random.integers(0, 900, count), "few": random.poisson(6, count)}
    is_filled = random.random(count) < 0.963
    columns = {name: np.where(is_filled, 999, values) for name, values in rest.items()}
    columns["blank"] = np.where(is_filled, "NA", random.integers(100, 200, count).astype(str))
    columns |= {f"c{k}": random.integers(5, size=count) for k in range(15)}
    found = learnt(learner_of(tmp_path, columns, eps=eps))
    assert all(typed(c).size > 1 for facts in found for c in facts.table.columns)
    for name, values in rest.items():
        kept = [column(facts, name) for facts in found if name in facts.table.names]
        held = [np.mean((values >= c.bounds[0]) & (values <= c.bounds[1])) for c in kept]
        assert len(kept) >= 9, name
        assert np.median(held) > 0.9, name


def test_a_large_tables_column_is_constant_only_where_noise_hides_few_rows(tmp_path):
    rows = np.arange(40_000)
    columns = {"site": np.full(len(rows), "north"), "drug": np.where(rows < 150, "Up", "No")}
    columns |= {f"c{k}": rows % (k + 2) for k in range(20)}
    for eps, keeps_site in ((0.5, False), (10, True)):
        for facts in learnt(learner_of(tmp_path, columns, eps=eps)):
            assert ("site" not in facts.left_out) == keeps_site
            assert "drug" in facts.left_out or typed(column(facts, "drug")).size > 1


def test_values_too_rare_to_show_alone_do_not_share_the_commonests_bin():
    grid = typed(Column("flag", "integer", bounds=(0, 1)))
    binned = bins.binned(grid, np.array([1600.0, 150.0]), 100.0, 32, keep_rare=False)
    assert (binned.groups.tolist(), binned.counts.tolist()) == ([0, 1], [1600, 150])


def test_learnt_shares_and_new_counts_are_weighed_by_their_precision():
    class Answers:
        def measure(self, columns, share):
            return np.array([500.0, 500.0])

        def deviation(self, share):
            return 40.0

        def merge(self, column, groups):
            pass

    flag = Column("flag", "integer", bounds=(0, 1), shares=(0.75, 0.25), share_deviation=0.02)
    (binned,) = bins.measure_and_bin(Answers(), TableSchema.of(Table((flag,)), 1000), 1.0, 32)
    assert binned.counts == pytest.approx([700, 300])
    assert binned.variances == pytest.approx([1 / (1 / 40**2 + 1 / 20**2)] * 2)


def test_noise_alone_seldom_gives_bounds():
    random, edges = np.random.default_rng(0), octaves(0)
    found = [
        quantile_bounds.learn(edges, random.normal(size=len(edges) - 1), lambda edges: None)
        for _ in range(300)
    ]
    assert sum(map(bool, found)) <= 3


def upper_bounds(values, deviations, draws):
    """Of a column whose rows together stand so many deviations above the noise."""
    random, values = np.random.default_rng(0), np.sort(values)

    def count(edges):
        exact = np.diff([0, *np.searchsorted(values, edges[1:-1]), len(values)])
        return exact * deviations / len(values) + random.normal(size=len(exact))

    edges = octaves(0)
    return np.array([quantile_bounds.learn(edges, count(edges), count)[1] for _ in range(draws)])


def test_noise_beyond_a_steep_end_seldom_widens_the_bounds():
    highs = upper_bounds(np.repeat(np.arange(18, 91), 70), deviations=175, draws=600)
    assert highs.min() >= 90
    assert np.mean(highs > 126) < 0.015


def test_a_thin_tail_beyond_a_steep_fall_stays_within_the_bounds():
    random = np.random.default_rng(0)
    tail = 900 * (1 + random.pareto(2, 150))
    costs = np.append(random.uniform(100, 700, 4850), tail).round()
    highs = upper_bounds(costs, deviations=175, draws=200)
    assert np.mean(highs > np.median(tail)) > 0.7
