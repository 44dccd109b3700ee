"""Clipping by record for convolutions, group norm and embeddings, against a plain loop."""

import pytest
import torch
from support import blobs, handle, schema_of
from torch import nn
from torch.nn import functional as F

from ppds_bench.core import PrivacyError, devices
from ppds_bench.kinds.images.methods import diffusion
from ppds_bench.kinds.images.methods.networks.unet import UNet
from ppds_bench.privacy import clipping, layers
from ppds_bench.privacy.plan import Release

SCHEMA = schema_of((3, 9, 10))
RECORDS = blobs(SCHEMA)


def by_loop(network, encoded, loss, clip):
    total, weights = 0, [weight for weight in network.parameters() if weight.requires_grad]
    for *inputs, targets in zip(*encoded, strict=True):
        mean = torch.stack([*map(loss, network(*inputs), targets)]).mean()
        gradient = torch.cat([part.flatten() for part in torch.autograd.grad(mean, weights)])
        total = total + gradient * min(1, clip / float(gradient.norm()))
    return total


def squares(output, target):
    return (output - target).square().sum()


class Odd(nn.Module):
    def __init__(self, kind):
        super().__init__()
        self.kind, self.norm, self.last = kind, nn.GroupNorm(2, 4), nn.Linear(4, 1)
        self.first = nn.Conv2d(
            4, 4, (3, 2), (2, 1), (1, 0), bias=False, groups=1 + (kind == "grouped")
        )
        self.first.requires_grad_(kind != "frozen")

    def forward(self, x):
        x = self.first(x).relu_()
        x = self.first(x) if self.kind == "shared" else x
        x = self.norm(x).mean((2, 3))
        x = x - 0.9 * x.mean(0) if self.kind == "mixing" else x
        return self.last(x) + (self.last.weight.sum() if self.kind == "bare" else 0)


@pytest.fixture
def paths(monkeypatch):
    """Whether each call that may write gradients out took the fast path."""
    taken, real = [], layers.record_gradients

    def watched(*arguments, **options):
        rows = real(*arguments, **options)
        taken.extend([] if options.get("only_outer") else [rows is not None])
        return rows

    monkeypatch.setattr(layers, "record_gradients", watched)
    torch.manual_seed(0)
    return taken


@pytest.mark.parametrize("clip", [0.05, 1e6])
@pytest.mark.parametrize("draws", [1, 3])
def test_a_unets_gradients_are_the_loops(paths, clip, draws):
    network, encode = UNet(SCHEMA, (8, 12), 1, 2, True, 6), diffusion.encoder(SCHEMA, 0.3)
    records = torch.tensor(RECORDS.x[:5]), torch.tensor(RECORDS.y[:5])
    encoded = torch.vmap(torch.vmap(encode, (None, None, 0)))(*records, torch.randn(5, draws, 272))
    found = clipping.clipped_draws(network, encoded, diffusion.loss, clip, False)
    torch.testing.assert_close(
        found, by_loop(network, encoded, diffusion.loss, clip), atol=1e-5, rtol=1e-3
    )
    assert paths == [True]
    assert all(weight.grad is None for weight in network.parameters())


@pytest.mark.parametrize("kind", ["plain", "shared", "frozen", "mixing", "grouped", "bare"])
def test_other_networks_gradients_are_too(paths, kind):
    network, encoded = Odd(kind), (torch.randn(6, 2, 4, 7, 5), torch.randn(6, 2, 1))
    found = clipping.clipped_draws(network, encoded, squares, 0.3, False)
    torch.testing.assert_close(found, by_loop(network, encoded, squares, 0.3), atol=1e-5, rtol=1e-3)
    assert paths == [kind not in ("grouped", "bare")]


class Dense(nn.Module):
    def __init__(self, kind):
        super().__init__()
        self.kind, self.first, self.last = kind, nn.Linear(4, 4), nn.Linear(4, 1, bias=False)

    def forward(self, x):
        x = self.first(x if self.kind == "rows" else x[:, 0]).tanh()
        x = self.first(x) if self.kind == "shared" else x
        return self.last(x.sum(1) if self.kind == "rows" else x) + (
            self.last.weight.sum() if self.kind == "bare" else 0
        )


@pytest.mark.parametrize("kind", ["plain", "shared", "rows", "bare"])
def test_linear_layers_that_meet_one_row_once_never_write_out_a_gradient(paths, kind):
    network, (x, target) = Dense(kind), (torch.randn(60, 1, 3, 4), torch.randn(60, 1, 1))
    x[0, 0, 0, 0] = torch.nan
    found = clipping.clipped_draws(network, (x, target), squares, 0.3, False)
    torch.testing.assert_close(
        found, by_loop(network, (x[1:], target[1:]), squares, 0.3), atol=1e-5, rtol=1e-3
    )
    assert bool(paths) == (kind != "plain")


