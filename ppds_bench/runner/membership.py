"""The privacy metrics of one synthetic set."""

from collections.abc import Mapping

from ppds_bench.core.metrics import Measured
from ppds_bench.runner.cell import Cell
from ppds_bench.runner.score import Outcome
from ppds_bench.runner.store import Record


def check(cell: Cell) -> None:
    """Refuse, before any training, what cannot be measured."""


def measure(cell: Cell, sampled: Record, outcomes: Mapping[str, Outcome]) -> Measured:
    """`outcomes` has each classifier's outcome, with the CNN at its chosen rate."""
    return Measured()
