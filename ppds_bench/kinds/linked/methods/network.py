"""Learns how each of a child's steps depends on a few of the features that are known before it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ppds_bench.core.arrays import Codes, Floats, Ints
from ppds_bench.core.interfaces.method import ArrayState
from ppds_bench.kinds.linked import steps as features
from ppds_bench.kinds.linked.methods.denoising import denoised
from ppds_bench.kinds.linked.steps import Steps
from ppds_bench.kinds.linked.summaries import time_grid
from ppds_bench.kinds.tables.column_types import ColumnType, typed
from ppds_bench.kinds.tables.methods import bins
from ppds_bench.kinds.tables.methods.bayes_net import Conditional
from ppds_bench.kinds.tables.noised_histograms import projected
from ppds_bench.privacy.marginals import Marginals

_COLUMNS, _SELECTION = 0.25, 0.08
"""Shares of a drawn column's budget: for its own counts, and for each choice of a feature."""
_SERIES, _LENGTH, _GAP, _TIME, _TARGET, _RATES = 0.25, 0.02, 0.3, 0.1, 3.0, 9.0
"""Weights in the budget, where a drawn column has 1."""
_BINS, _FEW_BINS, _TIME_BINS = 14, 5, 24
_MOST_CELLS, _LEAST_DEVIATION = 20_000, 0.1
_RAKING_ROUNDS, _DISAGREES = 5, 2.5


class Network(NamedTuple):
    groups: list[Ints]
    """The bin of each code of each feature."""
    within: list[Floats]
    """For each drawn column, the chance of each code within its bin."""
    transitions: Floats
    """For each series, the chance of each series in the row before, or of no row."""
    conditionals: list[Conditional]
    """That of the gap, and then those of the drawn columns."""
    rates: Floats
    """If the target is drawn here, the chances of its bins at each position."""

    def to_state(self) -> ArrayState:
        state: ArrayState = {"transitions": self.transitions, "rates": self.rates}
        state |= {f"groups.{k}": groups for k, groups in enumerate(self.groups)}
        state |= {f"within.{k}": within for k, within in enumerate(self.within)}
        for k, (column, parents, chances) in enumerate(self.conditionals):
            state[f"axes.{k}"], state[f"chances.{k}"] = np.array([*parents, column]), chances
        return state

    @classmethod
    def of(cls, state: ArrayState, steps: Steps) -> Self:
        axes = [state[f"axes.{k}"].tolist() for k in range(len(steps.drawn) + 1)]
        return cls(
            [state[f"groups.{k}"] for k in range(len(steps.sizes))],
            [state[f"within.{k}"] for k in range(len(steps.drawn))],
            state["transitions"],
            [Conditional(a[-1], tuple(a[:-1]), state[f"chances.{k}"]) for k, a in enumerate(axes)],
            state["rates"],
        )

    def bins_of(
        self,
        turn: int,
        codes: Codes,
        rows: Ints,
        random: np.random.Generator,
        is_target: bool = False,
    ) -> Ints:
        """Draw one conditional's bins for these rows, given their features."""
        _, parents, chances = self.conditionals[turn]
        lines = np.zeros(len(rows), np.int64)
        for parent in parents:
            groups = self.groups[parent]
            lines = lines * (groups.max() + 1) + groups[codes[parent, rows]]
        if not is_target:
            return drawn(chances, lines, random)
        own = _with_rates(chances[lines], codes[features.POSITION, rows], self.rates)
        return drawn(own, np.arange(len(rows)), random)


def _with_rates(chances: Floats, positions: Codes, rates: Floats) -> Floats:
    """Each row's chances, scaled until their mean at each position is the measured one.

    The samples' features are not spread quite as the real ones, which would shift the rate.
    """
    for position in np.unique(positions):
        own = chances[positions == position] + 1e-12
        for _ in range(_RAKING_ROUNDS):
            own *= rates[position] / own.mean(0) + 1e-12
            own /= own.sum(1, keepdims=True)
        chances[positions == position] = own
    return chances