@pytest.mark.parametrize("value", [torch.nan, torch.inf])
@pytest.mark.parametrize("place", [0, 1], ids=["input", "target"])
@pytest.mark.parametrize("by_tensor", [False, True])
def test_a_record_that_is_not_finite_adds_nothing(value, place, by_tensor):
    network, (x, target) = Odd("plain"), (torch.randn(3, 1, 4, 7, 5), torch.randn(3, 1, 1))
    (x, target)[place].view(-1)[0] = value
    sums = [
        clipping.clipped_draws(network, (x[k:], target[k:]), squares, 0.3, by_tensor)
        for k in (0, 1)
    ]
    torch.testing.assert_close(*sums)


def ask(network, count=120, multiplier=0.0, **options):
    data, _ = handle(RECORDS[:count], SCHEMA, Release("g", "gradient"), multiplier)
    options = {"encode": lambda x, y: x.flatten(), "loss": torch.positive, "clip": 1.0} | options
    return data.noised_gradient("g", network, **options)


@pytest.mark.parametrize("count", [0, 7, 120])
def test_dropout_and_draws_leave_the_public_stream_alone(count):
    network = nn.Sequential(nn.Dropout(0.5), nn.Linear(270, 1))
    before = torch.get_rng_state()
    ask(network, count)
    ask(
        network,
        count,
        encode=lambda x, y, n: (x.flatten() + n, y),
        loss=squares,
        normals=270,
        draws=2,
    )
    assert torch.equal(before, torch.get_rng_state())


def test_each_record_has_its_own_mask_and_its_own_normals():
    dropped = nn.Sequential(nn.Dropout(0.5), nn.Linear(4000, 1, bias=False))
    total = ask(dropped, 100, encode=lambda x, y: x.new_ones(4000), clip=1e6)
    assert (total.mean(), total.std()) == pytest.approx((100, 10), rel=0.05)
    total = ask(dropped[1:], 100, encode=lambda x, y, n: n, clip=1e6, normals=4000, draws=4)
    assert total.std() == pytest.approx(5, rel=0.05)


def test_a_frozen_weight_gets_no_noise_and_takes_none_of_the_norm():
    network = nn.Sequential(nn.Linear(270, 8).requires_grad_(False), nn.Linear(8, 1))
    frozen, trained = ask(network, 1, clip=0.01).split([271 * 8, 9])
    assert (frozen.any(), trained.norm()) == (False, pytest.approx(0.01, rel=1e-3))
    assert (ask(network, 1, multiplier=5) != 0).sum() <= 9
    with pytest.raises(PrivacyError, match="all are frozen"):
        ask(network.requires_grad_(False))


@pytest.mark.parametrize("adapter", [False, True])
def test_a_frozen_backbone_runs_once_and_stays_out_of_the_vector(adapter):
    """The adapter comes first, so its gradient passes through the backbone."""
    backbone, passes = nn.Sequential(nn.Linear(10, 50), nn.Tanh()).requires_grad_(False), []
    first = nn.Linear(10, 10) if adapter else nn.Identity()
    network = nn.Sequential(first, backbone, nn.Flatten(), nn.Linear(27 * 50, 1))
    x, y = torch.tensor(RECORDS.x[:20]), torch.tensor(RECORDS.y[:20])
    wanted = by_loop(network, (x[:, None], y[:, None]), squares, 1.0)
    backbone.register_forward_hook(lambda *call: passes.append(1))
    found = ask(network, 20, encode=lambda x, y: (x, y), loss=squares, trained_only=True)
    torch.testing.assert_close(found, wanted, atol=1e-4, rtol=1e-3)
    assert (len(found), len(passes)) == (1351 + 110 * adapter, 1)


def test_a_target_reaches_the_loss_and_chunks_change_nothing(monkeypatch):
    network = nn.Sequential(nn.Flatten(), nn.Linear(270, 3))
    x, y = torch.tensor(RECORDS.x), torch.tensor(RECORDS.y)
    wanted = by_loop(network, (x[:, None], y[:, None]), F.cross_entropy, 1.0)
    for chunk in (7, 500):
        monkeypatch.setattr(clipping, "chunk_of", lambda *_, chunk=chunk: chunk)
        found = ask(network, encode=lambda x, y: (x, y), loss=F.cross_entropy)
        torch.testing.assert_close(found, wanted, atol=1e-3, rtol=1e-3)


def test_a_transform_is_of_each_record_alone_and_ends():
    data, _ = handle(RECORDS, SCHEMA, Release("s", "sum", 2))

    def total():
        return data.noised_sum("s", lambda x, y: (x.sum()[None], 0 * y), clip=1e6, groups=1).item()

    with data.transformed(lambda x: x.amax(0)):
        assert total() == pytest.approx(RECORDS.x.max(1).sum())
    assert total() == pytest.approx(RECORDS.x.sum())


def test_every_bit_of_a_secret_seed_counts():
    def drawn(key):
        with devices.secretly_seeded(key, torch.device("cpu")):
            return tuple(torch.rand(4).tolist())

    assert len({drawn(5 + 2**bit) for bit in (0, 40, 70, 120)} | {drawn(5), drawn(5)}) == 5
