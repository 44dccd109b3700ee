"""AIM on each person's summary, and then their rows given it. See docs/methods/linked_aim.md."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from typing import ClassVar

import numpy as np

from ppds_bench.core import Schema
from ppds_bench.core.arrays import Floats
from ppds_bench.core.interfaces.method import ArrayState
from ppds_bench.core.settings import Positive, Share
from ppds_bench.kinds.linked import views
from ppds_bench.kinds.linked.methods import correlations, row_counts, scaling
from ppds_bench.kinds.linked.methods.batches import LinkedMethod, within_limit
from ppds_bench.kinds.linked.methods.children import ChildSampler
from ppds_bench.kinds.linked.methods.network import Learner, Network
from ppds_bench.kinds.linked.people import Rows, Tables
from ppds_bench.kinds.linked.schema import LinkedSchema, linked
from ppds_bench.kinds.linked.steps import Steps
from ppds_bench.kinds.linked.summaries import Layout
from ppds_bench.kinds.tables.analyses.calibration import calibrated
from ppds_bench.kinds.tables.methods.aim import AIM
from ppds_bench.kinds.tables.row_source import RowSource
from ppds_bench.kinds.tables.schema import TableSchema
from ppds_bench.privacy.counting_handle import CountingHandle
from ppds_bench.privacy.plan import Plan, Release

_PEOPLE_PER_ROW, _NEARLY_ALL = 1500, 0.998
"""Clipping shifts rates, so one more row counts in full for so many people per unit of noise."""
_WIDE_SUMMARY = 20
"""A summary of about so many columns gets all of `root_share`."""
_TRIAL_PEOPLE = (1000, 30_000)
"""The fewest and the most that a fit draws from AIM's model, to plan its later questions."""


@dataclass(frozen=True)
class LinkedAIM(LinkedMethod, AIM):
    """AIM's own settings are those of the root's fit."""

    root_share: Share
    correlations_share: Share
    usefulness: Positive

    measures_analyses: ClassVar[bool] = True

    @property
    def _aim(self) -> AIM:
        return AIM(**{field.name: getattr(self, field.name) for field in fields(AIM)})

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        """A share grows with the root of the number of columns. The summary's has a limit."""
        tree = linked(schema).tree
        children = (tree.tables[child] for child in tree.children(0))
        width = len(tree.tables[0].columns) + sum(t.series_count + len(t.columns) for t in children)
        root_share = self.root_share * math.sqrt(min(width / _WIDE_SUMMARY, 1))
        of_root = self._aim.plan(TableSchema.of(tree.analysis_table, schema.size), epsilon).releases
        for_correlations = root_share * self.correlations_share
        scale = (root_share - for_correlations) / sum(release.share for release in of_root)
        releases = [replace(release, share=scale * release.share) for release in of_root]
        releases.append(Release(correlations.RELEASE, "adaptive", share=for_correlations))
        weights = {table: math.sqrt(len(table.columns) + 1) for table in tree.tables[1:]}
        for table, weight in weights.items():
            share = (1 - root_share) * weight / sum(weights.values())
            releases.append(Release(scaling.release_of(table), "adaptive", share=share))
        return Plan(tuple(releases))

    def fit_arrays(self, data: CountingHandle, random: np.random.Generator) -> ArrayState:
        schema, scales = linked(data.schema), scaling.measure(data)
        state = self._aim.fit_arrays(data.view(views.Root(scales)), random)
        state |= scaling.to_state(scales)
        layout, totals = Layout(schema.tree, scales), {k: own.totals for k, own in scales.items()}
        source = self._aims_rows(state, views.root_schema(schema.tree, schema.size, scales))
        trial = _drawn(source, int(np.clip(2 * schema.size, *_TRIAL_PEOPLE)), random)
        state |= correlations.measure(data, layout, trial.rows[0].values).to_state()
        drawn = trial.with_rows(0, np.arange(_TRIAL_PEOPLE[0]))
        for index, table in list(enumerate(schema.tree.tables))[1:]:
            norm = row_counts.clipping_norm(scaling.usual_rows(schema.tree, totals, index))
            multiplier = data.budget.multipliers[scaling.release_of(table)]
            affordable = schema.size // (_PEOPLE_PER_ROW * max(multiplier, 0.1))
            norm = max(
                norm, int(min(affordable, row_counts.usual_count(totals[index], _NEARLY_ALL)))
            )
            view = data.view(views.Features(index, norm, scales))
            marginals, left = view.marginals(scaling.release_of(table)), 1 - scaling.share_of(table)
            learner = Learner(marginals, Steps(layout, index), left, self.usefulness)
            network = learner.learn(drawn.rows[table.parent].values)
            state |= {f"table.{index}.{name}": each for name, each in network.to_state().items()}
            drawn = _with_child(drawn, state, layout, random)
        return state

    def draw(
        self, state: ArrayState, schema: LinkedSchema, count: int, random: np.random.Generator
    ) -> Tables:
        tree = schema.tree
        scales = scaling.of_state(state, tree)
        layout, root = Layout(tree, scales), views.root_schema(tree, schema.size, scales)
        source = correlations.Correction.of(state).applied(self._aims_rows(state, root), layout)
        drawn = _drawn(calibrated(source, root.table, state), count, random)
        for _ in tree.tables[1:]:
            drawn = _with_child(drawn, state, layout, random)
        pairs = zip(drawn.rows, tree.tables, strict=True)
        own = [Rows(values[:, : len(table.columns)], parent) for (values, parent), table in pairs]
        return Tables(own, tree.parents)

    def _aims_rows(self, state: ArrayState, root: TableSchema) -> RowSource:
        def rows(count: int, seed: int) -> Iterator[Floats]:
            return self._aim.sample_arrays(state, root, count, np.random.default_rng(seed))

        return rows


def _drawn(source: RowSource, count: int, random: np.random.Generator) -> Tables:
    """The root's extended rows."""
    values = np.concatenate(list(source(count, int(random.integers(2**32)))))
    return Tables([Rows(values, np.arange(count))], [-1])


def _with_child(
    drawn: Tables, state: ArrayState, layout: Layout, random: np.random.Generator
) -> Tables:
    """The extended rows so far, with those of the next table."""
    index = len(drawn.rows)
    steps, parents = Steps(layout, index), layout.tree.parents[: index + 1]
    sampler = ChildSampler(steps, Network.of(scaling.part_of(state, index), steps), random)
    rows = sampler.draw(drawn.rows[parents[index]].values)
    return within_limit(Tables([*drawn.rows, rows], parents), index)
