"""The twelve classifiers: the interface, and each fast path against the library's."""

import subprocess
import sys
import warnings
from dataclasses import replace

import numpy as np
import pytest
import xgboost
from sklearn.datasets import load_digits
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from support import job, predict
from threadpoolctl import threadpool_info

from ppds_bench.core import JobError, Records
from ppds_bench.core.published import published_accuracy
from ppds_bench.evaluation.scorers import mlp
from ppds_bench.evaluation.scorers.kernels import gini, gradient_trees, ranks, stumps, svm
from ppds_bench.evaluation.scorers.trees import gbm
from scripts.benchmarks.classifier_agreement import rewritten
from scripts.common import FLAT as CLASSIFIERS

BACKENDS = ("fast", "stock")
EVERY_MODEL = [(name, "stock") for name in CLASSIFIERS] + [(name, "fast") for name in rewritten()]

# scikit-learn 1.5.2's AdaBoostClassifier(n_estimators=100, algorithm="SAMME.R"), fitted to
# X[:700] and Y[:700] % classes, on X[-80:]. Three seeds gave the same predictions.
SAMME_R = {
    2: "00100000011011000001010111000000010100011110100010001101011100100011111000010010",
    3: "22122022022102100010100002220021002111001201102102100000011011222220100121100202",
    10: "02442962666486466848400885840064686446684686464686698368864866428668480644630686",
}


def frozen(values):
    array = np.ascontiguousarray(values, np.float32)
    array.flags.writeable = False
    return array


DIGITS, Y = load_digits(return_X_y=True)
X = frozen(DIGITS / 20 + np.random.RandomState(0).uniform(0, 0.2, DIGITS.shape))
PIXELS = {
    "continuous": X,
    "rounded": frozen(DIGITS / 16),
    # Like a generator's sigmoid: many pixels lie closer to 0 than scikit-learn will split.
    "saturated": frozen(1 / (1 + np.exp(20 - 40 * X))),
}


def run(name, backend, x, y, queries, seed=0):
    train = Records(x[:, None, None], y)
    return predict(name, train, queries[:, None, None], seed=seed, backend=backend)


def both(name, x, y, queries, seed=0):
    return [run(name, backend, x, y, queries, seed) for backend in BACKENDS]


