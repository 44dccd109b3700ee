"""AIM (McKenna et al. 2022): measure the marginal that the model gets most wrong, and refit."""

import itertools
import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from ppds_bench.core import Schema
from ppds_bench.core.interfaces.method import ArrayState
from ppds_bench.core.settings import Count, NonNegative, Positive, Share
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.methods import bayes_net, bins
from ppds_bench.kinds.tables.schema import table_of
from ppds_bench.privacy.counting_handle import CountingHandle
from ppds_bench.privacy.marginals import Columns
from ppds_bench.privacy.plan import Plan, Release

_MEAN_ABSOLUTE = math.sqrt(2 / math.pi)
"""Of a standard normal."""
_MOST_CELLS, _MOST_PAIRS, _MOST_TRIPLES = 10_000, 1500, 300


@dataclass(frozen=True)
class AIM(bayes_net.BayesNetMethod):
    bins: Count
    columns_share: Share
    selection_share: Share
    rounds_per_column: Positive
    target_weight: NonNegative
    triple_weight: NonNegative
    joint_cells: NonNegative
    megabytes: Positive
    steps: Count
    final_steps: Count
    smoothing: Annotated[float, Field(ge=0, le=0.5)]

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        return Plan((Release("marginals", "adaptive"),))

    def fit_arrays(self, data: CountingHandle, random: np.random.Generator) -> ArrayState:
        from ppds_bench.kinds.tables.methods.estimator import PrivatePGM  # It starts numba.

        marginals = data.marginals("marginals")
        table = table_of(data.schema)
        grids, by = [typed(column) for column in table.columns], table.target_index
        joint = 0 if by is None else grids[by].size * sum(grid.size for grid in grids)
        room = (
            self.joint_cells * data.schema.size / max(marginals.deviation(1), bins.LEAST_DEVIATION)
        )
        if table.task != "classification" or joint > room:
            by = None
        binned = bins.measure_and_bin(marginals, data.schema, self.columns_share, self.bins, by)
        model = PrivatePGM.of_columns(binned)
        for column, column_bins in enumerate(binned):
            if by is not None and column_bins.joint is not None:
                model.add(
                    (column, by), column_bins.joint, column_bins.variances[:, None] / grids[by].size
                )
        model.fit(self.steps)
        workload = self._workload(model.sizes.tolist(), data.schema, random)
        candidates, weights = list(workload), np.array(list(workload.values()))
        sets = np.array([(*columns, -1, -1)[:3] for columns in candidates])
        cells = np.where(sets < 0, 1, model.sizes[sets]).prod(1)
        smooth = [
            np.unique(column_bins.groups[~grid.apart & grid.column.ordered])
            for column_bins, grid in zip(binned, grids, strict=True)
        ]
        left = 1 - self.columns_share
        share = left / (self.rounds_per_column * len(binned))
        while left:
            share = left if left < 2 * share else share
            left -= share
            measuring = share * (1 - self.selection_share)
            deviation = max(marginals.deviation(measuring), bins.LEAST_DEVIATION)
            room = self.megabytes * 2**20 / 8 * (1 - left)
            kept = np.flatnonzero(model.cells_with(sets) <= room)
            noise = _MEAN_ABSOLUTE * deviation * cells[kept]
            place = marginals.select(
                [candidates[k] for k in kept],
                model.estimates(sets[kept], cells[kept], random),
                share * self.selection_share,
                weights[kept],
                noise,
            )
            columns = candidates[kept[place]]
            model.add(columns, marginals.measure(columns, measuring), deviation**2)
            model.blur(smooth, self.smoothing)
            model.fit(0)
            before = model.marginal(columns)
            model.fit(self.steps)
            if np.abs(model.marginal(columns) - before).sum() <= noise[place]:
                share *= 4  # The round taught nothing at this noise.
        model.fit(self.final_steps)
        return bayes_net.to_state(model.conditionals(), binned)

    def _workload(
        self, sizes: list[int], schema: Schema, random: np.random.Generator
    ) -> dict[Columns, float]:
        """Every column and pair, and the triples that hold the target, with their weights."""
        table = table_of(schema)
        target, varied = table.target_index, [c for c, size in enumerate(sizes) if size > 1]
        pairs = [p for p in itertools.combinations(varied, 2) if target not in p]

        def some(sets: list[Columns], most: int) -> list[Columns]:
            small = [s for s in sets if math.prod(sizes[c] for c in s) <= _MOST_CELLS]
            return [small[k] for k in sorted(random.permutation(len(small))[:most])]

        workload: dict[Columns, float] = {(column,): 0.5 for column in range(len(sizes))}
        workload |= dict.fromkeys(some([*pairs], _MOST_PAIRS), 1.0)
        if target is not None:
            direct: list[Columns] = [(c, target) for c in varied if c != target]
            workload |= dict.fromkeys(some(direct, len(direct)), self.target_weight or 1.0)
            if self.triple_weight:
                triples: list[Columns] = [(*pair, target) for pair in pairs]
                workload |= dict.fromkeys(some(triples, _MOST_TRIPLES), self.triple_weight)
        return workload
