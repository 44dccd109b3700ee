"""A source of synthetic rows, which can be asked for any number of them."""

from collections.abc import Callable, Iterator

from ppds_bench.core.arrays import Floats

RowSource = Callable[[int, int], Iterator[Floats]]
"""From a count and a seed to batches of rows of values, that many in all."""
