"""The metrics that compare a run's samples with real records. See docs/metrics.md."""

import functools
from collections.abc import Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING

from ppds_bench.core import JobError, Json, Records
from ppds_bench.core.interfaces.metric import Measured, Metric, merged
from ppds_bench.evaluation.comparison import Comparison, Role, scores_by_classifier
from ppds_bench.pipeline.measuring.context import MetricContext
from ppds_bench.pipeline.run import Run
from ppds_bench.store.formats import StoredSamples

if TYPE_CHECKING:
    from ppds_bench.evaluation.membership.caps import Caps

VERSION = 1
"""Raise it when what all these metrics share changes. Each has a `version` in its config too."""


def measure(run: Run, sampled: StoredSamples, outcomes: Mapping[str, Json]) -> Measured:
    """`outcomes` has each classifier's outcome, with the CNN at its chosen rate."""
    if not (metrics := run.metrics("records", "sets", "answers")):
        return Measured()
    context, evaluator = MetricContext(run), run.config.kind.evaluator
    comparison = _comparison(context, sampled, outcomes)
    sets = evaluator.sets(context, comparison)

    def one(metric: Metric) -> Measured:
        inputs = {
            "version": VERSION,
            "metric": metric.name,
            "metric_version": metric.version,
            "samples": sampled["digest"],
            "splits": {
                "train": comparison.read("train").digest(),
                "test": run.splits.test.digest(),
            },
            "classifiers": comparison.answers if metric.needs == "answers" else None,
            **evaluator.metric_inputs(context, metric, sets),
        }
        if metric.attacks_fit:
            caps = comparison.caps()
            inputs |= {"fitted": comparison.fitted().digest(), "caps": caps and asdict(caps)}
        given = comparison if metric.needs == "records" else sets
        return context.cached(inputs, lambda: metric.measure(metric, given))

    found = []
    for metric in metrics:
        try:
            found.append(one(metric))
        except JobError as error:
            found.append(_failed(metric, str(error).splitlines()[0]))
    return merged([Measured(warnings=evaluator.metric_warnings(metrics, sets)), *found])


def _failed(metric: Metric, reason: str) -> Measured:
    warning = f"The metric {metric.name} failed. `ppds status` names its log."
    value = metric.value(None, reason=reason)
    return Measured({metric.name: value}, warnings=[warning], failures={metric.name: reason})


def _caps(context: MetricContext) -> "Caps | None":
    """What the fit's guarantee allows an attack. A mere claim of ε gives none."""
    from ppds_bench.evaluation.membership.caps import Caps
    from ppds_bench.privacy.accounting import gaussian_mu

    if context.config.method.outside or not (budget := context.guarantee()):
        return None
    releases = context.run.fit()["privacy"]["releases"]
    is_gaussian = budget[0] and releases and all(release["rate"] == 1 for release in releases)
    return Caps(*budget, gaussian_mu(*budget) if is_gaussian else None)


def _comparison(
    context: MetricContext, sampled: StoredSamples, outcomes: Mapping[str, Json]
) -> Comparison:
    config, evaluator = context.config, context.config.kind.evaluator

    @functools.cache
    def read(role: Role) -> Records:
        if role == "synthetic":
            return context.run.samples(sampled, round_pixels=config.evaluation.round_pixels)
        train, test = context.splits.train, context.splits.test
        if role == "test":
            return test[:0] if test is train else test  # An export's recipient has one set.
        return context.whole_train if evaluator.compares_with_whole_train else train

    scored = scores_by_classifier(outcomes, evaluator.headline_scorer)
    count = sum(sampled["class_counts"])
    return Comparison(
        config.schema,
        read,
        count,
        scored,
        evaluator.as_python,
        evaluator.closest_distances,
        lambda: context.splits.train,
        lambda: _caps(context),
    )
