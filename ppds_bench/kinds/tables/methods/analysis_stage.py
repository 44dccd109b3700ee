"""What a graphical-model method does for a table's declared analyses, before its own rounds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from ppds_bench.core import Schema, UsageError
from ppds_bench.core.arrays import ABSENT
from ppds_bench.core.interfaces.method import ArrayState
from ppds_bench.kinds.tables.analyses import terms
from ppds_bench.kinds.tables.analyses.draws import RELEASE, REPLICATES, Draws
from ppds_bench.kinds.tables.codes import encoded
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.columns import Table
from ppds_bench.kinds.tables.methods.bins import LEAST_DEVIATION, Bins
from ppds_bench.kinds.tables.schema import TableSchema, table_of
from ppds_bench.privacy.counting_handle import CountingHandle
from ppds_bench.privacy.plan import Release

if TYPE_CHECKING:
    from ppds_bench.kinds.tables.methods.estimator import PrivatePGM

_UNITS_PER_TERM, _LEAST_UNITS_PER_TERM = 100, 20
"""The first is at ε = 1, and grows as 1/ε."""
_MOST_CELLS = 50_000


def releases(schema: Schema, epsilon: float, share: float) -> tuple[Release, ...]:
    """The release that takes `share` of a plan whose others weigh 1, if analyses are declared."""
    table = table_of(schema)
    count = terms.least_count(table)
    needed = math.ceil(count * max(_UNITS_PER_TERM / epsilon, _LEAST_UNITS_PER_TERM))
    if schema.size < needed:
        raise UsageError(
            f"The analyses are too large for the size: at eps={epsilon:g} they need {needed:,} "
            f"units to train on for their {count} term{'s' * (count > 1)}, and there are about "
            f"{schema.size:,}. Drop some terms, or raise eps."
        )
    if not terms.regressions(table):
        return ()
    return (Release(RELEASE, "adaptive", share=share / (1 - share)),)


@dataclass(frozen=True)
class Analysed:
    """What the release gave."""

    table: Table
    draws: Draws
    deviation: float
    """About that of the noise in the draw's counts."""

    @classmethod
    def measure(cls, data: CountingHandle, random: np.random.Generator) -> Self | None:
        table = table_of(data.schema)
        if not terms.regressions(table):
            return None
        from ppds_bench.kinds.tables.methods import analysis_model  # It starts numba.

        part = terms.analysed_part(table)
        queries = data.regressions(RELEASE, [table.names.index(name) for name in part.names])
        model, deviation = analysis_model.fit(queries, part, random), queries.marginals.deviation(1)
        # A cohort of independent rows would understate the spread where people have several.
        count = REPLICATES if table.rows_per_person == 1 else 0
        replicates = analysis_model.replicates(model, part, deviation, count, random)
        deviation *= math.sqrt(len(terms.tables_of(part)))
        return cls(table, Draws(model.rows, replicates), max(deviation, LEAST_DEVIATION))

    def with_shares(self, schema: Schema) -> Schema:
        """The schema with the draw's shares, which keep thin ranges that later noise would hide."""
        part, columns = terms.analysed_part(self.table), list(self.table.columns)
        for column, codes in zip(part.columns, encoded(part, self.draws.fitted), strict=True):
            shares = np.bincount(codes[codes != ABSENT], minlength=typed(column).size) / len(codes)
            columns[self.table.names.index(column.name)] = replace(
                column, shares=tuple(shares.tolist()), share_deviation=self.deviation / schema.size
            )
        return TableSchema.of(replace(self.table, columns=tuple(columns)), schema.size)

    def teach(self, model: "PrivatePGM", binned: Sequence[Bins]) -> None:
        """Give a model of the whole table the draw's counts, as its first measurements."""
        part, total = terms.analysed_part(self.table), model.total
        places = {name: self.table.names.index(name) for name in part.names}
        codes = encoded(part, self.draws.fitted)
        bins = {name: binned[places[name]].groups[codes[k]] for k, name in enumerate(part.names)}
        for names in (*((name,) for name in part.names), *terms.tables_of(part)):
            columns = tuple(places[name] for name in names)
            if len(names) == 1 or model.cells_with(np.array([columns]))[0] <= _MOST_CELLS:
                counts = np.zeros(model.sizes[list(columns)])
                np.add.at(counts, tuple(bins[name] for name in names), total / codes.shape[1])
                model.add(columns, counts, self.deviation**2)

    def to_state(self) -> ArrayState:
        return self.draws.to_state()
