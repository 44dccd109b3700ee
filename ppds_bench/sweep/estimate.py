"""How long a sweep's remaining jobs will take, and how much they will store."""

from collections.abc import Iterable
from statistics import fmean
from typing import Any

from ppds_bench.config import RunConfig
from ppds_bench.core import registry
from ppds_bench.core.protocol import CNN
from ppds_bench.sweep.plan import Step, SweepPlan

_MNIST_PIXELS, _MNIST_IMAGES = 28 * 28, 60_000
_ADULT_CELLS, _TABLE_SECONDS = 15 * 32_561, 2
_OVERHEAD_SECONDS = 0.3
_OTHER_SECONDS = {"sample": 3, "metrics": 5, "choice": 1}
"""On MNIST and one core, like the `seconds` in the configs of methods and scorers."""


def seconds(plan: SweepPlan, step: Step) -> float | None:
    """Estimate a job's seconds from the plan's stored jobs of its kind, or from a reference."""
    known = [s.seconds for s in plan.steps if s.kind == step.kind and s.seconds is not None]
    cost = fmean(known) if known else _reference(plan.search.base, step.kind)
    return None if cost is None else cost + _OVERHEAD_SECONDS


def _reference(config: RunConfig, kind: str) -> float | None:
    if config.dataset.table:
        size = config.schema.features * config.samples / _ADULT_CELLS
        cost = _stated("method", config.method.name) if kind == "fit" else _TABLE_SECONDS
        return None if cost is None else cost * max(size, 0.2)
    pixels = config.schema.features / _MNIST_PIXELS
    size = pixels * config.samples / _MNIST_IMAGES
    if kind == "fit":
        fast = _stated("method", config.method.name)
        if config.profile == "fast" and fast is not None:
            return fast * max(pixels, 0.3)
        return 3.0 if config.profile == "smoke" else None
    epochs = config.evaluation.cnn_epochs / 10 if kind == CNN else 1
    cost = _stated("scorer", kind) or _OTHER_SECONDS.get(kind)
    return None if cost is None else cost * size * epochs


def _stated(kind: registry.PartType, name: str) -> float | None:
    entry = registry.built_in(kind).get(name)
    return entry.fields.get("seconds") if entry else None


def remaining(plans: Iterable[SweepPlan], workers: int) -> dict[str, Any]:
    """Estimate the time and disk space still needed. The time omits the `unestimated` jobs."""
    left = [(p, s) for p in plans for s in p.steps if s.state in ("ready", "waiting")]
    costs = [seconds(plan, step) for plan, step in left]
    known = [cost for cost in costs if cost is not None]
    sets = [plan.search.base for plan, step in left if step.kind in ("fit", "sample")]
    return {
        "seconds_left": max([sum(known) / workers, *known]),
        "unestimated": len(costs) - len(known),
        "gigabytes": sum(4 * config.samples * config.schema.features for config in sets) / 1e9,
    }
