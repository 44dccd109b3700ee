"""Attacks on synthetic people, by their summaries. Each compares members with held-out people."""

import numpy as np

from ppds_bench.core.arrays import Floats, Ints
from ppds_bench.core.interfaces.metric import Measured, Metric
from ppds_bench.evaluation.subsets import Undefined, subset
from ppds_bench.kinds.linked import features
from ppds_bench.kinds.linked.metrics.sets import Sets
from ppds_bench.kinds.linked.people import Tables, places_in_groups
from ppds_bench.kinds.linked.tree import Tree

_TARGETS, _NEIGHBOURS, _FEWEST = 2000, 5, 20


def _nearest(queries: Floats, known: Floats, count: int) -> tuple[Floats, Ints]:
    """By values that are scaled by the known ones' spread. A missing value counts as their mean."""
    from sklearn.neighbors import NearestNeighbors

    filled = np.where(np.isnan(known).all(0), 0, known)
    mean, spread = np.nanmean(filled, 0), np.nanstd(filled, 0)
    queries, known = (
        np.nan_to_num((v - mean) / np.where(spread, spread, 1)) for v in (queries, known)
    )
    index = NearestNeighbors(n_neighbors=min(count, len(known)), algorithm="brute").fit(known)
    distances, places = index.kneighbors(queries)
    return distances, places


def summary_distances(tree: Tree, targets: list[Tables], released: Tables) -> Floats:
    """Each target person's distance to the nearest released one, by their summaries."""
    asked = np.vstack([features.flat(tree, tables, 0)[1] for tables in targets])
    return _nearest(asked, features.flat(tree, released, 0)[1], 1)[0][:, 0].round(6)


def _targets(sets: Sets) -> list[Tables]:
    """As many training people as held-out ones."""
    count = min(_TARGETS, *(len(sets.tables(role)) for role in ("train", "test")))
    if count < _FEWEST:
        raise Undefined("Too few real people are held out.")
    both = (sets.tables(role) for role in ("train", "test"))
    return [tables.with_rows(0, subset(len(tables), count)) for tables in both]


def _membership(metric: Metric, sets: Sets) -> Measured:
    from sklearn.metrics import roc_auc_score

    synthetic = sets.tables("synthetic")
    try:
        targets = _targets(sets)
    except Undefined as reason:
        return Measured({metric.name: metric.value(None, reason=str(reason))})
    distances = summary_distances(sets.tree, targets, synthetic)
    auroc = roc_auc_score(np.repeat([1, 0], len(targets[0])), -distances)
    return Measured({metric.name: metric.value(float(auroc), real=0.5, samples=len(synthetic))})


def _halves(tree: Tree, tables: Tables) -> tuple[Floats, Floats]:
    """Summaries of the earlier and of the later half of each person's rows."""
    halves: tuple[list[Floats], list[Floats]] = ([], [])
    for child in tree.children(0):
        parent = tables.rows[child].parent
        is_early = 2 * places_in_groups(parent) < tables.counts(child)[parent]
        for half, kept in zip(halves, (is_early, ~is_early), strict=True):
            half.append(
                features.of_children(tree, tables.with_rows(child, np.flatnonzero(kept)), child)
            )
    return np.hstack(halves[0]), np.hstack(halves[1])


def _linkage(metric: Metric, sets: Sets) -> Measured:
    """Two halves are linked if one synthetic person is among the nearest of both."""
    synthetic, rates = _halves(sets.tree, sets.tables("synthetic")), []
    try:
        targets = _targets(sets)
    except Undefined as reason:
        return Measured({metric.name: metric.value(None, reason=str(reason))})
    for tables in targets:
        pairs = zip(_halves(sets.tree, tables), synthetic, strict=True)
        early, late = (_nearest(*pair, _NEIGHBOURS)[1] for pair in pairs)
        rates.append(float((early[:, :, None] == late[:, None]).any((1, 2)).mean()))
    return Measured({metric.name: metric.value(rates[0], real=rates[1], samples=len(synthetic[0]))})


MEMBERSHIP = Metric(
    "Membership AUROC",
    "lower",
    "Tells members by their nearest synthetic summary",
    "sets",
    _membership,
)
LINKAGE = Metric(
    "Linkage",
    "lower",
    "Share of members whose early and late rows the samples link",
    "sets",
    _linkage,
)
