"""The secret stream, and the noise that it adds."""

import logging
import math

import numpy as np
import pytest
import torch
from randomgen import AESCounter
from scipy import stats
from support import CPU

from ppds_bench.privacy import stream as stream_module
from ppds_bench.privacy.stream import SecretStream

SIGMA = 3.7306
"""Of one release of sensitivity 1 at ε = 1."""


def test_the_generator_is_aes():
    words = SecretStream(CPU, key=0)._random.bit_generator.random_raw(2)
    assert words.tobytes().hex() == "66e94bd4ef8a2c3b884cfa59ca342b2e"


@pytest.mark.parametrize("size", [99, 20_000])
def test_without_aes_instructions_the_noise_is_the_same_and_one_line_says_so(monkeypatch, size):
    def in_software(key):
        counter = AESCounter(key=key)
        counter.use_aesni = False
        return counter

    def noise():
        return SecretStream(CPU, key=0).noised(torch.zeros(size), 1.0)

    expected, said = noise(), []
    monkeypatch.setattr(logging.getLogger(stream_module.__name__), "warning", said.append)
    stream_module._warn_of_software_aes.cache_clear()
    monkeypatch.setattr(stream_module, "AESCounter", in_software)
    assert torch.equal(noise(), expected)
    assert torch.equal(noise(), expected)
    assert ["lacks x86's AES instructions" in line for line in said] == [True]


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_the_noise_is_a_rounded_gaussian(dtype):
    noised = SecretStream(CPU, 0).noised(torch.full((1_000_000,), 0.3, dtype=dtype), 2.0)
    assert noised.dtype == dtype
    cells = (noised.double() * 8).numpy()
    assert (cells == np.rint(cells)).all()
    edges = np.arange(-48.5, 53)
    expected = np.diff(stats.norm.cdf([-np.inf, *edges, np.inf], 0.3 * 8, 16)) * len(cells)
    seen = np.histogram(cells, [-np.inf, *edges, np.inf])[0]
    assert stats.chisquare(seen, expected).pvalue > 0.01
    assert abs(np.corrcoef(cells[1:], cells[:-1])[0, 1]) < 0.004


@pytest.mark.parametrize("deviation", [1e-3, SIGMA])
def test_compiled_noise_is_the_plain_noise_bit_for_bit(monkeypatch, deviation):
    exact = torch.randn(1000, 1000, generator=torch.Generator().manual_seed(0)).T
    before = exact.clone()

    def two_steps(compiled_from):
        monkeypatch.setattr(stream_module, "_COMPILED_FROM", compiled_from)
        stream, found = SecretStream(CPU, 0), []
        for _ in range(2):
            stream.integers(5, (3,))  # Leaves half of a 64-bit word unused.
            noised = stream.noised(exact, deviation)
            found.append((noised.shape, noised.numpy().tobytes(), stream.state_dict()))
        return found

    assert two_steps(0) == two_steps(math.inf)
    assert torch.equal(exact, before)


def unreachable(release):
    """The share of the outputs for an exact 0 that no draw near them gives for an exact 1."""
    outputs = release(0.0, np.random.default_rng(0).standard_normal(20_000))
    guess = ((outputs.astype(np.float64) - 1) / SIGMA).astype(np.float32)
    draws = [(guess.view(np.int32) + shift).view(np.float32) for shift in range(-8, 9)]
    hits = [release(1.0, draw).tobytes() for draw in draws]
    same = [np.frombuffer(hit, np.int32) == outputs.view(np.int32) for hit in hits]
    return 1 - np.any(same, axis=0).mean()


def test_no_output_gives_the_exact_value_away(monkeypatch):
    monkeypatch.setattr(stream_module, "_COMPILED_FROM", math.inf)  # It takes no given draws.

    class Given:
        def __init__(self, draws):
            self.standard_normal = lambda shape: draws.astype(np.float64)

    def ours(exact, draws):
        stream = SecretStream(CPU, 0)
        stream._random = Given(draws)
        return stream.noised(torch.full(draws.shape, exact), SIGMA).numpy()

    def plain(exact, draws):
        return np.float32(exact) + np.float32(SIGMA) * draws.astype(np.float32)

    assert unreachable(plain) > 0.15
    assert unreachable(ours) == 0


def test_an_unseeded_stream_ignores_the_public_seed():
    def draw(seed):
        torch.manual_seed(0)
        return SecretStream(CPU, seed).noised(torch.zeros(64), 1.0)

    assert not torch.equal(draw(None), draw(None))
    assert torch.equal(draw(2**100), draw(2**100))
    assert not torch.equal(draw(2**100), draw(2**101))


@pytest.mark.parametrize("size", [99, 20_000])
def test_a_stream_goes_on_from_a_checkpoint(tmp_path, size):
    first, second = SecretStream(CPU), SecretStream(CPU)
    second.noised(torch.zeros(size), 1.0)
    first.integers(math.factorial(5), (3,))
    torch.save(first.state_dict(), tmp_path / "state.pt")
    second.load_state_dict(torch.load(tmp_path / "state.pt", weights_only=True))
    assert torch.equal(*(stream.noised(torch.zeros(size), 1.0) for stream in (first, second)))
