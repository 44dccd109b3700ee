"""AIM (McKenna et al. 2022): measure the marginal that the model gets most wrong, and refit."""

import itertools
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, ClassVar, Self

import numpy as np
from pydantic import Field

from ppds_bench.core import Schema
from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.core.interfaces.method import ArrayState
from ppds_bench.core.settings import Count, NonNegative, Positive, Share
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.columns import Table
from ppds_bench.kinds.tables.methods import analysis_stage, bayes_net, bins, target_pairs
from ppds_bench.kinds.tables.methods.clipping import Clipping
from ppds_bench.kinds.tables.methods.positions import ordered_bins
from ppds_bench.kinds.tables.methods.rate_correction import RateCorrection
from ppds_bench.kinds.tables.schema import table_of
from ppds_bench.privacy.counting_handle import CountingHandle
from ppds_bench.privacy.marginals import Columns, Marginals
from ppds_bench.privacy.plan import Plan, Release

if TYPE_CHECKING:
    from ppds_bench.kinds.tables.methods.estimator import PrivatePGM

_MOST_CELLS, _MOST_PAIRS, _MOST_TRIPLES = 10_000, 1500, 300
_COLUMNS_PER_MARGINAL, _PAIRS_PER_COLUMN, _USUAL_WIDTH = 8, 4, 50
"""These are for wide tables, whose model may grow in proportion to their columns."""
_LEAST_FACTOR, _MOST_FACTOR = 0.3, 1.6
"""By which the share of single columns may follow their noise."""
_FEWEST_BINS = 4
_SURELY_OWED = 0.5
"""A few steps leave the model short of a measurement. It is taken to move this part of the way."""


@dataclass(frozen=True)
class _Workload:
    """The marginals that may be selected."""

    candidates: list[Columns]
    weights: Floats
    sets: Ints
    """Each candidate's columns, filled up to three with -1."""
    cells: Ints

    @classmethod
    def of(cls, weights: dict[Columns, float], sizes: Ints) -> Self:
        sets = np.array([(*columns, -1, -1)[:3] for columns in weights])
        cells = np.where(sets < 0, 1, sizes[sets]).prod(1)
        return cls(list(weights), np.array(list(weights.values())), sets, cells)

    def __getitem__(self, kept: np.ndarray) -> Self:
        candidates = list(itertools.compress(self.candidates, kept))
        return type(self)(candidates, self.weights[kept], self.sets[kept], self.cells[kept])


