"""Each closed form and fast path against the plain computation."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.optimize import linear_sum_assignment
from support import blobs, fitted, handle, method_of, per_example_loop, sampled, schema_of
from torch.nn import functional as F

from ppds_bench.config import compose_run
from ppds_bench.kinds.images.methods.dp_merf import embedding_slope
from ppds_bench.kinds.images.methods.dpgen import randomised_triples
from ppds_bench.kinds.images.methods.networks.gs_wgan import ConvCritic, SmallCritic
from ppds_bench.kinds.images.methods.networks.merf import UpsampledConv
from ppds_bench.kinds.images.methods.numerics.transport import Transport
from ppds_bench.models.training import Average
from ppds_bench.privacy.plan import Release
from ppds_bench.store import added_settings

SCHEMA = schema_of()


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_the_embedding_slope_is_autograd_through_the_outer_product():
    images, labels = torch.rand(9, 20, requires_grad=True), torch.arange(9) % 3
    projection, target = torch.randn(20, 50), torch.randn(3, 100) / 30
    angles = images @ projection
    features = torch.cat([angles.cos(), angles.sin()], 1) / math.sqrt(50)
    embedding = (F.one_hot(labels)[:, :, None] * features[:, None]).mean(0)
    (expected,) = torch.autograd.grad((embedding - target).square().sum(), images)
    assert torch.allclose(embedding_slope(images, labels, projection, target), expected, atol=1e-6)


@pytest.mark.parametrize("size", [(7, 7), (2, 5), (1, 1)])
def test_the_upsampled_convolution_is_the_plain_pair(size):
    layer, x = UpsampledConv(4, 3, *size), torch.randn(5, 4, *size)
    doubled = F.interpolate(x, scale_factor=2, mode="bilinear", align_corners=True)
    assert torch.allclose(
        layer(x), F.conv2d(doubled, layer.weight, layer.bias, padding=2), atol=1e-5
    )


def small_scores(weights, x, y):
    hidden = F.leaky_relu(x @ weights["matrix"][:5].T + weights["bias"], 0.2)
    return (weights["embedding"][y] * hidden).sum(1) + (weights["matrix"][5:][y] * x).sum(1)


def conv_scores(weights, x, y):
    def normalised(name):
        return weights[name] / torch.linalg.matrix_norm(weights[name].flatten(1), 2)

    x = x.view(-1, 1, 8, 8)
    for name in ("conv0", "conv1", "conv2"):
        x = F.conv2d(x, normalised(name), weights[f"{name}.bias"], stride=2, padding=2).relu()
    direct = F.linear(x.flatten(1), normalised("linear"), weights["linear.bias"])[:, 0]
    return direct + (normalised("embedding")[y] * x.flatten(1)).sum(1)


@pytest.mark.parametrize(
    ("kind", "scores"), [(SmallCritic, small_scores), (ConvCritic, conv_scores)]
)
def test_a_critics_gradients_and_feedback_are_autograds(kind, scores):
    critic = kind(SCHEMA, 5, 10.0)
    weights = critic.initial()
    for name in [name for name in weights if name.endswith(".u")]:
        weights[name] = torch.linalg.svd(weights[name[:-2]].flatten(1)).U[:, 0].clone()
    x, y = torch.rand(6, 1, 8, 8), torch.tensor([2, 0, 1, 1, 0, 2])
    fakes, mix = torch.rand(3, 2, 1, 8, 8), torch.rand(6)
    found = critic.gradients(weights, x, y, fakes, mix)

    leaves = {name: weights[name].clone().requires_grad_() for name in found}
    real, fake = x.flatten(1), fakes[y, torch.arange(6) % 2].flatten(1)
    mixed = (mix[:, None] * real + (1 - mix[:, None]) * fake).requires_grad_()
    (slopes,) = torch.autograd.grad(scores(leaves, mixed, y).sum(), mixed, create_graph=True)
    on_real = scores(leaves, real, y)
    loss = scores(leaves, fake, y) - on_real + 10 * (slopes.norm(dim=1) - 1) ** 2
    (loss + 0.001 * on_real**2).mean().backward()
    for name, leaf in leaves.items():
        assert torch.allclose(found[name], leaf.grad, atol=2e-4), name
    answer = critic.feedback(weights, mixed[0].detach().view(1, 8, 8), y[0])
    assert torch.allclose(answer, -slopes[0] / slopes[0].norm(), atol=1e-5)


@pytest.mark.parametrize("l1_weight", [0.0, 1.0])
def test_transport_slopes_are_those_of_the_optimal_assignment(l1_weight):
    u = (3 * torch.randn(6, 10)).requires_grad_()
    v = (u.detach()[torch.randperm(6)] + 0.5 * torch.randn(6, 10)).requires_grad_()
    gaps = u[:, None] - v
    cost = gaps.square().sum(2) + l1_weight * gaps.abs().sum(2)
    expected = torch.autograd.grad(cost[linear_sum_assignment(cost.detach())].mean(), (u, v))
    found = Transport(8, l1_weight, 30.0, 0.05).slopes(u.detach(), v.detach(), both=True)
    for ours, theirs in zip(found, expected, strict=True):
        assert torch.allclose(ours, theirs[:, :8], atol=1e-4)


def test_converged_transport_spreads_mass_evenly_over_unequal_batches():
    """Then the slopes sum to twice the gap between the means, whatever the plan."""
    u, v = torch.rand(4, 3), torch.rand(9, 3) + 1
    transport = Transport(3, 0.0, 1.0, 0.2)
    transport.schedule = [0.2] * 200
    (slopes,) = transport.slopes(u, v, both=False)
    assert torch.allclose(slopes.sum(0), 2 * (u.mean(0) - v.mean(0)), atol=1e-4)


@pytest.mark.parametrize("name", ["dpgan", "dp_cgan"])
def test_without_noise_or_clipping_the_private_gradient_is_the_plain_one(name):
    method, records = method_of(name, profile="paper"), blobs(SCHEMA, count=10)
    network = method.critic(SCHEMA) if name == "dpgan" else method.discriminator(SCHEMA)
    padding = (0, network[0].in_features - 64)
    inputs = F.pad(torch.from_numpy(records.x).flatten(1), padding)
    plain = torch.autograd.grad(F.softplus(network(inputs)).sum(), list(network.parameters()))
    data, _ = handle(records, SCHEMA, Release("a", "gradient", 2))

    def private(clip):
        return data.noised_gradient(
            "a", network, lambda x, y: F.pad(x.flatten(), padding), F.softplus, clip=clip
        )

    assert torch.allclose(private(1e9), torch.cat([g.flatten() for g in plain]), atol=1e-5)
    assert torch.allclose(
        private(0.3), per_example_loop(network, inputs, F.softplus, 0.3), atol=1e-4
    )


def test_without_noise_or_clipping_a_feedback_block_is_unchanged():
    records = blobs(SCHEMA, count=10)
    data, _ = handle(records, SCHEMA, Release("a", "batch_feedback"))
    answer = data.noised_feedback("a", torch.zeros(1, 8, 8), lambda x, y: x.sum(0), clip=1e9)
    assert np.allclose(answer, records.x.sum(0), atol=1e-5)


@pytest.mark.parametrize(
    ("candidates", "eps", "expected"),
    [(256, 10, 0.9886), (256, 1, 0.0105), (5, 0.2, 0.2339), (2, 1, 0.7311), (256, math.inf, 1)],
)
def test_randomised_response_keeps_an_image_with_the_published_chance(candidates, eps, expected):
    keep = method_of("dpgen", f"method.candidates={candidates}").keep_probability(eps)
    assert keep == pytest.approx(expected, abs=1e-4)
    images, ladder = torch.arange(3.0).view(3, 1, 1, 1), torch.tensor([0.02, 0.01])
    noisy, target, _ = randomised_triples(images, ladder, keep, 20_000)
    assert float((noisy.round() == target).float().mean()) == pytest.approx(expected, abs=0.01)


def test_a_swapped_pair_gets_a_level_that_spans_its_gap():
    ladder = torch.logspace(1, -2, 30)
    noisy, target, level = randomised_triples(torch.rand(50, 1, 4, 4), ladder, 0.0, 2000)
    assert ((noisy - target).abs() <= 5 * level).all()
    assert level.min() < 0.2


def test_the_weight_average_starts_as_a_plain_mean():
    network = torch.nn.Linear(1, 1, bias=False)
    average, seen = Average(network, 0.75), []
    for step, value in enumerate([4.0, 8.0, 0.0, 4.0, 8.0]):
        network.weight.data.fill_(value)
        average.update(step)
        seen.append(average.network.weight.item())
    assert seen == pytest.approx([4, 6, 4, 4, 5])


@pytest.mark.parametrize("name", ["dpgan", "dp_cgan", "gs_wgan", "dp_sinkhorn", "dp_merf"])
def test_only_faint_pixels_become_black_and_none_in_an_export_without_that_setting(name):
    spec = compose_run([f"method={name}", "profile=smoke"]).method
    state = fitted(spec.build(), blobs(SCHEMA), SCHEMA).state
    without = {k: v for k, v in spec.settings.items() if k != "black"}
    older = replace(spec, settings=added_settings.method_settings(name, without))
    plain, black = (sampled(s.build(), state, SCHEMA, 200).x for s in (older, spec))
    assert 0 < plain.min() < 0.1
    np.testing.assert_array_equal(black, np.where(plain < 0.1, 0, plain))
