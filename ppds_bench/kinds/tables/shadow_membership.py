"""The shadow-model attack on a table method. Its fits stay in memory, and give only a score."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

from ppds_bench.core import Records
from ppds_bench.core.arrays import Floats
from ppds_bench.core.parts.metric import Measured, Metric
from ppds_bench.kinds.tables.attacks import shadow
from ppds_bench.kinds.tables.schema import table_of

if TYPE_CHECKING:
    from ppds_bench.pipeline.measuring.context import MetricContext


def _measure(metric: Metric, context: "MetricContext") -> Measured:
    config, train = context.config, context.splits.train
    inputs = {
        "metric": metric.name,
        "metric_version": metric.version,
        "method": config.method.named(),
        **config.schema.in_keys(),
        "pool": train.digest(),
        "budget": [config.eps, config.delta],
        "seed": config.seed,
    }
    return context.cached(inputs, lambda: _attack(metric, context))


def _attack(metric: Metric, context: "MetricContext") -> Measured:
    from ppds_bench.core import devices

    config, rows = context.config, context.splits.train.x
    schema = replace(config.schema, size=shadow.KNOWN_ROWS)
    trials = context.trial_fits(config.method.build(), schema, config.eps)

    def generate(world: Floats, number: int) -> Floats:
        state = trials.fit(Records(world), number)
        advance(number + 1)
        return trials.draw(state, 2 * schema.size, number).x

    with devices.threads(1), context.progress.task("shadow", 4 * shadow.FITS) as advance:
        auroc, advantage = shadow.attack(table_of(schema), rows, generate)
    cap = trials.auroc_cap
    margin = 1.96 * math.sqrt((2 * shadow.FITS + 1) / 12) / shadow.FITS  # As under chance.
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
