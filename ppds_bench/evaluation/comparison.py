"""A metric's value for the synthetic records, beside its value for real held-out ones."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal

from ppds_bench.core.parts.metric import Metric, Value
from ppds_bench.evaluation.subsets import Undefined

Role = Literal["train", "synthetic", "test"]
"""`train` is the reference. `test` stands in for `synthetic` in a real-against-real value."""
ROLES: tuple[Role, ...] = ("train", "synthetic", "test")


def compared(
    metric: Metric, figure: Callable[[Role], float], samples: int, label: str | None = None
) -> Value:
    """Compute `figure` for the synthetic set, and for the real test set as a reference."""
    value = metric.value(None, label, samples=samples)
    try:
        value = replace(value, real=figure("test"))
    except Undefined as reason:
        value = replace(value, reason=f"No real-against-real value. {reason}")
    try:
        return replace(value, value=figure("synthetic"))
    except Undefined as reason:
        return replace(value, reason=str(reason))
