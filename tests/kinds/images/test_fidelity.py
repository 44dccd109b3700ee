"""Each statistic, against a closed form or another library."""

import numpy as np
import pytest
import torch
from scipy import spatial, stats
from skimage import metrics as skimage
from torch_fidelity import metric_fid, metric_isc, metric_kid, metric_prc

from ppds_bench.evaluation import feature_statistics, histograms, subsets
from ppds_bench.kinds.images.metrics import pixel_histograms, pixels


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(subsets, "_BLOCK_VALUES", 2000)


def clouds(first=300, second=200, width=6):
    random = np.random.default_rng(0)
    a, b = (random.normal(size=(n, width)) @ random.random((width, width)) for n in (first, second))
    return a.astype(np.float32), (b + 0.3).astype(np.float32)


def images(shape=(3, 9, 12), counts=(60, 45)):
    random = np.random.default_rng(0)
    return [
        (np.rint(255 * random.random((count, *shape)) ** power) / 255).astype(np.float32)
        for count, power in zip(counts, (1, 2), strict=True)
    ]


@pytest.mark.parametrize("sizes", [(300, 200, 6), (10, 8, 20)], ids=["full rank", "singular"])
def test_frechet_is_torch_fidelitys(sizes):
    a, b = clouds(*sizes)
    fits = (metric_fid.fid_features_to_statistics(torch.tensor(x).double()) for x in (a, b))
    (expected,) = metric_fid.fid_statistics_to_metric(*fits, verbose=False).values()
    assert feature_statistics.frechet(a, b) == pytest.approx(expected, rel=1e-6)


def test_frechet_of_a_scaled_and_shifted_set():
    a = clouds()[0]
    a -= a.mean(0)
    assert feature_statistics.frechet(a, 3 * a + 2) == pytest.approx(
        4 * 6 + 4 * a.var(0, ddof=1).sum(), 1e-5
    )


def test_the_inception_score_is_torch_fidelitys_and_counts_sure_classes():
    logits = clouds()[0].astype(np.float64)
    shuffled = torch.tensor(logits[np.random.default_rng(0).permutation(len(logits))])
    expected = metric_isc.isc_features_to_metric(shuffled, splits=10, shuffle=False)
    scores = feature_statistics.inception_scores(logits)
    assert [scores.mean(), scores.std()] == pytest.approx(list(expected.values()))
    in_class_order = 1000 * np.eye(4).repeat(1000, axis=0)
    assert feature_statistics.inception_scores(in_class_order) == pytest.approx(4, rel=0.02)


def test_the_kernel_distance_is_torch_fidelitys(monkeypatch):
    a, b = (x.astype(np.float64) for x in clouds(120, 120))
    kernels = (metric_kid.kernel_poly(*pair) for pair in ((a, a), (a, b), (b, b)))
    expected = metric_kid.mmd2(*kernels, mmd_est="u-statistic")
    assert feature_statistics.kernel_distance(a, b) == pytest.approx(expected)
    monkeypatch.setattr(feature_statistics, "KERNEL_SUBSET_SIZE", 80)
    assert feature_statistics.kernel_distance(a, b) == pytest.approx(expected, rel=0.1)


def test_sliced_wasserstein_of_a_shift_is_its_mean_projection(monkeypatch):
    monkeypatch.setattr(feature_statistics, "DIRECTIONS", 2000)
    a = clouds(20, width=3)[0]
    # In three dimensions, a random unit vector's coordinate is uniform on [-1, 1].
    assert feature_statistics.sliced_wasserstein(a, a + np.float32([0, 3, 4])) == pytest.approx(
        2.5, rel=0.04
    )


def test_manifold_precision_and_recall_are_torch_fidelitys():
    real, made = clouds()
    expected = metric_prc.calculate_precision_recall_full(torch.tensor(made), torch.tensor(real))
    assert 0.02 < min(expected) < max(expected) < 0.98
    found = (
        feature_statistics.manifold_coverage(made, real),
        feature_statistics.manifold_coverage(real, made),
    )
    assert found == pytest.approx(expected)


def test_copies_of_one_point_lie_on_their_own_manifold():
    for point in clouds(20, width=84)[0]:
        assert feature_statistics.manifold_coverage(point[None], np.tile(point, (5, 1))) == 1


def test_the_silhouette_of_two_pairs_on_a_line():
    rows = np.float32([[0], [1], [10], [11]])
    assert feature_statistics.silhouette(rows, 2) == pytest.approx(1 - (1 / 10.5 + 1 / 9.5) / 2)


