"""NIST's k-marginal score, from 0 to 1000, as SDNist computes it without a group column."""

import numpy as np

from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.core.interfaces.metric import Measured, Metric
from ppds_bench.evaluation.comparison import Role, compared
from ppds_bench.kinds.tables.metrics.marginals import tvd
from ppds_bench.kinds.tables.metrics.sets import Rows

_BINS = 20


class _Ranked(Rows):
    """Rows whose numbers are binned by their rank among the training rows'."""

    def codes(self, role: Role) -> Ints:
        if role not in self._codes:
            columns = zip(self.ordered, self.values("train").T, self.values(role).T, strict=True)
            coded = [_by_rank(real, own) if is_it else own for is_it, real, own in columns]
            self._codes[role] = np.nan_to_num(np.add(coded, 1)).astype(np.int32)
        return self._codes[role]

    @property
    def sizes(self) -> list[int]:
        return [1 + (_BINS if c.ordered else len(c.categories)) for c in self.table.columns]


def _by_rank(real: Floats, values: Floats) -> Floats:
    """The bin of the next real number up, or the last. Few real numbers get a bin each."""
    distinct, counts = np.unique(real[~np.isnan(real)], return_counts=True)
    bins = np.arange(max(len(distinct), 1))
    if len(distinct) > _BINS:
        ranks = counts.cumsum() - (counts - 1) / 2  # Equal numbers share their mean rank.
        bins = np.minimum((_BINS * (ranks / counts.sum())).astype(int), _BINS - 1)
    return np.where(np.isnan(values), np.nan, bins.take(distinct.searchsorted(values), mode="clip"))


def _measure(metric: Metric, rows: Rows) -> Measured:
    ranked, k = _Ranked(rows.table, rows.read), min(2, len(rows.table.columns))
    count = len(rows.values("synthetic"))
    return Measured(
        {metric.name: compared(metric, lambda r: 1000 * (1 - tvd(ranked, r, k)), count)}
    )


K_MARGINAL = Metric(
    "k-marginal score", "higher", "NIST's score of all pairs of columns", "sets", _measure
)
