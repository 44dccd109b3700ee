import math

import numpy as np
import pytest
import scipy.fft
import torch
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from support import blobs, fitted, image_contract, method_of, sampled, schema_of

from ppds_bench.config import compose_run
from ppds_bench.core import Records
from ppds_bench.kinds.images.methods.numerics import estimators
from ppds_bench.kinds.images.warp import warp


def synthesise(records, schema, eps, *overrides, count=1000):
    method = method_of("dp_gmm", *overrides)
    return sampled(method, fitted(method, records, schema, eps).state, schema, count)


def recalls(samples, test):
    model = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.5)

    def pooled(records):
        return torch.nn.functional.adaptive_avg_pool2d(torch.tensor(records.x), 8).flatten(1)

    answers = model.fit(pooled(samples), samples.y).predict(pooled(test))
    return [(answers[test.y == label] == label).mean() for label in np.unique(test.y)]


@pytest.mark.parametrize(
    ("shape", "shares"), [((3, 64, 64), [1 / 3] * 3), ((1, 16, 16), [0.95, 0.05])]
)
def test_colour_images_and_unequal_classes_give_useful_data(shape, shares):
    schema = schema_of(shape, len(shares), 2000)
    flattening = f"method.flattening={0.6 * (shape[1] > 32)}"
    samples = synthesise(blobs(schema, shares=shares), schema, 2.0, flattening)
    assert min(recalls(samples, blobs(schema, seed=1, count=300))) > 0.9


def test_only_images_that_are_declared_large_get_a_flattened_spectrum(tmp_path):
    images = np.random.default_rng(0).integers(255, size=(40, 64, 64), dtype=np.uint8)
    np.savez(path := tmp_path / "large.npz", x=images, y=np.arange(40) % 2)

    def settings(*typed):
        words = ["method=dp_gmm", "eps=1", "data.unit=record", *typed]
        return compose_run(words, train=path).method.key_fields()["settings"]

    assert settings("data.size=64")["flattening"] == 0.6
    assert "flattening" not in settings() | settings("data.size=32")
    assert "flattening" not in settings("data.size=64", "method.flattening=0")


