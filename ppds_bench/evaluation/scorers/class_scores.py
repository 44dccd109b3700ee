"""A classifier's precision, recall, F1, AUROC and AUPRC. Every class of the split counts alike."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn import metrics

from ppds_bench.core.arrays import Floats, Ints


def class_scores(truth: Ints, labels: Ints, scores: Floats) -> dict[str, Any]:
    """Macro averages over the classes in `truth`, and the recall of each column of `scores`.

    A class that is never predicted has a precision of 0. The areas are for each class against the
    rest, so they are None if there is no other class, or if a score is not a number.
    """
    present = np.unique(truth).tolist()
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        truth, labels, labels=present, zero_division=0
    )
    recalls = dict(zip(present, recall.tolist(), strict=True))
    ranked = len(present) > 1 and np.isfinite(scores).all()

    def mean_area(area: Callable[..., float]) -> float | None:
        if not ranked:
            return None
        return float(np.mean([area(truth == k, scores[:, k]) for k in present]))

    return {
        "precision": float(precision.mean()),
        "recall": float(recall.mean()),
        "f1": float(f1.mean()),
        "class_recall": [recalls.get(label) for label in range(scores.shape[1])],
        "auroc": mean_area(metrics.roc_auc_score),
        "auprc": mean_area(metrics.average_precision_score),
    }
