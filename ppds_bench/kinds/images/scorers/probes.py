"""Linear probes: a logistic regression on the features that a public encoder gives each image.

The encoders are `facebook/dinov2-small` and `microsoft/resnet-50`, and each is downloaded before
the fit starts. The store keeps the features of a built-in dataset's test images for later runs, and
never those of a user's images.
"""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize
from torch import Tensor

from ppds_bench.core import JobError, Records, devices, public_models, registry
from ppds_bench.core.arrays import Floats, Floats32, Ints
from ppds_bench.core.interfaces.scorer import Job, Scorer
from ppds_bench.kinds.images.encoders import dinov2, inputs, resnet50

Encoder = Callable[[Tensor, int], Tensor]
"""Maps images, and the side that they are resized to, to their features."""
_PENALTY = 1e-3
"""Times half the squared weights, beside the mean loss. Repeating the samples changes nothing."""
_BATCH = {"cpu": 16, "cuda": 256}


@dataclass(frozen=True)
class Probe:
    """The encoder's weights are the `model` in the scorer's config."""

    load: Callable[[Path, torch.device, torch.dtype], Encoder]
    sides: Mapping[str, int]
    """By profile."""

    def __call__(
        self, job: Job, train: Records, queries: Floats32, scores: Floats, device: str
    ) -> Ints:
        if len(np.unique(train.y)) < 2:
            raise JobError("A probe needs samples of two classes.")
        chosen, side = devices.resolve(device), self.sides[job.profile or "fast"]
        dtype = inputs.precision(chosen)
        model = registry.built_in("scorer")[job.classifier].fields["model"]
        encoder = self.load(public_models.fetched(model).folder, chosen, dtype)
        features = functools.partial(_features, encoder, side, chosen)
        with devices.threads(job.threads):
            of_train = features(train.x)
            if job.stored_features:
                recipe = {"model": model, "side": side, "precision": str(dtype)}
                of_queries = job.stored_features(recipe, queries, features)
            else:
                of_queries = features(queries)
        scores[:, np.unique(train.y)] = probabilities(of_train, train.y, of_queries)
        return scores.argmax(1)


@torch.no_grad()
def _features(encoder: Encoder, side: int, device: torch.device, x: Floats32) -> Floats32:
    size = _BATCH[device.type]
    batches = (torch.tensor(x[start : start + size]) for start in range(0, len(x), size))
    return np.concatenate([encoder(batch.to(device), side).cpu().numpy() for batch in batches])


def probabilities(train: Floats32, labels: Ints, queries: Floats32) -> Floats:
    """Each query's probability of each class among the `labels`.

    Features are scaled to length 1, centred on the training mean, and scaled to a total variance
    of 1, so that one penalty suits every encoder and dataset.
    """
    train, queries = normalize(train), normalize(queries)
    centre, spread = train.mean(0), np.sqrt(train.var(0).sum()) + 1e-6
    model = LogisticRegression(C=1 / (_PENALTY * len(train)), max_iter=1000)
    found: Floats = model.fit((train - centre) / spread, labels).predict_proba(
        (queries - centre) / spread
    )
    return found


def _dinov2(folder: Path, device: torch.device, dtype: torch.dtype) -> Encoder:
    return dinov2.Dinov2(dinov2.read_weights(folder), device, dtype)


DINOV2 = Scorer(
    Probe(_dinov2, {"smoke": 28, "fast": 140, "paper": 224}), code_path=inputs.code_path
)
RESNET50 = Scorer(
    Probe(resnet50.ResNet50, {"smoke": 32, "fast": 128, "paper": 224}), code_path=inputs.code_path
)
