"""How each metric that reads the synthetic images gets its values."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ppds_bench.core.arrays import Floats, Pixels
from ppds_bench.core.metrics import METRICS, Measured, Value
from ppds_bench.metrics import histograms, pixels, spaces
from ppds_bench.metrics.neighbours import nearest
from ppds_bench.metrics.sets import ROLES, Comparison, Role
from ppds_bench.metrics.subsets import Undefined

PAIRWISE, CLUSTERED, MATCHED, PLOTTED = 10_000, 5_000, 2_000, 500
"""The most images of a set that the costlier kinds of metric take."""

_HISTOGRAMS = {
    "kl": ("KL", histograms.kl, True),
    "jensen_shannon": ("Jensen–Shannon", histograms.jensen_shannon, True),
    "total_variation": ("Total variation", histograms.total_variation, True),
    "bhattacharyya": ("Bhattacharyya", histograms.bhattacharyya, True),
    "wasserstein": ("Wasserstein-1", histograms.wasserstein, False),
    "kolmogorov_smirnov": ("Kolmogorov–Smirnov", histograms.kolmogorov_smirnov, False),
}
"""The label, the distance, and whether it compares bin with bin and so needs coarse ones."""
_MOMENTS: dict[str, tuple[str, Callable[[Pixels], Floats], Callable[[Floats, Floats], float]]] = {
    "mean_euclidean": ("Means, Euclidean", pixels.means, lambda a, b: _norm(a - b)),
    "mean_manhattan": ("Means, Manhattan", pixels.means, lambda a, b: np.abs(a - b).sum()),
    "mean_cosine": ("Means, cosine", pixels.means, pixels.cosine_distance),
    "deviations": ("Deviation difference", pixels.deviations, lambda a, b: np.abs(a - b).mean()),
    "correlations": ("Correlation difference", pixels.correlations, lambda a, b: _norm(a - b)),
}
_FEATURES: dict[str, tuple[str, Callable[[Pixels, Pixels], float], int | None]] = {
    "frechet": ("FD", spaces.frechet, None),
    "fid": ("FD", spaces.frechet, None),
    "kid": ("MMD²", spaces.kernel_distance, None),
    "sliced_wasserstein": ("Sliced Wasserstein", spaces.sliced_wasserstein, PAIRWISE),
    "manifold_precision": ("Manifold precision", lambda a, b: spaces.share_inside(b, a), PAIRWISE),
    "manifold_recall": ("Manifold recall", spaces.share_inside, PAIRWISE),
}
_INCEPTION_LABELS = {"FD": "FID", "Per-class FD": "Per-class FID", "MMD²": "KID"}


def _norm(values: Floats) -> float:
    return float(np.linalg.norm(values))


def on_pixels(name: str, sets: Comparison) -> Measured:
    if name in _HISTOGRAMS:
        return Measured(_histogram(name, sets))
    if name in _MOMENTS:
        label, moment, distance = _MOMENTS[name]

        def figure(role: Role) -> float:
            return distance(_derived(sets, moment, "train"), _derived(sets, moment, role))

        return Measured({name: _value(name, label, figure, sets.size("synthetic"))})
    likeness = {"ssim": pixels.ssim, "psnr": pixels.psnr}[name]
    label, samples = f"{name.upper()} to the nearest real", min(sets.size("synthetic"), MATCHED)
    return Measured({name: _value(name, label, lambda r: likeness(*_matched(sets, r)), samples)})


def _value(name: str, label: str, figure: Callable[[Role], float], samples: int) -> Value:
    value = Value(name, label, METRICS[name].better, None, samples=samples)
    try:
        value = replace(value, real=figure("test"))
    except Undefined as reason:
        value = replace(value, reason=f"No real-against-real value. {reason}")
    try:
        return replace(value, value=figure("synthetic"))
    except Undefined as reason:
        return replace(value, reason=str(reason))


def _derived(sets: Comparison, statistic: Callable[[Pixels], Floats], role: Role) -> Floats:
    return sets.once((statistic, role), lambda: statistic(sets.images(role).x))


def _histogram(name: str, sets: Comparison) -> dict[str, Value]:
    label, distance, by_bin = _HISTOGRAMS[name]

    def of_pixels(role: Role) -> float:
        pair = [_derived(sets, histograms.of_pixels, side) for side in (ROLES[0], role)]
        return distance(*(map(histograms.coarse, pair) if by_bin else pair)).mean()

    def of_labels(role: Role) -> float:
        n_classes = sets.cell.config.schema.n_classes
        pair = [histograms.of_labels(side.y, n_classes) for side in (sets.train, sets.images(role))]
        return distance(*pair).item()

    return {
        name: _value(name, f"{label}, pixels", of_pixels, sets.size("synthetic")),
        f"{name}_labels": _value(name, f"{label}, labels", of_labels, sets.size("synthetic")),
    }


def _matched(sets: Comparison, role: Role) -> tuple[Pixels, Pixels]:
    """Images, and the nearest training image of each."""
    images, pool = sets.images(role, MATCHED).x, sets.train.x
    flat = images.reshape(len(images), -1), pool.reshape(len(pool), -1)
    return images, pool[sets.once((nearest, role), lambda: nearest(*flat)[1][:, 0])]


@dataclass(frozen=True)
class InSpace:
    """One metric in a feature space."""

    name: str
    sets: Comparison
    space: str

    def measure(self, out: Path) -> Measured:
        if self.name in ("pca", "tsne"):
            return self._picture(out / f"{self.name}.png")
        own = {"is": self._is, "class_frechet": self._class_frechet, "silhouette": self._silhouette}
        return own.get(self.name, self._distance)()

    def _x(self, role: Role, most: int | None = None) -> Pixels:
        return self.sets.embedded(role, self.space, most).x

    def _value(self, label: str, figure: Callable[[Role], float], most: int | None = None) -> Value:
        standard = _INCEPTION_LABELS.get(label) if self.space == "inception" else None
        samples = len(self._x("synthetic", most))
        value = _value(self.name, standard or f"{label} ({self.space})", figure, samples)
        return replace(value, extractor=self.sets.extractor(self.space).description)

    def _distance(self) -> Measured:
        label, distance, most = _FEATURES[self.name]
        value = self._value(
            label, lambda r: distance(self._x("train", most), self._x(r, most)), most
        )
        return Measured({self.name: value})

    def _is(self) -> Measured:
        def scores(role: Role) -> Floats:
            return spaces.inception_scores(self.sets.lenet.logits(self._x(role)))

        value = self._value("IS", lambda role: scores(role).mean())
        return Measured({self.name: replace(value, parts={"deviation": scores("synthetic").std()})})

    def _class_frechet(self) -> Measured:
        classes = self.sets.cell.config.schema.classes
        train = self.sets.embedded("train", self.space)

        def by_class(role: Role) -> dict[str, float]:
            other = self.sets.embedded(role, self.space)
            # The whole set stands in for a class that it lacks, so that dropping one is no gain.
            return {
                classes[k]: spaces.frechet(
                    train.x[train.y == k], other.x[other.y == k] if k in other.y else other.x
                )
                for k in np.unique(train.y)
            }

        parts = {role: by_class(role) for role in ROLES[1:]}
        value = self._value("Per-class FD", lambda r: sum(parts[r].values()) / len(parts[r]))
        return Measured({self.name: replace(value, parts=parts["synthetic"])})

    def _silhouette(self) -> Measured:
        def of(role: Role) -> float:
            rows, clusters = self._x(role, CLUSTERED), self.sets.cell.config.schema.n_classes
            key = (self.name, self.space, role)
            return self.sets.once(key, lambda: spaces.silhouette(rows, clusters))

        own = self._value("Silhouette", of, CLUSTERED)
        gap = self._value("Silhouette gap", lambda role: abs(of(role) - of("train")), CLUSTERED)
        return Measured({self.name: own, f"{self.name}_gap": replace(gap, better="lower")})

    def _picture(self, path: Path) -> Measured:
        from ppds_bench.metrics import projection

        count = min(PLOTTED, *map(self.sets.size, ROLES))
        rows = np.concatenate([self._x(role, count) for role in ROLES])
        method = "PCA" if self.name == "pca" else "t-SNE"
        try:
            if self.name == "pca":
                plane = spaces.principal_plane(self._x("train", CLUSTERED), rows)
            else:
                plane = spaces.tsne_plane(rows)
        except Undefined as reason:
            return Measured(warnings=[f"There is no {method} picture. {reason}"])
        title = f"{method} of {self.space} features, {count} images of each set"
        projection.draw(dict(zip(ROLES, np.split(plane, len(ROLES)), strict=True)), title, path)
        return Measured(pictures={self.name: path})
