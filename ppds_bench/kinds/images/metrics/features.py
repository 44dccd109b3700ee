"""The metrics that compare the sets in a feature space."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ppds_bench.core.arrays import Floats32
from ppds_bench.core.interfaces.metric import Better, Measured, Metric, Value
from ppds_bench.evaluation import feature_statistics
from ppds_bench.evaluation.comparison import ROLES, Role, compared
from ppds_bench.kinds.images.metrics.sets import Sets, space_of

PAIRWISE, CLUSTERED = 10_000, 5_000
"""The most images of a set that the costlier kinds of metric take."""
_ON_INCEPTION = {"FD": "FID", "Per-class FD": "Per-class FID", "MMD²": "KID"}


def _value(
    metric: Metric, sets: Sets, figure: Callable[[Role], float], most: int | None = None
) -> Value:
    space = space_of(metric, sets.features) or ""
    standard = _ON_INCEPTION.get(metric.label) if space == "inception" else None
    samples = len(sets.embedded("synthetic", space, most))
    value = compared(metric, figure, samples, standard or f"{metric.label} ({space})")
    return replace(value, extractor=sets.space(space).description)


def _distance(
    label: str,
    better: Better,
    summary: str,
    distance: Callable[[Floats32, Floats32], float],
    most: int | None = None,
    space: str = "chosen",
) -> Metric:
    def measure(metric: Metric, sets: Sets) -> Measured:
        def figure(role: Role) -> float:
            name = space_of(metric, sets.features) or ""
            real = sets.embedded("train", name, most).x
            return distance(real, sets.embedded(role, name, most).x)

        return Measured({metric.name: _value(metric, sets, figure, most)})

    return Metric(label, better, summary, "sets", measure, space)


def _inception_score(metric: Metric, sets: Sets) -> Measured:
    scores = {role: feature_statistics.inception_scores(sets.logits(role)) for role in ROLES[1:]}
    value = _value(metric, sets, lambda role: scores[role].mean())
    return Measured({metric.name: replace(value, parts={"deviation": scores["synthetic"].std()})})


def _class_frechet(metric: Metric, sets: Sets) -> Measured:
    train = sets.embedded("train", sets.features)

    def by_class(role: Role) -> dict[str, float]:
        other = sets.embedded(role, sets.features)
        # The whole set stands in for a class that it lacks, so that dropping one is no gain.
        return {
            sets.classes[k]: feature_statistics.frechet(
                train.x[train.y == k], other.x[other.y == k] if k in other.y else other.x
            )
            for k in np.unique(train.y)
        }

    parts = {role: by_class(role) for role in ROLES[1:]}
    value = _value(metric, sets, lambda role: sum(parts[role].values()) / len(parts[role]))
    return Measured({metric.name: replace(value, parts=parts["synthetic"])})


def _silhouette(metric: Metric, sets: Sets) -> Measured:
    def of(role: Role) -> float:
        rows = sets.embedded(role, sets.features, CLUSTERED).x
        return sets.once(
            (metric.name, role), lambda: feature_statistics.silhouette(rows, len(sets.classes))
        )

    value = _value(metric, sets, of, CLUSTERED)
    gap = replace(metric, label="Silhouette gap", better="lower")
    apart = _value(gap, sets, lambda role: abs(of(role) - of("train")), CLUSTERED)
    return Measured({metric.name: value, f"{metric.name}_gap": apart})


INCEPTION_SCORE = Metric(
    "IS",
    "higher",
    "Inception score, by a LeNet trained on the real dataset",
    "sets",
    _inception_score,
    "lenet",
)
FRECHET = _distance(
    "FD",
    "lower",
    "Fréchet distance in the space of evaluation.features",
    feature_statistics.frechet,
)
FID = _distance(
    "FD",
    "lower",
    "Standard FID; needs Inception's weights",
    feature_statistics.frechet,
    space="inception",
)
CLASS_FRECHET = Metric(
    "Per-class FD",
    "lower",
    "Fréchet distance within each class, averaged",
    "sets",
    _class_frechet,
    "chosen",
)
MANIFOLD_PRECISION = _distance(
    "Manifold precision",
    "higher",
    "Share of synthetic images on the real manifold",
    lambda real, other: feature_statistics.manifold_coverage(other, real),
    PAIRWISE,
)
MANIFOLD_RECALL = _distance(
    "Manifold recall",
    "higher",
    "Share of real images on the synthetic manifold",
    feature_statistics.manifold_coverage,
    PAIRWISE,
)
KID = _distance(
    "MMD²", "lower", "Squared MMD with KID's cubic kernel", feature_statistics.kernel_distance
)
SLICED_WASSERSTEIN = _distance(
    "Sliced Wasserstein",
    "lower",
    "Wasserstein-1 along random directions of features",
    feature_statistics.sliced_wasserstein,
    PAIRWISE,
)
SILHOUETTE = Metric(
    "Silhouette",
    "higher",
    "Silhouette of k-means, and its gap from the real one",
    "sets",
    _silhouette,
    "chosen",
)
