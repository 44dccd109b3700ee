"""LeNet against the protocol's description, and its compiled steps against autograd."""

import numpy as np
import pytest
import torch
from torch import nn

from ppds_bench.core import JobError, Records
from ppds_bench.kinds.images.scorers import cnn
from ppds_bench.kinds.images.scorers.lenet_fast import FastTrainer
from ppds_bench.kinds.images.scorers.lenet_model import LeNet

BACKENDS = ["fast", "stock"]
SETTINGS = {"n_classes": 3, "rate": 0.02, "epochs": 1, "seed": 0, "device": "cpu"}


@pytest.fixture(autouse=True)
def one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture
def few_steps(monkeypatch):
    monkeypatch.setattr(cnn, "MIN_STEPS", 4)


def noise(size, shape=(1, 8, 8), n_classes=3, seed=0):
    rng = np.random.default_rng(seed)
    return Records(rng.random((size, *shape), np.float32), rng.integers(n_classes, size=size))


def stripes(size, seed):
    """Noise with one bright row, whose position gives the class."""
    records = noise(size, seed=seed)
    records.x[:] *= 0.5
    records.x[np.arange(size), 0, 3 * records.y] = 1
    return records


def network(shape, n_classes):
    return LeNet(shape, n_classes, torch.Generator().manual_seed(0))


def weights(model):
    return nn.utils.parameters_to_vector(model.parameters()).detach()


def test_the_network_for_28_pixels_is_the_protocols():
    model = network((1, 28, 28), 10)
    assert len(weights(model)) == 61_706
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        described = nn.Sequential(
            *(nn.Conv2d(1, 6, 5, padding=2), nn.ReLU(), nn.MaxPool2d(2)),
            *(nn.Conv2d(6, 16, 5), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten()),
            *(nn.Linear(400, 120), nn.ReLU(), nn.Linear(120, 84), nn.ReLU(), nn.Linear(84, 10)),
        )
    torch.testing.assert_close(weights(model), weights(described))
    images = torch.from_numpy(noise(5, (1, 28, 28)).x)
    torch.testing.assert_close(model(images), described((images - 0.1307) / 0.3081))


@pytest.mark.parametrize(
    ("shape", "n_classes", "size", "batch"),
    [
        ((1, 28, 28), 10, 150, 128),
        ((1, 8, 8), 10, 300, 200),
        ((3, 32, 32), 100, 20, 8),
        ((3, 64, 64), 2, 5, 4),
        ((2, 15, 27), 3, 20, 8),
        ((5, 23, 9), 7, 20, 8),
        ((1, 11, 12), 2, 20, 8),
        ((1, 1, 3), 2, 20, 8),
    ],
)
def test_fast_steps_equal_autograds(shape, n_classes, size, batch):
    train = noise(size, shape, n_classes)
    train.x[::2, :, : shape[1] // 2] = 0  # A flat background ties the pooling windows.
    order = torch.randperm(size, generator=torch.Generator().manual_seed(1))
    start, fast, stock = (network(shape, n_classes) for _ in range(3))
    for trainer in (FastTrainer(fast, train), cnn.StockTrainer(stock, train)):
        trainer.epoch(order, batch, 0.05)
        trainer.epoch(order.flip(0), batch, 0.02)
    for before, ours, theirs in zip(*(m.parameters() for m in (start, fast, stock)), strict=True):
        assert (ours - theirs).norm() < 1e-3 * (theirs - before).norm()
    expected = fast(torch.from_numpy(train.x))
    torch.testing.assert_close(FastTrainer(fast, train).logits(train.x), expected)


def test_the_rate_drops_after_four_fifths_of_the_epochs():
    assert cnn.schedule(60_000, 1.0, 10) == [1.0] * 8 + [0.1] * 2
    assert cnn.schedule(60_000, 1.0, 50) == [1.0] * 40 + [0.1] * 10
    assert cnn.schedule(60_000, 1.0, 2) == [1.0] * 2


def test_small_sets_get_500_steps():
    assert cnn.schedule(1, 1.0, 10) == [1.0] * 400 + [0.1] * 100
    assert len(cnn.schedule(300, 1.0, 10)) == 167


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
@pytest.mark.parametrize("backend", BACKENDS)
def test_it_learns_from_read_only_memory_maps(backend, device, tmp_path, monkeypatch):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("no CUDA device")
    monkeypatch.setattr(cnn, "MIN_STEPS", 100)
    train, test = stripes(60, seed=0), stripes(200, seed=1)
    maps = []
    for index, values in enumerate([train.x, train.y, test.x]):
        np.save(tmp_path / f"{index}.npy", values)
        maps.append(np.load(tmp_path / f"{index}.npy", mmap_mode="r"))
    settings = SETTINGS | {"device": device, "backend": backend}
    classes = cnn.predict(Records(maps[0], maps[1]), maps[2], **settings)
    assert classes.dtype == np.int64
    assert (classes == test.y).mean() > 0.95


@pytest.mark.usefixtures("few_steps")
def test_the_backends_share_their_initialisation_and_batches():
    fast, stock = (cnn.fit(noise(200), backend=backend, **SETTINGS) for backend in BACKENDS)
    torch.testing.assert_close(weights(fast), weights(stock), rtol=0, atol=1e-6)


@pytest.mark.usefixtures("few_steps")
@pytest.mark.parametrize("backend", BACKENDS)
def test_the_seed_alone_decides_the_result(backend):
    state = torch.get_rng_state()
    first, again, other = (
        weights(cnn.fit(noise(200), backend=backend, **SETTINGS | {"seed": seed}))
        for seed in (1, 1, 2)
    )
    assert torch.equal(first, again)
    assert not torch.equal(first, other)
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.usefixtures("few_steps")
@pytest.mark.parametrize("backend", BACKENDS)
def test_divergence_is_reported(backend):
    with pytest.raises(JobError, match="diverged"):
        cnn.fit(noise(20), backend=backend, **SETTINGS | {"rate": 1e20})
    spoilt = noise(20)
    spoilt.x[3, 0, 4, 4] = np.nan
    with pytest.raises(JobError, match="diverged"):
        cnn.fit(spoilt, backend=backend, **SETTINGS)


@pytest.mark.parametrize(
    ("train", "queries", "message"),
    [
        (noise(0), noise(2), "no records"),
        (noise(20, n_classes=9), noise(2), "labels from 0 to 2"),
        (noise(20, (64,)), noise(2, (64,)), "needs images"),
        (noise(20), noise(2, (1, 9, 8)), "queries have shape"),
    ],
)
def test_unusable_input_is_refused(train, queries, message):
    with pytest.raises(JobError, match=message):
        cnn.predict(train, queries.x, backend="fast", **SETTINGS)
