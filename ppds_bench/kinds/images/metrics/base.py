"""A metric that a plug-in defines."""

from collections.abc import Callable

from ppds_bench.core.parts.metric import Better, Measured, Metric
from ppds_bench.core.records import Labelled
from ppds_bench.evaluation.comparison import Role, compared
from ppds_bench.kinds.images.metrics.sets import Sets

Function = Callable[[Labelled, Labelled], float]


def metric(*, label: str, better: Better) -> Callable[[Function], Metric]:
    """Make a metric of `function(real, synthetic)`, which returns one number."""
    if better not in ("higher", "lower"):
        raise ValueError(f"better={better!r} must be 'higher' or 'lower'")

    def define(function: Function) -> Metric:
        def measure(metric: Metric, sets: Sets) -> Measured:
            def figure(role: Role) -> float:
                real, other = sets.images("train"), sets.images(role)
                return float(function(real.read_only(), other.read_only()))

            return Measured({metric.name: compared(metric, figure, sets.samples)})

        return Metric(str(label), better, "", "pixels", measure, plugin=function)

    return define
