"""Distillation from private teachers: a student learns their noised scores for its own queries."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from ppds_bench.core import Schema
from ppds_bench.core.interfaces.method import Batches, Decoder, Fit, Method, State
from ppds_bench.core.settings import Count, Decay, NonNegative, Positive
from ppds_bench.kinds.images.methods.critics import Critics
from ppds_bench.kinds.images.methods.networks.nearest import NearestCritic
from ppds_bench.kinds.images.methods.networks.shared import one_hot
from ppds_bench.kinds.images.methods.networks.small import Coarsen
from ppds_bench.kinds.images.methods.networks.student import SHARPNESS, Student
from ppds_bench.kinds.images.methods.teachers import default_teachers
from ppds_bench.models import training
from ppds_bench.privacy.critics import Weights
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import Plan, Release

_TEACHERS_AT_ONCE, _BATCH = 50, 128


@dataclass(frozen=True)
class PrivateTeacher(Method):
    teachers: Critics | None
    rounds: Count
    queries: Count
    clip: Positive
    grid: Count
    waves: Count
    prototypes: Count
    steps: Count
    learning_rate: Positive
    spread: NonNegative
    black: Decay

    def _teachers(self, schema: Schema) -> int:
        return self.teachers or default_teachers(schema, per_class=1)

    def _student(self, schema: Schema) -> Student:
        return Student(schema, self.grid, self.waves, self.prototypes, self.spread)

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        uses = self.rounds * self.queries
        return Plan((Release("scores", "shard_vote", uses, shards=self._teachers(schema)),))

    def fit(self, data: PrivateData, run: Fit) -> State:
        schema, teachers = data.schema, self._teachers(data.schema)
        student = self._student(schema).to(run.device)
        teacher = NearestCritic(schema, teachers, Coarsen(schema, self.grid).to(run.device))
        bank = data.critics("scores", teacher, group_size=_TEACHERS_AT_ONCE, adam={})
        clip, size = self.clip * math.sqrt(schema.n_classes), (self.rounds, self.queries)
        asked = torch.zeros(*size, student.waves, device=run.device)
        answers = torch.zeros(*size, schema.n_classes, device=run.device)
        history = nn.Module()
        history.register_buffer("asked", asked)
        history.register_buffer("answers", answers)
        labels = torch.arange(math.prod(size), device=run.device).view(size) % schema.n_classes
        for index in run.steps(self.rounds, student=student, history=history):
            if index == 0:
                for _ in range(math.ceil(teachers / _TEACHERS_AT_ONCE)):
                    bank.train_next(teacher.draws, torch.zeros(1))
            with torch.no_grad():
                queries = (
                    student.queries_of(labels[index])
                    if index
                    else student.random_queries(self.queries)
                )
                guesses = student.scores(queries)
                total = bank.noised_vote(student.pixels(queries), correction, guesses, clip=clip)
                asked[index], answers[index] = queries, guesses + total / teachers
            self._train(student, *(part[: index + 1].flatten(0, 1) for part in (asked, answers)))
        return student.state_dict()

    def _train(self, student: Student, queries: Tensor, answers: Tensor) -> None:
        """The noised answers are public, so learning from them again is free."""
        optimiser = training.adam(student.parameters(), self.learning_rate)
        for step in range(self.steps):
            training.set_rate(optimiser, self.learning_rate * (1 - step / self.steps))
            rows = torch.randint(len(queries), (_BATCH,), device=queries.device)
            errors = student.scores(queries[rows]) - answers[rows]
            training.descend(optimiser, errors.square().mean())

    def sample(self, state: State, schema: Schema, labels: Tensor) -> Batches:
        for images, batch in training.generate(self._student(schema), state, labels):
            yield training.blacken(images, self.black), batch

    def decoder(self, state: State, schema: Schema) -> Decoder:
        return training.loaded(self._student(schema), state)


def correction(shard: Weights, query: Tensor, guess: Tensor) -> Tensor:
    """One teacher's score for each class, less the student's. It is 0 for a class that it lacks.

    A score is the soft maximum of the query's cosine similarity to the shard's images of the class.
    """
    cosines = (query[None] @ shard["rows"].T)[0] / shard["squares"].sqrt().clamp(min=1e-6)
    classes = one_hot(shard["labels"], len(guess))
    counts = classes.sum(0)
    means = ((SHARPNESS * cosines).exp()[None] @ classes)[0] / counts
    return torch.where(counts > 0, means.log() / SHARPNESS - guess, 0.0)