def test_flattening_brings_the_spectrum_of_large_images_nearer_to_the_real_one():
    """The images' amplitudes fall with their frequency, as those of photographs do."""
    random, schema = np.random.default_rng(0), schema_of((1, 64, 64), 2, 2000)
    frequency = np.hypot(*np.ogrid[:64, :64])
    amplitudes = 4 * random.normal(size=(2000, 1, 64, 64)) / (1 + frequency) ** 1.5
    x = (0.5 + scipy.fft.idctn(amplitudes, axes=(2, 3), norm="ortho")).astype(np.float32)

    def bands(images):
        power = scipy.fft.dctn(images[:, 0], axes=(1, 2), norm="ortho").var(0)
        return np.log([power[frequency // 3 == band].mean() for band in range(1, 6)])

    def error(flattening):
        records, typed = Records(x, np.arange(2000) % 2), f"method.flattening={flattening}"
        return np.abs(bands(synthesise(records, schema, 1.0, typed).x) - bands(x)).mean()

    assert error(0.6) < 0.6 * error(0)


def test_a_flattened_fit_keeps_the_contract_and_has_orthonormal_axes():
    method, schema = (
        method_of("dp_gmm", "method.flattening=0.6", "method.components=2"),
        schema_of(),
    )
    assert image_contract(method).replay().startswith("other records")
    axes = fitted(method, blobs(schema), schema).state["axes"]
    torch.testing.assert_close(axes.T @ axes, torch.eye(axes.shape[1]))


def test_faint_images_on_a_bright_background_keep_their_contrast():
    schema = schema_of((1, 16, 16), 3, 3000)
    train, test = (Records(0.85 + 0.1 * r.x, r.y) for r in (blobs(schema), blobs(schema, seed=1)))
    samples = synthesise(train, schema, 2.0)
    assert min(recalls(samples, test)) > 0.9
    assert samples.x.mean() == pytest.approx(train.x.mean(), abs=0.01)
    ours, theirs = (records.x.std((1, 2, 3)).mean() for records in (samples, train))
    assert ours == pytest.approx(theirs, rel=0.5)


@pytest.mark.parametrize("eps", [0.01, 1.0, math.inf])
@pytest.mark.parametrize("kept", [0, 1, 600])
def test_empty_and_tiny_classes_give_images(eps, kept):
    schema = schema_of(size=600)
    records = blobs(schema, shares=[0.995, 0.005, 0])[:kept]
    samples = synthesise(records, schema, eps, "method.components=3", count=90)
    assert np.bincount(samples.y).tolist() == [30] * 3
    assert 0 <= samples.x.min() <= samples.x.max() <= 1


def test_components_separate_two_modes_of_one_class():
    modes, schema = blobs(schema_of(classes=2, size=4000)), schema_of(classes=1, size=4000)
    means = np.stack([modes.x[modes.y == k].mean(0).ravel() for k in (0, 1)])

    def share_between(components):
        records = Records(modes.x, 0 * modes.y)
        x = synthesise(records, schema, 10.0, f"method.components={components}").x
        gap = means[1] - means[0]
        place = (x.reshape(len(x), -1) - means[0]) @ gap / (gap @ gap)
        return ((place > 0.3) & (place < 0.7)).mean()

    assert share_between(4) < 0.08 < 0.2 < share_between(1)


def test_sizes_grow_with_the_budget_and_stay_within_the_image():
    method, mnist = method_of("dp_gmm"), schema_of((1, 28, 28), 10, 60_000)
    sizes = [method.sizes(mnist, eps) for eps in (0.01, 0.2, 1, 10, math.inf)]
    for field in ("basis", "rank", "components"):
        values = [getattr(size, field) for size in sizes]
        assert values == sorted(values)
        assert 1 <= values[0] < values[-1] <= 784
    assert method.sizes(schema_of((1, 2, 2)), 10).rank == 4


def test_the_cosine_basis_is_scipys_smoothest_first():
    image = np.random.default_rng(0).random((3, 5, 6), dtype=np.float32)
    found = image.ravel() @ estimators.cosine_basis(image.shape, 90).numpy()
    expected = scipy.fft.dctn(image, norm="ortho")
    assert np.allclose(np.sort(found), np.sort(expected.ravel()), atol=1e-5)
    assert found[0] == pytest.approx(expected[0, 0, 0])


def test_principal_variances_are_corrected_for_the_noise():
    torch.manual_seed(0)
    truth = torch.zeros(400)
    truth[:2] = torch.tensor([3.0, 2.0])
    noise = 0.06 * torch.randn(400, 400)
    matrix = torch.diag(truth) + (noise + noise.T) / math.sqrt(2)
    pooled = estimators.Noisy(matrix[None], torch.tensor([0.06]), torch.ones(1))
    assert torch.linalg.eigvalsh(matrix)[-2] > 2.5
    assert estimators.principal_axes(pooled, 2)[0].tolist() == pytest.approx([3, 2], abs=0.25)


def test_the_tone_curve_matches_a_histogram():
    torch.manual_seed(0)
    draws, shares = 0.4 + 0.2 * torch.randn(200, 500), torch.tensor([0.6, 0.05, 0.05, 0.1, 0.2])
    mapped = estimators.apply_curve(estimators.tone_curve(draws, shares, (0, 1), 1.0), draws)
    found = (4 * mapped).round().long().flatten().bincount() / draws.numel()
    assert torch.allclose(found, shares, atol=0.01)


def test_a_warp_moves_a_dot_by_the_stated_deviation():
    images = torch.zeros(3000, 1, 29, 29)
    images[:, :, 13:16, 13:16] = 1
    assert torch.allclose(warp(images[:5], 0.0), images[:5], atol=1e-5)
    columns = warp(images, 1.0, torch.Generator().manual_seed(0)).sum((1, 2))
    centres = columns @ torch.linspace(-28 / 29, 28 / 29, 29) / columns.sum(1)
    # The shift has deviation 0.04, and the smooth field adds most of its 0.035.
    assert 0.04 < centres.std() < math.hypot(0.04, 0.035)
