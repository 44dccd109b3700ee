"""NIST's score, the error of counting queries, and the gap between groups."""

import numpy as np
import pytest
from own_tables import as_csv, categories
from sklearn.linear_model import LogisticRegression

from ppds_bench.kinds.tables.columns import Column, Table
from ppds_bench.kinds.tables.metrics import queries
from ppds_bench.kinds.tables.metrics.k_marginal import K_MARGINAL
from ppds_bench.kinds.tables.metrics.sets import Rows

REAL = [[0, 0, 0], [0, 0, 1], [1, 1, 0], [1, 1, 1]]
MADE = [[0, 0, 0], [0, 1, 1], [1, 1, 0], [1, 1, 1]]
NUMBERS = Table(
    (
        Column("kind", "category", ("a", "b", "c")),
        Column("income", "integer", bounds=(-50, 500), missing=("",)),
        Column("age", "integer", bounds=(0, 120)),
    )
)


def rows_of(table, real, made):
    return Rows(table, lambda role: np.array(made if role == "synthetic" else real, float))


def values(metric, rows):
    return list(metric.measure(metric, rows).values.values())


def people(count, spread):
    """With ties, missing cells, and at a larger spread numbers beyond the real range."""
    k = np.arange(count)
    income = np.where(k % 11, k * k % (spread + 96) - spread // 4, np.nan)
    return np.stack([k * k % 7 % 3, income, 18 + k % spread + k % 5], 1)


def test_the_worked_example():
    rows = rows_of(categories(2, 2, 2), REAL, MADE)
    (score,) = values(K_MARGINAL, rows)
    assert (int(score.value), score.real) == (833, 1000)
    assert queries.errors(rows, "synthetic", 2) == pytest.approx((1 / 12, 0.25))
    largest, mean = values(queries.QUERY_ERROR, rows)
    assert (largest.value, mean.value) == (0.25, 1000 * 0.5 / 8)


def test_k_marginal_is_that_of_sdnist():
    """The figure is from SDNist 2.4: its percentile ranks, `add_bin_for_NA` and `KMarginal`."""
    (score,) = values(K_MARGINAL, rows_of(NUMBERS, people(3000, 41), people(2000, 53)))
    assert score.value == pytest.approx(769.111111, abs=1e-6)


def test_the_mean_query_error_counts_only_cells_that_a_row_could_have():
    table = Table((Column("n", "integer", bounds=(0, 3), missing=("",)),))
    rows = rows_of(table, [[0], [3]], [[0], [np.nan]])
    assert queries.errors(rows, "synthetic", 1) == (1 / 5, 0.5)


def patients(count, seed):
    """The test tells who is ill in ward a, and less well in b. Ward c is tiny."""
    random = np.random.default_rng(seed)
    ward, test = random.choice(3, count, p=[0.6, 0.39, 0.01]), random.integers(2, size=count)
    return np.stack([ward, test, test ^ (random.random(count) < np.array([0, 0.3, 1])[ward])], 1)


def test_the_gap_is_that_of_the_large_groups(ppds, tmp_path):
    train, test = patients(2000, 0), patients(1000, 1)
    made = train.copy()
    made[:, 2] = 1 - made[:, 1]
    for name, x in (("train", train), ("test", test), ("made", made)):
        cells = [["abc"[w], "np"[t], ("no", "yes")[ill]] for w, t, ill in x]
        as_csv(tmp_path / f"{name}.csv", cells, ["Ward", "test", "ill"])
    line = (
        f"evaluate {tmp_path}/made.csv --train {tmp_path}/train.csv --test {tmp_path}/test.csv "
        "eps=1 data.target=ill classifiers=[linear] metrics=[group_gap] --jobs 1 --json"
    )
    gap = ppds(line, "data.groups=[ward]").record["metric_details"]["group_gap"]
    right = LogisticRegression().fit(train[:, 1:2], train[:, 2]).predict(test[:, 1:2]) == test[:, 2]
    a, b = (right[test[:, 0] == ward].mean() for ward in (0, 1))
    assert gap["parts"] == pytest.approx({"Ward=a": 1 - a, "Ward=b": 1 - b})
    assert (gap["value"], gap["real"]) == pytest.approx((a - b, a - b))
    assert a - b > 0.2
    other = ppds(line, "data.groups=[test]").record["metric_details"]["group_gap"]
    assert set(other["parts"]) == {"test=n", "test=p"}
    assert "data.groups" in ppds(line).record["metric_details"]["group_gap"]["reason"]


def test_groups_change_no_fit_and_a_wrong_name_spends_nothing(ppds, store, tmp_path):
    cells = [["abc"[w], "np"[t], ("no", "yes")[ill]] for w, t, ill in patients(2000, 0)]
    train = as_csv(tmp_path / "t.csv", cells, ["ward", "test", "ill"])
    quick = "run method=independent eps=5 classifiers=[linear] metrics=[group_gap] --jobs 1 --json"
    for line, group in (
        (f"{quick} data.target=ill --train {train}", "ward"),
        (f"{quick} dataset=clinic", "sex"),
    ):
        spent = list(store.glob("spending/*"))
        refused = ppds(line, "data.groups=[wrad]")
        assert (refused.exit_code, list(store.glob("spending/*"))) == (2, spent)
        plain, grouped = ppds(line).record, ppds(line, f"data.groups=[{group}]").record
        assert plain["stages"] == grouped["stages"]
        assert set(grouped["metrics"]) - set(plain["metrics"]) == {"group_gap"}
