"""The metrics that can be chosen, by name or by group."""

from collections.abc import Collection

from ppds_bench.core.metrics import privacy, quality
from ppds_bench.core.metrics.metric import Measured, Metric, Value

METRICS = {metric.name: metric for metric in (*quality.METRICS, *privacy.METRICS)}
GROUPS = ("all", "fidelity", "utility", "privacy")
DEFAULT = tuple(name for name in ("is", "frechet") if name in METRICS)

__all__ = ["DEFAULT", "GROUPS", "METRICS", "Measured", "Metric", "Value", "expand"]


def expand(chosen: Collection[str]) -> list[str]:
    """Names and groups → names, in the order of the tables."""
    return [
        name
        for name, metric in METRICS.items()
        if name in chosen or (metric.in_groups and ("all" in chosen or metric.group in chosen))
    ]
