"""How well the samples keep what follows what, and after how long."""

from collections.abc import Iterator

import numpy as np

from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.evaluation.comparison import Role
from ppds_bench.kinds.linked import traces
from ppds_bench.kinds.linked.metrics.sets import Parts, Sets, mean_of, tvd
from ppds_bench.kinds.linked.people import Rows
from ppds_bench.kinds.linked.tree import LinkedTable

LAGS = range(1, 6)
_GAP_BINS, _FEWEST_PAIRS, _RARE_SERIES = 20, 30, 0.01


def _later_rows(parent: Ints) -> Ints:
    """The rows that follow another of the same parent."""
    return 1 + np.flatnonzero(np.diff(parent) == 0)


def transitions(sets: Sets, role: Role) -> Parts:
    parts = {}
    for index, table in sets.children(ordered=True):
        for place, name in enumerate(table.names):
            if name != table.order:
                sides = []
                for side in ("train", role):
                    codes = sets.codes(side, index)[place]
                    later = _later_rows(sets.tables(side).rows[index].parent)
                    sides.append((codes[later - 1], codes[later]))
                parts[f"{table.name}.{name}"] = tvd(*sides)
    return parts


def gaps(sets: Sets, role: Role) -> Parts:
    """A gap of 0 has its own bin. The others hold equal shares of the real gaps."""
    parts = {}
    for index, table in sets.children(ordered=True):
        real, other = (_gaps(table, sets.tables(side).rows[index]) for side in ("train", role))
        positive = real[real > 0] if (real > 0).any() else np.ones(1)
        cuts = np.append(0, np.quantile(positive, np.arange(1, _GAP_BINS) / _GAP_BINS))
        parts[table.name] = tvd([np.searchsorted(cuts, real)], [np.searchsorted(cuts, other)])
    return parts


def _gaps(table: LinkedTable, rows: Rows) -> Floats:
    times, later = rows.values[:, table.names.index(table.order or "")], _later_rows(rows.parent)
    found = times[later] - times[later - 1]
    return found[~np.isnan(found)]


def series(sets: Sets) -> Iterator[tuple[str, int, int, int]]:
    """The name, table, column and series of each number that is followed over time."""
    for index, table in sets.children(ordered=True):
        real = table.series_of(sets.tables("train").rows[index].values)
        counts = np.bincount(real, minlength=table.series_count)
        for place, column in enumerate(table.columns):
            if column.ordered and column.name != table.order and place not in traces.places(table):
                for own in np.flatnonzero(counts >= _RARE_SERIES * counts.sum()).tolist():
                    yield f"{table.name}.{column.name}{_label(table, own)}", index, place, own


def _label(table: LinkedTable, series: int) -> str:
    names = table.column(table.series).categories if table.series else ()
    return f" of {names[series] if series < len(names) else 'others'}" if names else ""


def values_of(sets: Sets, role: Role, index: int, place: int, own: int) -> Rows:
    """One series's known values, with their parents."""
    values, parent = sets.tables(role).rows[index]
    kept = (sets.tree.tables[index].series_of(values) == own) & ~np.isnan(values[:, place])
    return Rows(values[kept, place], parent[kept])


def autocorrelation(rows: Rows, lag: int) -> float:
    """Pearson's correlation of a value with that of the same parent, so many rows later."""
    has_later = rows.parent[lag:] == rows.parent[:-lag]
    first, later = rows.values[:-lag][has_later], rows.values[lag:][has_later]
    if len(first) < _FEWEST_PAIRS or not (first.std() and later.std()):
        return np.nan
    return float(np.corrcoef(first, later)[0, 1])


def autocorrelations(sets: Sets, role: Role) -> Parts:
    """A correlation that the samples are too short to have counts as 0."""
    parts = {}
    for name, *which in series(sets):
        real, other = (values_of(sets, side, *which) for side in ("train", role))
        wanted, found = (np.array([autocorrelation(r, lag) for lag in LAGS]) for r in (real, other))
        errors = np.abs(wanted - np.nan_to_num(found))[~np.isnan(wanted)]
        parts[name] = errors.mean() if len(errors) else np.nan
    return parts


def next_event(sets: Sets, role: Role) -> Parts:
    """The commonest series after each two, learnt from this set and tried on the test people.

    For the reference value the training people are learnt from.
    """
    parts = {}
    for index, table in sets.children(ordered=True):
        if table.series:
            source: Role = "train" if role == "test" else role
            learnt, tried = (_triples(table, sets.tables(s).rows[index]) for s in (source, "test"))
            counts = np.zeros((table.series_count + 1,) * 3)
            np.add.at(counts, learnt, 1)
            guesses = (counts + counts.sum(0) / (counts.sum() + 1)).argmax(2)[tried[:2]]
            parts[table.name] = np.mean(guesses == tried[2]) if len(guesses) else np.nan
    return parts


def _triples(table: LinkedTable, rows: Rows) -> tuple[Ints, Ints, Ints]:
    own, later = table.series_of(rows.values), _later_rows(rows.parent)
    has_two = (later > 1) & (rows.parent[later - 2] == rows.parent[later])
    return np.where(has_two, own[later - 2], table.series_count), own[later - 1], own[later]


TRANSITIONS = mean_of("Next-row TVD", "Total variation of a value with the next row's", transitions)
GAPS = mean_of("Gaps, TVD", "Total variation of the times between a parent's rows", gaps)
AUTOCORRELATION = mean_of(
    "Autocorrelation error", "Mean error of the autocorrelation at lags 1 to 5", autocorrelations
)
NEXT_EVENT = mean_of(
    "Next event",
    "Accuracy on real people of guessing a row's series from the two before",
    next_event,
    "higher",
)
