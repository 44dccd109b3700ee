"""How near synthetic rows come to training rows, against equally many held-out ones."""

import numpy as np
from numba import njit

from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.core.interfaces.metric import Measured, Metric
from ppds_bench.kinds.tables.metrics.sets import Rows

MOST_ROWS = 5000
_FEWEST = 2
NO_CONTROL = "It needs held-out real rows as a control."


@njit(cache=True)
def _nearest(
    queries: Floats, columns: Floats, ordered: np.ndarray, skip_own: bool
) -> tuple[Floats, Ints]:
    least, places = np.empty(len(queries)), np.empty(len(queries), np.int64)
    for query in range(len(queries)):
        sums = np.zeros(columns.shape[1])
        for column in range(len(columns)):
            value, others = queries[query, column], columns[column]
            if ordered[column]:
                for row in range(len(sums)):
                    sums[row] += min(abs(others[row] - value), 1.0)
            else:
                for row in range(len(sums)):
                    sums[row] += others[row] != value
        if skip_own:
            sums[query] = np.inf
        places[query] = sums.argmin()
        least[query] = sums[places[query]] / len(columns)
    return least, places


def nearest(queries: Floats, rows: Floats, ordered: np.ndarray) -> tuple[Floats, Ints]:
    """Each query's Gower distance to the nearest of the scaled rows, and that row's index.

    Missing is 0 from missing, and 1 from all else.

    If the queries are the rows themselves, each finds another.
    """
    asked, held = (np.ascontiguousarray(np.nan_to_num(x, nan=-2)) for x in (queries, rows.T))
    return _nearest(asked, held, ordered, queries is rows)


def sides(rows: Rows, most: int = MOST_ROWS) -> tuple[Floats, Floats] | None:
    """Equally many training and held-out rows."""
    count = min(most, len(rows.values("train")), len(rows.read("test")))
    return (rows.scaled("train", count), rows.scaled("test", count)) if count >= _FEWEST else None


def _dcr(metric: Metric, rows: Rows) -> Measured:
    if not (real := sides(rows)):
        return Measured({metric.name: metric.value(None, reason=NO_CONTROL)})
    synthetic = rows.scaled("synthetic", MOST_ROWS)
    members, others = (nearest(synthetic, side, rows.ordered)[0] for side in real)
    plain, count = nearest(real[1], real[0], rows.ordered)[0].mean(), len(synthetic)
    share = np.mean(members < others) + np.mean(members == others) / 2
    label = "Share of rows closer to a training row"
    return Measured(
        {
            metric.name: metric.value(members.mean(), real=plain, samples=count),
            f"{metric.name}_share": metric.value(
                share, label, better="lower", real=0.5, samples=count
            ),
        }
    )


def _collisions(metric: Metric, rows: Rows) -> Measured:
    def keys(values: Floats) -> list[bytes]:
        return [row.tobytes() for row in np.nan_to_num(values, nan=-np.inf) + 0.0]

    held = set(keys(rows.values("synthetic")))
    members, others = (
        float(np.mean([key in held for key in keys(side)])) if len(side) else None
        for side in (rows.values("train"), rows.read("test"))
    )
    return Measured({metric.name: metric.value(members, real=others)})


def _identifiability(metric: Metric, rows: Rows) -> Measured:
    if not (real := sides(rows)):
        return Measured({metric.name: metric.value(None, reason=NO_CONTROL)})
    synthetic = rows.scaled("synthetic", 10 * MOST_ROWS)

    def share_nearer_to_a_sample(side: Floats) -> float:
        to_sample, _ = nearest(side, synthetic, rows.ordered)
        to_real, _ = nearest(side, side, rows.ordered)
        return float(np.mean(to_sample < to_real))

    members, others = map(share_nearer_to_a_sample, real)
    return Measured({metric.name: metric.value(members, real=others, samples=len(synthetic))})


DCR = Metric(
    "Distance to the closest record", "higher", "Gower's distance to a training row", "sets", _dcr
)
COLLISIONS = Metric(
    "Exact collisions", "lower", "Share of real rows among the samples", "sets", _collisions
)
IDENTIFIABILITY = Metric(
    "ε-identifiability",
    "lower",
    "Share of real rows nearer to a sample than to each other",
    "sets",
    _identifiability,
)
