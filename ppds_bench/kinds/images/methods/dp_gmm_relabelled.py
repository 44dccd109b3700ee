"""DP-GMM on edges and curvature, whose samples take their labels from a private classifier.

A mixture says where a class's images lie, but a classifier says better where the class ends.

Privacy: the mixture's releases are those of DP-GMM on edges. The classifier sees the records only
through `noised_gradient`, on features that are a function of one record and of earlier releases.
Sampling reads only the mixture and the classifier.
"""

from dataclasses import dataclass
from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional as F

from ppds_bench.core import Schema
from ppds_bench.core.interfaces.method import Batches, Fit, State
from ppds_bench.core.settings import Count, Positive
from ppds_bench.kinds.images.methods.dp_gmm_edges import DPGMMEdges
from ppds_bench.kinds.images.methods.numerics.edge_space import EdgeSpace
from ppds_bench.kinds.images.methods.numerics.mixture import signal_of
from ppds_bench.models import training
from ppds_bench.privacy.handle import PrivateData
from ppds_bench.privacy.plan import Plan, Release
from ppds_bench.privacy.schedules import with_sums

_SAMPLING_RATE, _CLIP, _MOMENTUM, _AVERAGING = 0.1, 0.3, 0.9, 0.95
_WHITENING, _WHITENED_AXES = 0.3, 500
"""Each of so many principal axes is divided by this power of its variance."""
_INTERCEPT = 0.2
"""A constant input, beside features whose mean length is 1."""
_AMPLE_SIGNAL = 12_000
"""Below this μ × records of a class, the learning rate falls with its root."""
_LABELS_AT_ONCE, _ATTEMPTS = 2000, 4


@dataclass(frozen=True)
class DPGMMRelabelled(DPGMMEdges):
    classifier_share: Annotated[float, Field(gt=0, lt=1)]
    classifier_steps: Count
    learning_rate: Positive
    whitening_samples: Annotated[int, Field(ge=2)]

    def _space(self, schema: Schema) -> EdgeSpace:
        return EdgeSpace(schema.shape, curved=True)

    def plan(self, schema: Schema, epsilon: float) -> Plan:
        classifier = Release("classifier", "gradient", self.classifier_steps, _SAMPLING_RATE)
        sums = super().plan(schema, epsilon).releases
        return with_sums(classifier, sums, 1 - self.classifier_share)

    def fit(self, data: PrivateData, run: Fit) -> State:
        schema, space = data.schema, self._space(data.schema)
        state = super().fit(data, run)
        labels = torch.arange(self.whitening_samples) % schema.n_classes
        drawn = torch.vmap(space.features)(self._images(state, schema, labels))
        centre, whitening = _whitening(drawn)

        def inputs(image: Tensor) -> Tensor:
            return F.pad((space.features(image) - centre) @ whitening, (0, 1), value=_INTERCEPT)

        with data.transformed(inputs):
            weights = self._classifier(data, len(centre) + 1)
        on_features = whitening @ weights[:, :-1].T
        intercepts = _INTERCEPT * weights[:, -1] - centre @ on_features
        return state | {"classifier": on_features, "intercepts": intercepts}

    def _classifier(self, data: PrivateData, width: int) -> Tensor:
        """The weights of a logistic regression, by DP-SGD."""
        schema = data.schema
        network = nn.Linear(width, schema.n_classes, bias=False)
        nn.init.zeros_(network.weight)
        signal = min(signal_of(schema, data.budget.epsilon) / _AMPLE_SIGNAL, 1)
        sgd = torch.optim.SGD(network.parameters(), self.learning_rate * signal**0.5, _MOMENTUM)
        average = training.Average(network, _AVERAGING)
        for step in range(self.classifier_steps):
            gradient = data.noised_gradient("classifier", network, _labelled, _loss, clip=_CLIP)
            training.descend_flat(sgd, gradient / (_CLIP * _SAMPLING_RATE * schema.size))
            average.update(step)
        return average.network.state_dict()["weight"]

    def _images(self, state: State, schema: Schema, labels: Tensor) -> Tensor:
        return torch.cat([images for images, _ in super().sample(state, schema, labels)])

    def sample(self, state: State, schema: Schema, labels: Tensor) -> Batches:
        """Give each label an image that the classifier puts in that class.

        A label that has none after a few attempts gets a new draw from the mixture.
        """
        features = torch.vmap(self._space(schema).features, chunk_size=250)
        for wanted in labels.split(_LABELS_AT_ONCE):
            images, unfilled = torch.empty(len(wanted), *schema.shape), torch.arange(len(wanted))
            for _ in range(_ATTEMPTS):
                drawn = self._images(state, schema, wanted[unfilled])
                given = (features(drawn) @ state["classifier"] + state["intercepts"]).argmax(1)
                sources = matched(wanted[unfilled], given)
                found = sources >= 0
                images[unfilled[found]] = drawn[sources[found]]
                unfilled = unfilled[~found]
                if not len(unfilled):
                    break
            else:
                images[unfilled] = self._images(state, schema, wanted[unfilled])
            yield images, wanted


def matched(wanted: Tensor, given: Tensor) -> Tensor:
    """For each wanted label, the place of an equal given one, or -1. No place is used twice."""
    sources = torch.full_like(wanted, -1)
    for label in wanted.unique():
        places, candidates = (wanted == label).nonzero()[:, 0], (given == label).nonzero()[:, 0]
        count = min(len(places), len(candidates))
        sources[places[:count]] = candidates[:count]
    return sources


def _whitening(features: Tensor) -> tuple[Tensor, Tensor]:
    """A centre, and a matrix that partly whitens the offsets from it to a mean length of 1."""
    centre = features.mean(0)
    variances, axes = torch.linalg.eigh(features.T.cov().double())
    least = max(float(variances[-_WHITENED_AXES:][0]), 1e-5 * float(variances[-1]), 1e-12)
    whitening = (axes / variances.clamp(min=least) ** _WHITENING).float()
    length = ((features - centre) @ whitening).norm(dim=1).mean()
    return centre, whitening / length.clamp(min=1e-6)


def _labelled(inputs: Tensor, label: Tensor) -> tuple[Tensor, Tensor]:
    return inputs, label


def _loss(logits: Tensor, label: Tensor) -> Tensor:
    return F.cross_entropy(logits, label)
