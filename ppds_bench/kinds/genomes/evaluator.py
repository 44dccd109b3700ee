"""Gives genomes to the scorers and the metrics."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ppds_bench.core import Json, Records, Schema
from ppds_bench.core.interfaces.metric import Metric
from ppds_bench.evaluation.comparison import Comparison
from ppds_bench.evaluation.evaluator import Evaluator
from ppds_bench.kinds.genomes.metrics import alleles
from ppds_bench.kinds.genomes.metrics.sets import Sets
from ppds_bench.kinds.genomes.schema import genomes

if TYPE_CHECKING:
    from ppds_bench.pipeline.measuring.context import MetricContext

_SCORED_SITES = 2000


class GenomeEvaluator(Evaluator):
    headline_scorer = "logistic_reg"
    default_score = "site_correlations"
    screening = ("logistic_reg",)
    default_metrics = ("default",)
    target_advice = "Declare the populations with data.populations."

    def features(self, records: Records, schema: Schema) -> Records:
        return replace(records, x=alleles.dosages(alleles.at_most(records.x, _SCORED_SITES), 0.5))

    def is_quick(self, train: Records) -> bool:
        return True

    def sets(self, context: MetricContext, comparison: Comparison) -> Sets:
        guarantee = None if context.config.method.outside else context.guarantee()
        return Sets(genomes(comparison.schema), comparison.read, guarantee)

    def metric_inputs(self, context: MetricContext, metric: Metric, sets: Sets) -> Json:
        return super().metric_inputs(context, metric, sets) | {"guarantee": sets.guarantee}