@dataclass(frozen=True)
class AIM(bayes_net.BayesNetMethod):
    bins: Count
    cell_deviations: NonNegative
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
    wide_columns: Count
    analyses_share: Share
    follows_noise: bool
    target_share: Annotated[float, Field(ge=0, lt=1)]
    target_bins: Annotated[int, Field(ge=0)]
    spares_rounds: bool
    rates_share: Annotated[float, Field(ge=0, lt=1)]

    measures_analyses: ClassVar[bool] = True

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        for_analyses = analysis_stage.releases(schema, epsilon, self.analyses_share)
        return Plan((*for_analyses, Release("marginals", "adaptive")))

    def fit_arrays(self, data: CountingHandle, random: np.random.Generator) -> ArrayState:
        from ppds_bench.kinds.tables.methods.estimator import PrivatePGM  # It starts numba.

        analysed = analysis_stage.Analysed.measure(data, random)
        marginals, table = data.marginals("marginals"), table_of(data.schema)
        clipping = Clipping.choose(marginals, data.schema, self.columns_share * _LEAST_FACTOR)
        rows, target = clipping.total or data.schema.size, table.target_index
        grids = [typed(column) for column in table.columns]
        rows_over_noise = rows / max(marginals.deviation(1), bins.LEAST_DEVIATION)
        by = self._counted_with(table, rows_over_noise)
        first = self.columns_share
        if by is None and self.follows_noise:
            factor = math.sqrt(bins.noise_of_columns(marginals, data.schema, rows))
            first = min(first * min(max(factor, _LEAST_FACTOR), _MOST_FACTOR), (1 + first) / 2)
        schema = analysed.with_shares(data.schema) if analysed else data.schema
        few = 0 if table.target in table.analysed else self.target_bins
        most = self._most_bins(rows_over_noise, len(grids))
        binned = bins.measure_and_bin(
            marginals, schema, first - clipping.spent, most, by, target_bins=few
        )
        model = PrivatePGM.of_columns(binned, clipping)
        for column, column_bins in enumerate(binned):
            if by is not None and column_bins.joint is not None:
                model.add(
                    (column, by), column_bins.joint, column_bins.variances[:, None] / grids[by].size
                )
        if analysed:
            analysed.teach(model, binned)
        model.fit(self.steps)
        smooth = ordered_bins(binned, data.schema)
        correction = RateCorrection.planned(clipping, self.rates_share * (1 - first))
        left = 1 - first - (correction.share if correction else 0)
        if by is None and target is not None and self.target_share:
            left -= self._measure_target_pairs(model, marginals, target, left)
        rounds = self._wide_rounds if len(binned) > self.wide_columns else self._rounds
        rounds(model, marginals, smooth, target, left, random)
        model.fit(self.final_steps)
        if correction:
            correction.apply(model, marginals, target)
        state = bayes_net.to_state(model.conditionals(), binned)
        state |= clipping.to_state(data.schema, *([correction.rows] if correction else []))
        return state | analysed.to_state() if analysed else state

    def _most_bins(self, rows_over_noise: float, columns: int) -> int:
        """As many as let a pair of numbers stand out from the noise, if each column gets one pair.

        With more, even a strong tie would never win a selection, and the samples would lack it.
        """
        if not self.cell_deviations:
            return self.bins
        cells = rows_over_noise / math.sqrt(columns) / self.cell_deviations
        return min(max(round(math.sqrt(cells)), _FEWEST_BINS), self.bins)

    def _counted_with(self, table: Table, rows_over_noise: float) -> int | None:
        """The target, if it has classes and the columns' first counts can be split by them."""
        if table.target_index is None or table.task != "classification":
            return None
        sizes = [typed(column).size for column in table.columns]
        cells = sizes[table.target_index] * sum(sizes)
        return table.target_index if cells <= self.joint_cells * rows_over_noise else None

    def _measure_target_pairs(
        self, model: "PrivatePGM", marginals: Marginals, target: int, left: float
    ) -> float:
        """Measure the pairs that hold the target, and return the share that this took."""
        shares = target_pairs.shares(model, marginals, target, self.target_share * left)
        for pair, share in shares.items():
            deviation = max(marginals.deviation(share), bins.LEAST_DEVIATION)
            model.add(pair, marginals.measure(pair, share), deviation**2)
        if shares:
            model.fit(0)
            for pair in shares:
                model.shrink(pair)
            model.fit(self.steps)
        return sum(shares.values())

    def _rounds(
        self,
        model: "PrivatePGM",
        marginals: Marginals,
        smooth: list[Ints],
        target: int | None,
        left: float,
        random: np.random.Generator,
    ) -> None:
        """Select one marginal, measure it and refit, until the share that is `left` is spent."""
        workload = _Workload.of(self._weights(model.sizes.tolist(), target, random), model.sizes)
        share = left / (self.rounds_per_column * len(smooth))
        while left:
            share = left if left < 2 * share else share
            left -= share
            measuring, deviation = self._measuring(marginals, share)
            kept = workload[model.cells_with(workload.sets) <= self._room(left)]
            kept = self._visible(kept, model, deviation)
            noise = bins.MEAN_ABSOLUTE * deviation * kept.cells.astype(float)
            estimates = model.estimates(kept.sets, kept.cells, random)
            place = marginals.select(
                kept.candidates, estimates, share * self.selection_share, kept.weights, noise
            )
            columns = kept.candidates[place]
            is_repeat = columns in model.theta and len(columns) > 1
            model.add(columns, marginals.measure(columns, measuring), deviation**2)
            if self._refit(model, smooth, [columns])[0] > noise[place]:
                continue
            if self.spares_rounds and is_repeat:  # Other ties may still teach at this noise.
                workload = workload[np.array([c != columns for c in workload.candidates])]
            else:
                share *= 4  # The round taught nothing at this noise.

    def _visible(self, workload: _Workload, model: "PrivatePGM", deviation: float) -> _Workload:
        """The workload without the ties of columns that vary too little for this noise.

        Such ties are many, and one of them would often win a selection by chance.
        """
        if not self.spares_rounds:
            return workload
        others = [model.total - model.marginal((c,)).max() for c in range(len(model.sizes))]
        least = np.append(others, np.inf)[workload.sets].min(1)
        return workload[(workload.sets[:, 1] < 0) | (least > deviation * workload.cells)]

    def _wide_rounds(
        self,
        model: "PrivatePGM",
        marginals: Marginals,
        smooth: list[Ints],
        target: int | None,
        left: float,
        random: np.random.Generator,
    ) -> None:
        """The same, with many marginals in each round, so that time grows as the columns do.

        Each round draws its own candidates. The model's size is checked only for the selected.
        """
        width = len(smooth)
        count = math.ceil(width / _COLUMNS_PER_MARGINAL)
        share = left * count / (self.rounds_per_column * width)
        while left:
            share = left if left < 2 * share else share
            left -= share
            measuring, deviation = self._measuring(marginals, share / count)
            workload = _Workload.of(
                self._weights(model.sizes.tolist(), target, random), model.sizes
            )
            estimates = model.estimates(workload.sets, workload.cells, random)
            noise, measured = bins.MEAN_ABSOLUTE * deviation * workload.cells.astype(float), []
            selecting, room = (
                share / count * self.selection_share,
                self._room(left) * width / _USUAL_WIDTH,
            )
            places = marginals.select_several(
                workload.candidates, estimates, selecting, count, workload.weights, noise
            )
            for place in places:
                if model.cells_with(workload.sets[[place]])[0] <= room:
                    columns = workload.candidates[place]
                    model.add(columns, marginals.measure(columns, measuring), deviation**2)
                    measured.append(place)
            changes = self._refit(model, smooth, [workload.candidates[k] for k in measured])
            if 2 * (changes > noise[measured]).sum() <= len(measured):
                share *= 4

    def _measuring(self, marginals: Marginals, share: float) -> tuple[float, float]:
        """The part of a marginal's share that measures it, and the deviation of its noise."""
        measuring = share * (1 - self.selection_share)
        return measuring, max(marginals.deviation(measuring), bins.LEAST_DEVIATION)

    def _room(self, left: float) -> float:
        """The cells that the model may have while this share of the budget is left."""
        return self.megabytes * 2**20 / 8 * (1 - left)

    def _refit(self, model: "PrivatePGM", smooth: list[Ints], measured: list[Columns]) -> Floats:
        """Fit the model to what is new, and return how far each of these marginals moved."""
        model.blur(smooth, self.smoothing)
        model.fit(0)
        before = [model.marginal(columns) for columns in measured]
        model.fit(self.steps)
        moved = []
        for columns, old in zip(measured, before, strict=True):
            owed = _SURELY_OWED * np.abs(model.measured(columns) - old).sum() * self.spares_rounds
            moved.append(max(np.abs(model.marginal(columns) - old).sum(), owed))
        return np.array(moved)

    def _weights(
        self, sizes: list[int], target: int | None, random: np.random.Generator
    ) -> dict[Columns, float]:
        """Every column and pair, and the triples that hold the target, with their weights."""
        varied = [column for column, size in enumerate(sizes) if size > 1]
        others = [column for column in varied if column != target]
        most_pairs = max(_MOST_PAIRS, _PAIRS_PER_COLUMN * len(sizes))
        if len(sizes) > self.wide_columns:
            pairs = _some_pairs(others, most_pairs, random)
        else:
            pairs = list(itertools.combinations(others, 2))

        def some(sets: list[Columns], most: int) -> list[Columns]:
            small = [s for s in sets if math.prod(sizes[c] for c in s) <= _MOST_CELLS]
            return [small[k] for k in sorted(random.permutation(len(small))[:most])]

        workload: dict[Columns, float] = {(column,): 0.5 for column in range(len(sizes))}
        workload |= dict.fromkeys(some([*pairs], most_pairs), 1.0)
        if target is not None:
            direct: list[Columns] = [(c, target) for c in varied if c != target]
            workload |= dict.fromkeys(some(direct, len(direct)), self.target_weight or 1.0)
            if self.triple_weight:
                triples: list[Columns] = [(*pair, target) for pair in pairs]
                workload |= dict.fromkeys(some(triples, _MOST_TRIPLES), self.triple_weight)
        return workload


def _some_pairs(
    columns: list[int], most: int, random: np.random.Generator
) -> list[tuple[int, int]]:
    """The pairs of neighbours, which a file often relates, and random others."""
    pairs = list(itertools.pairwise(columns))
    if pairs:
        drawn = np.sort(random.choice(columns, (most - len(columns), 2)))
        pairs += [(a, b) for a, b in drawn.tolist() if a != b]
    return list(dict.fromkeys(pairs))
