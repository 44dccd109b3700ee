"""What G-PATE and DataLens share: secret teachers vote on how each generated image should move."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from ppds_bench.core import Schema, latent_replay
from ppds_bench.core.interfaces.method import Fit, State, check_batch
from ppds_bench.core.settings import Count, Positive
from ppds_bench.kinds.images.methods.critics import BETAS, Critics, CriticTrainer, WithCritics
from ppds_bench.models import training
from ppds_bench.privacy.critics import Weights
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import Plan, Release

_MOST_TEACHERS = 10_000


def default_teachers(schema: Schema, per_class: int) -> int:
    """So many that each teacher's shard has about `per_class` records of each class."""
    return min(max(schema.size // (per_class * schema.n_classes), 2), _MOST_TEACHERS)


class VotingRule(NamedTuple):
    axes: Tensor
    """For each image, the public directions that are voted on, as columns."""
    cast: Callable[[Tensor], Tensor]
    """Maps a teacher's gradient along those directions to its vote."""
    clip: float
    tally: Callable[[Tensor], Tensor]
    """Maps each image's noised votes, as shares of the teachers, to the gradient they chose."""


@dataclass(frozen=True)
class TeacherVoteMethod(WithCritics):
    teachers: Critics | None
    rounds: Count
    batch_size: Count
    stride: Positive
    replays: Count

    def ballot(self, images: Tensor, shape: tuple[int, ...]) -> VotingRule:
        """How the teachers vote on these images, which are flattened from `shape`."""
        raise NotImplementedError

    def _teachers(self, schema: Schema) -> int:
        return self.teachers or default_teachers(schema, per_class=2)

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        check_batch(self.critic_batch_size, schema.size, "critic_batch_size")
        uses = self.rounds * self.batch_size
        return Plan((Release("votes", "shard_vote", uses, shards=self._teachers(schema)),))

    def fit(self, data: PrivateData, run: Fit) -> State:
        schema, teachers = data.schema, self._teachers(data.schema)
        generator = self.network(schema).to(run.device)
        average = training.Average(generator, self.averaging)
        optimiser = training.adam(generator.parameters(), self.learning_rate, BETAS)
        critics = CriticTrainer(self, data, run, generator, "votes", teachers)
        shape = self.coarsen(schema).shape if self.critic == "nearest" else schema.shape
        parts = {"generator": generator, "average": average, "optimiser": optimiser}
        for step in run.steps(critics.warm + self.rounds, **parts):
            critics.train(step)
            if (done := step - critics.warm) < 0:
                continue
            places = torch.arange(self.batch_size, device=run.device) + done * self.batch_size
            labels = places % schema.n_classes
            with torch.no_grad():
                images, codes = latent_replay.recorded(critics.images, labels)
                slopes = self._voted(critics, images, labels, shape, teachers)
            # The noised answer is public, so learning from it again is free.
            targets = images - self.stride * slopes.view_as(images)
            training.set_rate(optimiser, self.learning_rate * (1 - 0.8 * done / self.rounds))
            for _ in range(self.replays):
                errors = latent_replay.replayed(critics.images, labels, codes) - targets
                training.descend(optimiser, errors.square().mean())
            average.update(done)
        return average.network.state_dict()

    def _voted(
        self,
        critics: CriticTrainer,
        images: Tensor,
        labels: Tensor,
        shape: tuple[int, ...],
        teachers: int,
    ) -> Tensor:
        ballot = self.ballot(images.flatten(1), shape)

        def vote(weights: Weights, image: Tensor, axes: Tensor, *public: Tensor) -> Tensor:
            return ballot.cast(critics.critic.feedback(weights, image, *public).flatten() @ axes)

        public = ballot.axes, labels, *critics.context(images, labels)
        votes = critics.bank.noised_vote(images, vote, *public, clip=ballot.clip)
        return (ballot.axes @ ballot.tally(votes / teachers)[..., None])[..., 0]
