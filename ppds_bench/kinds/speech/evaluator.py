"""Gives the scorers the spectrograms of the sound, and the metrics the sound itself."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ppds_bench.core import Json, Records, Schema, UsageError
from ppds_bench.core.interfaces.metric import Metric
from ppds_bench.core.records import Labelled
from ppds_bench.core.sok import CNN
from ppds_bench.evaluation.comparison import Comparison
from ppds_bench.evaluation.evaluator import Evaluator
from ppds_bench.kinds.speech import clips, spectrograms
from ppds_bench.kinds.speech.facts import SpeechOptions
from ppds_bench.kinds.speech.metrics import recogniser
from ppds_bench.kinds.speech.metrics.sets import Sets

if TYPE_CHECKING:
    from ppds_bench.pipeline.measuring.context import MetricContext

_WORD_ERROR = "word_error"


def _recogniser(context: MetricContext) -> str:
    options = context.config.data
    assert isinstance(options, SpeechOptions)
    return options.recogniser


class SpeechEvaluator(Evaluator):
    headline_scorer = default_score = CNN
    default_metrics = ("default",)
    metrics_need_test = True
    without_train = {"metrics": "[]", "evaluation.cnn_rates": "[0.02]"}  # noqa: RUF012

    def as_python(self, records: Records, schema: Schema) -> Labelled:
        """Waveforms from -1 to 1, each filled up with zeros, and their labels."""
        return Labelled(clips.padded_waveforms(records), records.y.copy())

    def features(self, records: Records, schema: Schema) -> Records:
        return spectrograms.pictures(records, clips.speech(schema))

    def why_near_chance(self, outside: bool, from_user: bool) -> str:
        return (
            "Likely causes: too few clips for this eps, wrong labels, or clips that are longer "
            "than a word or two. Compare with method=real, and look at samples.png."
        )

    def check(self, context: MetricContext) -> None:
        if context.config.evaluation.round_pixels:
            raise UsageError("evaluation.round_pixels is for images, and the data is speech.")
        if _WORD_ERROR in context.config.metrics:
            recogniser.checked_model(_recogniser(context))

    def sets(self, context: MetricContext, comparison: Comparison) -> Sets:
        return Sets(
            clips.speech(comparison.schema),
            comparison.read,
            comparison.answers,
            context.real_data_scores,
            context.cached,
            comparison.caps,
            _recogniser(context),
            context.cores,
        )

    def metric_inputs(self, context: MetricContext, metric: Metric, sets: Sets) -> Json:
        inputs = {"rate": sets.schema.rate, "classes": sets.schema.classes}
        if metric.name != _WORD_ERROR:
            return inputs
        return inputs | {"recogniser": recogniser.checked_model(sets.recogniser).revision}

    def is_current(self, context: MetricContext, values: Mapping[str, Any]) -> bool:
        """Whether the recogniser's weights are the same."""
        used = values.get(_WORD_ERROR, {}).get("extractor")
        return (
            not used or used["weights"] == recogniser.checked_model(_recogniser(context)).revision
        )
