"""Clipping by tensor, and the sum of several batches' feedback."""

import math

import numpy as np
import pytest
import torch
from support import blobs, handle, schema_of
from torch import nn

from ppds_bench.core import PrivacyError, Records
from ppds_bench.privacy.clipping import Term, clipped_gradient
from ppds_bench.privacy.plan import Release

SCHEMA = schema_of(size=12)
BASE = blobs(SCHEMA)


@pytest.mark.parametrize("activation", [nn.Tanh, nn.GELU], ids=["one pass", "row by row"])
def test_each_tensor_gets_an_equal_share_of_the_bound(activation):
    torch.manual_seed(0)
    network, rows = nn.Sequential(nn.Linear(5, 4), activation(), nn.Linear(4, 1)), torch.randn(9, 5)
    expected = 0
    for row in rows:
        parts = torch.autograd.grad(network(row).square().sum(), list(network.parameters()))
        expected += torch.cat([p.flatten() * min(1, 0.2 / p.norm()) for p in parts])
    total = clipped_gradient(network, [Term(rows, torch.square, 3.0)], 0.4, by_tensor=True)
    assert torch.allclose(total, 3 * expected, atol=1e-4)


def pooled(records, feedback, count, size, rate=1.0, multiplier=0.0, width=4):
    data, ledger = handle(records, SCHEMA, Release("a", "batch_feedback", count, rate), multiplier)
    answer = data.noised_feedback(
        "a", torch.zeros(width), feedback, clip=0.5, batches=(count, size)
    )
    return answer, data, ledger


@pytest.mark.parametrize("value", [1e6, 1e30, math.inf, math.nan])
def test_a_record_moves_only_the_batches_that_drew_it(value):
    hostile = Records(np.full((1, *SCHEMA.shape), value, np.float32), np.array([1]))
    records = Records(np.concatenate([BASE.x, hostile.x]), np.append(BASE.y, 1))

    def feedback(x, y):
        return (x.amax() - 100).expand(4)

    without, within = (pooled(r, feedback, 400, 13, rate=0.5)[0] for r in (BASE, records))
    # A batch answers −C without it, and with it +C, or 0 where that is not finite.
    assert without.sum() / 2 == pytest.approx(-200, abs=0.6)
    assert 0.2 < (within - without).norm() / 400 < 0.58


@pytest.mark.parametrize(("sigma", "draws"), [(2.0, 1), (0.3, 9)])
def test_k_answers_are_charged_k_uses_and_have_k_times_the_variance(sigma, draws):
    answer, data, ledger = pooled(BASE, lambda x, y: torch.zeros(20_000), 9, 4, 0.5, sigma, 20_000)
    assert answer.std() == pytest.approx(sigma * 2 * 0.5 * 3, rel=0.02)
    # Nine batches at σ = 0.3 could move one draw by ten deviations, so each has its own grid.
    step = float(answer[answer > 1e-4].min())
    assert step == pytest.approx(float(answer.std()) / 16 / draws**0.5, rel=0.03)
    assert ledger.uses == {"a": 9}
    with pytest.raises(PrivacyError, match="planned uses"):
        data.noised_feedback("a", answer, lambda x, y: answer, clip=0.5, batches=(1, 4))


@pytest.mark.parametrize("count", [0, 12])
def test_an_empty_batch_answers_zero(count):
    answer, _, _ = pooled(BASE[:count], lambda x, y: 1 + x.flatten()[:4], 5, 3, rate=1e-9)
    assert answer.tolist() == [0] * 4


@pytest.mark.parametrize("size", [6, 12, 36])
def test_a_batch_is_cut_or_repeated_evenly(size):
    numbered = Records(np.arange(12, dtype=np.float32).repeat(64).reshape(BASE.x.shape), BASE.y)

    def counts(x, y):
        return (x[:, 0, 0, 0, None] == torch.arange(12)).sum(0) / 100

    seen = (100 * pooled(numbered, counts, 1, size, width=12)[0]).round()
    assert seen.sum() == size
    assert seen.max() - seen.min() <= (size < 12)
