"""Precision, recall and the two areas: by hand, and from each classifier's own fit."""

import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, roc_auc_score
from support import job as job_for
from support import predict, scored

from ppds_bench.core import Records
from ppds_bench.evaluation.scorers.class_scores import class_scores
from ppds_bench.kinds.images.scorers import cnn
from scripts.benchmarks.classifier_agreement import rewritten
from scripts.common import FLAT as CLASSIFIERS

X, Y = load_digits(return_X_y=True)
DIGITS = Records((X / 16).astype(np.float32).reshape(-1, 1, 8, 8), Y)


def only(*classes):
    return DIGITS[np.flatnonzero(np.isin(Y, classes))]


def outcome(job, train, **splits):
    ((_, found),) = scored([job], train, splits)
    return json.loads(json.dumps(found, allow_nan=False))


def test_a_case_worked_by_hand():
    """Class 1 is predicted but absent, and class 3 is present but never predicted."""
    truth, labels = np.array([0, 0, 0, 2, 2, 3]), np.array([0, 0, 2, 2, 1, 0])
    scores = np.zeros((6, 4))
    scores[:, 0], scores[:, 2] = [9, 8, 2, 1, 3, 7], [1, 2, 8, 9, 4, 3]
    found = class_scores(truth, labels, scores)
    assert found.pop("class_recall") == [2 / 3, None, 1 / 2, 0]
    assert found == pytest.approx(
        dict.fromkeys(("precision", "recall", "f1"), (2 / 3 + 1 / 2) / 3)
        | {"auroc": (7 / 9 + 7 / 8 + 1 / 2) / 3, "auprc": (2.6 / 3 + 5 / 6 + 1 / 6) / 3}
    )


def test_areas_that_are_undefined_are_none():
    one = class_scores(np.array([1, 1]), np.array([1, 0]), np.eye(2))
    assert (one["precision"], one["recall"], one["f1"]) == pytest.approx((1, 1 / 2, 2 / 3))
    broken = class_scores(np.array([0, 1]), np.array([0, 1]), np.full((2, 2), np.nan))
    assert [found[area] for found in (one, broken) for area in ("auroc", "auprc")] == [None] * 4


def test_each_split_gets_the_figures_of_a_separate_fit():
    train, splits = DIGITS[:100], {"selection": DIGITS[100:400], "test": DIGITS[400:900]}
    found = outcome(job_for("logistic_reg", "fast", 0, tuple(splits)), train, **splits)
    model = LogisticRegression(max_iter=5000).fit(train.x.reshape(-1, 64), train.y)
    for name, records in splits.items():
        x, figures = records.x.reshape(-1, 64), found["classes"][name]
        assert found["accuracy"][name] == model.score(x, records.y)
        assert figures["f1"] == pytest.approx(
            f1_score(records.y, model.predict(x), average="macro")
        )
        expected = roc_auc_score(records.y, model.predict_proba(x), multi_class="ovr")
        assert figures["auroc"] == pytest.approx(expected)


@pytest.mark.parametrize(
    "job",
    [job_for(name, "stock", 0) for name in CLASSIFIERS]
    + [job_for(name, "fast", 0) for name in rewritten()]
    + [job_for("cnn", backend, 0, rate=0.02, epochs=1) for backend in ("fast", "stock")],
    ids=lambda job: f"{job.classifier}-{job.backend}",
)
def test_two_classes_are_ranked_and_a_missing_one_is_at_chance(job, monkeypatch):
    monkeypatch.setattr(cnn, "MIN_STEPS", 60)
    splits = {"two": only(4, 7)[120:], "three": only(0, 4, 7)[200:]}
    found = outcome(replace(job, splits=tuple(splits)), only(4, 7)[:120], **splits)
    two, three = found["classes"].values()
    assert min(two["auroc"], two["auprc"], two["f1"]) > 0.8
    assert [k for k, recall in enumerate(three["class_recall"]) if recall is not None] == [0, 4, 7]
    assert three["class_recall"][0] == 0
    if job.classifier != "cnn":
        assert three["auroc"] <= (1 + 1 + 1 / 2) / 3


@pytest.mark.parametrize("name", ["adaboost", "decision_tree", "bagging", "random_forest", "gbm"])
def test_the_backends_give_the_same_probabilities_on_one_feature(name):
    random = np.random.default_rng(0)
    y = random.choice(3, 300, p=(0.5, 0.3, 0.2))
    x = ((y + random.normal(size=300)) / 10 + 0.4).astype(np.float32).reshape(-1, 1, 1, 1)
    ours, theirs = np.zeros((2, 100, 3))
    for backend, scores in ("fast", ours), ("stock", theirs):
        predict(name, Records(x[:200], y[:200]), x[200:], seed=0, backend=backend, scores=scores)
    np.testing.assert_allclose(ours.sum(1), 1)
    np.testing.assert_allclose(ours, theirs, atol=1e-6)


def test_collapsed_samples_rank_at_chance():
    found = outcome(job_for("lda", "fast", 0), only(3), test=DIGITS)["classes"]["test"]
    assert (found["recall"], found["auroc"], found["auprc"]) == pytest.approx((0.1, 0.5, 0.1))
