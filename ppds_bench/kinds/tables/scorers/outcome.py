"""Train on some rows, and test on others. Rows that lack the target take no part."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn import metrics
from threadpoolctl import threadpool_limits

from ppds_bench.core import JobError, Json, Records
from ppds_bench.core.arrays import Floats
from ppds_bench.core.interfaces.scorer import Job
from ppds_bench.evaluation.scorers.class_scores import class_scores
from ppds_bench.kinds.tables.codes import filled
from ppds_bench.kinds.tables.columns import Table
from ppds_bench.kinds.tables.scorers.models import feature_encoder


def outcome(job: Job, table: Table, train: Records, splits: Mapping[str, Records]) -> Json:
    """By split: `accuracy` and `classes`, or else `errors`; and the `merit` that choices go by."""
    if (target := table.target_index) is None:
        raise JobError("the target was left out: under noise, it showed no value")
    classify, known = table.task == "classification", train.x[~np.isnan(train.x[:, target])]
    if not len(known):
        raise JobError("no training row has the target")
    queries = np.concatenate([records.x for records in splits.values()])
    answers = _predicted(job, table, known, queries)
    parts = np.split(answers, np.cumsum([len(records) for records in splits.values()])[:-1])
    found: Json = {}
    for (name, records), given in zip(splits.items(), parts, strict=True):
        truth = records.x[:, target]
        if name == "choosing":  # It may not fail for what these rows hold.
            plain = np.abs(np.median(known[:, target]) - truth)
            right = given.argmax(1) == truth if classify else np.abs(given - truth) < plain
            found["right"] = np.packbits(right).tobytes().hex()
            found.setdefault("merit", {})[name] = None
            continue
        if not (has := ~np.isnan(truth)).any():
            raise JobError(f"no row of the {name} set has the target")
        figures = (_of_classes if classify else _of_numbers)(truth[has], given[has])
        for key, value in figures.items():
            found.setdefault(key, {})[name] = value
    return found


def _predicted(job: Job, table: Table, train: Floats, queries: Floats) -> Floats:
    """Each query's predicted number, or its score for each of the target's categories."""
    assert table.target_index is not None
    target, y = table.columns[table.target_index], train[:, table.target_index]
    train, queries = filled(table, train), filled(table, queries)
    used = [
        place
        for place, column in enumerate(table.columns)
        if column.predicts and column is not target and len(np.unique(train[:, place])) > 1
    ]
    classes, labels = np.unique(y, return_inverse=True)
    if not used or len(classes) == 1:  # There is nothing to learn.
        usual = [y.mean()] if target.ordered else np.bincount(labels) / len(labels)
        scores = np.tile(usual, (len(queries), 1))
    else:
        job = replace(job, categorical=tuple(not table.columns[place].ordered for place in used))
        targets: Any = y if target.ordered else labels
        known = Records(train[:, used], targets)
        scores = np.zeros((len(queries), 1 if target.ordered else len(classes)))
        _fill_scores(job, known, queries[:, used], scores)
    if target.ordered:
        return scores[:, 0]
    # A category that no training row has gets the lowest score.
    chances = np.full((len(queries), len(target.categories)), min(scores.min(initial=0), 0.0))
    chances[:, classes.astype(int)] = scores
    return chances


def _fill_scores(job: Job, train: Records, queries: Any, scores: Floats) -> None:
    """A scorer that does not take columns gets them one-hot or standardised, with none missing."""
    if not job.scorer.takes_columns:
        if scores.shape[1] == 1:
            raise JobError("it only classifies, and the target is a number")
        encoder = feature_encoder(job.categorical).set_params(sparse_threshold=0)
        train = replace(train, x=encoder.fit_transform(train.x))
        queries = encoder.transform(queries)
    with threadpool_limits(1):
        job.predict(train, queries, scores)


def _of_classes(truth: Floats, chances: Floats) -> Json:
    labels = chances.argmax(1)
    classes, accuracy = (
        class_scores(truth.astype(int), labels, chances),
        float(np.mean(labels == truth)),
    )
    if chances.shape[1] == 2 and classes["auprc"] is not None:  # The later class is the positive.
        classes["auprc"] = float(metrics.average_precision_score(truth == 1, chances[:, 1]))
    return {"accuracy": accuracy, "classes": classes, "merit": classes["auroc"] or accuracy}


def _of_numbers(truth: Floats, predicted: Floats) -> Json:
    sizes, nonzero = np.abs(truth - predicted), truth != 0
    errors = {
        "r2": float(1 - np.mean(sizes**2) / truth.var()) if truth.var() else None,
        "rmse": float(np.sqrt(np.mean(sizes**2))),
        "mean_error": float(sizes.mean()),
        "median_error": float(np.median(sizes)),
        "mape": float(np.mean(sizes[nonzero] / np.abs(truth[nonzero]))) if nonzero.any() else None,
    }
    return {"errors": errors, "merit": errors["r2"]}
