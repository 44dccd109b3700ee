"""The shadow-model attack on a table method. Its fits stay in memory, and give only a score."""

import math
from dataclasses import replace

from ppds_bench.core import Records
from ppds_bench.core.arrays import Floats
from ppds_bench.core.parts.metric import Measured, Metric
from ppds_bench.kinds.tables.attacks import shadow
from ppds_bench.pipeline.measuring.cache import cached
from ppds_bench.pipeline.run import Run


def _measure(metric: Metric, run: Run) -> Measured:
    config, train = run.config, run.splits.train
    assert config.dataset.table
    inputs = {
        "metric": metric.name,
        "metric_version": metric.version,
        "method": config.method.named(),
        "table": config.dataset.table.digest,
        "pool": train.digest(),
        "budget": [config.eps, config.delta],
        "seed": config.seed,
    }
    return cached(run, inputs, lambda: _attack(metric, run))


def _attack(metric: Metric, run: Run) -> Measured:
    from ppds_bench.core import devices
    from ppds_bench.pipeline.measuring.trial_fits import TrialFits

    config, rows = run.config, run.splits.train.x
    schema = replace(config.schema, size=shadow.KNOWN_ROWS)
    trials = TrialFits(run, config.method.build(), schema, config.eps)
    assert schema.table

    def generate(world: Floats, number: int) -> Floats:
        state = trials.fit(Records.of_rows(world), number)
        advance(number + 1)
        return trials.draw(state, 2 * schema.size, number).x

    with devices.threads(1), run.progress.task("shadow", 4 * shadow.FITS) as advance:
        auroc, advantage = shadow.attack(schema.table, rows, generate)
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
