"""Picks samples among a larger draw, so that their regressions give the model's estimates."""

from collections.abc import Iterator

import numpy as np

from ppds_bench.core import seeds
from ppds_bench.core.arrays import Floats
from ppds_bench.core.influence import bounded
from ppds_bench.core.interfaces.method import ArrayState
from ppds_bench.kinds.tables.analyses import terms
from ppds_bench.kinds.tables.analyses.draws import Draws
from ppds_bench.kinds.tables.analyses.weighting import Weighting
from ppds_bench.kinds.tables.columns import Table
from ppds_bench.kinds.tables.row_source import RowSource

_CANDIDATES_PER_ROW, _LEAST_CANDIDATES = 3, 16_384
"""With fewer, the rows of most weight would be picked twice."""
_ROWS_AT_ONCE = 20_000
_MOST_ROUNDS, _CLOSE = 8, 0.002
"""The second is a distance between estimates, in standard errors of a study of one row."""


def calibrated(source: RowSource, table: Table, state: ArrayState) -> RowSource:
    """The source itself, unless its generator holds a draw for the table's analyses."""
    part = terms.analysed_part(table)
    if not (draws := Draws.of(state, part)):
        return source
    designs = [regression.design for regression in terms.regressions(part)]
    places = [table.names.index(name) for name in part.names]
    wanted = np.ascontiguousarray(draws.fitted.T)

    def picked(candidates: Floats, count: int, random: np.random.Generator) -> Floats:
        weighting = Weighting(designs, candidates[:, places])
        for _ in range(_MOST_ROUNDS):
            statistics, bound = weighting.statistics()
            if weighting.match(bounded(statistics, wanted, bound).mean(1)) < _CLOSE:
                break
        return candidates[weighting.draw(count, random)]

    def rows(count: int, seed: int) -> Iterator[Floats]:
        random = seeds.public_generator(seed, "calibration")
        for start in range(0, count, _ROWS_AT_ONCE):
            kept = min(_ROWS_AT_ONCE, count - start)
            drawn = max(_CANDIDATES_PER_ROW * kept, _LEAST_CANDIDATES)
            candidates = np.concatenate(list(source(drawn, int(random.integers(2**32)))))
            yield picked(candidates, kept, random)

    return rows
