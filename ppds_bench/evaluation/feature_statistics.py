"""Statistics of sets of feature vectors, one in each row.

SciPy and scikit-learn are imported on use, so that a stored run does not wait for them.
"""

import warnings

import numpy as np

from ppds_bench.core.arrays import Floats, Floats32
from ppds_bench.evaluation.neighbours import nearest
from ppds_bench.evaluation.subsets import Undefined, require, subset

SPLITS = 10
KERNEL_SUBSETS, KERNEL_SUBSET_SIZE = 100, 1000
DIRECTIONS = 128
NEIGHBOURS = 3
_ROUNDING = 1e-12
_ROWS = 256


def inception_scores(logits: Floats) -> Floats:
    """For each of ten random splits, exp of the mean KL of p(class | image) from p(class)."""
    from scipy import special

    shuffled = special.softmax(logits, axis=1)[np.random.default_rng(0).permutation(len(logits))]
    splits = np.array_split(shuffled, min(SPLITS, len(logits)))
    return np.exp([special.entr(p.mean(0)).sum() - special.entr(p).sum(1).mean() for p in splits])


def frechet(first: Floats32, second: Floats32) -> float:
    """The squared Wasserstein-2 distance of the Gaussians that fit the two sets.

    For covariances AᵀA and BᵀB, the trace of their product's root is the nuclear norm of ABᵀ.
    That needs no matrix root, which is unstable when a covariance is singular.
    """
    (mean_a, a), (mean_b, b) = _gaussian(first), _gaussian(second)
    traces = np.square(a).sum() + np.square(b).sum()
    spread = traces - 2 * np.linalg.norm(a @ b.T, "nuc")
    return float(np.square(mean_a - mean_b).sum() + (0 if spread < _ROUNDING * traces else spread))


def _gaussian(rows: Floats32) -> tuple[Floats, Floats]:
    mean = rows.mean(0, dtype=np.float64)
    return mean, np.linalg.qr(rows - mean, mode="r") / np.sqrt(max(len(rows) - 1, 1))


def kernel_distance(first: Floats32, second: Floats32) -> float:
    """KID's estimate of MMD²: a U-statistic of the cubic kernel, averaged over subsets."""
    require(2, first, second)
    size, estimates = min(len(first), len(second), KERNEL_SUBSET_SIZE), []

    def mean_kernel(a: Floats, b: Floats) -> float:
        base = a @ b.T / a.shape[1] + 1
        np.fill_diagonal(base, 0)
        return float(np.vdot(base * base, base)) / (size * (size - 1))

    for seed in range(KERNEL_SUBSETS):
        x, y = (rows[subset(len(rows), size, seed)].astype(np.float64) for rows in (first, second))
        # One routine takes all three products, so that a set against itself gives exactly 0.
        estimates.append(
            mean_kernel(x, x.copy()) + mean_kernel(y, y.copy()) - 2 * mean_kernel(x, y)
        )
    return float(np.mean(estimates))


def sliced_wasserstein(first: Floats32, second: Floats32) -> float:
    """The mean Wasserstein-1 distance along fixed random directions."""
    from scipy import stats

    directions = np.random.default_rng(0).standard_normal((DIRECTIONS, first.shape[1]))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    lines = map(stats.wasserstein_distance, directions @ first.T, directions @ second.T)
    return float(np.mean(list(lines)))


def manifold_coverage(points: Floats32, support: Floats32) -> float:
    """The share of points that lie in a support point's ball out to its third neighbour."""
    require(NEIGHBOURS + 1, support)
    radii = nearest(support, support, NEIGHBOURS, skip_self=True)[0][:, -1]
    centres, inside = support.astype(np.float64), 0
    norms = np.square(centres).sum(1)
    reach = np.square(radii) - norms + _ROUNDING * norms
    for start in range(0, len(points), _ROWS):
        block = points[start : start + _ROWS].astype(np.float64)
        inside += np.sum((2 * block @ centres.T + reach).max(1) >= np.square(block).sum(1))
    return float(inside / len(points))


def silhouette(rows: Floats32, clusters: int) -> float:
    """The mean silhouette of k-means clusters that are fitted to these rows."""
    from sklearn import cluster, exceptions, metrics

    require(clusters + 1, rows)
    with warnings.catch_warnings(action="ignore", category=exceptions.ConvergenceWarning):
        labels = cluster.KMeans(clusters, n_init=10, random_state=0).fit_predict(rows)
    if _alike(rows) or len(set(labels)) < 2:
        raise Undefined("The records are all alike, so they form no clusters.")
    return float(metrics.silhouette_score(rows, labels))


def principal_plane(reference: Floats32, rows: Floats32) -> Floats:
    """The rows on the reference's first two principal axes."""
    from sklearn import decomposition

    require(2, reference)
    if _alike(reference):
        raise Undefined("The real records are all alike, so they have no principal axes.")
    return decomposition.PCA(2, svd_solver="full").fit(reference).transform(rows)


def tsne_plane(rows: Floats32) -> Floats:
    from sklearn import manifold

    if _alike(rows):
        raise Undefined("The records are all alike.")
    perplexity = min(30, (len(rows) - 1) / 3)
    return manifold.TSNE(perplexity=perplexity, max_iter=500, random_state=0).fit_transform(rows)


def _alike(rows: Floats32) -> bool:
    """Whether all rows are equal, but for the rounding that their place in a batch gives them."""
    return bool(np.ptp(rows, axis=0).max() <= 1e-5 * np.abs(rows).max())
