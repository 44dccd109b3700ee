"""Warnings about a run. They may count real records: no export has them."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ppds_bench.config import RunConfig
from ppds_bench.core import Json
from ppds_bench.data.datasets import Splits
from ppds_bench.pipeline import migrations
from ppds_bench.pipeline.paths import Paths
from ppds_bench.store import fits
from ppds_bench.store.files import read_generator
from ppds_bench.store.folder import Store
from ppds_bench.store.formats import FITS

_MOST_DELTA_TIMES_SIZE = 0.1
_NEAR_CHANCE = 0.15
"""Of the way from guessing to a perfect score. Transposed digits get a tenth of the way."""


def before(config: RunConfig, paths: Paths) -> list[str]:
    """Those that are known before any training."""
    dataset, size = config.dataset, max(config.schema.size, 1)
    if not dataset.facts:
        return []
    data = paths.user_data(config)
    found = config.kind.reader.warnings(data, dataset.facts, dataset.has_learnt_facts)
    if fault := migrations.fault_of_split(config, data):
        found.append(f"Do not release this fit, because {fault}.")
    if not (config.method.real_data or config.method.outside):
        analyses = config.kind.analyses
        # Building the method may import PyTorch, which would double the time of a repeated run.
        measured = bool(analyses.models(config.schema)) and config.method.build().measures_analyses
        found += analyses.warnings(config.schema, measured)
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
    return found


def after(config: RunConfig, paths: Paths, splits: Splits, results: Json) -> list[str]:
    """All of them, given the run's scores."""
    found = before(config, paths) + _missing_classes(config, paths, splits)
    return found + _near_chance(config, splits, results["accuracy"])


def _missing_classes(config: RunConfig, paths: Paths, splits: Splits) -> list[str]:
    if not (config.dataset.from_user and config.schema.classes):
        return []
    classes, found = config.schema.classes, []
    counts = np.bincount(splits.train.y, minlength=len(classes))
    if absent := [name for name, n in zip(classes, counts, strict=True) if not n]:
        record = config.kind.record
        found.append(f"The split left no training {record} of class {', '.join(absent)}.")
    facts, lost = config.dataset.facts, set(paths.user_data(config).train.names) - set(classes)
    if lost and facts and "classes" not in facts.with_origin("declared"):
        found.append(
            f"The samples lack {len(lost):,} of the labels, which too few units have. "
            "If they are public, declare them in data.classes."
        )
    return found


def _near_chance(config: RunConfig, splits: Splits, scores: Mapping[str, float]) -> list[str]:
    if not (scores and config.schema.classes and len(splits.test)):
        return []
    labels = splits.test.y
    guess = np.bincount(labels).max() / len(labels)
    error = math.sqrt(guess * (1 - guess) / len(labels))
    # With hundreds of classes, a low score may still be many times that of guessing.
    near = guess + max(min(_NEAR_CHANCE * (1 - guess), 1.5 * guess), error)
    if not (low := {name: score for name, score in scores.items() if score <= near}):
        return []
    if len(low) <= len(scores) / 2:
        causes = "The other classifiers do better, so the samples may just not suit these."
    else:
        evaluator = config.kind.evaluator
        causes = evaluator.why_near_chance(config.method.outside, config.dataset.from_user)
    listed = ", ".join(f"{name} {score:.1%}" for name, score in low.items())
    return [
        f"Near or below chance: {listed}. That is little or no better than always guessing the "
        f"largest class, which scores {guess:.1%}. {causes}"
    ]


def about_generator(
    config: RunConfig, store: Store, splits: Splits, fitted: Mapping[str, Any]
) -> list[str]:
    if "id" not in fitted or config.method.gives_records:
        return []
    path = store.folder(FITS, fitted["id"]) / fits.GENERATOR
    return config.kind.generator_warnings(
        config.schema, lambda: read_generator(path, fitted["digest"]), splits.train
    )


def about_origin(config: RunConfig, fitted: Mapping[str, Any]) -> list[str]:
    found = []
    if config.chosen_on == "test":
        found.append("The settings were chosen on the test set: scores are optimistic.")
    found += migrations.warnings(config, fitted)
    if fault := fitted.get("fault"):
        found.append(fits.fault_warning(fault))
    return found
