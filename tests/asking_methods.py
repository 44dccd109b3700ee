"""Plug-in methods that ask one kind of adaptive question twice, and store the answers."""

from dataclasses import dataclass

import numpy as np
import torch

from ppds_bench import ArrayMethod, Method, Plan, Release

ROW_QUESTIONS = ["nearest_votes", "select", "laplace_counts"]
RECORD_QUESTIONS = [*ROW_QUESTIONS, "noised_sum"]
_PLAN = Plan((Release("own", "adaptive"),))


@dataclass(frozen=True)
class AskingRows(ArrayMethod):
    question: str = "nearest_votes"

    def plan(self, schema, epsilon):
        return _PLAN

    def fit_arrays(self, data, random):
        queries, sizes = data.row_queries("own"), data.schema.sizes
        ask = getattr(self, self.question)
        return {str(share): np.array(ask(queries, sizes, share)) for share in (0.25, 0.75)}

    def nearest_votes(self, queries, sizes, share):
        return queries.nearest_votes(np.eye(sizes[0]), {0: np.eye(sizes[0])}, share)

    def select(self, queries, sizes, share):
        """Each of the shares is spread over eight selections, so that two fits seldom agree."""
        scores = [{(0,): line} for line in np.eye(sizes[0])]
        return [queries.select(scores, (0, 1), share / 8) for _ in range(8)]

    def laplace_counts(self, queries, sizes, share):
        return queries.laplace_counts((0, 1), share)

    def sample_arrays(self, state, schema, count, random):
        yield schema.decoded(random.integers(schema.sizes, size=(count, len(schema.sizes))), random)


@dataclass(frozen=True)
class AskingRecords(Method):
    question: str = "nearest_votes"

    def plan(self, schema, epsilon):
        return _PLAN

    def fit(self, data, run):
        ask = getattr(self, self.question)
        return {str(share): torch.as_tensor(ask(data, share)) for share in (0.25, 0.75)}

    def nearest_votes(self, data, share):
        queries = data.record_queries("own", lambda x: x.mean()[None])
        labels = torch.arange(4 * data.schema.n_classes) % data.schema.n_classes
        return queries.nearest_votes(torch.rand(len(labels), 1), share, labels=labels)

    def select(self, data, share):
        def scores(x, y):
            return torch.stack([x.mean(), 1 - x.mean(), y.float()])

        return [data.record_queries("own").select(scores, (0, 1), share / 8) for _ in range(8)]

    def laplace_counts(self, data, share):
        return data.record_queries("own").laplace_counts(lambda x, y: y, 3, share)

    def noised_sum(self, data, share):
        return data.noised_sum("own", lambda x, y: (x.flatten(), y), clip=1, groups=3, share=share)

    def sample(self, state, schema, labels):
        yield torch.rand(len(labels), *schema.shape), labels
