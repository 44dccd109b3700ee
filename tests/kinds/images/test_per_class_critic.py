"""GS-WGAN's default critic, against autograd and against what it must learn."""

import numpy as np
import pytest
import torch
from support import blobs, handle, method_of, schema_of
from torch.nn import functional as F

from ppds_bench.core import Records, UsageError
from ppds_bench.kinds.images.methods.networks.per_class import PerClassCritic
from ppds_bench.kinds.images.methods.networks.small import Coarsen
from ppds_bench.privacy.plan import Release

SCHEMA = schema_of(size=12)
PENALTY = 0.3


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def critic_of(width=4):
    return PerClassCritic(SCHEMA, width, PENALTY, 1.5, Coarsen(SCHEMA, 8))


def random_weights(critic):
    weights = {name: torch.randn_like(weight) for name, weight in critic.initial().items()}
    return weights | {"trained": torch.ones(3)}


def score(weights, image, label):
    """The docstring's D, for a width of 4."""
    h = weights["matrix"][label] @ (image - weights["centre"][label]) + weights["bias"][label]
    return (h[0] + h[1].abs() - h[2].abs() + h[3].abs() - h[4].abs()) / 5**0.5


def slope(weights, image, label):
    return torch.func.grad(lambda at: score(weights, at, label))(image)


def trained_bank(records, fakes, steps, width=4):
    data, _ = handle(records, SCHEMA, Release("a", "shard_feedback", 100, 1.0))
    bank = data.critics("a", critic_of(width), group_size=1, adam={})
    bank.train_next(12, fakes.expand(steps, -1, -1, -1), torch.rand(steps, 12))
    return bank


def test_the_gradients_are_those_of_the_wasserstein_loss_with_a_gradient_penalty():
    critic, y = critic_of(), [0, 2, 2, 0, 2, 2, 2]
    weights = random_weights(critic)
    real, fakes, mix = torch.rand(7, 64), torch.rand(3, 2, 64), torch.rand(7)

    def loss(weights):
        total = sum(score(weights, fake, label) / 2 for label in set(y) for fake in fakes[label])
        for i, label in enumerate(y):
            mixed = torch.lerp(fakes[label, i % 2], real[i], mix[i])
            penalty = PENALTY * (slope(weights, mixed, label).norm() - 1) ** 2
            total += (penalty - score(weights, real[i], label)) / y.count(label)
        return total

    expected = torch.func.grad(loss)(weights)
    labels = F.one_hot(torch.tensor(y), 3).float()
    found = critic.loss_gradients(weights, real, labels, fakes, mix)
    for name in ("matrix", "bias"):
        torch.testing.assert_close(found[name], expected[name], atol=1e-4, rtol=1e-4)


def test_the_feedback_is_the_direction_in_which_the_score_falls():
    critic, image = critic_of(), torch.rand(64)
    weights = random_weights(critic)
    expected = -F.normalize(slope(weights, image, 1), dim=0)
    torch.testing.assert_close(critic.feedback(weights, image, torch.tensor(1)), expected)


@pytest.mark.parametrize("width", [1, 8, 64])
def test_training_turns_the_feedback_away_from_the_records_of_the_class(width):
    records, fakes = blobs(SCHEMA), 0.5 + 0.01 * torch.randn(3, 4, 64)
    bank = trained_bank(records, fakes, 100, width)
    answers = bank.noised_feedback(fakes[:, 0], torch.arange(3), clip=1.0)
    means = torch.from_numpy(np.stack([records.x[records.y == k].mean(0) for k in range(3)]))
    assert F.cosine_similarity(answers, fakes[:, 0] - means.flatten(1)).min() > 0.7


@pytest.mark.parametrize("count", [0, 5])
def test_a_shard_without_the_class_answers_zero(count):
    records = Records(blobs(SCHEMA).x[:count], np.ones(count, np.int64))
    bank = trained_bank(records, torch.rand(3, 4, 64), 3)
    answers = bank.noised_feedback(torch.rand(3, 64), torch.arange(3), clip=1.0)
    assert answers.norm(dim=1).tolist() == pytest.approx([0, min(count, 1), 0], abs=1e-4)


def test_the_default_trains_its_critics():
    method = method_of("gs_wgan", profile="fast")
    assert isinstance(method.critic_network(SCHEMA, 10, torch.device("cpu")), PerClassCritic)


def test_steps_at_which_the_critics_would_diverge_are_refused():
    method = method_of("gs_wgan", "method.per_class_penalty=10")
    with pytest.raises(UsageError, match="would diverge"):
        method.plan(SCHEMA, 10.0)
