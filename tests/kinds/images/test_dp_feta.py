"""DP-FETA's central images, its budget, and its two loops."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from scipy import ndimage
from support import blobs, fitted, handle, image_contract, method_of, sampled, schema_of

from ppds_bench.core import Records
from ppds_bench.kinds.images.methods import dp_feta
from ppds_bench.privacy.accounting import calibrate

SCHEMA = schema_of()


def test_the_central_images_of_mnist_have_about_the_authors_noise_at_epsilon_one():
    """Theirs is a multiplier of 5."""
    plan = method_of("dp_feta", profile="paper").plan(schema_of((1, 28, 28), 10, 60_000), 1)
    assert calibrate(plan, 1, 1e-5).multipliers["central_images"] == pytest.approx(5, rel=0.1)


@pytest.mark.parametrize("shares", [None, [0.8, 0.1, 0.1]])
def test_a_central_image_is_its_class_mean_whatever_the_class_size(shares):
    method, schema = method_of("dp_feta", "method.central_images=2"), schema_of(size=30_000)
    labels = np.random.default_rng(0).choice(3, schema.size, p=shares)
    x = np.float32([0.2, 0.4, 0.6])[labels, None, None, None] * np.ones(schema.shape, "f")
    data, _ = handle(Records(x, labels), schema, method.plan(schema, 1).releases[1])
    central = method._central_images(data, SimpleNamespace(shares=shares and torch.tensor(shares)))
    assert central.mean((1, 2, 3)).tolist() == pytest.approx([0.2, 0.4, 0.6] * 2, rel=0.15)


def test_cleaning_is_scipys_median_filter_and_for_grey_images_a_sharpening():
    images = torch.rand(2, 3, 6, 7, generator=torch.Generator().manual_seed(0))
    medians = ndimage.median_filter(images.numpy(), (1, 1, 3, 3), mode="nearest")
    np.testing.assert_allclose(dp_feta.cleaned(images, (6, 7)), medians, atol=1e-6)
    sharp = medians[:, :1] - ndimage.laplace(medians[:, :1], mode="nearest", axes=(2, 3))
    np.testing.assert_allclose(dp_feta.cleaned(images[:, :1], (6, 7)), sharp.clip(0, 1), atol=1e-5)


def test_the_warm_up_alone_teaches_the_classes():
    settings = "central_rate=1.0 warm_up_steps=150 warm_up_rate=0.01 steps=1 learning_rate=1e-9"
    typed = [f"method.{setting}" for setting in f"{settings} overview=32 widths=[16]".split()]
    method, records = method_of("dp_feta", *typed), blobs(SCHEMA)
    samples = sampled(method, fitted(method, records, SCHEMA, math.inf).state, SCHEMA, 300)
    real, ours = (
        torch.tensor(np.stack([r.x[r.y == k].mean(0).ravel() for k in range(3)]))
        for r in (records, samples)
    )
    assert torch.cdist(ours, real).argmin(1).tolist() == [0, 1, 2]


def test_a_fit_resumes_in_the_warm_up_and_in_the_private_steps():
    assert image_contract(method_of("dp_feta")).resume() == (
        "from step 3 of 4, with 6 more releases; from step 5 of 6, with 1 more releases"
    )