def test_the_planes_keep_the_widest_axes_and_the_clusters():
    corners = np.float32([[3, 0, 0], [-3, 0, 0], [0, 0, 2], [0, 0, -2], [0, 1, 0], [0, -1, 0]])
    assert np.abs(
        feature_statistics.principal_plane(corners, np.float32([[5, 6, 7]]))[0]
    ) == pytest.approx([5, 7])
    a = clouds(15)[0]
    plane = feature_statistics.tsne_plane(np.concatenate([a, a + 50]))
    closest = np.argsort(spatial.distance.cdist(plane, plane))[:, 1]
    assert np.array_equal(closest < 15, np.arange(30) < 15)


def test_wasserstein_and_kolmogorov_smirnov_are_scipys_for_each_pixel():
    a, b = images((2, 3, 4), (200, 150))
    p, q = pixel_histograms.of_pixels(a), pixel_histograms.of_pixels(b)
    pairs = list(zip(a.reshape(200, -1).T, b.reshape(150, -1).T, strict=True))
    moved = [stats.wasserstein_distance(*pair) for pair in pairs]
    assert histograms.wasserstein(p, q) == pytest.approx(moved, rel=1e-5)
    widest = [stats.ks_2samp(*pair).statistic for pair in pairs]
    assert histograms.kolmogorov_smirnov(p, q) == pytest.approx(widest)
    edges = (np.arange(18) - 0.5) * 16 / 255 - 1e-4
    assert pixel_histograms.coarse(p)[5] == pytest.approx(np.histogram(pairs[5][0], edges)[0] / 200)


def test_divergences_have_their_definitions():
    p, q = (pixel_histograms.of_labels(np.array(y), 3) for y in ([0, 0, 1, 2], [0, 1, 1, 1, 2]))
    assert histograms.kl(p, q) == pytest.approx(stats.entropy(p[0], q[0]), rel=1e-3)
    shannon = spatial.distance.jensenshannon(p[0], q[0], base=2) ** 2
    assert histograms.jensen_shannon(p, q) == pytest.approx(shannon)
    assert histograms.total_variation(p, q) == pytest.approx(0.35)
    overlap = 0.1**0.5 + 0.15**0.5 + 0.05**0.5
    assert histograms.bhattacharyya(p, q) == pytest.approx(-np.log(overlap), rel=1e-3)


def test_disjoint_histograms_are_a_finite_distance_apart():
    p, q = np.eye(2)[:, None]
    assert histograms.kl(p, q) == pytest.approx(np.log(1e4), rel=1e-3)
    assert histograms.bhattacharyya(p, q) == pytest.approx(-np.log(0.02), rel=1e-3)
    assert histograms.jensen_shannon(p, q) == pytest.approx(1)


def test_moments_are_numpys(monkeypatch):
    a, b = images()
    flat = a.reshape(len(a), -1).astype(np.float64)
    assert np.allclose(pixels.deviations(a), flat.std(0))
    assert np.allclose(pixels.correlations(a), np.corrcoef(flat.T))
    cosine = spatial.distance.cosine(flat.mean(0), b.mean(0).ravel())
    assert pixels.cosine_distance(pixels.means(a), pixels.means(b)) == pytest.approx(cosine, 1e-4)
    monkeypatch.setattr(pixels, "CORRELATED_PIXELS", 10)
    assert np.allclose(pixels.correlations(a), np.corrcoef(flat.T[subsets.subset(324, 10)]))
    assert np.array_equal(pixels.correlations(np.full_like(a, 0.3)), np.eye(10))


@pytest.mark.parametrize(("shape", "window"), [((3, 9, 12), 7), ((1, 8, 8), 7), ((2, 4, 9), 3)])
def test_ssim_and_psnr_are_scikit_images(shape, window):
    a, b = images(shape, (20, 20))
    pairs = list(zip(a, (a + b) / 2, strict=True))
    options = {"data_range": 1, "channel_axis": 0, "win_size": window}
    ssim = np.mean([skimage.structural_similarity(*pair, **options) for pair in pairs])
    psnr = np.mean([skimage.peak_signal_noise_ratio(*pair, data_range=1) for pair in pairs])
    assert pixels.ssim(a, (a + b) / 2) == pytest.approx(ssim, rel=1e-5)
    assert pixels.psnr(a, (a + b) / 2) == pytest.approx(psnr)
