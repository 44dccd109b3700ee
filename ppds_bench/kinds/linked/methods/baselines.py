"""The two baselines for linked tables: independent columns and rows, and the real people."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ppds_bench.core import Schema
from ppds_bench.core.arrays import Floats
from ppds_bench.core.interfaces.method import ArrayMethod, ArrayState
from ppds_bench.core.settings import Count
from ppds_bench.kinds.linked import views
from ppds_bench.kinds.linked.methods import row_counts, scaling
from ppds_bench.kinds.linked.methods.batches import LinkedMethod, within_limit
from ppds_bench.kinds.linked.people import People, Rows, Tables, in_order
from ppds_bench.kinds.linked.schema import LinkedSchema, linked
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.methods import bins
from ppds_bench.privacy.counting_handle import CountingHandle
from ppds_bench.privacy.plan import Plan, Release

_RELEASE = "marginals"


@dataclass(frozen=True)
class Independent(LinkedMethod):
    """Each column, and each parent's number of rows, by its own noised counts."""

    bins: Count

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        return Plan((Release(_RELEASE, "adaptive"),))

    def fit_arrays(self, data: CountingHandle, random: np.random.Generator) -> ArrayState:
        tree, state = linked(data.schema).tree, {}
        share = 1 / (sum(len(table.columns) + 1 for table in tree.tables) - 1)
        totals: dict[int, Floats] = {}
        for index, table in enumerate(tree.tables):
            if index:
                counted = views.Totals(index, scaling.usual_rows(tree, totals, table.parent))
                totals[index] = row_counts.measure(data, _RELEASE, counted, share)
                state[f"totals.{index}"] = totals[index]
            norm = row_counts.clipping_norm(scaling.usual_rows(tree, totals, index))
            marginals = data.view(views.Columns(index, norm)).marginals(_RELEASE)
            deviation = max(marginals.deviation(share), bins.LEAST_DEVIATION)
            for place, column in enumerate(table.columns):
                noised = marginals.measure((place,), share)
                own = bins.binned(typed(column), noised, deviation, self.bins, keep_rare=False)
                state[f"shares.{index}.{place}"] = own.within * bins.shares(own)[own.groups]
        return state

    def draw(
        self, state: ArrayState, schema: LinkedSchema, count: int, random: np.random.Generator
    ) -> Tables:
        drawn, parent = Tables([], []), np.arange(count)
        for index, table in enumerate(schema.tree.tables):
            if index:
                keys = np.zeros(len(drawn.rows[table.parent].values))
                totals = row_counts.drawn_totals(keys, state[f"totals.{index}"], random)
                parent = np.repeat(np.arange(len(keys)), totals)
            values, keys = np.empty((len(parent), len(table.columns))), np.zeros(len(parent))
            for place, column in enumerate(table.columns):
                codes, within = row_counts.by_rank(keys, state[f"shares.{index}.{place}"], random)
                values[:, place] = typed(column).decode(codes, within)
            if (order := table.place(table.order)) is not None:
                values = values[in_order(Rows(values, parent), values[:, order])]
            parents = schema.tree.parents[: index + 1]
            drawn = within_limit(Tables([*drawn.rows, Rows(values, parent)], parents), index)
        return drawn


@dataclass(frozen=True)
class Real(ArrayMethod):
    """The real people themselves, each at most once."""

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        return Plan(raw_access="these are the real records")

    def fit_arrays(self, data: CountingHandle, random: np.random.Generator) -> ArrayState:
        (records,) = data.raw_parts()
        return {"x": np.nan_to_num(records.x), "missing": np.isnan(records.x)}

    def sample_arrays(
        self, state: ArrayState, schema: Schema, count: int, random: np.random.Generator
    ) -> Iterator[Floats]:
        people = People(np.where(state["missing"], np.nan, state["x"]))
        yield people[random.permutation(len(people))[:count]].x