def drawn(chances: Floats, lines: Ints, random: np.random.Generator) -> Ints:
    """A place in each of these lines of chances, which add up to 1."""
    reached = (chances.cumsum(1).clip(max=1) + np.arange(len(chances))[:, None]).ravel()
    places = np.searchsorted(reached, lines + random.random(len(lines)), "right")
    return (places - lines * chances.shape[1]).clip(0, chances.shape[1] - 1)


@dataclass
class Learner:
    """Spends `share` of a child's release. A cell must hold `usefulness` deviations of rows."""

    marginals: Marginals
    steps: Steps
    share: float
    usefulness: float

    def __post_init__(self) -> None:
        self._groups = [np.arange(size) for size in self.steps.sizes]

    def learn(self, parents: Floats) -> Network:
        """`parents` are extended rows that the model has drawn."""
        steps, table = self.steps, self.steps.child.table
        target, grid = steps.target, time_grid(table)
        weights = [_TARGET if k == target else 1.0 for k in range(len(steps.drawn))]
        others = (
            _RATES * (target is not None)
            + _LENGTH
            + _SERIES * bool(table.series)
            + (_GAP + _TIME) * bool(grid)
        )
        unit = self.share / max(sum(weights) + others, 1)
        self._bin_parents(parents)
        self._bin_lengths(_LENGTH * unit)
        transitions, gaps = np.ones((1, 2)), Conditional(features.GAP, (), np.ones((1, 1)))
        if table.series:
            counts, deviation = self._counts(
                (features.SERIES, features.EARLIER_SERIES), _SERIES * unit
            )
            counts = projected(counts, max(counts.sum(), deviation)) + deviation / 20
            transitions = counts / counts.sum(1, keepdims=True)
        if grid:
            times = self._counts((features.TIME,), _TIME * unit)
            self._merge(
                features.TIME, bins.binned(grid, *times, _TIME_BINS, keep_rare=False).groups
            )
            known = [[features.SERIES], [features.EARLIER_SERIES], [features.POSITION]]
            counts, _ = self._counts((features.GAP,), _COLUMNS * _GAP * unit)
            gaps = self._conditional(features.GAP, counts, known, _GAP * unit)
        binned = [self._bin_drawn(k, _COLUMNS * w * unit) for k, w in enumerate(weights)]
        conditionals = [
            self._conditional(steps.first_drawn + k, own.counts, self._sources(k), w * unit)
            for k, (own, w) in enumerate(zip(binned, weights, strict=True))
        ]
        rates = np.zeros((0, 0))
        if target is not None:
            counts, deviation = self._counts(
                (features.POSITION, steps.first_drawn + target), _RATES * unit
            )
            rates = _chances(counts, binned[target].counts, deviation)
        within = [own.within for own in binned]
        return Network(self._groups, within, transitions, [gaps, *conditionals], rates)

    def _sources(self, k: int) -> list[list[int]]:
        """For each feature that a drawn column may depend on, those among which it is chosen."""
        steps, has_trace = self.steps, bool(self.steps.child.table.trace)
        earlier = steps.first_drawn + len(steps.drawn) + k
        allowed = [f for f in range(steps.first_drawn + k) if f != features.GAP]
        if has_trace:  # A move and a region are not drawn for every row.
            allowed = [f for f in allowed if f not in (steps.first_drawn, steps.first_drawn + 1)]
        if has_trace and k == 1:
            return [[features.FIRST_REGION], allowed]
        if k in steps.residuals:
            # Series differ in their spread about a level, which a noised choice can overlook.
            in_time = [[features.TIME, earlier], [earlier]]
            return [[features.SERIES_LENGTH], *in_time, [features.SERIES], allowed]
        return [[*allowed, earlier]] * 2

    def _counts(self, columns: tuple[int, ...], share: float) -> tuple[Floats, float]:
        deviation = max(self.marginals.deviation(share), _LEAST_DEVIATION)
        return self.marginals.measure(columns, share), deviation

    def _merge(self, feature: int, groups: Ints) -> None:
        self.marginals.merge(feature, groups)
        self._groups[feature] = groups

    def _bin_drawn(self, k: int, share: float) -> bins.Bins:
        """Its earlier value gets fewer bins, from the same counts."""
        grid, feature = typed(self.steps.drawn[k]), self.steps.first_drawn + k
        noised, deviation = self._counts((feature,), share)
        if k in self.steps.residuals:
            noised[~grid.apart] = denoised(noised[~grid.apart], deviation)
            own = bins.binned(grid, noised, deviation, _BINS, keep_rare=False)
            chances = noised.clip(0) + 1e-9
            own = own._replace(within=chances / np.bincount(own.groups, chances)[own.groups])
        else:
            own = bins.binned(grid, noised, deviation, _BINS, keep_rare=False)
        self._merge(feature, own.groups)
        coarse = _few_bins(grid, own.within * own.counts.clip(0)[own.groups])
        self._merge(feature + len(self.steps.drawn), np.append(coarse, coarse.max() + 1))
        return own

    def _bin_lengths(self, share: float) -> None:
        """Lengths that hardly occur join the commonest, so that they take no room."""
        counts, deviation = self._counts((features.SERIES_LENGTH,), share)
        keys = np.where(counts > _DISAGREES * deviation, np.arange(len(counts)), counts.argmax())
        self._merge(features.SERIES_LENGTH, np.unique(keys, return_inverse=True)[1])

    def _bin_parents(self, parents: Floats) -> None:
        for k, column in enumerate(self.steps.parent_columns):
            grid = typed(column)
            codes = grid.encode(parents[:, self.steps.from_parent[k]]).clip(0)
            counts = np.bincount(codes, minlength=grid.size).astype(float)
            self._merge(self.steps.first_from_parent + k, _few_bins(grid, counts))

    def _conditional(
        self, column: int, own: Floats, sources: list[list[int]], share: float
    ) -> Conditional:
        """`own` has the noised counts of the column's bins. A part of `share` has paid for them."""
        sizes, left = [int(groups.max()) + 1 for groups in self._groups], (1 - _COLUMNS) * share
        deviation = max(self.marginals.deviation(left), _LEAST_DEVIATION)
        room = min(own.sum() / (self.usefulness * deviation), _MOST_CELLS) / sizes[column]
        parents: list[int] = []

        def fitting(candidates: Sequence[int]) -> list[int]:
            cells = math.prod(sizes[parent] for parent in parents)
            return [f for f in candidates if f not in parents and 1 < sizes[f] <= room / cells]

        for allowed in sources if sizes[column] > 1 else ():
            if len(candidates := fitting(allowed)) > 1:
                sets = [(*parents, feature, column) for feature in candidates]
                candidates = [candidates[self.marginals.select_dependent(sets, _SELECTION * share)]]
                left -= _SELECTION * share
            parents += candidates
        joint, deviation = self._counts((*parents, column), left)
        chances = _chances(joint.reshape(-1, sizes[column]), own, deviation)
        return Conditional(column, tuple(parents), chances)


def _few_bins(grid: ColumnType, counts: Floats) -> Ints:
    """Bins for a feature that is only conditioned on. Rare codes share one."""
    least = max(counts.sum(), 1.0) / 100
    return bins.binned(grid, counts, least, _FEW_BINS, keep_rare=False).groups


def _chances(joint: Floats, own: Floats, deviation: float) -> Floats:
    """A line of chances for each line of noised counts. An empty line follows the column's own.

    Removing negative counts would inflate rare bins, so each bin's sum is then restored.
    """
    total = max(joint.sum(), deviation)
    overall = projected(own, max(own.sum(), deviation)) + 1e-9
    wanted, sums = overall * total / overall.sum(), joint.sum(0)
    # The two counts clip people differently, so a clear difference is no noise.
    is_clear = np.abs(sums - wanted) > _DISAGREES * deviation * math.sqrt(len(joint))
    wanted = np.where(is_clear, sums.clip(1e-9), wanted)
    counts = projected(joint, total) + deviation / 4 * wanted / wanted.sum()
    lines = counts.sum(1, keepdims=True)
    for _ in range(_RAKING_ROUNDS):
        counts *= wanted / counts.sum(0)
        counts *= lines / counts.sum(1, keepdims=True)
    return counts / lines
