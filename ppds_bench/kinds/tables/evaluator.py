"""Gives a table's rows to the scorers and the metrics."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ppds_bench.core import Json, Records, Schema, UsageError
from ppds_bench.core.arrays import Floats
from ppds_bench.core.facts import ReadOptions
from ppds_bench.core.interfaces.metric import Metric
from ppds_bench.core.interfaces.scorer import Job
from ppds_bench.core.names import match
from ppds_bench.evaluation.comparison import Comparison
from ppds_bench.evaluation.evaluator import Evaluator
from ppds_bench.kinds.tables.facts import TableOptions
from ppds_bench.kinds.tables.metrics.sets import Rows, on_real_ranges
from ppds_bench.kinds.tables.metrics.utility import BOOSTED_TREES
from ppds_bench.kinds.tables.schema import table_of

if TYPE_CHECKING:
    from ppds_bench.config import RunConfig
    from ppds_bench.pipeline.measuring.context import MetricContext

_VERSION = 2
"""Raise it when what all the metrics of tables share changes."""
_FEW_CELLS = 1_000_000
"""Up to here, scoring takes less time than workers need to import scikit-learn."""
_ADULT_CELLS, _SCORE_SECONDS = 15 * 32_561, 2


class TableEvaluator(Evaluator):
    headline_scorer = BOOSTED_TREES
    default_score = "tvd_2"
    screening = (BOOSTED_TREES, "linear")
    default_metrics = ("default",)
    target_advice = "Name the column to predict with data.target."

    def has_target(self, schema: Schema, options: ReadOptions) -> bool:
        return isinstance(options, TableOptions) and bool(options.target)

    def as_python(self, records: Records, schema: Schema) -> Any:
        from ppds_bench.kinds.tables.files.arrow_types import as_arrow

        return as_arrow(records.x, table_of(schema))

    def closest_distances(self, targets: Records, released: Records, schema: Schema) -> Floats:
        """By Gower's distance."""
        from ppds_bench.kinds.tables.attacks.distances import nearest

        rows = Rows(table_of(schema), lambda role: (targets if role == "train" else released).x)
        return nearest(rows.scaled("train"), rows.scaled("synthetic"), rows.ordered)[0]

    def outcome(
        self, job: Job, train: Records, splits: Mapping[str, Records], schema: Schema, device: str
    ) -> Json:
        from ppds_bench.kinds.tables.scorers.outcome import outcome

        return outcome(job, table_of(schema), train, splits)

    def is_quick(self, train: Records) -> bool:
        return train.x.size <= _FEW_CELLS

    def versions(self, has_metrics: bool) -> Json:
        # The keys of stored runs with metrics have `features` too.
        return {"rows": _VERSION, "features": 1} if has_metrics else {"rows": 1}

    def metric_inputs(self, context: MetricContext, metric: Metric, sets: Rows) -> Json:
        inputs = super().metric_inputs(context, metric, sets) | {"rows": _VERSION}
        return (
            inputs | {"groups": sets.groups}
            if sets.groups and metric.needs == "answers"
            else inputs
        )

    def check(self, context: MetricContext) -> None:
        config = context.config
        _groups(config)
        if config.dataset.awaits_facts or table_of(config.schema).task != "regression":
            return
        for job in context.score_jobs():
            if not job.scorer.takes_columns:
                raise UsageError(
                    f"{job.classifier} only classifies, and the target is a number. "
                    "Use classifiers=[all], or another data.target."
                )

    def sets(self, context: MetricContext, comparison: Comparison) -> Rows:
        table = on_real_ranges(table_of(comparison.schema), comparison.read("train").x)
        return Rows(
            table,
            lambda role: comparison.read(role).x,
            comparison.answers,
            context.real_data_scores,
            context.score_jobs(),
            _groups(context.config),
        )

    def seconds(self, config: RunConfig, job: str, stated: float | None) -> float | None:
        size = config.schema.features * config.samples / _ADULT_CELLS
        cost = stated if job == "fit" else _SCORE_SECONDS
        return None if cost is None else cost * max(size, 0.2)


def _groups(config: RunConfig) -> list[str]:
    """The columns of `data.groups`, as the table spells them. Its header alone decides."""
    assert isinstance(config.data, TableOptions)
    facts = config.dataset.facts
    names = [*table_of(config.schema).names, *getattr(facts, "left_out", ())]
    return [
        name if name in names else match(name, names, "column") for name in config.data.groups or ()
    ]
