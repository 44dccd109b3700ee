"""Fills in the defaults that depend on the data: the samples, classifiers and metrics.

`tree` has all of a run's settings and is changed in place. `given` has those that the user typed.
"""

import math
from pathlib import Path
from typing import Any

from ppds_bench.config import plugins
from ppds_bench.core import Json, UsageError, registry
from ppds_bench.core.names import match
from ppds_bench.core.records import DataKind


def fill_samples(tree: Json, method: Json, dataset: Json) -> None:
    """Set the warp's default strength, and the limit on the default number of samples."""
    tree["most_samples"] = None
    if tree["samples"] is None:
        limit = method.get("samples", {}).get(tree["profile"], math.inf)
        tree["most_samples"] = min(dataset.get("samples", 60_000), limit)
        tree["samples"] = len(dataset["classes"]) or 1  # `RunConfig.sized` sets the real number.
    if tree["warp_strength"] is None:
        tree["warp_strength"] = dataset.get("warp_strength", 0.0)


def drop_unusable_classifiers(tree: Json, given: Json, dataset: Json, kind: DataKind) -> None:
    """Use no classifier without a test set or a target. Typing one is then an error."""
    if dataset.get("untested"):
        if given.get("classifiers") or (given.get("metrics") and kind == "images"):
            raise UsageError(
                "data.test_share=0 leaves nothing to score on. Add --test, or score nothing."
            )
        tree["classifiers"] = []
    if kind == "tables" and not tree["data"]["target"]:
        if given.get("classifiers"):
            raise UsageError("Classifiers need a column to predict. Name it with data.target.")
        tree["classifiers"] = []


def fill_scoring(tree: Json, given: Json, kind: DataKind, config_dir: Path | None) -> None:
    """Resolve the names of the classifiers, the metrics and the feature space."""
    tree["classifiers"] = _expand("scorer", tree["classifiers"], config_dir, kind)
    if tree["metrics"] is None:
        # A table without a target has no classifier, and still has its fidelity.
        scored = tree["classifiers"] or (kind == "tables" and given.get("classifiers") != [])
        tree["metrics"] = ["default"] if scored else []
    tree["metrics"] = _expand("metric", tree["metrics"], config_dir, kind)
    tree["evaluation"]["features"] = match(
        str(tree["evaluation"]["features"]), ["lenet", "dinov2", "inception"], "feature space"
    )


def _expand(
    part_type: registry.PartType, value: Any, config_dir: Path | None, kind: DataKind
) -> list[str]:
    """The scorers or metrics that a name, a group or a list of those stands for."""
    typed = value if isinstance(value, list) else [value]
    noun = "classifier" if part_type == "scorer" else part_type
    names = registry.expand(part_type, map(str, typed), config_dir, noun, kind)
    for name in names:  # A broken plug-in is a mistake to report now.
        if kind not in plugins.declared(part_type, name, config_dir)["takes"]:
            raise wrong_kind_error(part_type, name, kind)
    return names


def wrong_kind_error(part_type: registry.PartType, name: str, kind: DataKind) -> UsageError:
    """The error for a method, scorer or metric that does not take this kind of data."""
    suited = [key for key, entry in registry.built_in(part_type).items() if kind in entry.takes]
    return UsageError(
        f"The data holds {'a table' if kind == 'tables' else kind}, which {name} does not take. "
        f"Choose from: {', '.join(suited)}."
    )
