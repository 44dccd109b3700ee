"""A shadow-model membership attack on one outlying row, by fits with and without it."""

from collections.abc import Callable

import numpy as np

from ppds_bench.core.arrays import Floats
from ppds_bench.kinds.tables.attacks.distances import nearest
from ppds_bench.kinds.tables.columns import Table
from ppds_bench.kinds.tables.metrics.sets import Rows, scaled

KNOWN_ROWS, FITS = 300, 25
"""The attacker knows all rows but the target. In each world, `FITS` train it and as many test
it."""
_QUERIES = 50

Generate = Callable[[Floats, int], Floats]
"""From rows and a fit's number to the samples of a generator with fresh noise."""


def worlds(table: Table, rows: Floats) -> tuple[Floats, Floats]:
    """Two neighbouring datasets: without, and then with, the row farthest from all others."""
    known = Rows(table, lambda role: rows)
    rows, points = known.values("train", KNOWN_ROWS + 1), known.scaled("train", KNOWN_ROWS + 1)
    target = int(nearest(points, points, known.ordered)[0].argmax())
    without = np.delete(rows, target, 0)
    return without, np.vstack([without, rows[target]])


def features(table: Table, samples: Floats, target: Floats) -> Floats:
    """Each column's summary, and how many samples match the target on sets of columns."""
    rows = Rows(table, lambda role: target[None] if role == "train" else samples)
    same, random = rows.codes("synthetic") == rows.codes("train"), np.random.default_rng(0)
    sets = [random.permutation(len(same))[: 1 + k % len(same)] for k in range(_QUERIES)]
    counts = [*same.mean(1), *(same[columns].all(0).mean() for columns in sets)]
    values = np.nan_to_num(scaled(table, samples), nan=-1)
    closest = nearest(scaled(table, target[None]), scaled(table, samples), rows.ordered)[0]
    summaries = (
        summary(values, axis=0) for summary in (np.mean, np.median, np.var, np.min, np.max)
    )
    return np.concatenate([closest, counts, *summaries])


def attack(table: Table, rows: Floats, generate: Generate) -> tuple[float, float]:
    """A forest's AUROC and advantage, on fits that it has not trained on."""
    from sklearn import ensemble, metrics

    pair, truth = worlds(table, rows), np.arange(4 * FITS) % 2
    target = pair[1][-1]
    seen = np.array(
        [features(table, generate(pair[world], fit), target) for fit, world in enumerate(truth)]
    )
    forest = ensemble.RandomForestClassifier(random_state=0)
    forest.fit(seen[: 2 * FITS], truth[: 2 * FITS])
    votes, truth = forest.predict_proba(seen[2 * FITS :])[:, 1], truth[2 * FITS :]
    advantage = np.mean(votes[truth == 1] > 0.5) - np.mean(votes[truth == 0] > 0.5)
    return float(metrics.roc_auc_score(truth, votes)), float(advantage)
