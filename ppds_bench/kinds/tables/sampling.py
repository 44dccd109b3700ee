"""The steps between a table's generator and its samples."""

from collections.abc import Iterator

from ppds_bench.core import Records
from ppds_bench.core.arrays import Floats
from ppds_bench.core.interfaces.kind import Draw, Sampling
from ppds_bench.core.interfaces.method import ArrayState
from ppds_bench.kinds.tables.analyses.calibration import calibrated
from ppds_bench.kinds.tables.row_source import RowSource
from ppds_bench.kinds.tables.rules import declaring, keeping
from ppds_bench.kinds.tables.schema import table_of


def samples(draw: Draw, state: ArrayState, sampling: Sampling) -> Iterator[Records]:
    """Each step takes a `RowSource` and gives another."""

    def generated(count: int, seed: int) -> Iterator[Floats]:
        return (batch.x for batch in draw(state, count, seed))

    if sampling.real_data:
        return draw(state)
    source: RowSource = generated
    table = table_of(draw.schema)
    if table.rules:
        source = keeping.obeying(source, table)
    source = calibrated(source, table, state)
    if sampling.where is not None:
        source = keeping.meeting(source, table, declaring.condition(sampling.where, table))
    return map(Records, source(sampling.count, sampling.seed))
