"""A LeNet trained briefly on the real dataset, whose last hidden layer is a feature space."""

import math
from collections.abc import Mapping

import numpy as np
import torch

from ppds_bench.core import JobError, Records
from ppds_bench.core.arrays import Floats32
from ppds_bench.kinds.images.scorers.lenet_fast import FastTrainer
from ppds_bench.kinds.images.scorers.lenet_model import LeNet

_BATCH, _EPOCHS = 64, 10
_RATES = (0.03, 0.01, 0.003)
_CHECKED, _LEAST_SPREAD = 2000, 1e-4
_LEAST_STEPS, _MOST_STEPS = 200, 2000


def train(records: Records, n_classes: int) -> dict[str, Floats32]:
    """Train the LeNet. The same records always give the same weights, up to rounding.

    On bright or colourful images a high rate can kill every unit, and all distances would then be
    0. So the rate falls until the network tells some images apart.
    """
    images = records.x[:: math.ceil(len(records) / _CHECKED)]
    for rate in _RATES:
        weights = _descend(records, n_classes, rate)
        hidden = features(weights, images)
        logits = hidden @ weights["dense3.weight"].T + weights["dense3.bias"]
        if np.isfinite(logits).all() and np.ptp(logits.argmax(axis=1)):
            return weights
    dead = np.ptp(images, axis=0).any() and np.ptp(hidden, axis=0).max() < _LEAST_SPREAD
    if dead or not np.isfinite(hidden).all():
        raise JobError("The LeNet that gives the features learnt nothing from the real images.")
    return weights


def _descend(records: Records, n_classes: int, rate: float) -> dict[str, Floats32]:
    steps = min(max(_EPOCHS * len(records) // _BATCH, _LEAST_STEPS), _MOST_STEPS)
    generator = torch.Generator().manual_seed(0)
    model = LeNet(records.x.shape[1:], n_classes, generator)
    epochs = math.ceil(steps * _BATCH / len(records))
    order = torch.cat([torch.randperm(len(records), generator=generator) for _ in range(epochs)])
    trainer, late = FastTrainer(model, records), 4 * steps // 5 * _BATCH
    trainer.epoch(order[:late], _BATCH, rate)
    trainer.epoch(order[late : steps * _BATCH], _BATCH, rate / 10)
    return {name: values.numpy() for name, values in model.state_dict().items()}


def features(weights: Mapping[str, Floats32], images: Floats32) -> Floats32:
    """The input of the LeNet's last layer, found by putting an identity in that layer's place."""
    width = weights["dense3.weight"].shape[1]
    model = LeNet(images.shape[1:], width, torch.Generator())
    identity = {"dense3.weight": torch.eye(width), "dense3.bias": torch.zeros(width)}
    model.load_state_dict({name: torch.tensor(w) for name, w in weights.items()} | identity)
    return FastTrainer(model, Records(images, np.empty(0, np.int64))).logits(images).numpy()
