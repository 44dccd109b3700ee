"""Gives the scorers the texts' words or embeddings, and the metrics the texts themselves."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ppds_bench.core import Json, Records, Schema, extras
from ppds_bench.core.arrays import Floats
from ppds_bench.core.interfaces.metric import Measured, Metric
from ppds_bench.core.interfaces.scorer import Job
from ppds_bench.core.records import Labelled
from ppds_bench.evaluation.comparison import Comparison
from ppds_bench.evaluation.evaluator import Evaluator
from ppds_bench.kinds.text.facts import TextOptions
from ppds_bench.kinds.text.metrics import attacks, embedding
from ppds_bench.kinds.text.metrics.perplexity import judge_of
from ppds_bench.kinds.text.metrics.sets import Sets
from ppds_bench.kinds.text.schema import decoded

if TYPE_CHECKING:
    from ppds_bench.pipeline.measuring.context import MetricContext

TFIDF_SVM = "tfidf_svm"
JUDGES = ("HuggingFaceTB/SmolLM2-135M", "openai-community/gpt2")
"""The default is the first that is not of the family of the method's own model."""


def _judge(context: MetricContext) -> str:
    options = context.config.data
    assert isinstance(options, TextOptions)
    own = str(context.config.method.settings.get("model", ""))
    return options.judge or JUDGES["smollm" in own.lower()]


class _OfBytes(Evaluator):
    """For the scorer that reads the texts themselves."""

    def features(self, records: Records, schema: Schema) -> Records:
        return records


class TextEvaluator(Evaluator):
    headline_scorer = default_score = TFIDF_SVM
    screening = (TFIDF_SVM,)
    default_metrics = ("default",)
    target_advice = "Name the column of the labels with data.target."

    def as_python(self, records: Records, schema: Schema) -> Labelled:
        """An array of the texts, and their labels."""
        return Labelled(np.array(decoded(records.x), object), records.y.copy())

    def features(self, records: Records, schema: Schema) -> Records:
        """Embeddings, scaled so that their entries are near 1 in size."""
        found = embedding.embedded(decoded(records.x))
        return replace(records, x=found * math.sqrt(found.shape[1]))

    def closest_distances(self, targets: Records, released: Records, schema: Schema) -> Floats:
        """By Levenshtein's distance per character."""
        return 1 - attacks.closeness(decoded(targets.x), decoded(released.x))

    def outcome(
        self, job: Job, train: Records, splits: Mapping[str, Records], schema: Schema, device: str
    ) -> Json:
        if job.classifier == TFIDF_SVM:
            return _OfBytes().outcome(job, train, splits, schema, device)
        return super().outcome(job, train, splits, schema, device)

    def is_quick(self, train: Records) -> bool:
        """The scorers and the metrics share the embeddings that this process has worked out."""
        return True

    def why_near_chance(self, outside: bool, from_user: bool) -> str:
        return "Likely causes: too few texts in each class for this eps, or wrong labels."

    def check(self, context: MetricContext) -> None:
        config = context.config
        for name in sorted({attacks.NEAREST, "privacy_gain"} & set(config.metrics)):
            extras.imported("rapidfuzz", "text", f"The metric {name}")
        if "frechet" in config.metrics or set(config.classifiers) - {TFIDF_SVM}:
            embedding.embedded([])
        if "perplexity" in config.metrics:
            judge_of(_judge(context))

    def sets(self, context: MetricContext, comparison: Comparison) -> Sets:
        guarantee = None if context.config.method.outside else context.guarantee()
        return Sets(
            comparison, context.real_data_scores, context.cached, guarantee, _judge(context)
        )

    def metric_inputs(self, context: MetricContext, metric: Metric, sets: Sets) -> Json:
        if metric.name == "perplexity":
            return {"judge": judge_of(sets.judge).revision}
        return {"guarantee": sets.guarantee}

    def is_current(self, context: MetricContext, values: Mapping[str, Any]) -> bool:
        """Whether the judge's weights are the same."""
        used = values.get("perplexity", {}).get("extractor")
        return not used or used["weights"] == judge_of(_judge(context)).revision

    def attack(self, context: MetricContext, metrics: Sequence[Metric]) -> Measured:
        """Plant secrets among the members of a second fit, and seek them in its samples."""
        [metric], (_, game) = metrics, context.attacked()
        secrets = attacks.Secrets.drawn(len(game.members), context.config.seed)
        attacked = context.fitted_to(secrets.planted_in(game.members))
        context.progress.note(f"Planting secrets in a second fit, on {len(game.members):,} texts.")
        samples = decoded(attacked.samples().x)
        return metric.measure(metric, attacks.Planted(secrets, samples, attacked.guarantee()))
