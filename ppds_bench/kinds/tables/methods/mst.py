"""MST (McKenna, Miklau and Sheldon 2021): a tree of the pairs that depend most on each other."""

import itertools
from dataclasses import dataclass

import numpy as np

from ppds_bench.core import Schema
from ppds_bench.core.interfaces.method import ArrayState
from ppds_bench.core.settings import Count, Share
from ppds_bench.kinds.tables.methods import bayes_net, bins
from ppds_bench.kinds.tables.methods.clipping import Clipping
from ppds_bench.privacy.counting_handle import CountingHandle
from ppds_bench.privacy.marginals import Columns, Marginals
from ppds_bench.privacy.plan import Plan, Release


@dataclass(frozen=True)
class MST(bayes_net.BayesNetMethod):
    bins: Count
    columns_share: Share
    selection_share: Share
    steps: Count

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        return Plan((Release("marginals", "adaptive"),))

    def fit_arrays(self, data: CountingHandle, random: np.random.Generator) -> ArrayState:
        from ppds_bench.kinds.tables.methods.estimator import PrivatePGM  # It starts numba.

        marginals, edges = data.marginals("marginals"), data.schema.features - 1
        first = self.columns_share if edges else 1.0
        clipping = Clipping.choose(marginals, data.schema, first)
        binned = bins.measure_and_bin(marginals, data.schema, first - clipping.spent, self.bins)
        model, each = PrivatePGM.of_columns(binned, clipping), (1 - first) / max(edges, 1)
        for pair in _tree(
            marginals, binned, clipping.total or bins.total_of(binned), each * self.selection_share
        ):
            share = each * (1 - self.selection_share)
            deviation = max(marginals.deviation(share), bins.LEAST_DEVIATION)
            model.add(pair, marginals.measure(pair, share), deviation**2)
        model.fit(self.steps)
        return bayes_net.to_state(model.conditionals(), binned) | clipping.to_state(data.schema)


def _tree(
    marginals: Marginals, binned: list[bins.Bins], total: float, share: float
) -> list[Columns]:
    """Each choice is among the pairs that join two parts of the forest so far."""
    shares = [bins.shares(column_bins) for column_bins in binned]
    apart: dict[Columns, np.ndarray] = {
        (a, b): total * np.outer(shares[a], shares[b])
        for a, b in itertools.combinations(range(len(binned)), 2)
    }
    part, chosen = np.arange(len(binned)), []
    while apart:
        pairs = list(apart)
        chosen.append(pair := pairs[marginals.select(pairs, list(apart.values()), share)])
        part[part == part[pair[0]]] = part[pair[1]]
        apart = {(a, b): table for (a, b), table in apart.items() if part[a] != part[b]}
    return chosen
