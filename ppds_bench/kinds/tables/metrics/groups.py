"""The gap in a classifier's accuracy between the groups of rows that `data.groups` declares."""

from dataclasses import replace

import numpy as np

from ppds_bench.core import Records
from ppds_bench.core.arrays import Floats
from ppds_bench.core.interfaces.metric import Measured, Metric
from ppds_bench.evaluation.comparison import Role
from ppds_bench.evaluation.subsets import Undefined
from ppds_bench.kinds.tables.column_types import typed
from ppds_bench.kinds.tables.metrics.sets import Rows

_FEWEST_ROWS = 30
"""In a smaller group, chance would decide the gap."""
_Groups = dict[str, dict[str, Floats]]
"""For each declared column, its groups' test rows by their names."""


def _groups(rows: Rows) -> _Groups:
    table = rows.table
    if not rows.groups:
        raise Undefined("Name the columns that make the groups, as in data.groups=[sex].")
    if table.task != "classification" or not rows.answers:
        raise Undefined("It needs a classifier, and a target that is a category.")
    test = rows.values("test")
    test, found = test[~np.isnan(test[:, table.target_index])], {}
    for column, cells in zip(table.columns, test.T, strict=True):
        if column.name not in rows.groups:
            continue
        values, places, counts = np.unique(cells, return_inverse=True, return_counts=True)
        large = np.flatnonzero(counts >= _FEWEST_ROWS)
        if len(large) > 1:
            text = typed(column).text
            found[column.name] = {
                f"{column.name}={text(values[k])}": test[places == k] for k in large
            }
    if not found:
        raise Undefined(f"No column has two groups of {_FEWEST_ROWS} test rows.")
    return found


def _accuracies(rows: Rows, role: Role, groups: _Groups) -> dict[str, float]:
    """By group, of the run's leading classifier when it trains on the set `role`."""
    from ppds_bench.kinds.tables.scorers.outcome import outcome

    (job,) = (job for job in rows.jobs if job.classifier == rows.answers[0][0])
    splits = {name: Records(x) for each in groups.values() for name, x in each.items()}
    return dict(outcome(job, rows.table, Records(rows.values(role)), splits)["accuracy"])


def _measure(metric: Metric, rows: Rows) -> Measured:
    value = metric.value(None, samples=len(rows.values("synthetic")))
    try:
        groups = _groups(rows)
    except Undefined as reason:
        return Measured({metric.name: replace(value, reason=str(reason))})
    parts, real = (_accuracies(rows, role, groups) for role in ("synthetic", "train"))

    def gap(accuracies: dict[str, float]) -> float:
        return max(float(np.ptp([accuracies[name] for name in each])) for each in groups.values())

    return Measured({metric.name: replace(value, value=gap(parts), real=gap(real), parts=parts)})


GROUP_GAP = Metric(
    "Accuracy gap between groups",
    "lower",
    "Test accuracy of the best group of data.groups, less that of the worst",
    "answers",
    _measure,
)
