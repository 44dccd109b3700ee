"""The fidelity and utility metrics of one synthetic set. See docs/metrics.md."""

from collections.abc import Callable, Mapping

from ppds_bench.core import JobError, Json, Records
from ppds_bench.core.parts.metric import Measured, Metric, merged
from ppds_bench.evaluation.comparison import ROLES, Role
from ppds_bench.kinds.images.metrics import utility
from ppds_bench.kinds.images.metrics.sets import Sets, space_of
from ppds_bench.pipeline.measuring import features, rows
from ppds_bench.pipeline.measuring.cache import cached
from ppds_bench.pipeline.run import Run
from ppds_bench.store.formats import StoredSamples

VERSION = 1
"""Raise it when what all these metrics share changes. Each has a `version` in its config too."""
SMALL = {"dinov2": 384, "inception": 2048}
"""With fewer images than it has features, a set's covariance is singular."""
_SMALL = 250
_SETS = {"train": "real training", "synthetic": "synthetic", "test": "real test"}


def check(run: Run) -> None:
    """Refuse, before any training, what cannot be measured."""
    for space in {space_of(metric, run.config.evaluation.features) for metric in _chosen(run)}:
        if space in features.LIMITS:
            _ = features.Pretrained(run, space).network


def measure(run: Run, sampled: StoredSamples, outcomes: Mapping[str, Json]) -> Measured:
    """`outcomes` has each classifier's outcome, with the CNN at its chosen rate."""
    if not (metrics := _chosen(run)):
        return Measured()
    if run.config.dataset.table:
        one = rows.Measuring(run, sampled, outcomes).one
        return merged([_attempt(metric, one) for metric in metrics])
    sets = _sets(run, sampled, outcomes)
    found = [_attempt(metric, lambda m: _one(run, m, sets, sampled)) for metric in metrics]
    least = max(SMALL.get(space_of(metric, sets.features) or "", _SMALL) for metric in metrics)
    return merged([Measured(warnings=_small(sets, least)), *found])


def _attempt(metric: Metric, measure: Callable[[Metric], Measured]) -> Measured:
    try:
        return measure(metric)
    except JobError as error:
        name, reason = metric.name, str(error).splitlines()[0]
        value = metric.value(None, reason=reason)
        warning = f"The metric {name} failed. `ppds status` names its log."
        return Measured({name: value}, warnings=[warning], failures={name: reason})


def _chosen(run: Run) -> list[Metric]:
    return run.metrics("pixels", "features", "lenet", "inception", "answers", "rows")


def _sets(run: Run, sampled: StoredSamples, outcomes: Mapping[str, Json]) -> Sets:
    evaluation = run.config.evaluation

    def read(role: Role) -> Records:
        if role == "synthetic":
            return run.samples(sampled, round_pixels=evaluation.round_pixels)
        return features.whole_train(run) if role == "train" else run.splits.test

    return Sets(
        run.config.schema.classes,
        read,
        sum(sampled["class_counts"]),
        lambda name: features.extractor(run, name),
        evaluation.features,
        utility.answers(outcomes),
    )


def _one(run: Run, metric: Metric, sets: Sets, sampled: StoredSamples) -> Measured:
    space = space_of(metric, sets.features)
    inputs = {
        "version": VERSION,
        "metric": metric.name,
        "metric_version": metric.version,
        "samples": sampled["digest"],
        "round_pixels": run.config.evaluation.round_pixels,
        "classes": sets.classes,
        "splits": {"train": sets.images("train").digest(), "test": sets.images("test").digest()},
        "extractor": space and sets.space(space).description,
        "classifiers": sets.answers if metric.needs == "answers" else None,
    }
    return cached(run, inputs, lambda: metric.measure(metric, sets))


def _small(sets: Sets, least: int) -> list[str]:
    few = [f"{sets.size(role):,} {_SETS[role]}" for role in ROLES if sets.size(role) < least]
    consequence = f"Below {least:,}, metrics are noisy and distances come out too large."
    return [f"Small sample: only {' and '.join(few)} images. {consequence}"] if few else []
