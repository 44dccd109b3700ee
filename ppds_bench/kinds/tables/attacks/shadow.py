"""A shadow-model membership attack on one outlying row, by fits with and without it."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ppds_bench.core import Records
from ppds_bench.core.arrays import Floats
from ppds_bench.core.interfaces.metric import Measured, Metric
from ppds_bench.kinds.tables.attacks.distances import nearest
from ppds_bench.kinds.tables.columns import Table
from ppds_bench.kinds.tables.metrics.sets import Rows, scaled
from ppds_bench.kinds.tables.schema import table_of

if TYPE_CHECKING:
    from ppds_bench.pipeline.measuring.context import MetricContext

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


def _measure(metric: Metric, context: "MetricContext") -> Measured:
    config, train = context.config, context.splits.train
    inputs = {
        "metric": metric.name,
        "metric_version": metric.version,
        "method": config.method.key_fields(),
        **config.schema.key_fields(),
        "pool": train.digest(),
        "budget": [config.eps, config.delta],
        "seed": config.seed,
    }
    return context.cached(inputs, lambda: _measured(metric, context))


def _measured(metric: Metric, context: "MetricContext") -> Measured:
    from ppds_bench.core import devices

    config, rows = context.config, context.splits.train.x
    schema = replace(config.schema, size=KNOWN_ROWS)
    trials = context.trial_fits(config.method.build(), schema, config.eps)

    def generate(world: Floats, number: int) -> Floats:
        state = trials.fit(Records(world), number)
        advance(number + 1)
        return trials.draw(state, 2 * schema.size, number).x

    with devices.threads(1), context.progress.task("shadow", 4 * FITS) as advance:
        auroc, advantage = attack(table_of(schema), rows, generate)
    cap = trials.auroc_cap
    margin = 1.96 * math.sqrt((2 * FITS + 1) / 12) / FITS  # As under chance.
    interval = max(auroc - margin, 0), min(auroc + margin, 1)
    return Measured(
        {
            metric.name: metric.value(auroc, f"{metric.label}: AUROC", interval=interval, cap=cap),
            f"{metric.name}_advantage": metric.value(advantage, f"{metric.label}: advantage"),
        }
    )


SHADOW_MEMBERSHIP = Metric(
    "Shadow models",
    "lower",
    "Membership of an exposed row, from 100 small fits",
    "method",
    _measure,
)
