"""Gives the image metrics their feature spaces, and the membership attacks their second fit."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ppds_bench.core import Json, Records, Schema
from ppds_bench.core.interfaces.metric import Measured, Metric, merged
from ppds_bench.core.sok import CNN
from ppds_bench.evaluation.comparison import ROLES, Comparison
from ppds_bench.evaluation.evaluator import Evaluator
from ppds_bench.kinds.images.measuring import features
from ppds_bench.kinds.images.metrics.sets import Sets, space_of

if TYPE_CHECKING:
    from ppds_bench.config import RunConfig
    from ppds_bench.evaluation.membership.game import Game
    from ppds_bench.pipeline.measuring.context import Guarantee, MetricContext

_FEATURES = {"dinov2": 384, "inception": 2048}
"""With fewer images than it has features, a set's covariance is singular."""
_FEWEST_IMAGES = 250
_SETS = {"train": "real training", "synthetic": "synthetic", "test": "real test"}
_IN_THE_GAME = {"latent_search", "likelihood", "co_membership"}
"""The white-box attacks that share the black-box ones' fit."""
_MNIST_PIXELS, _MNIST_IMAGES = 28 * 28, 60_000
_OTHER_SECONDS = {"sample": 3, "metrics": 5, "choice": 1}
"""On MNIST and one core, like the `seconds` in the configs of methods and scorers."""


class ImageEvaluator(Evaluator):
    headline_scorer = default_score = CNN
    default_metrics = ("default",)
    metrics_need_test = compares_with_whole_train = True
    without_train = {"metrics": "[]", "evaluation.cnn_rates": "[0.02]"}  # noqa: RUF012

    def features(self, records: Records, schema: Schema) -> Records:
        return records

    def why_near_chance(self, outside: bool, from_user: bool) -> str:
        if outside:
            return (
                "Likely causes: the images are transposed, flipped or inverted; their range or "
                "layout is misread; the labels count along the classes in another order; the "
                "samples are of another dataset; or noise drowned the generator. Look at "
                "samples.png."
            )
        if from_user:
            return (
                "Likely causes: too few images for this eps, too large a data.size, wrong labels, "
                "or a wrong data.range. Compare with method=real, and look at samples.png."
            )
        return (
            "Likely causes: too small an eps, too little training, or a method that ignores the "
            "labels. Look at samples.png."
        )

    def versions(self, has_metrics: bool) -> Json:
        return {"features": features.RECIPE} if has_metrics else {}

    def check(self, context: MetricContext) -> None:
        config = context.config
        metrics = context.metrics("sets", "answers")
        if not config.method.outside:
            metrics += context.metrics("attack")
        for space in {space_of(metric, config.evaluation.features) for metric in metrics}:
            if space in features.LIMITS:
                _ = features.Pretrained(context, space).network
        is_mnist = config.dataset.name == "mnist" and not config.dataset.from_user
        if "identity" in config.metrics and is_mnist and not config.method.outside:
            from ppds_bench.kinds.images import mnist_writer_ids

            mnist_writer_ids.writers(context.paths.data_dir)

    def needs_second_fit(self, metric: Metric) -> bool:
        return metric.needs == "attack" or metric.name in _IN_THE_GAME

    def sets(self, context: MetricContext, comparison: Comparison) -> Sets:
        return Sets(
            comparison.schema.classes,
            comparison.read,
            comparison.samples,
            lambda name: features.extractor(context, name),
            context.config.evaluation.features,
            comparison.answers,
        )

    def metric_inputs(self, context: MetricContext, metric: Metric, sets: Sets) -> Json:
        space = space_of(metric, sets.features)
        return {
            "round_pixels": context.config.evaluation.round_pixels,
            "classes": sets.classes,
            "extractor": space and sets.space(space).description,
        }

    def metric_warnings(self, metrics: Sequence[Metric], sets: Sets) -> list[str]:
        spaces = (space_of(metric, sets.features) or "" for metric in metrics)
        least = max(_FEATURES.get(space, _FEWEST_IMAGES) for space in spaces)
        few = [f"{sets.size(role):,} {_SETS[role]}" for role in ROLES if sets.size(role) < least]
        consequence = f"Below {least:,}, metrics are noisy and distances come out too large."
        return [f"Small sample: only {' and '.join(few)} images. {consequence}"] if few else []

    def is_current(self, context: MetricContext, values: Mapping[str, Any]) -> bool:
        """Whether the pretrained weights are the same."""
        spaces = (value["extractor"] or {} for value in values.values())
        weights = {s["name"]: s["weights"] for s in spaces if s.get("name") in features.LIMITS}
        return all(
            features.Pretrained(context, name).description["weights"] == digest
            for name, digest in weights.items()
        )

    def attack(self, context: MetricContext, metrics: Sequence[Metric]) -> Measured:
        space = features.extractor(context) if any(m.space for m in metrics) else None
        config = context.config

        def measure(game: Game, synthetic: Records, budget: Guarantee) -> Measured:
            from ppds_bench.core import devices
            from ppds_bench.kinds.images.attacks.context import AttackContext

            classes, private = config.schema.n_classes, config.dataset.private
            attacks = AttackContext(game, synthetic, classes, budget, space, private)
            with devices.threads(context.cores):
                return merged([*(m.measure(m, attacks) for m in metrics), attacks.overview()])

        return context.play_game(metrics, {"extractor": space and space.description}, measure)

    def seconds(self, config: RunConfig, job: str, stated: float | None) -> float | None:
        pixels = config.schema.features / _MNIST_PIXELS
        if job == "fit":
            if config.profile == "fast" and stated is not None:
                return stated * max(pixels, 0.3)
            return 3.0 if config.profile == "smoke" else None
        epochs = config.evaluation.cnn_epochs / 10 if job == CNN else 1
        cost = stated or _OTHER_SECONDS.get(job)
        return None if cost is None else cost * pixels * config.samples / _MNIST_IMAGES * epochs
