"""A record's clipped gradient keeps its bound, whatever float32 or a buffer does."""

import pytest
import torch
from torch import nn

from ppds_bench.core import PrivacyError
from ppds_bench.privacy import layers
from ppds_bench.privacy.clipping import Term, clip_rows, clipped_draws, clipped_gradient


def length(vector):
    return float(vector.double().norm())


@pytest.mark.parametrize("size", [1, 255, 256, 257, 4_000_000])
def test_a_row_of_any_length_is_clipped_to_the_bound(size):
    assert 0.4999 < length(clip_rows(torch.full((1, size), 0.7), 0.5)) <= 0.5


def test_so_is_the_gradient_of_a_million_equal_weights():
    rows = torch.full((1, 2, 1024), 0.7)
    assert 0.9999 < length(clipped_draws(nn.Linear(1024, 1024), rows, torch.sum, 1.0, False)) <= 1


@pytest.mark.parametrize("stack", [True, False])
@pytest.mark.parametrize("by_tensor", [True, False])
@pytest.mark.parametrize(
    ("value", "slope", "clip"),
    [(1e23, 1.4e22, 1.0), (1e19, 1e-23, 1e-6), (1e14, 1e14, 1e-6), (1e14, 1e-23, 1e-10)],
)
def test_huge_and_tiny_factors_stay_within_it(stack, by_tensor, value, slope, clip):
    network = nn.Sequential(nn.Linear(1, 1)) if stack else nn.Linear(1, 1)
    term = Term(torch.full((1, 1), value), lambda output: slope * output.sum())
    assert length(clipped_gradient(network, [term], clip, by_tensor)) <= clip


class Flipping(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Conv2d(1, 1, 1)
        self.register_buffer("sign", torch.ones(()))

    def forward(self, x):
        return self.layer(x) * self.sign.neg_().clone()


def test_a_buffer_carries_nothing_from_one_chunk_to_the_next():
    network, rows = Flipping(), torch.ones(300, 1, 1, 2, 2)
    one, all_ = (clipped_draws(network, part, torch.sum, 1.0, False) for part in (rows[:1], rows))
    torch.testing.assert_close(all_, 300 * one, atol=0, rtol=1e-5)


def test_a_tiny_bound_holds_against_a_huge_gradient():
    for size in torch.logspace(13, 15, 30).tolist():
        found = clipped_draws(
            nn.Linear(2, 2), torch.full((1, 1, 2), size), lambda out: out.sum() * 6e14, 1e-15, False
        )
        assert length(found) <= 1e-15


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_is_refused(dtype):
    with pytest.raises(PrivacyError, match="Half precision"):
        clipped_draws(
            nn.Linear(3, 3).to(dtype), torch.ones(1, 1, 3, dtype=dtype), torch.sum, 1.0, False
        )


def test_an_input_that_needs_a_gradient_of_its_own_still_trains_the_network():
    x = torch.tensor([[[3.0, 4.0]]], requires_grad=True)
    found = clipped_draws(nn.Linear(2, 1), x, torch.sum, 100.0, False)
    assert found.tolist() == [3, 4, 1]


def test_an_unused_weight_is_not_written_out_for_a_large_chunk():
    used, unused = nn.Linear(2, 1), nn.Linear(2, 2)
    weights, x = [*used.parameters(), *unused.parameters()], torch.ones(3, 1, 2)
    assert layers.record_gradients(lambda row: used(row).sum(), weights, x, 3, True) is None