def test_import_loads_no_heavy_library():
    code = (
        "import sys, ppds_bench.evaluation.scorers.base;"
        "assert not {'sklearn', 'xgboost', 'numba', 'torch'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_twelve_are_listed():
    assert len(CLASSIFIERS) == 12
    assert {"cnn", *CLASSIFIERS} == set(published_accuracy("dpgan", "mnist", "eps1"))


@pytest.mark.parametrize(("name", "backend"), EVERY_MODEL)
@pytest.mark.parametrize("classes", [(3, 7), (0, 4, 9)])
def test_missing_classes_are_learnt_quietly_and_repeatably(name, backend, classes, tmp_path):
    kept = np.isin(Y, classes)
    np.save(tmp_path / "x.npy", X[kept])
    x, y = np.load(tmp_path / "x.npy", mmap_mode="r"), Y[kept]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        first, second = (run(name, backend, x[:150], y[:150], x[150:], seed=5) for _ in range(2))
    assert first.dtype == np.int64
    assert set(first) == set(classes)
    assert (first == y[150:]).mean() > 0.7
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize(("name", "backend"), EVERY_MODEL)
def test_collapsed_data_gives_a_prediction_or_a_reason(name, backend):
    assert run(name, backend, X[:9], np.full(9, 4), X[:2]).tolist() == [4, 4]
    grey = np.full((4, 64), 0.5, np.float32)
    assert run(name, backend, grey, np.array([1, 6, 6, 2]), X[:2]).tolist() == [6, 6]
    for copies in 1, 20:
        x, y = np.tile(X[:3], (copies, 1)), np.tile(Y[:3], copies)
        try:
            assert set(run(name, backend, x, y, X[:5])) <= {0, 1, 2}
        except JobError:
            assert name == "lda"


def test_bad_input_is_refused():
    broken = X[:20].copy()
    broken[3, 5] = np.nan
    with pytest.raises(JobError, match="not finite"):
        run("xgboost", "fast", broken, Y[:20], X[:2])
    with pytest.raises(JobError, match="no training records"):
        run("lda", "fast", X[:0], Y[:0], X[:2])
    with pytest.raises(ValueError, match="shapes"):
        run("bagging", "fast", X[:20], Y[:20], X[:2, :9])


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("classes", SAMME_R)
def test_adaboost_is_samme_r(backend, classes):
    predicted = run("adaboost", backend, X[:700], Y[:700] % classes, X[-80:])
    assert "".join(map(str, predicted)) == SAMME_R[classes]


@pytest.mark.parametrize(("n", "size"), [(500, 1), (500, 100), (500, 500), (70_000, 40_000)])
def test_rows_are_sorted_by_value(n, size):
    random = np.random.default_rng(0)
    x = frozen(random.normal(size=(n, 2)).round(2))
    rows = random.permutation(n)[:size].astype(np.uint32)
    orders = ranks.sort_all(ranks.rank(x), rows)
    np.testing.assert_array_equal(np.sort(orders), [np.arange(size)] * 2)
    np.testing.assert_array_equal(np.take_along_axis(x[rows].T, orders, 1), np.sort(x[rows].T))


@pytest.mark.parametrize("kind", PIXELS)
@pytest.mark.parametrize("size", [90, 300, 1797])
def test_gini_split_is_scikit_learns(kind, size):
    x, random = PIXELS[kind], np.random.default_rng(size)
    places, scratch = ranks.rank(x), ranks.workspace(len(x))
    for _ in range(20):
        rows = random.permutation(len(x))[:size].astype(np.uint32)
        y, weights = Y[rows], random.lognormal(size=size)
        features = random.permutation(64)[:8]
        totals = np.bincount(y, weights)
        found = gini.split(x, places, rows, y.astype(np.uint32), weights, totals, features, scratch)
        stump = DecisionTreeClassifier(max_depth=1, random_state=0)
        tree = stump.fit(x[rows][:, features], y, weights).tree_
        assert found == (features[tree.feature[0]], tree.threshold[0])


@pytest.mark.parametrize("kind", PIXELS)
@pytest.mark.parametrize("spread", [1, 4])
def test_boostings_stump_is_scikit_learns(kind, spread):
    x, random = PIXELS[kind], np.random.default_rng(spread)
    rows = np.arange(len(x), dtype=np.uint32)
    orders = ranks.sort_all(ranks.rank(x), rows)
    starts = ranks.above_least(x, rows, orders, np.arange(64), gini.MIN_GAP)
    for _ in range(20):
        weights, features = random.lognormal(0, spread, len(x)), random.permutation(64)[:8]
        found = stumps.split(x, orders, starts, Y.astype(np.uint32), weights, features)
        stump = DecisionTreeClassifier(max_depth=1, random_state=0)
        tree = stump.fit(x[:, features], Y, weights).tree_
        assert found == (features[tree.feature[0]], tree.threshold[0])


@pytest.mark.parametrize("kind", PIXELS)
def test_regression_tree_is_scikit_learns(kind):
    x, rows = PIXELS[kind], np.arange(0, len(Y), 2, dtype=np.uint32)
    orders = ranks.sort_all(ranks.rank(x), rows)
    for label in range(10):
        target = frozen((Y[rows] == label) + np.random.default_rng(label).normal(0, 0.3, len(rows)))
        ones = np.ones(len(rows))
        tree = gradient_trees.grow(x, rows, orders, np.arange(64), target, ones)
        leaves = gradient_trees.leaves(x, *tree)[rows]
        fitted = np.bincount(leaves, target)[leaves] / np.bincount(leaves)[leaves]
        expected = DecisionTreeRegressor(max_depth=3, random_state=0).fit(x[rows], target)
        np.testing.assert_allclose(fitted, expected.predict(x[rows]), atol=1e-9)


@pytest.mark.parametrize("name", ["decision_tree", "bagging", "random_forest", "gbm"])
@pytest.mark.parametrize("shares", [(0.8, 0.2), (0.6, 0.3, 0.1)])
def test_trees_are_exact_when_no_features_tie(name, shares):
    """One feature leaves only the row samples, class weights, thresholds and leaf values."""
    random, queries = np.random.default_rng(0), frozen(np.linspace(0, 1, 2000)[:, None])
    y = random.choice(len(shares), 600, p=shares)
    x = frozen((y + random.normal(size=600))[:, None] / 10 + 0.4)
    exact = sum(np.array_equal(*both(name, x, y, queries, seed)) for seed in range(4))
    # Boosting's first residuals take two values, so two thresholds on one feature can tie too.
    assert exact >= (2 if name == "gbm" else 4)


@pytest.mark.parametrize(("name", "fits"), [("decision_tree", 30), ("random_forest", 2)])
def test_trees_score_alike_on_other_pixels_than_they_were_fitted_to(name, fits):
    hits = []
    for seed in range(fits):
        rows = np.random.default_rng(seed).permutation(len(Y))[:600]
        hits.append(both(name, PIXELS["saturated"][rows], Y[rows], PIXELS["rounded"], seed) == Y)
    ours, theirs = np.mean(hits, axis=(0, 2))
    assert ours == pytest.approx(theirs, abs=0.015)


def test_gbm_steps_as_scikit_learn_does_after_an_overshoot(monkeypatch):
    """The huge rate gives some rows a chance below 1e-16, as small leaves do at the usual one."""
    monkeypatch.setattr(gbm, "RATE", 50.0)
    monkeypatch.setattr(gbm, "ROUNDS", 2)
    random = np.random.default_rng(7)
    y, x = random.integers(3, size=200), frozen(random.random((200, 1)))
    model = GradientBoostingClassifier(
        n_estimators=2, learning_rate=50, subsample=0.1, random_state=0
    )
    np.testing.assert_array_equal(gbm.fast(x, y, x, 0)[0], model.fit(x, y).predict(x))


def test_a_prediction_does_not_depend_on_the_other_queries():
    few, many = (run("decision_tree", "fast", X[:300], Y[:300], X[-n:]) for n in (40, 1000))
    np.testing.assert_array_equal(few, many[-40:])


@pytest.mark.parametrize(("backend", "threads"), [("fast", 1), ("fast", 2), ("stock", 1)])
def test_xgboost_is_the_library_with_the_soks_settings_on_the_jobs_threads(
    backend, threads, monkeypatch
):
    old_defaults = {"max_depth": 3, "learning_rate": 0.1, "tree_method": "exact", "base_score": 0.5}
    model = xgboost.XGBClassifier(n_estimators=50, colsample_bytree=0.1, n_jobs=1, **old_defaults)
    expected = model.fit(X[:300], Y[:300]).predict_proba(X[-50:])
    train, used, scores = xgboost.train, [], np.zeros((50, 10))

    def noting(settings, *more, **options):
        limits = {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "openmp"}
        used.append((settings["nthread"], limits))
        return train(settings, *more, **options)

    monkeypatch.setattr(xgboost, "train", noting)
    replace(job("xgboost", backend), threads=threads).predict(
        Records(X[:300], Y[:300]), X[-50:], scores
    )
    np.testing.assert_allclose(scores, expected, atol=1e-6)
    assert used == [(threads, {threads})]


def test_svm_reaches_liblinears_optimum():
    x, signs = X[:500], np.where(Y[:500] == 8, 1.0, -1.0)
    w, intercept = svm.fit(x, signs, (x.astype(float) ** 2).sum(axis=1), 0)
    expected = LinearSVC(loss="hinge", tol=1e-8, max_iter=100_000, random_state=0).fit(x, signs)
    np.testing.assert_allclose(
        [*w, intercept], [*expected.coef_[0], *expected.intercept_], atol=1e-5
    )
    np.testing.assert_array_equal(*both("linear_svc", x, Y[:500], X[500:]))


@pytest.mark.parametrize("kind", ["continuous", "saturated"])
@pytest.mark.parametrize("classes", [2, 10])
def test_mlp_takes_scikit_learns_steps(kind, classes, monkeypatch):
    """Few epochs, because rounding differences grow. The last batch of each is short."""
    monkeypatch.setattr(mlp, "_MAX_EPOCHS", 8)
    x, y = PIXELS[kind][:450], Y[:450] % classes
    with pytest.warns(ConvergenceWarning):
        expected = MLPClassifier(max_iter=8, random_state=3).fit(x, y).predict_proba(X)
    np.testing.assert_allclose(mlp.fast(x, y, X, 3)[1], expected, atol=1e-4)


@pytest.mark.parametrize("classes", [2, 3])
def test_mlp_stops_when_scikit_learn_does(classes):
    x, y = frozen(4 * X[classes > Y]), Y[classes > Y]
    model = MLPClassifier(random_state=0).fit(x, y)
    assert model.n_iter_ < 150
    # One more or one fewer epoch moves these by more than the tolerance.
    np.testing.assert_allclose(mlp.fast(x, y, X, 0)[1], model.predict_proba(X), atol=2e-4)
