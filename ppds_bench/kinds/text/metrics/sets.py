"""The real and synthetic texts that the metrics compare."""

from collections.abc import Callable
from dataclasses import dataclass

from ppds_bench.core import Json
from ppds_bench.core.interfaces.metric import Measured
from ppds_bench.evaluation.comparison import Comparison, Role
from ppds_bench.evaluation.subsets import Undefined, subset
from ppds_bench.kinds.text.schema import decoded


@dataclass(frozen=True)
class Sets:
    comparison: Comparison
    real_scores: Callable[[str], Json]
    """The figures of a scorer that trains on the real texts."""
    cached: Callable[[Json, Callable[[], Measured]], Measured]
    guarantee: tuple[float, float] | None
    """The fit's ε and δ, if it has any."""
    judge: str

    def texts(self, role: Role, most: int | None = None) -> list[str]:
        """All of them, or so many at random."""
        x = self.comparison.read(role).x
        if len(x) < 2:
            raise Undefined("It needs at least 2 texts in each set.")
        return decoded(x[subset(len(x), most)])
