"""What the mechanisms do for a GPU's sake, as far as a CPU can show it."""

import numpy as np
import pytest
import torch
from support import CPU, blobs, handle, schema_of
from torch import nn

from ppds_bench.core import PrivacyError, devices
from ppds_bench.privacy.lookahead import Lookahead
from ppds_bench.privacy.plan import Release
from ppds_bench.privacy.stream import SecretStream

SCHEMA = schema_of(size=1)


def ahead(seed):
    stream = SecretStream(CPU, seed)
    stream._ahead = Lookahead(stream._random)
    return stream


def step(stream, rate=0.2, size=50):
    batch = stream.poisson_indices(100, rate)
    return batch.tolist(), stream.noised(torch.zeros(size), 1.0).tolist()


def test_drawing_ahead_gives_the_plain_stream_whatever_is_asked():
    plain, early, random = SecretStream(CPU, 3), ahead(3), np.random.default_rng(0)
    for _ in range(200):
        asked = random.choice([0.2, 0.5], p=[0.9, 0.1]), random.choice([50, 7], p=[0.9, 0.1])
        if random.random() < 0.1:
            high = random.integers(1, 9, 4)
            assert (plain.integers(high, (4,)) == early.integers(high, (4,))).all()
        assert step(plain, *asked) == step(early, *asked)
        assert plain.state_dict() == early.state_dict()
    assert early._ahead.hits > 200


def test_a_restored_stream_drops_what_it_drew_ahead():
    first, second = ahead(1), ahead(2)
    step(first), step(second)
    second.load_state_dict(first.state_dict())
    assert step(first) == step(second)


@pytest.fixture
def tf32():
    torch.set_float32_matmul_precision("high")
    yield
    torch.set_float32_matmul_precision("highest")


def test_every_mechanism_turns_tf32_off_and_back_on(tf32):
    seen = []

    def noting(answer):
        seen.append(
            (torch.backends.cuda.matmul.allow_tf32, torch.backends.cudnn.conv.fp32_precision)
        )
        return answer

    class Critic:
        def initial(self):
            return {"w": torch.zeros(1)}

        def feedback(self, weights, image, label):
            return noting(image)

    def data(mechanism):
        return handle(blobs(SCHEMA), SCHEMA, Release("a", mechanism))[0]

    data("sum").noised_sum("a", lambda x, y: noting((x.flatten(), y)), clip=1, groups=3)
    network, image = nn.Sequential(nn.Linear(64, 1)), torch.ones(1, 8, 8)
    data("gradient").noised_gradient("a", network, lambda x, y: x.flatten(), noting, clip=1)
    data("batch_feedback").noised_feedback("a", image, lambda x, y: noting(x[0]), clip=1)
    bank = data("shard_feedback").critics("a", Critic(), group_size=1, adam={})
    bank.noised_feedback(image[None], torch.zeros(1), clip=1)
    assert seen == [(False, "ieee")] * 5
    assert noting(seen)[-1] == (True, "tf32")


def test_a_clipped_gradient_keeps_its_bound_under_half_precision():
    torch.manual_seed(0)
    for seed in range(20):
        data, _ = handle(blobs(SCHEMA, seed), SCHEMA, Release("a", "gradient"))
        network = nn.Sequential(nn.Linear(64, 8), nn.Tanh(), nn.Linear(8, 1))
        with torch.autocast("cpu"):
            answer = data.noised_gradient(
                "a", network, lambda x, y: x.flatten(), torch.neg, clip=0.1
            )
        assert 0.0999 < answer.double().norm() <= 0.1


def test_feedback_may_not_draw_from_the_gpus_generator(monkeypatch):
    on_gpu, state = torch.zeros(1), devices.random_state
    monkeypatch.setattr(torch.cuda, "get_rng_state", lambda device: on_gpu.clone())
    monkeypatch.setattr(devices, "random_state", lambda device: state(torch.device("cuda")))
    data, _ = handle(blobs(SCHEMA), SCHEMA, Release("a", "batch_feedback"))
    with pytest.raises(PrivacyError, match="random numbers"):
        data.noised_feedback("a", on_gpu, lambda x, y: on_gpu.add_(1), clip=1)
