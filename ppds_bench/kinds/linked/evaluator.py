"""Gives people to the scorers and the metrics."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ppds_bench.core import JobError, Json, Records, Schema
from ppds_bench.core.arrays import Floats
from ppds_bench.core.facts import ReadOptions
from ppds_bench.core.interfaces.scorer import Job
from ppds_bench.evaluation.comparison import Comparison
from ppds_bench.evaluation.evaluator import Evaluator
from ppds_bench.kinds.linked import features
from ppds_bench.kinds.linked.declaring import LinkedOptions
from ppds_bench.kinds.linked.metrics.sets import Sets
from ppds_bench.kinds.linked.schema import linked
from ppds_bench.kinds.tables.metrics.utility import BOOSTED_TREES

if TYPE_CHECKING:
    from ppds_bench.pipeline.measuring.context import MetricContext

_FEW_CELLS = 5_000_000
"""Up to here, scoring takes less time than workers need to import scikit-learn."""


class LinkedEvaluator(Evaluator):
    headline_scorer = BOOSTED_TREES
    default_score = "parent_child"
    screening = (BOOSTED_TREES, "linear")
    default_metrics = ("default",)
    target_advice = "Name the column to predict with data.target."

    def has_target(self, schema: Schema, options: ReadOptions) -> bool:
        return isinstance(options, LinkedOptions) and bool(options.target)

    def as_python(self, records: Records, schema: Schema) -> Any:
        """An Arrow table for each table, by its name. One long file is one table."""
        from ppds_bench.kinds.linked.writer import as_arrow_tables

        tables = as_arrow_tables(records, linked(schema))
        return tables.popitem()[1] if linked(schema).tree.header else tables

    def closest_distances(self, targets: Records, released: Records, schema: Schema) -> Floats:
        """Between the people's summaries."""
        from ppds_bench.kinds.linked.metrics.attacks import summary_distances

        own = linked(schema)
        return summary_distances(own.tree, [own.tables(targets)], own.tables(released))

    def outcome(
        self, job: Job, train: Records, splits: Mapping[str, Records], schema: Schema, device: str
    ) -> Json:
        from ppds_bench.kinds.tables.scorers.outcome import outcome

        own = linked(schema)
        if not (target := own.tree.target):
            raise JobError("the target was left out: under noise, it showed no value")
        if target[0] and "choosing" in splits:
            raise JobError("a private sweep needs a target with one value for each person")
        table, values = features.flat(own.tree, own.tables(train), target[0])
        rows = {
            name: Records(features.flat(own.tree, own.tables(records), target[0])[1])
            for name, records in splits.items()
        }
        return outcome(job, table, Records(values), rows)

    def is_quick(self, train: Records) -> bool:
        return train.x.size <= _FEW_CELLS

    def sets(self, context: MetricContext, comparison: Comparison) -> Sets:
        schema = linked(comparison.schema)
        return Sets(
            schema.tree,
            lambda role: schema.tables(comparison.read(role)),
            comparison.answers,
            context.real_data_scores,
        )
