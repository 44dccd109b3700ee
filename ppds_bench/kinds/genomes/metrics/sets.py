"""The real and synthetic people that the metrics of genomes compare."""

from collections.abc import Callable
from dataclasses import dataclass

from ppds_bench.core import Records
from ppds_bench.core.interfaces.metric import Metric, Value
from ppds_bench.evaluation import comparison
from ppds_bench.evaluation.comparison import Role
from ppds_bench.evaluation.subsets import Undefined
from ppds_bench.kinds.genomes.schema import GenomeSchema


@dataclass(frozen=True)
class Sets:
    schema: GenomeSchema
    read: Callable[[Role], Records]
    guarantee: tuple[float, float] | None = None
    """The fit's ε and δ, if ppds accounts for them."""

    def people(self, role: Role) -> Records:
        if len(records := self.read(role)) < 2:
            raise Undefined("It needs at least 2 people in each set.")
        return records

    def compared(self, metric: Metric, figure: Callable[[Role], float]) -> Value:
        """`figure` for the samples, beside that for the held-out people."""
        return comparison.compared(metric, figure, len(self.read("synthetic")))
