"""Fills in the defaults that depend on the data, such as the samples, classifiers and metrics.

`tree` has all of a run's settings and is changed in place. `given` has those that the user typed.
"""

import math
from pathlib import Path
from typing import Any

from ppds_bench.config import plugins
from ppds_bench.config.datasets import ResolvedDataset
from ppds_bench.core import Json, UsageError, registry
from ppds_bench.core.interfaces.kind import Kind
from ppds_bench.core.names import match


def fill_samples(tree: Json, method: Json, found: ResolvedDataset) -> None:
    """Set the warp's default strength, and the limit on the default number of samples."""
    tree["most_samples"] = None
    if tree["samples"] is None:
        limit = method.get("samples", {}).get(tree["profile"], math.inf)
        tree["most_samples"] = min(found.samples, limit)
        tree["samples"] = found.dataset.schema.n_classes or 1  # `RunConfig.sized` sets it anew.
    if tree["warp_strength"] is None:
        tree["warp_strength"] = found.warp_strength


def fill_for_large_records(method: Json, given: Json, found: ResolvedDataset) -> None:
    """Take the method's defaults for large records, if an axis of their shape is long enough."""
    if not (large := method.get("large_records")):
        return
    schema, facts = found.dataset.schema, found.dataset.facts
    if facts and found.dataset.private:  # Settings are published, so no record may choose them.
        schema = facts.public_part().schema
    if max(found.dataset.kind.modelled_schema(schema).shape, default=0) > large["above"]:
        settings = large["settings"].items()
        method["settings"] |= {k: v for k, v in settings if f"method.{k}" not in given}


def drop_unusable_classifiers(tree: Json, given: Json, found: ResolvedDataset) -> None:
    """Use no classifier without a test set or a target. Typing one is then an error."""
    evaluator = found.dataset.kind.evaluator
    if not found.has_test:
        if given.get("classifiers") or (given.get("metrics") and evaluator.metrics_need_test):
            raise UsageError(
                "data.test_share=0 leaves nothing to score on. Add --test, or score nothing."
            )
        tree["classifiers"] = []
    if not evaluator.has_target(found.dataset.schema, found.options):
        if given.get("classifiers"):
            raise UsageError(f"Classifiers need something to predict. {evaluator.target_advice}")
        tree["classifiers"] = []


def add_required_classifiers(tree: Json, method: Json) -> None:
    """Add those that the method's config wants beside any other, under this profile."""
    if chosen := tree["classifiers"]:
        required = method.get("also_scored_by", {}).get(tree["profile"], [])
        tree["classifiers"] = [*(chosen if isinstance(chosen, list) else [chosen]), *required]


def fill_scoring(tree: Json, given: Json, kind: Kind, config_dir: Path | None) -> None:
    """Resolve the names of the classifiers, the metrics and the feature space."""
    tree["classifiers"] = _expand("scorer", tree["classifiers"], config_dir, kind)
    if tree["metrics"] is None:
        # Data without a target or a test set has no classifier, and may still have its fidelity.
        has_fidelity = not kind.evaluator.metrics_need_test and given.get("classifiers") != []
        is_scored = tree["classifiers"] or has_fidelity
        tree["metrics"] = list(kind.evaluator.default_metrics) if is_scored else []
    tree["metrics"] = _expand("metric", tree["metrics"], config_dir, kind)
    tree["evaluation"]["features"] = match(
        str(tree["evaluation"]["features"]), ["lenet", "dinov2", "inception"], "feature space"
    )


def _expand(
    part_type: registry.PartType, value: Any, config_dir: Path | None, kind: Kind
) -> list[str]:
    """The scorers or metrics that a name, a group or a list of those stands for."""
    typed = value if isinstance(value, list) else [value]
    noun = "classifier" if part_type == "scorer" else part_type
    names = registry.expand(part_type, map(str, typed), config_dir, noun, kind.name)
    for name in names:  # A broken plug-in is a mistake to report now.
        if kind.name not in plugins.config_fields(part_type, name, config_dir)["takes"]:
            raise wrong_kind_error(part_type, name, kind)
    return names


def wrong_kind_error(part_type: registry.PartType, name: str, kind: Kind) -> UsageError:
    """The error for a method, scorer or metric that does not take this kind of data."""
    suited = [key for key, entry in registry.built_in(part_type).items() if entry.takes(kind.name)]
    choices = f" Choose from: {', '.join(suited)}." if suited else ""
    return UsageError(f"The data holds {kind.noun}, which {name} does not take.{choices}")
