"""`auto`: AIM, or a mixture of Gaussians where a trial within ε shows that pairs are too few."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ppds_bench.core import Schema
from ppds_bench.core.arrays import Floats
from ppds_bench.core.interfaces.method import ArrayState
from ppds_bench.core.settings import Count, Fraction, NonNegative, Positive, Share
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.columns import Column
from ppds_bench.kinds.tables.methods import bins, gaussian_mixture, mixture_copula
from ppds_bench.kinds.tables.methods.aim import AIM
from ppds_bench.kinds.tables.methods.gaussian_mixture import Learner
from ppds_bench.kinds.tables.methods.positions import positions
from ppds_bench.kinds.tables.schema import TableSchema, table_of
from ppds_bench.privacy.counting_handle import CountingHandle
from ppds_bench.privacy.mixture_scores import Mixture
from ppds_bench.privacy.plan import Plan, Release

_TRIAL = "trial"
_MOST_COLUMNS, _MOST_UNITS = 24, 1_000_000
_UNITS_PER_PARAMETER = 4
"""What a class needs on average for the trial at ε = 1. It grows as 1/ε."""
_COUNTS_SHARE, _STEPS_SHARE, _JUDGING_SHARE = 0.4, 0.55, 0.05
"""Of the trial."""
_SPLITTING_SHARE, _RECOUNTS_SHARE = 0.03, 0.1
"""Of the rest, if the mixture is chosen."""
_TRIAL_STEPS, _BINS = 6, 24
_SURE = 2.0
"""The trial's gain must pass `least_gain` by so many deviations of its noise."""


@dataclass(frozen=True)
class Auto(AIM):
    trial_share: Share
    least_gain: NonNegative
    mixture_steps: Count
    mixture_rate: Fraction
    rows_per_parameter: Positive
    most_components: Count

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        plan = super().plan(schema, epsilon)
        if not suits_mixture(schema, epsilon):
            return plan
        trial = Release(_TRIAL, "adaptive", share=self.trial_share / (1 - self.trial_share))
        return replace(plan, releases=(trial, *plan.releases))

    def fit_arrays(self, data: CountingHandle, random: np.random.Generator) -> ArrayState:
        table = table_of(data.schema)
        if _TRIAL not in data.budget.multipliers or (by := table.target_index) is None:
            return super().fit_arrays(data, random)
        first, total = _code_shares(data, _TRIAL, _COUNTS_SHARE)
        columns = [column for column in range(len(first)) if column != by]
        embedding = {
            c: mixture_copula.coordinates(_positions(table.columns[c]), first[c])[:, None]
            for c in columns
        }
        trial = Learner(data.row_queries(_TRIAL), embedding, by)
        single = gaussian_mixture.standard((first[by] * total).clip(1e-3), len(embedding))
        single = trial.fit(single, _STEPS_SHARE, _TRIAL_STEPS, 1.0, 2)
        if not self._correlations_tell(trial, single):
            return super().fit_arrays(data, random)
        mixture = self._refined(Learner(data.row_queries("marginals"), embedding, by), single)
        second = _code_shares(data, "marginals", _RECOUNTS_SHARE)[0]
        return mixture_copula.to_state(mixture, {c: (first[c] + second[c]) / 2 for c in columns})

    def _correlations_tell(self, trial: Learner, single: Mixture) -> bool:
        """Whether their correlations help the Gaussians to tell the real rows' classes."""
        share = _JUDGING_SHARE / 2
        tied, apart = (
            trial.queries.mixture_accuracy(mixture, trial.embedding, share, by=trial.by)
            for mixture in (single, gaussian_mixture.without_correlations(single))
        )
        noise = math.sqrt(2) * trial.queries.deviation(share)
        return bool(tied - apart > self.least_gain * single.weights.sum() + _SURE * noise)

    def _refined(self, learner: Learner, single: Mixture) -> Mixture:
        """Each class gets as many components as its rows can pay for at this noise."""
        deviation = max(learner.queries.deviation(1), bins.LEAST_DEVIATION)
        needed = self.rows_per_parameter * deviation * _parameters(len(learner.embedding))
        parts = np.rint(single.weights / needed).clip(1, self.most_components).astype(np.int64)
        mixture, steps = learner.split(single, parts, _SPLITTING_SHARE), self.mixture_steps
        left = 1 - _SPLITTING_SHARE - _RECOUNTS_SHARE
        return learner.fit(mixture, left, steps, self.mixture_rate, math.ceil(steps / 2))

    def sample_arrays(
        self, state: ArrayState, schema: Schema, count: int, random: np.random.Generator
    ) -> Iterator[Floats]:
        if not mixture_copula.is_in(state):
            return super().sample_arrays(state, schema, count, random)
        assert isinstance(schema, TableSchema)
        return mixture_copula.sample(state, schema, count, random)


def suits_mixture(schema: Schema, epsilon: float) -> bool:
    """Whether the table has classes, few other columns, all on a scale, and rows enough."""
    table = table_of(schema)
    if table.task != "classification" or table.analyses or table.target_index is None:
        return False
    others = [column for column in table.columns if column.name != table.target]
    if not 2 <= len(others) <= _MOST_COLUMNS or any(np.isnan(_positions(c)).any() for c in others):
        return False
    classes = typed(table.columns[table.target_index]).size
    needed = classes * _parameters(len(others)) * max(_UNITS_PER_PARAMETER / epsilon, 1)
    return classes > 1 and needed <= schema.size <= _MOST_UNITS


def _code_shares(data: CountingHandle, release: str, share: float) -> tuple[list[Floats], float]:
    """Each column's noised and smoothed shares of its codes, and the noised number of rows."""
    binned = bins.measure_and_bin(data.marginals(release), data.schema, share, _BINS)
    return [bins.shares(own)[own.groups] * own.within for own in binned], bins.total_of(binned)


def _positions(column: Column) -> Floats:
    """Any two codes lie on a scale, such as those of a flag."""
    grid = typed(column)
    return np.arange(grid.size, dtype=float) if grid.size <= 2 else positions(grid)


def _parameters(width: int) -> int:
    """Those of one Gaussian."""
    return width * (width + 3) // 2
