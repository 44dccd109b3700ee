"""Private Evolution with the built-in simulator of digits, and with a user's own."""

import math
from dataclasses import dataclass

import numpy as np
import pytest
import torch
from support import fitted, image_contract, method_of, sampled, schema_of

from ppds_bench import PrivateEvolution, UsageError
from ppds_bench.core import Records
from ppds_bench.kinds.images.methods.numerics.gradient_histograms import gradient_histograms

SCHEMA = schema_of(size=600)


@dataclass(frozen=True)
class Greys(PrivateEvolution):
    """Plain grey images, with the fault that it is given."""

    fault: str = ""

    def draw(self, count):
        return torch.rand(count + (self.fault == "draw"), 1)

    def vary(self, candidates, round_index):
        varied = (candidates + 0.02 * torch.randn_like(candidates)).clamp(0, 1)
        return varied[1:] if self.fault == "vary" else varied

    def render(self, candidates, shape):
        images = candidates[..., None, None].expand(-1, *shape)
        return {"shape": images[:, 0], "range": 2 + images}.get(self.fault, images)

    def features(self, image):
        return image.mean()[None]


def greys(levels):
    labels = np.arange(600) % len(levels)
    return Records(np.float32(levels)[labels, None, None, None] * np.ones((1, 8, 8), "f"), labels)


def test_the_votes_move_each_class_to_its_own_records():
    method = Greys(population=90, images=300)
    made = fitted(method, greys([0.8, 0.2, 0.5]), SCHEMA, 3.0)
    samples = sampled(method, made.state, SCHEMA, 300)
    medians = [np.median(samples.x[samples.y == label]) for label in range(3)]
    assert medians == pytest.approx([0.8, 0.2, 0.5], abs=0.03)
    assert made.receipt["pretrained"]["source"] == "a simulator"
    assert made.receipt["epsilon"] == pytest.approx(3, rel=1e-5)


def test_a_class_without_votes_keeps_random_candidates():
    state = fitted(Greys(rounds=1, images=900), greys([0.8, 0.2]), SCHEMA, math.inf).state
    assert (state["images"][2] / 255).std() == pytest.approx(12**-0.5, rel=0.15)


def test_no_stored_image_comes_twice_before_all_have_come():
    state = {"images": torch.arange(12).byte().view(3, 4, 1, 1, 1).expand(-1, -1, 1, 8, 8)}
    samples = sampled(Greys(), state, SCHEMA, 24)
    numbers = np.rint(255 * samples.x[:, 0, 0, 0]).astype(int)
    assert sorted(numbers[:12]) == sorted(numbers[12:]) == list(range(12))
    assert (numbers // 4 == samples.y).all()


@pytest.mark.parametrize(
    ("method", "message"),
    [
        (PrivateEvolution(), "must define draw"),
        (Greys(fault="draw"), "must give 2 rows"),
        (Greys(fault="vary"), "must keep the candidates' shape"),
        (Greys(fault="shape"), r"of the shape \(2, 1, 8, 8\)"),
        (Greys(fault="range"), r"values in \[0, 1\]"),
    ],
)
def test_a_faulty_simulator_is_refused_before_the_fit(method, message):
    with pytest.raises(UsageError, match=message):
        method.fetch(SCHEMA, None)


def test_sim_pe_finds_the_digit_of_each_class():
    """The real images are other draws of the simulator: sevens, zeros and ones."""
    method = method_of("sim_pe", "method.population=300", "method.rounds=3", "method.images=150")
    schema, labels = schema_of((1, 28, 28), 3, 150), torch.arange(150) % 3
    torch.manual_seed(5)
    candidates = method.draw(150)
    candidates[:, 1], candidates[:, 2:] = torch.tensor([7, 0, 1])[labels], torch.tensor([26, 1, 0])
    real = method.render(candidates, schema.shape).contiguous()
    state = fitted(method, Records(real.numpy(), labels.numpy()), schema, math.inf).state
    means = torch.stack([real[labels == label].mean(0) for label in range(3)])
    distances = torch.cdist((state["images"] / 255).mean(1).flatten(1), means.flatten(1))
    assert distances.argmin(1).tolist() == [0, 1, 2]


def test_a_variation_keeps_the_digit_and_takes_the_authors_steps():
    method = method_of("sim_pe", "method.rounds=4")
    torch.manual_seed(0)
    start = torch.tensor([[5, 3, 20, 1, 0]]).repeat(2000, 1)
    first, last = (method.vary(start, index) - start for index in (0, 3))
    assert first[:, 1:].abs().amax(0).tolist() == [0, 5, 1, 9]
    assert last.abs().amax(0).tolist() == [0, 0, 2, 0, 3]
    assert (first[:, 0] != 0).float().mean() == pytest.approx(0.8, abs=0.03)


def test_sim_pe_resumes():
    contract = image_contract(method_of("sim_pe", "method.rounds=6"))
    assert contract.resume() == "from step 5 of 6, with 1 more releases"


def test_a_ramps_gradient_has_one_direction():
    """The smoothed ramp rises by 0.02 over two pixels, and 0.3 of that passes the least cosine."""
    ramp = 0.01 * torch.arange(28.0).expand(1, 28, 28)
    middle = gradient_histograms(ramp)[:, 2, 2] ** 2
    assert middle.tolist() == pytest.approx([0.006, 0, 0, 0, 0, 0, 0, 0], abs=2e-4)
