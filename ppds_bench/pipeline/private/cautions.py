"""Warnings about a run on a user's own data. They may count real records: no export has them."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ppds_bench.config import RunConfig
from ppds_bench.core import Json
from ppds_bench.data.datasets import Splits
from ppds_bench.data.images import appraisal
from ppds_bench.pipeline.paths import Paths

_MOST_DELTA_TIMES_SIZE = 0.1


def before(config: RunConfig, paths: Paths, splits: Splits) -> list[str]:
    """Those that are known before any training."""
    if not (facts := config.dataset.facts):
        return []
    found, size = appraisal.warnings(paths.own(config), facts), config.schema.size
    if (
        config.dataset.private
        and math.isfinite(config.eps)
        and config.delta > _MOST_DELTA_TIMES_SIZE / size
    ):
        better = 10.0 ** math.floor(math.log10(_MOST_DELTA_TIMES_SIZE / size))
        found.append(
            f"δ = {config.delta:g} is not well below 1/N for N = {size:,} records, so the "
            f"guarantee allows a few of them to be exposed outright. Use delta={better:g} or less."
        )
    counts = np.bincount(splits.train.y, minlength=config.schema.n_classes)
    if absent := [name for name, n in zip(config.schema.classes, counts, strict=True) if not n]:
        found.append(f"The split left no training image of class {', '.join(absent)}.")
    return found


def after(config: RunConfig, paths: Paths, splits: Splits, results: Json) -> list[str]:
    """All of them, given the run's scores."""
    found, scores = before(config, paths, splits), list(results["accuracy"].values())
    if config.dataset.own and scores:
        labels = splits.test.y
        guess, mean = np.bincount(labels).max() / len(labels), sum(scores) / len(scores)
        if mean <= guess + math.sqrt(guess * (1 - guess) / len(labels)):
            found.append(
                "The result is no better than always guessing the largest class, within one "
                f"standard error: guessing scores {guess:.1%}, the classifiers {mean:.1%} on "
                f"average and {max(scores):.1%} at best. Try more images, a larger eps or a "
                "smaller data.size."
            )
    return found


def of_origin(config: RunConfig, fitted: Mapping[str, Any]) -> list[str]:
    found = ["The settings were chosen on the test set: scores are optimistic."] * (
        config.chosen_on == "test"
    )
    if config.dataset.private and "request" in fitted and not fitted["request"]:
        found.append(
            "An earlier version started this fit. It read the classes, shape and size without "
            "noise, and split the images in another way: some test images were trained on, so "
            "scores are optimistic."
        )
    return found
