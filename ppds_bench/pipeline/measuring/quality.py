"""The fidelity and utility metrics of one synthetic set. See docs/metrics.md."""

from collections.abc import Callable, Mapping

from ppds_bench.core import JobError, Json, Records
from ppds_bench.core.parts.metric import Measured, Metric, merged
from ppds_bench.metrics import utility
from ppds_bench.metrics.sets import ROLES, Role, Sets, space_of
from ppds_bench.pipeline.cell import Cell
from ppds_bench.pipeline.measuring import features, rows
from ppds_bench.pipeline.measuring.cache import cached
from ppds_bench.store.formats import StoredSamples

VERSION = 1
"""Raise it when what all these metrics share changes. Each has a `version` in its config too."""
SMALL = {"dinov2": 384, "inception": 2048}
"""With fewer images than it has features, a set's covariance is singular."""
_SMALL = 250
_SETS = {"train": "real training", "synthetic": "synthetic", "test": "real test"}


def check(cell: Cell) -> None:
    """Refuse, before any training, what cannot be measured."""
    for space in {space_of(metric, cell.config.evaluation.features) for metric in _chosen(cell)}:
        if space in features.LIMITS:
            _ = features.Pretrained(cell, space).network


def measure(cell: Cell, sampled: StoredSamples, outcomes: Mapping[str, Json]) -> Measured:
    """`outcomes` has each classifier's outcome, with the CNN at its chosen rate."""
    if not (metrics := _chosen(cell)):
        return Measured()
    if cell.config.dataset.table:
        one = rows.Measuring(cell, sampled, outcomes).one
        return merged([_attempt(metric, one) for metric in metrics])
    sets = _sets(cell, sampled, outcomes)
    found = [_attempt(metric, lambda m: _one(cell, m, sets, sampled)) for metric in metrics]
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


def _chosen(cell: Cell) -> list[Metric]:
    return cell.metrics("pixels", "features", "lenet", "inception", "answers", "rows")


def _sets(cell: Cell, sampled: StoredSamples, outcomes: Mapping[str, Json]) -> Sets:
    evaluation = cell.config.evaluation

    def read(role: Role) -> Records:
        if role == "synthetic":
            return cell.samples(sampled, round_pixels=evaluation.round_pixels)
        return features.whole_train(cell) if role == "train" else cell.splits.test

    return Sets(
        cell.config.schema.classes,
        read,
        sum(sampled["class_counts"]),
        lambda name: features.extractor(cell, name),
        evaluation.features,
        utility.answers(outcomes),
    )


def _one(cell: Cell, metric: Metric, sets: Sets, sampled: StoredSamples) -> Measured:
    space = space_of(metric, sets.features)
    inputs = {
        "version": VERSION,
        "metric": metric.name,
        "metric_version": metric.version,
        "samples": sampled["digest"],
        "round_pixels": cell.config.evaluation.round_pixels,
        "classes": sets.classes,
        "splits": {"train": sets.images("train").digest(), "test": sets.images("test").digest()},
        "extractor": space and sets.space(space).description,
        "classifiers": sets.answers if metric.needs == "answers" else None,
    }
    return cached(cell, inputs, lambda: metric.measure(metric, sets))


def _small(sets: Sets, least: int) -> list[str]:
    few = [f"{sets.size(role):,} {_SETS[role]}" for role in ROLES if sets.size(role) < least]
    consequence = f"Below {least:,}, metrics are noisy and distances come out too large."
    return [f"Small sample: only {' and '.join(few)} images. {consequence}"] if few else []
