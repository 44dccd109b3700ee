"""How the samples of a kind of data reach the scorers and the metrics."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ppds_bench.core import Json, Records, Schema
from ppds_bench.core.arrays import Floats
from ppds_bench.core.facts import ReadOptions
from ppds_bench.core.interfaces.metric import Measured, Metric
from ppds_bench.core.interfaces.scorer import Job
from ppds_bench.core.sok import SCREENING
from ppds_bench.evaluation.comparison import Comparison
from ppds_bench.evaluation.membership.game import flat
from ppds_bench.evaluation.neighbours import nearest

if TYPE_CHECKING:
    from ppds_bench.config import RunConfig
    from ppds_bench.pipeline.measuring.context import MetricContext

_LARGEST = 1e15
"""Its square is still a float32."""


class Evaluator:
    """Prepares a kind's samples for the scorers and the metrics.

    The defaults classify records that have classes, and give plug-in metrics the arrays, so a kind
    may define nothing. It usually sets `default_metrics`. For privacy gain, it defines
    `closest_distances` if the Euclidean distance does not suit.
    """

    headline_scorer: str | None = None
    default_score: str = ""
    """The scorer or metric that an experiment's table shows, if it names none."""
    screening: tuple[str, ...] = SCREENING
    """The scorers whose mean ranks a sweep's settings."""
    default_metrics: tuple[str, ...] = ()
    """Names or groups."""
    metrics_need_test = False
    """Whether the metrics need test records, or else only their real-against-real values do."""
    compares_with_whole_train = False
    """Whether metrics use all the training records, whatever `fraction` leaves to the fit."""
    without_train: Mapping[str, str] = {}
    """Settings that the recipient of an export must have, who has only records to test on."""
    target_advice = "This data has no classes."
    """What to say where `has_target` is false."""

    def has_target(self, schema: Schema, options: ReadOptions) -> bool:
        """Whether scorers have anything to predict."""
        return bool(schema.classes)

    def as_python(self, records: Records, schema: Schema) -> Any:
        """Records in the form in which a plug-in metric gets them."""
        return records.read_only()

    def features(self, records: Records, schema: Schema) -> Records:
        """Records as arrays of finite numbers, on which the shared scorers train.

        Each is converted alone, and none may make a scorer fail: a private sweep relies on that.
        """
        finite = np.nan_to_num(records.x.astype(np.float64)).clip(-_LARGEST, _LARGEST)
        return replace(records, x=finite.astype(np.float32))

    def closest_distances(self, targets: Records, released: Records, schema: Schema) -> Floats:
        """Each target's distance to the closest released record, for the shared attacks."""
        asked, held = (flat(self.features(records, schema)) for records in (targets, released))
        return nearest(asked, held)[0][:, 0]

    def outcome(
        self, job: Job, train: Records, splits: Mapping[str, Records], schema: Schema, device: str
    ) -> Json:
        """Train the job's scorer, and give its `accuracy` and `classes` on each split.

        For the split `choosing`, `right` has a bit for each record.
        """
        from ppds_bench.core import hardware
        from ppds_bench.evaluation.scorers.class_scores import class_scores

        splits = {name: self.features(records, schema) for name, records in splits.items()}
        queries = np.concatenate([records.x for records in splits.values()])
        scores = np.zeros((len(queries), schema.n_classes))
        job = replace(job, selection=splits.get("selection"))
        labels = job.predict(self.features(train, schema), queries, scores, device)
        outcome: Json = {"accuracy": {}, "classes": {}, "code_paths": job.code_paths(device)}
        outcome["processor"] = hardware.processor()
        start = 0
        for name, records in splits.items():
            rows = slice(start, start + len(records))
            outcome["accuracy"][name] = float(np.mean(labels[rows] == records.y))
            outcome["classes"][name] = class_scores(records.y, labels[rows], scores[rows])
            if name == "choosing":
                outcome["right"] = np.packbits(labels[rows] == records.y).tobytes().hex()
            start = rows.stop
        return outcome

    def is_quick(self, train: Records) -> bool:
        """Whether scoring in this process takes less time than starting workers does."""
        return False

    def why_near_chance(self, outside: bool, from_user: bool) -> str:
        """The likely causes, where most classifiers do no better than guessing."""
        return "Likely causes: too small an eps, or too little training."

    def versions(self, has_metrics: bool) -> Json:
        """Numbers for a run's key, to raise when what this kind's metrics share changes."""
        return {}

    def check(self, context: MetricContext) -> None:
        """Refuse, before any training, what cannot be scored or measured."""

    def sets(self, context: MetricContext, comparison: Comparison) -> Any:
        """What the metrics that need `sets` or `answers` are given."""
        return comparison

    def metric_inputs(self, context: MetricContext, metric: Metric, sets: Any) -> Json:
        """What a metric's value depends on, beside the records and the scorers' answers."""
        return context.config.schema.key_fields()

    def metric_warnings(self, metrics: Sequence[Metric], sets: Any) -> list[str]:
        return []

    def is_current(self, context: MetricContext, values: Mapping[str, Any]) -> bool:
        """Whether a stored run's metric values are still those that it would get today."""
        return True

    def needs_second_fit(self, metric: Metric) -> bool:
        """Whether the metric attacks the fit that `MetricContext.attacked` gives."""
        return metric.needs == "attack"

    def attack(self, context: MetricContext, metrics: Sequence[Metric]) -> Measured:
        """Measure the metrics that need an `attack`, all on one second fit."""
        raise NotImplementedError

    def seconds(self, config: RunConfig, job: str, stated: float | None) -> float | None:
        """A rough time for a sweep's job. `stated` is that in its method's or scorer's config."""
        return None
