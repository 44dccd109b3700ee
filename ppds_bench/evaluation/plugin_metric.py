"""A metric that a plug-in defines."""

from collections.abc import Callable, Sequence
from typing import Any

from ppds_bench.core.interfaces.metric import Better, Measured, Metric
from ppds_bench.evaluation.comparison import Comparison, Role, compared
from ppds_bench.evaluation.subsets import Undefined

Function = Callable[[Any, Any], float]


def metric(
    *, label: str, better: Better, takes: Sequence[str] = ()
) -> Callable[[Function], Metric]:
    """Make a metric of `function(real, synthetic)`, which returns one number.

    `label` heads it in tables, and `better` is `"higher"` or `"lower"`. `takes` lists its kinds of
    data, if it is not for images alone.

    For images, each argument is a `Labelled` of read-only arrays. With `takes=["tables"]`, each is
    a `pyarrow.Table`. `real` is the training set. ppds calls the function again with the test set
    as `synthetic`, which gives the real-against-real value.
    """
    if better not in ("higher", "lower"):
        raise ValueError(f"better={better!r} must be 'higher' or 'lower'")

    def define(function: Function) -> Metric:
        def measure(metric: Metric, sets: Comparison) -> Measured:
            def figure(role: Role) -> float:
                real, other = sets.read("train"), sets.read(role)
                if not len(other):
                    raise Undefined("No real records are held out.")
                given = (sets.as_python(records, sets.schema) for records in (real, other))
                return float(function(*given))

            return Measured({metric.name: compared(metric, figure, sets.samples)})

        return Metric(
            str(label), better, "", "records", measure, plugin=function, takes=tuple(takes)
        )

    return define
