"""How long a sweep's remaining jobs will take, and how much they will store."""

from collections.abc import Iterable
from statistics import fmean
from typing import Any

from ppds_bench.config import RunConfig
from ppds_bench.core import registry
from ppds_bench.sweep.plan import Step, SweepPlan

_OVERHEAD_SECONDS = 0.3


def seconds(plan: SweepPlan, step: Step) -> float | None:
    """Estimate a job's seconds from the plan's stored jobs of its kind, or from a reference."""
    known = [s.seconds for s in plan.steps if s.kind == step.kind and s.seconds is not None]
    cost = fmean(known) if known else _reference(plan.search.base, step.kind)
    return None if cost is None else cost + _OVERHEAD_SECONDS


def _reference(config: RunConfig, job: str) -> float | None:
    """The kind's estimate, given the `seconds` in the config of the job's method or scorer."""
    if job == "fit":
        entry = registry.built_in("method").get(config.method.name)
    else:
        entry = registry.built_in("scorer").get(job)
    return config.kind.evaluator.seconds(
        config, job, entry.fields.get("seconds") if entry else None
    )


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
