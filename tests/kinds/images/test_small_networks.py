"""The fast profile's generator and closed-form critic, against plain computations."""

import numpy as np
import pytest
import torch
from scipy import fft
from support import blobs, handle, schema_of
from torch.nn import functional as F

from ppds_bench.core import Records
from ppds_bench.kinds.images.methods.networks.nearest import NearestCritic
from ppds_bench.kinds.images.methods.networks.small import Coarsen, ConvGenerator
from ppds_bench.privacy.plan import Release


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("shape", [(1, 14, 14), (3, 9, 12), (1, 1, 5)])
def test_the_generator_is_a_cosine_transform_and_two_convolutions(shape):
    generator, values = ConvGenerator(schema_of(shape), 3, 4, 14), torch.randn(5, *shape)
    generator.up.data.normal_(), generator.bias.data.normal_()
    faded = (values * generator.fading).numpy()
    coarse = torch.from_numpy(fft.idctn(faded, axes=(2, 3), norm="ortho"))
    down, up = (0.1 * w.reshape(32, shape[0], 6, 6) for w in (generator.down, generator.up.T))
    padded = F.pad(coarse.tanh(), (2, 3, 2, 3))
    hidden = F.conv2d(padded, down, 0.1 * generator.bias[:, 0], stride=2).relu()
    strokes = F.conv_transpose2d(hidden, up, stride=2)[..., 2 : 2 + shape[1], 2 : 2 + shape[2]]
    assert torch.allclose(generator.drawn(values), coarse + strokes, atol=1e-4)


def test_coarse_rows_are_block_means_and_keep_the_distance_of_flat_images():
    coarsen, images = Coarsen(schema_of((3, 28, 8)), 14), torch.rand(2, 3, 28, 8)
    means = F.avg_pool2d(images, (2, 1)).flatten(1)
    assert torch.allclose(coarsen(images), 2**0.5 * means, atol=1e-6)
    assert coarsen(torch.ones(3, 28, 8)).norm() == pytest.approx((3 * 28 * 8) ** 0.5)


def bank_of(records, schema, critics=1):
    critic = NearestCritic(schema, critics, Coarsen(schema, 8))
    data, _ = handle(records, schema, Release("a", "shard_feedback", 100, 1 / critics))
    bank = data.critics("a", critic, group_size=critics, adam={})
    bank.train_next(10 * critic.draws, torch.zeros(1))
    return critic, bank


def test_the_nearest_critic_answers_with_the_slope_of_its_two_soft_minima():
    schema = schema_of(size=12)
    records, fakes = blobs(schema), torch.rand(3, 2, 4, 64)
    critic, bank = bank_of(records, schema)
    images, labels = torch.rand(3, 64, requires_grad=True), torch.arange(3)

    def soft_minimum(image, others):
        squares = (others - image).square().sum(-1)
        return -critic.temperature * (-squares / critic.temperature).logsumexp(-1).mean()

    real = [torch.from_numpy(records.x[records.y == label]).flatten(1) for label in range(3)]
    loss = sum(
        soft_minimum(images[y], real[y]) - soft_minimum(images[y], fakes[y]) for y in range(3)
    )
    (slope,) = torch.autograd.grad(loss, images)
    nearest = critic.nearest_fakes(lambda table: fakes.view(-1, 1, 8, 8), images, labels)
    answer = bank.noised_feedback(images, labels, nearest, clip=1.0)
    assert torch.allclose(answer, F.normalize(slope), atol=1e-4)


@pytest.mark.parametrize("count", [0, 5])
def test_a_shard_without_the_class_answers_zero(count):
    schema = schema_of(size=12)
    records = Records(blobs(schema).x[:count], np.ones(count, np.int64))
    _, bank = bank_of(records, schema)
    answer = bank.noised_feedback(torch.rand(3, 64), torch.arange(3), torch.rand(3, 64), clip=1.0)
    assert answer.norm(dim=1).tolist() == pytest.approx([0, min(count, 1), 0], abs=1e-4)
